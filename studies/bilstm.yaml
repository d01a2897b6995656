# Chuang and Tan's BiLSTM, scaled down to a few minutes on one core. See docs/results.md.
train:
  preset: bilstm
  width: 128
  steps: 1000
  learning_rate: 0.005
  negatives: 1000
  patience: false
  evaluations: 5
