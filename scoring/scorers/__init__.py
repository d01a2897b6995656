"""Difficulty scorers. Each kind is a module here, with one class that holds its settings and scores.

The Snakefile imports them all for their settings, so they import Polars and torch only inside methods.
A kind with much code is a folder, with that code in `scoring.py`.
"""
