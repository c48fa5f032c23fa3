"""Layers that cut an image into blocks, and sum blocks into an image."""

from tensorcompat.paddle._base.namespace import torch

from ._layers import layer

F = torch.nn.functional

layer("Fold", F.fold, "output_size, kernel_size, dilation=1, padding=0, stride=1")
layer("Unfold", F.unfold, "kernel_size, dilation=1, padding=0, stride=1")
