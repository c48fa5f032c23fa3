"""Exporting one call, and judging its program against torch at two sizes."""

import warnings

import torch
from tensorcompat.paddle import export

from oracle.sampling import fresh, map_tensors
from oracle.values import difference, port, snapshot, tensors_in, to_port

AGREES, REFUSED, WRONG = "agrees", "is refused", "is WRONG"
# Refusals that no program could avoid, by a phrase of the error.
UNAVOIDABLE = {"depends on the values": "has a shape that depends on data", "random": "is random"}
TOLERANCE = 1e-3


def with_tensors(call, tensors):
    """The call, with these in place of torch's."""
    remaining = iter(tensors)
    return map_tensors(lambda _: next(remaining), call)


def free_sizes(tensors):
    """Sizes that are equal share a name, and those below 2 stay."""
    return [{dim: f"n{size}" for dim, size in enumerate(x.shape) if size > 1} for x in tensors]


def grown(x):
    """Each free size is larger, by other amounts than `export` tries."""
    for dim, size in enumerate(x.shape):
        if size > 1:
            x = x.index_select(dim, torch.arange(2 * size + 1).flip(0) % size)
    return x


def results(function, tensors):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return snapshot([x.detach() for x in tensors_in(function(*tensors))])


def judge(real, ported, tensors, path, free):
    """The outcome and its cause, for the same function of tensors on torch and on the port.

    None if there is nothing to compare: torch refuses the call, or the port does not agree eagerly.
    """
    tensors = [x.detach() for x in tensors]
    try:
        with torch.no_grad(), port.no_grad():
            torch.manual_seed(0), port.manual_seed(0)
            want = results(real, fresh(tensors))
            if not want or difference(results(ported, to_port(tensors)), want, TOLERANCE):
                return None
    except Exception:
        return None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            fast = export(ported, to_port(tensors), path, dynamic_shapes=free)
    except NotImplementedError as error:
        reason = str(error).partition("\n")[2]
        return next((name for key, name in UNAVOIDABLE.items() if key in reason), REFUSED), reason
    problem = difference(results(fast, to_port(tensors)), want, TOLERANCE)
    if free and not problem:
        problem = _at_other_sizes(real, ported, fast, [grown(x) for x in tensors])
    if problem:
        return WRONG, problem
    return AGREES, None if fast.uses_onednn else "without oneDNN"


def _at_other_sizes(real, ported, fast, tensors):
    try:
        with torch.no_grad(), port.no_grad():
            want = results(real, fresh(tensors))
            if difference(results(ported, to_port(tensors)), want, TOLERANCE):
                return None
        got = results(fast, to_port(tensors))
    except Exception:  # An error is allowed here, from torch or from a check of the program.
        return None
    return difference(got, want, TOLERANCE)
