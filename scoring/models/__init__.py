"""The models that scorers use: n-grams, word vectors, word alignment and pretrained networks."""
