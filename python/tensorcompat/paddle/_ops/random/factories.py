"""Random tensors of a given shape, and seeding."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.dims import integer
from tensorcompat.paddle._base.dtypes import Default
from tensorcompat.paddle._kernels.casts import cast
from tensorcompat.paddle._kernels.generators import DEFAULT, Generator, drawing_from
from tensorcompat.paddle._kernels.places import CPU

from ..rules.factory import factory
from ..rules.layouts import in_format
from ..rules.operation import operation
from ..tensor._reading import number, sizes
from ._draws import check_exact, integers_between, standard_normal, unit_uniform

define("torch.Generator", Generator)
define("torch.default_generator torch.random.default_generator", DEFAULT)
for name, function in {
    "seed": DEFAULT.seed,
    "initial_seed": DEFAULT.initial_seed,
    "get_rng_state": DEFAULT.get_state,
}.items():
    define(f"torch.{name} torch.random.{name}", function)


@covers("torch.manual_seed torch.random.manual_seed")
def manual_seed(seed: Any) -> Generator:
    return DEFAULT.manual_seed(int(seed))


@covers("torch.set_rng_state torch.random.set_rng_state")
def set_rng_state(new_state: Tensor) -> None:
    DEFAULT.set_state(new_state)


@covers("torch.random.fork_rng")
@contextlib.contextmanager
def fork_rng(
    devices: Any = None, enabled: bool = True, *, device_type: str = "cuda"
) -> Iterator[None]:
    state = DEFAULT.get_state()
    try:
        yield
    finally:
        if enabled:
            DEFAULT.set_state(state)


def _sampler(name: str, draw: Callable[[list[int], Any], Tensor]) -> None:
    def make(*shape: Any, size: Any = None, generator: Any = None, dtype: Any = None) -> Tensor:
        with drawing_from(generator):
            return draw(sizes(shape, size), dtype or Default.dtype)

    def like(
        input: Tensor, *, generator: Any = None, dtype: Any = None, memory_format: Any = None
    ) -> Tensor:
        tensor = make(input.shape, generator=generator, dtype=dtype or input.dtype)
        return in_format(tensor, memory_format)

    make.__name__ = make.__qualname__ = name
    like.__name__ = like.__qualname__ = f"{name}_like"
    operation(f"torch.{name}")(factory(make))
    operation(f"torch.{name}_like")(factory(like))


_sampler("rand", unit_uniform)
_sampler("randn", standard_normal)


def _low_is_optional(args: tuple[Any, ...], named: dict[str, Any]) -> list[Any]:
    """The values of `low` and the parameters after it, which `args` may begin with or without."""
    missing = [name for name, value in named.items() if value is None]
    if "low" in missing and len(args) < len(missing):
        args = (0, *args)
    if len(args) != len(missing):
        raise TypeError(f"expected the arguments {', '.join(named)}, of which low is optional")
    return list({**named, **dict(zip(missing, args, strict=True))}.values())


@covers("torch.randint")
@factory
def randint(
    *args: Any,
    low: Any = None,
    high: Any = None,
    size: Any = None,
    generator: Any = None,
    dtype: Any = None,
) -> Tensor:
    low, high, size = _low_is_optional(args, {"low": low, "high": high, "size": size})
    if isinstance(size, int):
        raise TypeError(f"torch.randint: size must be a tuple of integers, not {size}")
    with drawing_from(generator):
        return integers_between(sizes((size,)), integer(low), integer(high), dtype or paddle.int64)


@operation("torch.randint_like")
@factory
def randint_like(
    input: Tensor,
    *args: Any,
    low: Any = None,
    high: Any = None,
    generator: Any = None,
    dtype: Any = None,
    memory_format: Any = None,
) -> Tensor:
    low, high = _low_is_optional(args, {"low": low, "high": high})
    high = int(number(high).real) if isinstance(high, Tensor) else high
    tensor = randint(low, high, input.shape, generator=generator, dtype=dtype or input.dtype)
    return in_format(tensor, memory_format)


@covers("torch.randperm")
@factory
def randperm(n: int, *, generator: Any = None, dtype: Any = None) -> Tensor:
    (n,), dtype = sizes((integer(n),)), dtype or paddle.int64
    check_exact(0, n - 1, dtype)
    with drawing_from(generator):
        return cast(_C_ops.randperm(n, paddle.int64, CPU), dtype)
