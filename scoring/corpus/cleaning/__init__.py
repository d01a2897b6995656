"""Decides which pairs to reject, and checks each input file as a whole."""
