"""From raw text to difficulty scores and sorted shards."""
