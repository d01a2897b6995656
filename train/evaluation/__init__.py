"""Metrics and significance tests. They need no model."""
