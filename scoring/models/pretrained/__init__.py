"""Scoring with pretrained language models."""
