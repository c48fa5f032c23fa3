"""Bad values on an accelerator, such as an index outside its table.

To look for them at once would make the host wait. So, as on CUDA, the error comes later: the device
keeps a flag, which is read whenever the host waits for that device anyway.
"""

from collections import defaultdict

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.devices import device

from .places import device_of

_FLAGS: defaultdict[device, dict[str, Tensor]] = defaultdict(dict)  # by message


def note(mask: Tensor, message: str) -> None:
    """It is a fault if any of these bools is true."""
    if 0 not in (shape := mask.shape):
        flag, flags = reductions.any(mask, list(range(len(shape))), False), _FLAGS[device_of(mask)]
        earlier = flags.get(message)
        flags[message] = flag if earlier is None else comparisons.bitwise_or(earlier, flag)


def raise_pending(where: device) -> None:
    if flags := _FLAGS.pop(where, None):
        found = views.stack(list(flags.values()), 0).numpy()
        if found.any():
            raise RuntimeError(
                f"an earlier operation on {where} failed, and what came from it is wrong: "
                f"{list(flags)[found.argmax()]}. Run on the CPU to see which line it was"
            )


def clamped(index: Tensor, size: int) -> Tensor:
    """Indices that reach no memory outside a table of this size."""
    return arithmetic.minimum(arithmetic.maximum(index, 0), size - 1)


def checked(index: Tensor, size: int, from_end: bool = False) -> Tensor:
    """`clamped`, where an index that had to be moved is a fault."""
    if 0 in index.shape:
        return index
    if not size:
        raise IndexError("an index is out of range for a dimension of size 0")
    if from_end:
        index = arithmetic.where(comparisons.less(index, 0), arithmetic.add(index, size), index)
    inside = clamped(index, size)
    note(comparisons.not_equal(inside, index), "an index is out of range")
    return inside


# Last, since these modules need the functions above.
from . import arithmetic, comparisons, reductions, views  # noqa: E402
