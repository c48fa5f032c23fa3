"""What a library's own protocol asks for, before it takes a tensor for PyTorch's."""

from typing import Any

from tensorcompat.paddle._base.ported import verdict

from .changes import replace


def choose_einops_backend(backends: Any) -> None:
    """einops takes the first back end whose framework is imported and that knows the class.

    Ported, its back end for Paddle would get PyTorch's meaning, while that for torch serves both.
    """
    if verdict(vars(backends)):
        replace(backends.PaddleBackend, "framework_name", "paddle, which the port hides")
