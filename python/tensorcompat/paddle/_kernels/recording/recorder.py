"""Taking each call of a kernel: to run it if all its arguments are known, or else to record it."""

import contextlib
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

from paddle.pir.core import program_guard, static_op_arg_cast_guard

from tensorcompat._core import Dim, set_thread_mode, size_judge
from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.devices import CPU_DEVICE
from tensorcompat.paddle._base.dispatch import RECORDER, Arguments, Keywords, Mode, tensors_in
from tensorcompat.paddle._base.dtypes import as_dtype, bfloat16, float16, float32

from .. import creation, meta_device
from ..casts import cast, widen
from ..grads import grad_mode
from ..kernel import run_eagerly
from ..meta_device.dispatch import Rule, name_of, rule_of
from ..meta_device.tensors import describe, described_by
from . import values
from .constants import Constants
from .program import PROGRAM, Program, Value, building, declared
from .sizes import Sizes
from .tensors import RecordedTensor, holding, new, value_of

_RULES: dict[str, Callable[..., Any]] = {}
# With those whose names end in `_`, these change their first argument.
_WRITING = {"writing.overwrite", "writing.write", "writing.fill"}
_REPLACING = {"storage.become", "storage.reserve", "storage.resize", "grads.set_data"}
_ONE_AT_A_TIME = threading.RLock()  # Paddle builds one program in a process


class Unrecordable(NotImplementedError):
    """The recording has failed, even if the model catches this."""


def rule(kernels: str) -> Callable[[Rule], Rule]:
    """Record these kernels by a function, which gets the kernel and then its arguments."""

    def decorate(function: Rule) -> Rule:
        _RULES.update(dict.fromkeys(kernels.split(), function))
        return function

    return decorate


def refuse_write(owner: str) -> NoReturn:
    raise Unrecordable(
        f"this changes {owner} in place, and a program changes nothing outside itself: "
        "clone() the tensor first, and return it if it is needed"
    )


def recorder() -> "Recorder":
    assert isinstance(RECORDER.route, Recorder)
    return RECORDER.route


def on_meta(called: Any, *args: Any, **kwargs: Any) -> Any:
    return meta_device.run_kernel(called, args, kwargs)


def by_body(called: Any, *args: Any, **kwargs: Any) -> Any:
    """Record what the portable body does. The meta device knows the shapes of its results."""
    if name_of(called).endswith("_") or (rule_of(called) is None and not _calls_paddle(called)):
        return recorder().run_body(called, args, kwargs, [])
    expected = on_meta(called, *args, **kwargs)
    models = [expected] if isinstance(expected, Tensor) else expected
    if all(0 in model.shape for model in models):
        found = models
    elif _is_narrow(args) and not name_of(called).startswith("casts."):
        # Paddle Inference has few kernels for these on the CPU.
        wide = _with_tensors_changed(widen, args)
        found = by_body(called, *wide, **kwargs)
        found = [found] if isinstance(found, Tensor) else found
        found = [cast(x, model.dtype) for x, model in zip(found, models, strict=True)]
    else:
        found = recorder().run_body(called, args, kwargs, [model.shape for model in models])
        found = found if isinstance(found, list | tuple) else [found]
    made = [_result(x, model) for x, model in zip(found, models, strict=True)]
    return made[0] if isinstance(expected, Tensor) else tuple(made)


def _is_narrow(args: Arguments) -> bool:
    return any(x.dtype in (float16, bfloat16) for x in tensors_in(args, {}))


def _calls_paddle(called: Any) -> bool:
    return "_C_ops" in called.portable.__code__.co_names


def _result(x: Tensor, model: Tensor) -> RecordedTensor:
    if 0 in model.shape:
        return new(describe(model), lambda: values.full(model.shape, 0, model.dtype))
    return holding(describe(model), recorder().value_of(x))


def _any_inside(value: Any, kinds: tuple[type, ...]) -> bool:
    if isinstance(value, list | tuple):
        return any(_any_inside(item, kinds) for item in value)
    return isinstance(value, kinds)


