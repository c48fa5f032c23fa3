"""The program under construction: its inputs, weights, sizes and checks, and its two files."""

import contextlib
import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeAlias

from paddle import _pir_ops as ops
from paddle.base import core, framework
from paddle.base.libpaddle import pir
from paddle.pir.core import program_guard

from tensorcompat._core import Dim
from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.dtypes import float32, int64

from .sizes import Assumption, names_in, stored_form

Value: TypeAlias = pir.Value
ANYWHERE = core.Place()  # the predictor chooses

PROGRAM: ContextVar["Program"] = ContextVar("program")
_MEASURED = "_size_"
_COMPARISONS = {
    "==": ops.equal,
    "!=": ops.not_equal,
    "<": ops.less_than,
    "<=": ops.less_equal,
    ">": ops.greater_than,
    ">=": ops.greater_equal,
}
_FUSING = "add subtract multiply divide matmul conv2d depthwise_conv2d softplus transpose"

BUILDING = ContextVar("building", default=False)


@contextlib.contextmanager
def building(builds: bool = True) -> Iterator[None]:
    """A block in which Paddle's kernels add to the program, or else in which they run."""

    def switch() -> None:
        core._switch_tracer(None if BUILDING.get() else framework._dygraph_tracer())

    token = BUILDING.set(builds)
    switch()
    try:
        yield
    finally:
        BUILDING.reset(token)
        switch()


def declared(shape: Sequence[Any]) -> list[int]:
    """A shape as a program states it."""
    return [-1 if isinstance(size, Dim) else size for size in shape]


def require(condition: Value, shown: Sequence[Value] = ()) -> None:
    """Make a run fail unless one bool is true. Paddle then prints what is `shown`."""
    pir.build_assert_op(ops.reshape(condition, [1]), list(shown), -1)


