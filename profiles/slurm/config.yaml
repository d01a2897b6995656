# snakemake --profile profiles/slurm TARGET. The rules say what they need; see docs/scale.md.
executor: slurm
jobs: 100
latency-wait: 60 # a shared file system may be slow to show a new file
retries: 2 # each attempt asks for more memory and time, and slow jobs resume
default-resources: # for your own rules
  mem_mb: 4000
  runtime: 60
