"""Recording a model, checking its program against it, and writing that."""

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.frames import users_line
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.inference import Predictor, Settings
from tensorcompat.paddle._kernels.recording import Assumption

from .exported import Exported
from .files import Files, drafted
from .inputs import Arguments
from .tracing import Trace, attributes_kept, trace
from .trials import Trial, Trials

__builtins__ = PORTED


def export(
    model: Callable[..., Any],
    args: Sequence[Any] | Tensor,
    path: str | os.PathLike[str],
    *,
    kwargs: Mapping[str, Any] | None = None,
    dynamic_shapes: Any = None,
) -> Exported:
    """Write a ported module or function as `path.json` and `path.pdiparams`, for Paddle Inference.

    `args` and `kwargs` are an example of a call. `dynamic_shapes` has an entry for each argument,
    in order or by name, and for a tensor that is None or a dict such as `{0: "batch"}`, which
    gives a name or a Dim to each free axis. The result is called like the model.

    The program is compared with the model before it is written. What cannot be recorded is a
    NotImplementedError that shows the line.
    """
    _check_model(model)
    args = (args,) if isinstance(args, Tensor) else args
    if not isinstance(args, list | tuple) or not isinstance(kwargs, Mapping | None):
        raise TypeError("export takes the example's arguments as a tuple, and kwargs as a dict")
    arguments, example = Arguments.of(model, args, kwargs or {}, dynamic_shapes)
    if not example:
        raise ValueError("export needs an example that has a tensor among its arguments")
    with drafted(path) as files, attributes_kept(), torch.no_grad():
        traced = trace(model, arguments, example)
        traced.program.save_weights(files.weights)
        trials = Trials(model, traced, example)
        checked = _assumptions_to_check(traced, trials, files)
        traced.assumptions = checked
        traced.program.add_checks(checked)
        traced.program.save(files.program)
        return _fastest(traced, trials.at_several_sizes(), files)


def _check_model(model: Any) -> None:
    if not callable(model):
        raise TypeError(f"export takes a module or a function, not {type(model).__name__}")
    owner = getattr(model, "__self__", model)
    if isinstance(owner, torch.nn.Module):
        for name, module in owner.named_modules():
            if module.training:
                raise ValueError(
                    f"export was given a model{f' whose {name} is' if name else ''} in training "
                    "mode: call eval() on it first"
                )
    elif any(cls.__module__ == "torch.nn.modules.module" for cls in type(owner).__mro__):
        raise TypeError(
            "export was given a module of a real torch: start the program with "
            "`tensorcompat run`, so that it is made by the port"
        )


def _opened(traced: Trace, files: Files, settings: Settings, checked: list[Assumption]) -> Exported:
    predictor = Predictor(*files, settings, torch.get_num_threads())
    return Exported(predictor, traced.arguments, traced.outline, checked)


def _problem(exported: Exported, trials: list[Trial]) -> str | None:
    for trial in trials:
        try:
            result = exported._run(trial.inputs)
        except Exception as error:  # Paddle's errors are of many classes
            return _summary(error)
        if difference := trial.difference(result):
            return difference
    return None


def _summary(error: Exception) -> str:
    return f"the error {' '.join(str(error).rpartition('In user code:')[2].split())[:500]!r}"


def _assumptions_to_check(traced: Trace, trials: Trials, files: Files) -> list[Assumption]:
    """Those that the program must check. A branch whose other side differs is an error."""
    checked, unchecked = [], None
    for each in traced.assumptions:
        others = list(trials.against(each)) if each.is_branch else []
        if others and unchecked is None:
            traced.program.save(files.program)
            unchecked = _opened(traced, files, Settings.PLAIN, [])
        if unchecked and (problem := _problem(unchecked, others)):
            raise NotImplementedError(
                f"cannot export {each.line}\n  this branches on a free size, and a program takes "
                f"only the side on which {each}. On the other it gives {problem}: leave that size "
                "out of dynamic_shapes, or assert what the model needs of it"
            )
        if not (others and each.excludes_one_value()):
            checked.append(each)
    return checked


def _fastest(traced: Trace, trials: list[Trial], files: Files) -> Exported:
    problems = []
    for settings in Settings:
        try:
            exported = _opened(traced, files, settings, traced.assumptions)
        except Exception as error:
            problems.append(_summary(error))
            continue
        if problem := _problem(exported, trials):
            problems.append(problem)
            continue
        if problems:
            warnings.warn(
                f"this program runs on {settings.value}, and must be loaded so: with faster "
                f"settings it gives {problems[0]}",
                stacklevel=3,
            )
        return exported
    raise NotImplementedError(
        f"cannot export {users_line()}\n  the program does not give the model's result, but "
        f"{problems[-1]}. A model that keeps a state between calls cannot be exported"
    )
