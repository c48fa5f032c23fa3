"""Forward-mode derivatives are not covered, so no tensor has a tangent. Libraries ask."""

from typing import NamedTuple

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED


@covers("torch.autograd.forward_ad.UnpackedDualTensor")
class UnpackedDualTensor(NamedTuple):
    primal: Tensor
    tangent: Tensor | None


@covers("torch.autograd.forward_ad.unpack_dual")
def unpack_dual(tensor: Tensor, *, level: int | None = None) -> UnpackedDualTensor:
    if level is not None and level >= 0:
        raise RuntimeError(f"there is no level {level} of forward-mode derivatives")
    return UnpackedDualTensor(tensor, None)
