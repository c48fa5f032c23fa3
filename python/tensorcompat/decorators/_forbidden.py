"""Keywords that belong to another function, and an error that points there."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Iterator
from typing import NoReturn

from .._engine import Declaration, DeclarationError, Parameters, accepts
from ._base import Declared
from ._ready_made import Stack, leading

_DIFFERENCES = (
    "https://www.paddlepaddle.org.cn/documentation/docs/en/develop/guides/model_convert/"
    "convert_from_pytorch/api_difference/invok_only_diff/"
)


class ForbidKeywordsDecorator(Declared):
    """Refuse `illegal_keys`, and point to `correct_name`, the function that takes them.

    With a `url_suffix`, the first misuse also warns with a link to Paddle's page on the difference.
    """

    def __init__(
        self, illegal_keys: Collection[str], func_name: str, correct_name: str, url_suffix: str = ""
    ) -> None:
        if isinstance(illegal_keys, str):
            raise DeclarationError(f"illegal_keys must be a set of names, not {illegal_keys!r}")
        super().__init__(accepts()._refusing(illegal_keys, self._refuse))
        self.illegal_keys = illegal_keys
        self.func_name = func_name
        self.correct_name = correct_name
        self._link = url_suffix and f"{_DIFFERENCES}{url_suffix}.html"

    def _refuse(self, names: tuple[str, ...]) -> NoReturn:
        link, self._link = self._link, ""
        if link:
            message = f"{self.func_name} differs from PyTorch's function of that name: see {link}"
            warnings.warn(message, UserWarning, stacklevel=2)
        noun = "argument" if len(names) == 1 else "arguments"
        raise TypeError(
            f"{self.func_name}() got unexpected keyword {noun} {', '.join(map(repr, names))}. "
            f"For that way of calling, use {self.correct_name}()."
        )


class ForbidKeywordsIgnoreOneParamDecorator(ForbidKeywordsDecorator):
    """Also accept and ignore one parameter, given as ``(name, position, type)``."""

    def __init__(
        self,
        illegal_keys: Collection[str],
        ignore_param: tuple[str, int, type] | None,
        func_name: str,
        correct_name: str,
        url_suffix: str = "",
    ) -> None:
        super().__init__(illegal_keys, func_name, correct_name, url_suffix)
        self.ignore_param = ignore_param
        if not ignore_param:
            return
        name, position, kind = ignore_param

        def declare(native: Parameters) -> Iterator[Declaration]:
            names = [*leading(native, position), name, *native.positional[position:]]
            signature = [f"{each}=..." for each in names] + [f"*{native.star}"] * bool(native.star)
            yield accepts(", ".join(signature)).where(**{name: kind}).ignoring(name)

        self._stack = Stack(*self._stack._parts, declare)
        self._outline = "".join(f"_{i}=..., " for i in range(position)) + self._outline
