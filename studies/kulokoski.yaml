# The protocol of Kulokoski (2024): every pair, a random split, greedy search and his BLEU. See docs/results.md.
corpora:
  fren-random:
    based_on: fren
    clean: false
    split: {method: random, dev: 0.1, test: 0.1}
decode: {beam: 1, tokeniser: kulokoski}
seeds: [1]
train: {preset: small}
variants:
  short: {width: 192, ffn_width: 384, batch_tokens: 2000, steps: 1900, dropout: 0, bigram_dropout: 0.2, evaluations: 1}
