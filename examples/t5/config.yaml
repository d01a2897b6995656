train: {trainer: t5, steps: 1000, batch_tokens: 1000}
