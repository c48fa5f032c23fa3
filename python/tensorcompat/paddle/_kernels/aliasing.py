"""Views and their bases.

Paddle's views share memory but not history: after a write, other tensors on that memory would send
gradients to the values that were there before. So a view remembers its base, a base knows its live
views, and a recorded write gives a new history to the base and to the views that it touches.
"""

from collections.abc import Sequence
from math import prod
from weakref import ref

from tensorcompat._core import bounding_box, touching_boxes
from tensorcompat.paddle._base.classes import BASE as BASE
from tensorcompat.paddle._base.classes import VIEWS as VIEWS
from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import Kind, kind

from . import creation, gradients, strided_views, views, writing
from .kernel import kernel
from .strides import is_contiguous, is_dense, offset_of, shares_memory, span, strides_of


class _Views(dict[int, "ref[Tensor]"]):
    """A base's views by id. Ids are used again, so dead entries do not pile up.

    A recorded write moves them to `boxes`, so that the next need not look at each again.
    """

    boxes: "_Boxes | None" = None


class _Boxes:
    """Views, each with the lowest and highest of the base's coordinates that it may touch."""

    def __init__(self, base: Tensor) -> None:
        size = base.element_size()
        steps = {step * size for n, step in zip(base.shape, base.strides, strict=True) if n > 1}
        self.steps = [*sorted(steps - {0, 1}, reverse=True), 1]  # in bytes, as dtypes may differ
        self.origin = base.offset
        self.views: list[ref[Tensor]] = []
        self.corners = bytearray()  # the box of each view
        self.limit = 16

    def box(self, view: Tensor) -> bytes:
        distance = view.offset - self.origin
        return bounding_box(self.steps, distance, view.element_size(), view.shape, view.strides)

    def add(self, base: Tensor, found: Sequence[Tensor]) -> None:
        if len(self.views) + len(found) > self.limit:
            found = [*_alive(base, self.views), *found]
            self.views, self.corners, self.limit = [], bytearray(), 2 * len(found) + 16
        self.views += map(ref, found)
        self.corners += b"".join(map(self.box, found))

    def near(self, part: Tensor) -> list["ref[Tensor]"]:
        return [self.views[at] for at in touching_boxes(self.corners, self.box(part))]


def link(view: Tensor, source: Tensor) -> Tensor:
    """Record that `view` shares the memory of `source`, and return it."""
    state = source.__dict__
    if BASE in state:
        source = base_of(source)
        state = source.__dict__
    view.__dict__[BASE] = source
    if VIEWS not in state:
        state[VIEWS] = _Views()
    state[VIEWS][id(view)] = ref(view)
    return view


def base_of(tensor: Tensor) -> Tensor:
    """The tensor that this is a view of, or else itself."""
    base = tensor.__dict__.get(BASE)
    return base if base is not None and shares_memory(base, tensor) else tensor


def _known(base: Tensor) -> _Views | None:
    known = base.__dict__.get(VIEWS)
    if type(known) is dict:  # a subclass has rebuilt its attributes, as it copied them
        known = base.__dict__[VIEWS] = _Views(known)
    return known


def views_of(base: Tensor) -> list[Tensor]:
    if (known := _known(base)) is None:
        return []
    return _alive(base, [*known.values(), *(known.boxes.views if known.boxes else ())])


def relink(base: Tensor, moved: Sequence[Tensor]) -> None:
    """Make these the views of `base`, after all have gone to other memory."""
    base.__dict__[VIEWS] = _Views({id(view): ref(view) for view in moved})


def _alive(base: Tensor, entries: Sequence["ref[Tensor]"]) -> list[Tensor]:
    found = {}
    for entry in entries:
        if (view := entry()) is not None and base_of(view) is base and 0 not in view.shape:
            found[id(view)] = view
    return [*found.values()]


@kernel
def take_history(tensor: Tensor, history: Tensor) -> None:
    """Make gradients of `tensor` flow as those of `history`, a new tensor, would."""
    tensor.reconstruct_from_(views.on_memory_of(tensor, history), False)
    if tensor.__dict__.get("retains_grad"):
        tensor.retain_grads()


def refresh_views(base: Tensor, written: Tensor) -> None:
    """After a recorded write to a part of `base`, bring the history of its views up to date."""
    if (known := _known(base)) is None:
        return
    stale = []
    if known and (fresh := _alive(base, list(known.values()))):
        known.boxes = known.boxes or _Boxes(base)
        known.boxes.add(base, fresh)
        stale = [ref(view) for view in fresh if view.stop_gradient]
    known.clear()
    for view in _alive(base, stale + (known.boxes.near(written) if known.boxes else [])):
        if view.stop_gradient or not view.is_leaf:  # a leaf has a gradient of its own
            take_history(view, _Place(base, view).view_of(base))


class _Place:
    """Where a view lies in its base. If only one is complex, both count as real pairs."""

    def __init__(self, base: Tensor, view: Tensor) -> None:
        self.mixed = mixed = base.dtype is not view.dtype
        self.splits_base = mixed and kind(base) == Kind.COMPLEX
        self.splits_view = mixed and not self.splits_base
        base = strided_views.as_real(base.detach()) if self.splits_base else base
        view = strided_views.as_real(view.detach()) if self.splits_view else view
        self.view = view.shape, strides_of(view), offset_of(view) - offset_of(base)
        self.base = None if is_contiguous(base) else (base.shape, base.strides, 0)
        self.span = prod(base.shape) if self.base is None else span(*self.base[:2])
        if not 0 <= self.view[2] <= self.span - span(*self.view[:2]):
            raise RuntimeError("gradients cannot flow through a view that reaches outside its base")

    def view_of(self, base: Tensor) -> Tensor:
        shape, strides, start = self.view
        if self.base is None and not self.mixed and is_dense(shape, strides):  # faster ways
            count = prod(shape)
            if shape and base.shape[1:] == shape and start % count == 0:
                return views.select(base, 0, start // count)
            run = views.narrow(views.reshape(base, [self.span]), 0, start, start + count)
            return views.reshape(run, shape)
        found = strided_views.as_strided(
            strided_views.as_real(base) if self.splits_base else base, *self.view
        )
        return strided_views.as_complex(found) if self.splits_view else found

    def write_gradient(self, grad: Tensor, needed: Sequence[bool]) -> list[Tensor]:
        """The gradient of the base after a write to the view, as that of the base and the value."""
        grad = strided_views.as_real(grad) if self.splits_base else grad
        memory = views.clone(grad) if self.base is None else self._laid_out(grad)
        part = strided_views.as_strided(memory, *self.view)
        written = views.clone(part)
        if needed[0]:
            part.__dict__[BASE] = memory
            writing.write(part, creation.scalar(0, part))
        kept = memory if self.base is None else views.clone(self._base_in(memory))
        return [
            strided_views.as_complex(kept) if self.splits_base else kept,
            strided_views.as_complex(written) if self.splits_view else written,
        ]

    def _laid_out(self, grad: Tensor) -> Tensor:
        return strided_views.embed(grad, [self.span], self._base_in)

    def _base_in(self, memory: Tensor) -> Tensor:
        assert self.base is not None
        return strided_views.as_strided(memory, *self.base)


def spliced(base: Tensor, part: Tensor, value: Tensor) -> Tensor:
    """A new tensor on the memory of `base`, with the history of writing `value` to its view."""
    return gradients.with_gradient(base.detach(), [base, value], _Place(base, part).write_gradient)
