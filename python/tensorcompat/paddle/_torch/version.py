"""The release of PyTorch whose behaviour is followed."""

import operator
import re
from collections.abc import Callable
from typing import Any

from tensorcompat.paddle._base.declare import define, stored_as
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._base.registry import TORCH_VERSION

__builtins__ = PORTED


def _release(version: Any) -> tuple[int, ...] | None:
    text = ".".join(map(str, version)) if isinstance(version, tuple) else str(version)
    found = re.match(r"\d+(\.\d+)*", text)
    return (*map(int, found[0].split(".")), 0, 0)[:3] if found else None


def _by_release(compare: Callable[[Any, Any], Any]) -> Any:
    def method(self: str, other: Any) -> Any:
        theirs = _release(other)
        if theirs is None or "+" in str(other):
            return compare(str(self), other)
        return compare((_release(self), "+cpu"), (theirs, ""))  # a build follows its release

    return method


@stored_as("torch.torch_version.TorchVersion")
class Version(str):
    """Text that compares as a version does: 2.13 is later than 2.9."""

    __slots__ = ()
    __hash__ = str.__hash__
    __eq__, __ne__ = _by_release(operator.eq), _by_release(operator.ne)
    __lt__, __le__ = _by_release(operator.lt), _by_release(operator.le)
    __gt__, __ge__ = _by_release(operator.gt), _by_release(operator.ge)


define("torch.__version__", Version(TORCH_VERSION))
define("torch.version.__version__", TORCH_VERSION)
define("torch.version.cuda torch.version.hip torch.version.xpu", None)
define("torch.__config__.show", lambda: f"The interface of PyTorch {TORCH_VERSION}, on Paddle\n")
