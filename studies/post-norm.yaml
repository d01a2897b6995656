# Can a curriculum stand in for warm-up? The paper's Transformer at an eighth of its width. See docs/results.md.
train:
  preset: platanios
  width: 64
  ffn_width: 128
  heads: 2
  steps: 600
  batch_tokens: 800
  negatives: 500
  dropout: 0
  evaluations: 2
subwords: {size: 4096}
decode: {beam: 1}
curriculum: {steps: 300}
variants:
  warm-up: {warmup_steps: 200}
