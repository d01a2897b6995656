"""The Snakemake workflow, its reports and the `gradatim` command."""
