"""Tables in blocks, external sorting, hashing, atomic writes and provenance."""
