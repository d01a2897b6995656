"""Pacing and sampling. Needs only NumPy and PyArrow, so it runs on a bare training host."""
