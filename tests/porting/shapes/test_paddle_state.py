"""Settings of Paddle's under which ported code would lose writes, or crash."""

import paddle
import pytest
from oracle.snippets import PORTED, agree
from tensorcompat.paddle._base.namespace import torch

__builtins__ = PORTED

CALLS = [
    lambda x: x[0],
    lambda x: x.__setitem__(0, 1),
    lambda x: x.view(-1),
    lambda x: x.T,
    lambda x: x.add_(1),
    lambda x: x + x,
    lambda x: torch.zeros(2),
]


@pytest.mark.parametrize("call", CALLS)
def test_calls_are_refused_while_paddle_makes_no_views(call):
    x = torch.ones(2, 3)
    paddle.set_flags({"FLAGS_use_stride_kernel": False})
    try:
        with pytest.raises(RuntimeError, match="FLAGS_use_stride_kernel"):
            call(x)
    finally:
        paddle.set_flags({"FLAGS_use_stride_kernel": True})
    agree("x[0].zero_()")


@pytest.mark.parametrize("call", CALLS)
def test_calls_are_refused_in_static_mode(call):
    x = torch.ones(2, 3)
    paddle.enable_static()
    try:
        with pytest.raises(RuntimeError, match="disable_static"):
            call(x)
    finally:
        paddle.disable_static()
    agree("x[0].zero_()")
