"""The `gradatim` command, with a module for each subcommand."""
