"""Layers, optimizers, data and the rest, in PyTorch's terms and at its module paths."""
