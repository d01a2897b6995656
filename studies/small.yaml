# The `small` preset on the leak-free split. See docs/results.md.
seeds: [1]
train: {preset: small}
