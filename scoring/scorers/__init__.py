"""Difficulty scorers, a module each."""
