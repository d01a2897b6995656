# Snakemake loads this by itself. Flags on the command line win over it.
scheduler: greedy # starts the baselines first, and needs no solver
rerun-incomplete: true
quiet: [rules, host] # the jobs print their own progress
