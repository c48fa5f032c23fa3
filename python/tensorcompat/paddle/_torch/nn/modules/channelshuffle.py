"""The layer that interleaves groups of channels."""

from tensorcompat.paddle._base.namespace import torch

from ._layers import layer

F = torch.nn.functional

layer("ChannelShuffle", F.channel_shuffle, "groups")
