"""The softmax that spends less on rare classes."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers, stored_as
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.comparisons import refuse

from .container import ModuleList, Sequential
from .linear import Linear
from .module import Module

__builtins__ = PORTED


@stored_as("torch.nn.modules.adaptive._ASMoutput")
class _ASMoutput(NamedTuple):
    output: Tensor
    loss: Tensor


@covers("nn.AdaptiveLogSoftmaxWithLoss")
class AdaptiveLogSoftmaxWithLoss(Module):
    def __init__(
        self,
        in_features: int,
        n_classes: int,
        cutoffs: Sequence[int],
        div_value: float = 4.0,
        head_bias: bool = False,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.cutoffs = [*cutoffs, n_classes]
        rising = all(
            low < high == int(high) for low, high in itertools.pairwise([0, *self.cutoffs])
        )
        if len(self.cutoffs) == 1 or not rising:
            raise ValueError(f"cutoffs must be rising integers in (0, {n_classes}): got {cutoffs}")
        self.in_features, self.n_classes = in_features, n_classes
        self.div_value, self.head_bias = div_value, head_bias
        self.shortlist_size, self.n_clusters = self.cutoffs[0], len(self.cutoffs) - 1
        self.head_size = self.shortlist_size + self.n_clusters
        self.head = Linear(in_features, self.head_size, head_bias, device, dtype)
        self.tail = ModuleList()
        for number, (low, high) in enumerate(itertools.pairwise(self.cutoffs), 1):
            sizes = in_features, int(in_features // div_value**number), high - low
            layers = (Linear(*pair, False, device, dtype) for pair in itertools.pairwise(sizes))
            self.tail.append(Sequential(*layers))

    def reset_parameters(self) -> None:
        for layer in (self.head, *itertools.chain(*self.tail)):
            layer.reset_parameters()

    def forward(self, input_: Tensor, target_: Tensor) -> _ASMoutput:
        if target_.dim() > 1 or input_.shape[:-1] != target_.shape:
            raise RuntimeError(f"a target of shape {target_.shape} does not fit {input_.shape}")
        rows, target = input_.reshape(-1, self.in_features), target_.reshape(-1, 1)
        outside = (target < 0) | (target >= self.n_classes)
        refuse(outside, f"targets must be in [0, {self.n_classes - 1}]")
        in_head, output = target, rows.new_zeros(target.shape)
        for cluster, (low, high) in enumerate(itertools.pairwise(self.cutoffs)):
            inside = (target >= low) & (target < high)
            if len(members := inside.nonzero()[:, 0]):
                within = self.tail[cluster](rows[members]).log_softmax(1)
                output = output.index_copy(0, members, within.gather(1, target[members] - low))
                in_head = in_head.masked_fill(inside, self.shortlist_size + cluster)
        output = output + self.head(rows).log_softmax(1).gather(1, in_head)
        return _ASMoutput(output.reshape(target_.shape), -output.mean())

    def log_prob(self, input: Tensor) -> Tensor:
        common, *clusters = (
            self.head(input).log_softmax(1).split([self.shortlist_size] + [1] * self.n_clusters, 1)
        )
        rare = [
            tail(input).log_softmax(1) + share
            for tail, share in zip(self.tail, clusters, strict=True)
        ]
        return torch.cat([common, *rare], 1)

    def predict(self, input: Tensor) -> Tensor:
        return self.log_prob(input).argmax(1)