class Program:
    def __init__(self) -> None:
        self.ir = pir.Program()
        self.inputs: list[tuple[Value, Sequence[Any]]] = []
        self.weights: dict[str, Tensor] = {}
        self._axes: dict[str, tuple[Value, int, Any]] = {}  # where each name can be read
        self._sizes: dict[Any, Value] = {}
        # For the result of each reshape, by the id of its operation, the value and shape before.
        self.before_reshape: dict[int, tuple[Value, Sequence[Any]]] = {}
        self._counter = itertools.count()

    def add_input(self, name: str, shape: Sequence[Any], dtype: DType) -> Value:
        """Each free size is a multiple of one name, plus a constant."""
        value = ops.data(name, declared(shape), dtype, ANYWHERE)
        self.inputs.append((value, shape))
        for axis, size in enumerate(shape):
            for free in names_in(size):
                self._axes.setdefault(free, (value, axis, size))
        return value

    def add_weight(self, data: Tensor) -> Value:
        """`data` is contiguous. A parameter must be set before it is read, but need not stay so."""
        name, block = f"weight_{next(self._counter)}", self.ir.global_block()
        self.weights[name] = data
        model = ops.data(name, list(data.shape), data.dtype, ANYWHERE)
        ops.set_parameter(model, name)
        block.remove_op(model.first_use().owner())
        block.remove_op(model.get_defining_op())
        value = ops.parameter(name)
        value.persistable = value.stop_gradient = True
        return value

    def add_outputs(self, values: Sequence[Value]) -> None:
        seen: set[int] = set()
        for at, value in enumerate(values):
            source = value.get_defining_op()
            if source.id() in seen or source.name() in ("pd_op.data", "builtin.parameter"):
                value = ops.assign(value)  # an output has a name and memory of its own
            seen.add(source.id())
            fetched = ops.fetch(value, f"output_{at}", at)
            fetched.persistable = True

    def size_of_axis(self, value: Value, axis: int) -> Dim:
        """A new name, for a size that only the running program knows."""
        size = Dim(name := f"{_MEASURED}{next(self._counter)}")
        self._axes[name] = value, axis, size
        return size

    def has_measured(self, shape: Sequence[Any]) -> bool:
        return any(name.startswith(_MEASURED) for size in shape for name in names_in(size))

    def size(self, size: Any) -> Value:
        """An integer or a Dim, as a 0-d value."""
        return self._computed(stored_form(size) if isinstance(size, Dim) else size)

    def sizes(self, sizes: Sequence[Any]) -> Any:
        """An argument that lists sizes: the integers themselves, if they all are."""
        if Dim not in map(type, sizes):
            return list(sizes)
        if (key := ("list", *map(str, sizes))) not in self._sizes:
            self._sizes[key] = ops.stack([self.size(size) for size in sizes], 0)
        return self._sizes[key]

    def _computed(self, stored: Any) -> Value:
        if stored not in self._sizes:
            self._sizes[stored] = self._compute(stored)
        return self._sizes[stored]

    def _compute(self, stored: Any) -> Value:
        if isinstance(stored, int):
            return ops.full([], stored, int64, ANYWHERE)
        if isinstance(stored, str):
            value, axis, size = self._axes[stored]
            found = ops.slice(ops.shape64(value), [0], [axis], [axis + 1], [1], [0])
            step = size.subs(**{stored: 2}) - size.subs(**{stored: 1})
            if shift := size - step * Dim(stored):
                found = ops.subtract(found, self.size(shift))
            return found if step == 1 else ops.floor_divide(found, self.size(step))
        if stored[0] in ("//", "max"):
            combine = ops.floor_divide if stored[0] == "//" else ops.maximum
            return combine(*map(self._computed, stored[1:]))
        terms = (term[1:] if term[0] == 1 and term[1:] else term for term in stored)
        products = (functools.reduce(ops.multiply, map(self._computed, term)) for term in terms)
        return functools.reduce(ops.add, products)

    def add_checks(self, assumptions: Iterable[Assumption]) -> None:
        """Before all else, check the shapes of the inputs, which Paddle does not, and these."""
        if not self.inputs:
            return
        self._sizes = {}
        with self.opened():
            pir.set_insertion_point_after(self.inputs[-1][0].get_defining_op())
            shapes = [ops.shape64(value) for value, shape in self.inputs if shape]
            expected = [size for _, shape in self.inputs for size in shape]
            conditions = [
                _COMPARISONS[each.relation](self.size(each.left), self.size(each.right))
                for each in assumptions
            ]
            if expected:
                wanted = ops.stack([self.size(size) for size in expected], 0)
                conditions.append(ops.all(ops.equal(ops.concat(shapes, 0), wanted), [], False))
                require(ops.all(ops.stack(conditions, 0), [], False), shapes)

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        with program_guard(self.ir), building():
            yield

    def prune(self) -> None:
        """Drop what no output or check needs."""
        block = self.ir.global_block()
        for op in reversed(block.ops):
            is_kept = op.name() in ("pd_op.data", "pd_op.fetch", "pd_op.assert")
            if not is_kept and all(result.use_empty() for result in op.results()):
                if op.name() == "builtin.parameter":
                    del self.weights[op.attrs()["parameter_name"]]
                block.remove_op(op)
        self._sizes = {}

    def keep_apart(self) -> None:
        """Put a copy between steps that Paddle would fuse wrongly for oneDNN.

        It fuses in any dtype, and where oneDNN then has no kernel it runs only the first step. And
        it crashes as it fuses `leaky_relu`.
        """
        fusing = {f"pd_op.{name}" for name in _FUSING.split()}
        with self.opened():
            for op in self.ir.global_block().ops:
                if op.name() == "pd_op.leaky_relu":
                    pir.set_insertion_point(op)
                    op.operand(0).set_source(ops.assign(op.operand_source(0)))
                value = op.result(0) if op.name() in fusing else None
                if value is not None and value.dtype != float32 and value.has_one_use():
                    use = value.first_use()
                    pir.set_insertion_point_after(op)
                    use.set_source(ops.assign(value))

    def save(self, file: Path) -> None:
        self.ir.set_is_test_attr()
        # Paddle Inference crashes on a program that was not saved as trainable.
        core.serialize_pir_program(self.ir, str(file), True, False, True)

    def save_weights(self, file: Path) -> None:
        names = sorted(self.weights)  # the order in which they are loaded
        tensors = [self.weights[name].get_tensor() for name in names]
        core.save_combine_func(tensors, names, str(file), True, False, False)
