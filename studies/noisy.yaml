# fren with 30% of its training pairs spoiled, before default cleaning. See docs/results.md.
corpora:
  fren-noisy: {based_on: fren, noise: {share: 0.3}}
