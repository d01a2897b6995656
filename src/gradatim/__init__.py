"""Curriculum learning for machine translation."""
