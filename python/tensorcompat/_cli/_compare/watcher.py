"""Runs the user's script and watches its layers. This is PyTorch code, run on each side."""

import dataclasses
import inspect
import itertools
import os
import random
import sys
import sysconfig
import threading
import traceback
import weakref
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.optim.optimizer import (
    register_optimizer_step_post_hook,
    register_optimizer_step_pre_hook,
)

import tensorcompat
from tensorcompat._cli._compare.journal import Journal
from tensorcompat._cli._compare.sides import Call, Checker, Forward, Recorder, Stop, Weight
from tensorcompat._cli._compare.summary import Array, Summary, sample_of, summarize
from tensorcompat.paddle._hook.launch import launch

_MOST_TENSORS = 16  # of one call's inputs, or of its outputs
_LIBRARIES = (
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    *tensorcompat.__path__,
    "<frozen",
)


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, torch.Tensor):
        if value.layout is torch.strided and not value.is_meta:
            yield value
    elif isinstance(value, Mapping):
        yield from _leaves(list(value.values()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _leaves(item)
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        yield from _leaves([getattr(value, field.name) for field in dataclasses.fields(value)])


def _tensors(value: Any) -> list[Any]:
    return list(itertools.islice(_leaves(value), _MOST_TENSORS))


def _array(tensor: Any) -> Array:
    tensor = tensor.detach().cpu()
    if tensor.is_complex():
        tensor = torch.view_as_real(tensor.resolve_conj())
    is_narrow = tensor.is_floating_point() and tensor.element_size() < 4
    return np.asarray((tensor.float() if is_narrow else tensor).numpy())


def _summary(tensor: Any) -> Summary:
    dtype = str(tensor.dtype).removeprefix("torch.")
    return summarize(_array(tensor), f"{dtype} {list(tensor.shape)}")


def _weight(param: Any) -> Weight:
    def write(values: Array) -> None:
        given = torch.from_numpy(values)
        param.data.copy_(torch.view_as_complex(given) if param.is_complex() else given)

    return Weight(sample_of(_array(param).reshape(-1)), lambda: _array(param), write)


def _users_line(layer: Any) -> str:
    frames = traceback.walk_stack(sys._getframe())
    places = ((frame.f_code.co_filename, number) for frame, number in frames)
    file, number = next((at for at in places if not at[0].startswith(_LIBRARIES)), ("?", 0))
    code = getattr(inspect.unwrap(getattr(type(layer), "forward", len)), "__code__", None)
    if code and not code.co_filename.startswith(_LIBRARIES):
        return f"{file}:{number} (its forward is at {code.co_filename}:{code.co_firstlineno})"
    return f"{file}:{number}"


class _Value:
    """A tensor until it is next changed in place, and the calls that its gradient comes from."""

    def __init__(self, tensor: Any) -> None:
        self.tensor, self.version = weakref.ref(tensor), tensor._version
        self.users: list[Call] = []  # the innermost calls that took it
        self.giver: list[Call] = []  # the outermost call that gave it, after that call's caller

    def source(self) -> tuple[str, list[Call]]:
        if self.users:
            return "the input", self.users
        if len(self.giver) > 1:
            return f"what {self.giver[1].layer} gave, in the code", self.giver[:1]
        return "the output, which comes from the loss or other code outside,", self.giver


class Watcher:
    def __init__(self, side: Recorder) -> None:
        self.side = side
        self.home = os.getpid(), threading.get_ident()  # a loader's workers are not watched
        self.running: list[Call] = []
        self.counts: Counter[Any] = Counter()
        self.paths: dict[int, str] = {}  # by the id of a layer
        self.weights: dict[int, list[Call]] = {}  # by the id of a parameter: its layer's last call
        self.values: weakref.WeakValueDictionary[int, _Value] = weakref.WeakValueDictionary()
        self.stepping: list[Weight] = []

    def start(self) -> None:
        plain = torch.nn.Module.__call__

        def watched(layer: Any, /, *args: Any, **kwargs: Any) -> Any:
            if (os.getpid(), threading.get_ident()) != self.home:
                return plain(layer, *args, **kwargs)
            return self._call(layer, lambda: plain(layer, *args, **kwargs), (args, kwargs))

        torch.nn.Module.__call__ = watched  # type: ignore[method-assign]
        register_optimizer_step_pre_hook(self._before_step)
        register_optimizer_step_post_hook(self._after_step)

    def _numbered(self, *key: Any) -> tuple[Any, ...]:
        self.counts[key] += 1
        return (*key, self.counts[key])

    def _name(self, model: Any, path: str) -> None:
        for name, layer in model.named_modules(prefix=path):
            if id(layer) not in self.paths:
                self.paths[id(layer)] = name
                weakref.finalize(layer, self.paths.pop, id(layer), None)

    def _path(self, layer: Any) -> str:
        if id(layer) not in self.paths:
            # A method such as `generate` uses a model's layers without a call of the model.
            frames = [frame for frame, _ in traceback.walk_stack(sys._getframe())]
            for model in [*(frame.f_locals.get("self") for frame in reversed(frames)), layer]:
                if isinstance(model, torch.nn.Module):
                    name = self.paths.get(id(model))
                    if name is None:
                        name, number = self._numbered(type(model).__name__)
                        name += f"#{number}" * (number > 1)
                    self._name(model, name)
        return self.paths[id(layer)]

    def _call(self, layer: Any, run: Callable[[], Any], arguments: Any) -> Any:
        self.side.before_call()
        path, outermost = self._path(layer), [call.key for call in self.running[:1]]
        name = f"{path} ({type(layer).__name__})" if "." in path else path
        is_model = "." not in path and not outermost
        call = Call(self._numbered(*outermost, path), name, _users_line(layer), is_model)
        inputs = _tensors(arguments)
        before = list(map(_summary, inputs))
        for number, tensor in enumerate(inputs):
            self._watch_input(tensor, call, number)
        self.running.append(call)
        try:
            result = run()
        finally:
            self.running.pop()
        params, outputs = dict(layer.named_parameters(recurse=False)), _tensors(result)
        weights = list(map(_summary, _tensors(params)))
        self.side.forward(call, Forward(before, weights, list(map(_summary, outputs))))
        for name, param in params.items():
            self._watch_weight(param, call, name)
        for number, tensor in enumerate(outputs):
            self._watch_output(tensor, call, number)
        return result

    def _value(self, tensor: Any, key: Any) -> _Value:
        """The record of a tensor, whose gradient is watched under `key` from now on."""
        value = self.values.get(id(tensor))
        if value is None or value.version != tensor._version or value.tensor() is not tensor:
            value = self.values[id(tensor)] = _Value(tensor)
        self._watch(tensor, key, value.source)
        return value

    def _watch_input(self, tensor: Any, call: Call, number: int) -> None:
        if tensor.requires_grad and torch.is_grad_enabled():
            users = self._value(tensor, (call.key, "input", number)).users
            users[:] = [user for user in users if user not in (*self.running, call)] + [call]

    def _watch_output(self, tensor: Any, call: Call, number: int) -> None:
        if tensor.requires_grad:
            value = self._value(tensor, (call.key, "output", number))
            value.users[:] = [user for user in value.users if user is not call]  # only passed on
            value.giver = [*self.running[-1:], call]

    def _watch_weight(self, param: Any, call: Call, name: str) -> None:
        if id(param) in self.weights:
            self.weights[id(param)][:] = [call]
        elif param.requires_grad:
            calls = self.weights[id(param)] = [call]
            weakref.finalize(param, self.weights.pop, id(param), None)

            def source() -> tuple[str, list[Call]]:
                self.side.reached.add((call.layer, name))
                return name, calls

            self._watch(param, (call.layer, name), source)

    def _watch(self, tensor: Any, key: Any, source: Callable[[], tuple[str, list[Call]]]) -> None:
        passes = itertools.count()

        def hook(grad: Any) -> None:
            if grad is not None and (os.getpid(), threading.get_ident()) == self.home:
                dense = grad.to_dense() if grad.is_sparse else grad
                self.side.gradient((key, next(passes)), *source(), _summary(dense))

        tensor.register_hook(hook)

    def _before_step(self, optimizer: Any, *call: Any) -> None:
        params = (param for group in optimizer.param_groups for param in group["params"])
        self.stepping = [_weight(param) for param in params if param.requires_grad]

    def _after_step(self, optimizer: Any, *call: Any) -> None:
        weights, self.stepping = self.stepping, []
        if weights:  # the hooks run twice for an optimizer that calls another
            name = f"the optimizer {type(optimizer).__name__}"
            self.side.step(Call(self._numbered("step"), name, _users_line(None)), weights)


def main(name: str, folder: str) -> int:
    side = (Recorder if name == Recorder.name else Checker)(Journal(Path(folder)))
    settings, status = side.settings, None
    for seed in (random.seed, np.random.seed, torch.manual_seed):
        seed(settings.seed)
    try:
        status = launch(settings.command, is_module=settings.is_module, prepare=Watcher(side).start)
    except SystemExit as ending:
        if ending.code:
            raise
    except Stop:
        return 0
    if not status:
        side.end_of_pass()
    return status or 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
