"""The synthetic French-English corpus."""
