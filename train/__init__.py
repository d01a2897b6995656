"""Training and decoding. Needs only torch, NumPy, PyArrow, SentencePiece and sacreBLEU."""
