# Snakemake loads this by itself. Flags on the command line win over it.
scheduler: greedy # starts the baselines first, and needs no solver
rerun-incomplete: true
logger: gradatim # shows the running jobs and errors; all the rest is in .snakemake/log
resources: {cpu_share: 1000} # the machine's CPUs, however large -j is
nolock: true # gradatim takes its own locks, which a killed run does not leave behind
max-checksum-file-size: 0 # gradatim compares content itself, and tells Snakemake through times
