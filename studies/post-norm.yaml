# Can a curriculum stand in for warm-up? The paper's recipe in a far smaller model. See docs/results.md.
train:
  preset: platanios
  encoder_layers: 3
  decoder_layers: 3
  width: 64
  ffn_width: 128
  heads: 2
  steps: 1000
  batch_tokens: 800
  negatives: 500
  dropout: 0
  evaluations: 1
  max_output: 40
subwords: {size: 4096}
decode: {beam: 1}
curriculum: {steps: 500}
variants:
  high: {learning_rate: 0.004}
  high-warm-up: {learning_rate: 0.004, warmup_steps: 300}