def _with_tensors_changed(change: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, Tensor | Value):
        return change(value)
    if isinstance(value, list | tuple) and _any_inside(value, (Tensor, Value)):
        items = [_with_tensors_changed(change, item) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return value


class Recorder:
    def __init__(self, sizes: Sizes) -> None:
        self.sizes, self.program = sizes, Program()
        self._constants = Constants(self._eagerly)
        self._expected: Sequence[Sequence[Any]] = []  # the shapes of the running body's results
        self._failure: Unrecordable | None = None

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        if RECORDER.route:
            raise RuntimeError("export cannot be called by a model that is being exported")
        with _ONE_AT_A_TIME, program_guard(self.program.ir), grad_mode(False), self._routed(self):
            program, judge = PROGRAM.set(self.program), size_judge.set(self.sizes.judge)
            try:
                with static_op_arg_cast_guard(self._argument):
                    yield
            finally:
                PROGRAM.reset(program)
                size_judge.reset(judge)
        if self._failure:
            raise self._failure

    def add_input(self, name: str, shape: Sequence[Any], dtype: DType) -> Tensor:
        with building():
            value = self.program.add_input(name, shape, dtype)
        return holding(described_by(shape, dtype), value, f"the input {name!r}")

    def add_outputs(self, tensors: Sequence[Tensor]) -> None:
        with building():
            self.program.add_outputs([self.value_of(x) for x in tensors])
        self.program.prune()
        self.program.keep_apart()
        if not self.program.weights:  # Paddle opens no empty file of weights
            with self._eagerly():
                zero = creation.full([1], 0, float32, CPU_DEVICE)
            with building():
                self.program.add_weight(zero)

    def value_of(self, x: Any) -> Value:
        return value_of(self._recorded(x)) if isinstance(x, Tensor) else x

    def _argument(self, given: Any) -> Any:
        """What one of Paddle's kernels takes in place of what a body gives it."""
        return self.value_of(given) if isinstance(given, Tensor) else given

    def __call__(self, called: Any, args: Arguments, kwargs: Keywords) -> Any:
        try:
            return self._take(called, args, kwargs)
        except Unrecordable as error:
            self._failure = self._failure or error
            raise

    def _take(self, called: Any, args: Arguments, kwargs: Keywords) -> Any:
        name = name_of(called)
        if name.startswith("shortcuts."):
            return None
        if name.startswith("draws."):
            raise Unrecordable(
                "this draws random numbers, which a program cannot draw as PyTorch does: call "
                "eval() on the model, or pass the numbers in as an input"
            )
        if self._is_known(name, args, kwargs):
            return self._run(called, args, kwargs)
        if name in _REPLACING and not isinstance(args[0], RecordedTensor):
            raise Unrecordable("this gives a constant the shape or memory of a computed tensor")
        with building(), grad_mode(False):
            args = _with_tensors_changed(self._recorded, args)
            kwargs = {k: _with_tensors_changed(self._recorded, v) for k, v in kwargs.items()}
            record = _RULES.get(name) or _RULES.get(f"{name.partition('.')[0]}.*", by_body)
            result = record(called, *args, **kwargs)
        for x in tensors_in((result,), {}):
            # Paddle's kernels are not all sound on an empty tensor. Asking has the program check.
            if not all(size > 0 for size in x.shape if isinstance(size, Dim)):
                raise Unrecordable(f"at the example's sizes, the shape {list(x.shape)} is empty")
        return result

    def _is_known(self, name: str, args: Arguments, kwargs: Keywords) -> bool:
        if _any_inside((args, [*kwargs.values()]), (RecordedTensor, Value, Dim)):
            return False
        if any(map(self._constants.is_overwritten, tensors_in(args, kwargs))):
            return False
        if name.endswith("_") or name in _WRITING:
            return self._constants.is_temporary(args[0]) and not self._constants.is_used(args[0])
        return True

    def _run(self, called: Any, args: Arguments, kwargs: Keywords) -> Any:
        with self._eagerly():
            result = run_eagerly(called, args, kwargs)
            self._constants.note_results(tensors_in((result,), {}), tensors_in(args, kwargs))
        return result

    def run_body(self, called: Any, args: Arguments, kwargs: Keywords, expected: Any) -> Any:
        outer, self._expected = self._expected, expected
        try:
            result = called.portable(*args, **kwargs)
            return _with_tensors_changed(
                lambda x: x if isinstance(x, Tensor) else self._recorded(x), result
            )
        finally:
            self._expected = outer

    def _recorded(self, x: Any) -> RecordedTensor:
        if isinstance(x, RecordedTensor):
            return x
        if isinstance(x, Tensor):
            return self._constants.recorded(x)
        # What Paddle gives a body has the shape of the result, or else one that is read as it runs.
        stated = list(x.shape)
        shape = next((shape for shape in self._expected if declared(shape) == stated), None) or [
            self.program.size_of_axis(x, axis) if size < 0 else size
            for axis, size in enumerate(stated)
        ]
        return holding(described_by(shape, as_dtype(x.dtype)), x)

    @contextlib.contextmanager
    def _routed(self, route: Any) -> Iterator[None]:
        before, RECORDER.route = RECORDER.route, route
        was_on = set_thread_mode(Mode.RECORDING, route is not None)
        try:
            yield
        finally:
            RECORDER.route = before
            set_thread_mode(Mode.RECORDING, was_on)

    @contextlib.contextmanager
    def _eagerly(self) -> Iterator[None]:
        with self._routed(None), building(False):
            yield
