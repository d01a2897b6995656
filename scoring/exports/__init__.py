"""Scores and curricula in forms that other trainers read."""
