"""Words and tokens: what they are, and fast ways to count them."""
