"""Scoring with pretrained language models. Importing any of these modules imports torch."""
