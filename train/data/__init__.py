"""Batches for the trainer: subwords, packing and the sampled softmax."""
