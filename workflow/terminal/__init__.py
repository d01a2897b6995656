"""What a workflow shows in the terminal: its plan, its running jobs and its verdicts."""
