"""Checks and times gradatim on a GPU, with only what a bare GPU host has installed."""
