train: {trainer: eole, steps: 3000, batch_tokens: 1000}
