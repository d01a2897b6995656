corpora:
  small-demo: {languages: [fr, en], train: pairs.tsv, split: {dev: 20, test: 20}}
subwords: {size: 400}
seeds: [1]
train: {preset: micro, width: 32, ffn_width: 64, encoder_layers: 1, steps: 200, evaluations: 2, precision: float32}
