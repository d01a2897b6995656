"""The training loop, with its optimisers, schedules, checkpoints and processes."""
