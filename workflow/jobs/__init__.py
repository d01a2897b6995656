"""What the rules run: typed jobs, their paths, and what each asks of the machine."""
