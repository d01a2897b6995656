# The regime of Platanios et al. (2019): many epochs of long sentences. See docs/results.md.
# First take the start of the corpus:
#   xzcat FOLDER/ted/train.tsv.xz | head -n 30601 > ted-30k.tsv
corpora:
  ted-30k:
    based_on: ted
    title: The first 30,000 pairs of TED, Chinese to English
    train: ted-30k.tsv
subwords: {size: 8192, joint: false}
train:
  preset: tiny
  decoder_layers: 1
  width: 64
  ffn_width: 128
  heads: 2
  shortcut: true
  bigrams: false
  negatives: 300
  muon_block: false
  dropout: 0.0
  max_pieces: 127
  epochs: 8
  batch_tokens: 2000
  learning_rate: 0.02
  evaluations: 4
variants:
  # The paper's layers and optimiser, at a constant rate with no warm-up.
  constant:
    architecture: classic
    norm: post
    shortcut: false
    ffn_width: 192
    optimiser: amsgrad
    learning_rate: 0.003
    weight_decay: 0
    schedule: constant
    warmup: 0
