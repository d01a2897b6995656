# The curriculum study of Platanios et al. (2019), with the default CPU model. See docs/results.md.
grid:
  corpora: [fren]
  scorers: [length, rarity]
  pacings: [linear, sqrt]
