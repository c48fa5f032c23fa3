"""Draws from the gamma distribution."""

from paddle import _C_ops

from tensorcompat.paddle._base.classes import Tensor

from . import views
from .kernel import kernel


@kernel
def standard_gamma(concentration: Tensor) -> Tensor:
    """At rate 1, and with no gradient."""
    copy = views.clone(concentration.detach())
    return copy if 0 in copy.shape else _C_ops.standard_gamma(copy)
