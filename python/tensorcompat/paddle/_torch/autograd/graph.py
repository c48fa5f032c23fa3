"""The steps of the recorded graph, and what they save."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import saved
from tensorcompat.paddle._kernels.graph import last_step

__builtins__ = PORTED


@dataclass(frozen=True, repr=False)
class Node:
    """A `grad_fn`. The steps are Paddle's, so there is no `next_functions` to walk."""

    _name: str
    _address: int

    def name(self) -> str:
        return self._name

    def __repr__(self) -> str:
        return f"<{self._name} object at {self._address:#x}>"


define("Tensor.grad_fn", property(lambda self: None if self.is_leaf else Node(*last_step(self))))


@covers("torch.autograd.graph.saved_tensors_hooks")
class saved_tensors_hooks:
    def __init__(self, pack_hook: Callable[..., Any], unpack_hook: Callable[..., Any]) -> None:
        self.pack_hook, self.unpack_hook = pack_hook, unpack_hook

    def __enter__(self) -> None:
        saved.push_hook(lambda tensor: functools.partial(self._unpack, self.pack_hook(tensor)))

    def __exit__(self, *error: object) -> None:
        saved.pop_hook()

    def _unpack(self, packed: Any) -> Tensor:
        tensor = self.unpack_hook(packed)
        if not isinstance(tensor, Tensor):
            raise TypeError(f"an unpack hook must return a tensor, not {type(tensor).__name__}")
        return tensor


@covers("torch.autograd.graph.save_on_cpu")
class save_on_cpu(saved_tensors_hooks):
    def __init__(self, pin_memory: bool = False, device_type: str = "cuda") -> None:
        """Both options only choose how fast the copies are."""
        super().__init__(lambda x: (x.detach().cpu(), x.device), lambda pair: pair[0].to(pair[1]))
