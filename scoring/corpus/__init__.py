"""Download, reading, cleaning, splitting and subwords."""
