"""Readers: each turns one kind of file into blocks of pairs (see `pairs.SCHEMA`)."""
