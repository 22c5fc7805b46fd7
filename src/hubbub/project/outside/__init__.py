"""Predictions from a model outside Hubbub, and the models of its own that go beside them."""
