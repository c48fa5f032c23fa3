"""The weights of cubic interpolation, as ported code so that a tensor's operators are ours."""

from typing import Any

from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED


def cubic_weights(t: Any, a: float = -0.75) -> list[Any]:
    """Keys' cubic convolution at the four positions round an offset `t`, an array or a tensor."""
    return [far_weight(t + 1, a), near_weight(t, a), near_weight(1 - t, a), far_weight(2 - t, a)]


def near_weight(x: Any, a: float) -> Any:
    return ((a + 2) * x - (a + 3)) * x * x + 1


def far_weight(x: Any, a: float) -> Any:
    return (((x - 5) * x + 8) * x - 4) * a
