"""The functions of `torch.nn.parallel`, on one device."""

from collections.abc import Callable
from typing import Any

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED


@covers("nn.parallel.data_parallel")
def data_parallel(
    module: Callable[..., Any],
    inputs: Any,
    device_ids: Any = None,
    output_device: Any = None,
    dim: int = 0,
    module_kwargs: Any = None,
) -> Any:
    """The whole batch goes through `module` where it is, as in `nn.DataParallel`."""
    inputs = () if inputs is None else inputs if isinstance(inputs, tuple) else (inputs,)
    return module(*inputs, **module_kwargs or {})
