# The regime of Platanios et al. (2019): many epochs of long sentences. See docs/results.md.
# `--config mirror=FOLDER` names the folder that holds ted/. Its 24 runs need a GPU.
grid:
  corpora: [ted]
  scorers: [rarity]
  pacings: [sqrt]
subwords: {size: 8192}
controls: true
train: {preset: small, epochs: 10, batch_tokens: 5120}
variants:
  # The paper's optimiser, at a constant rate with no warm-up, in a model of about the same size.
  constant:
    preset: platanios
    encoder_layers: 3
    decoder_layers: 2
    width: 256
    ffn_width: 1024
    heads: 4
    epochs: 10
    evaluations: 10
