# Does moving towards the user's own domain help? See docs/results.md. First make the files:
#   python studies/hold_out_topics.py FOLDER/kftt/train.tsv.xz kftt-topics
corpora:
  kftt-bds:
    based_on: kftt
    title: KFTT, tested on held-out articles about Buddhism
    train: kftt-topics/train.parquet
    dev: kftt-topics/BDS-dev.parquet
    test: kftt-topics/BDS-test.parquet
  kftt-rlw:
    based_on: kftt
    title: KFTT, tested on held-out articles about railways
    train: kftt-topics/train.parquet
    dev: kftt-topics/RLW-dev.parquet
    test: kftt-topics/RLW-test.parquet
scorers:
  bds: {kind: domain, sample: {source: kftt-topics/BDS-sample.ja, target: kftt-topics/BDS-sample.en}}
  rlw: {kind: domain, sample: {source: kftt-topics/RLW-sample.ja, target: kftt-topics/RLW-sample.en}}
subwords: {size: 8192, joint: false}
train:
  preset: tiny
  shortcut: true
  bigrams: 32749
  max_pieces: 127
  steps: 3400
  batch_tokens: 1200
  learning_rate: 0.01
  evaluations: 4
curriculum: {steps: 1700}
