"""Layers that move elements between channels and pixels."""

from tensorcompat.paddle._base.namespace import torch

from ._layers import layer

F = torch.nn.functional

layer("PixelShuffle", F.pixel_shuffle, "upscale_factor")
layer("PixelUnshuffle", F.pixel_unshuffle, "downscale_factor")
