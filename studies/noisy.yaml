# fren with 30% of its training pairs spoiled, before default cleaning. See docs/results.md.
corpora:
  fren-noisy: {based_on: fren, noise: {share: 0.3}}
train: {steps: 1000, evaluations: 4}
curriculum: {steps: 250}
