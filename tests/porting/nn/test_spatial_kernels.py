"""The kernels on images: each of their paths, in both forms, and their second derivatives."""

import pytest
from oracle.snippets import agree, both_refuse, snippet_test
from tensorcompat.paddle._kernels import (
    convolution,
    interpolation,
    normalization,
    padding,
    pooling,
)

# `z` is an image of (3, 4, 7, 6). `w(...)` makes a weight, and `c` has a value for each channel.
CALLS = """
    F.conv2d(z, w(5, 4, 3, 2), w(5), (2, 1), (1, 2), (1, 2))
    F.conv2d(z, w(4, 1, 3, 3), w(4), 2, 1, groups=4)
    F.conv2d(z, w(6, 2, 1, 1), groups=2)
    F.conv2d(z, w(1, 4, 3, 2), w(1), padding=(1, 0), dilation=(2, 1))
    F.conv2d(z.repeat(1, 1, 3, 3), w(3, 4, 1, 1))
    F.conv2d(z.repeat(1, 1, 2, 2), w(3, 4, 3, 3), padding=1)
    F.conv1d(z[0], w(2, 7, 3), stride=2)
    F.conv3d(z[:, None], w(2, 1, 2, 3, 2), padding=1)
    F.conv_transpose2d(z, w(4, 2, 3, 3), w(4), 2, 1, 1, 2)
    F.conv_transpose2d(z, w(4, 1, 2, 2), None, 1, 1, 2, 4, 3)
    F.fold(F.unfold(z, 3, padding=1, stride=2), (7, 6), 3, padding=1, stride=2)
    F.max_pool2d(z, 3, 2, 1, ceil_mode=True)
    F.max_pool2d(z, 2, 1, 1, 2)
    F.adaptive_max_pool2d(z, (3, 4))
    F.max_unpool2d(*F.max_pool2d(z, 2, return_indices=True), 2)
    F.avg_pool2d(z, 3, 2, 1, True)
    F.avg_pool2d(z, 3, 2, 1, True, False)
    F.avg_pool3d(z, 2, 1, divisor_override=3)
    F.adaptive_avg_pool2d(z, (3, 4))
    F.interpolate(z, scale_factor=2)
    F.interpolate(z, scale_factor=2, mode="bilinear")
    F.interpolate(z, scale_factor=1.3, mode="bilinear")
    F.interpolate(z, (5, 9), mode="bicubic")
    F.interpolate(z[0], 9, mode="linear", align_corners=True)
    F.interpolate(z, 3, mode="bicubic", antialias=True)
    F.pad(z, (1, 2, 3, 0), "reflect")
    F.pad(z[0], (1, 2), "circular")
    F.pad(F.pad(z, (1, 0)), (1, -1, 2, 0), value=2)
    F.layer_norm(z, [6], w(6), w(6))
    F.layer_norm(z, [7, 6], eps=0.1)
    F.group_norm(z, 2, w(4), w(4))
    F.instance_norm(z, weight=w(4), bias=w(4))
    F.batch_norm(z, None, None, w(4), w(4), True)
    F.batch_norm(z[:, :, 0, :3], None, None, w(4), None, True)
    F.batch_norm(z, c, c.exp(), w(4), w(4))
    """
CALLS = [line.strip() for line in CALLS.strip().splitlines()]


def program(call, dtype, ending):
    return f"""
        leaves = []
        def w(*shape):
            leaves.append(rand(*shape, grad=True, dtype="{dtype}"))
            return leaves[-1]
        z, c = w(3, 4, 7, 6), rand(4, dtype="{dtype}")
        out = {call}
        out *= rand(*out.shape, dtype="{dtype}")
        {ending}
    """


FIRST = "out, torch.autograd.grad(out.sum(), leaves)"
PENALTY = "torch.autograd.grad(out.square().mean(), leaves, create_graph=True)"
SECOND = f"torch.autograd.grad(sum(g.square().sum() for g in {PENALTY}), leaves)"


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("ending", [FIRST, SECOND], ids=["first", "second"])
@pytest.mark.parametrize("call", CALLS)
def test_derivatives_of_a_result_that_was_changed_in_place(call, ending, dtype):
    agree(program(call, dtype, ending))


@pytest.mark.parametrize("call", CALLS)
def test_the_form_for_other_devices_agrees_too(call, monkeypatch):
    for module in (convolution, interpolation, normalization, padding, pooling):
        for kernel in vars(module).values():
            if hasattr(kernel, "portable") and kernel.__module__ == module.__name__:
                monkeypatch.setattr(kernel, "function", kernel.portable)
    agree(program(call, "float32", FIRST))


test_exact_results = snippet_test("""
    F.avg_pool2d(torch.ones(1, 9, 9), 7, 1) == 1, F.adaptive_avg_pool2d(torch.ones(1, 14, 13), 2) == 1
    F.pad(-torch.zeros(1, 2, 2), (1, 1, 1, 1), "reflect").signbit()
    (F.conv1d(i + 2**40, j.view(2, 4, 3) * 2**14 + 1) % 1000), F.avg_pool1d(i + 2**57, 3) % 1000
    F.conv1d(x.relu().log(), p.view(2, 4, 3)), F.avg_pool1d(x.relu().log(), 2), F.adaptive_avg_pool1d(x.relu().log(), 4)
    """)

test_indices_outside_the_result_are_refused = snippet_test(
    """
    F.max_unpool1d(x, j - 2, 2)
    F.max_unpool1d(x, j + 2**32, 2)
    F.max_unpool2d(x[None], j[None] + 93, 2)
    """,
    check=both_refuse,
)
