"""Uses a trained model: search, translation and teacher forcing."""
