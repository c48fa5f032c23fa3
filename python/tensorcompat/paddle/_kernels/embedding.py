"""Rows of a table, at int32 or int64 indices."""

from paddle import _C_ops

from tensorcompat import _core
from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import Kind, bfloat16, float16, float32, int64, kind

from . import arithmetic, arrays, comparisons, creation, faults, indexing, views
from .buffers import array_of, blank, buffer_of, dense
from .casts import cast, widen
from .gradients import constant, with_gradient
from .grads import detach, tracked
from .kernel import kernel, on_accelerator, on_cpu
from .places import device_of


@kernel
def check_indices(indices: Tensor, count: int, what: str) -> None:
    """An IndexError unless all are in `range(count)`. An accelerator reports it later."""


@on_cpu(check_indices)
def _check_indices_on_cpu(indices: Tensor, count: int, what: str) -> None:
    if 0 not in indices.shape:
        values = arrays.read(indices).ravel()
        for index in (values.item(values.argmin()), values.item(values.argmax())):
            if not 0 <= index < count:
                raise IndexError(f"index {index} is out of range for {count} {what}")


@on_accelerator(check_indices)
def _check_indices_later(indices: Tensor, count: int, what: str) -> None:
    faults.checked(indices, count)


@kernel
def _rows(indices: Tensor, weight: Tensor) -> Tensor:
    return _C_ops.embedding(indices, weight, -1, False)


@on_cpu(_rows)
def _rows_on_cpu(indices: Tensor, weight: Tensor) -> Tensor:
    """Paddle's lacks some dtypes, and copies the whole of a strided table."""
    dtype = weight.dtype
    if (dtype is float32 or dtype is float16 or dtype is bfloat16) and weight.is_contiguous():
        return _rows.portable(indices, weight)
    result = blank([*indices.shape, weight.shape[1]], dtype)
    array_of(result)[...] = array_of(weight)[array_of(indices)]
    return result


@on_accelerator(_rows)
def _rows_inside(indices: Tensor, weight: Tensor) -> Tensor:
    """Only floats are sure to have a kernel."""
    inside = faults.clamped(indices, weight.shape[0])
    if kind(weight) is Kind.FLOAT and weight.element_size() > 1:
        return _rows.portable(inside, weight)
    return indexing.take(weight, 0, [cast(inside, int64)])


def embedding(indices: Tensor, weight: Tensor, padding: int | None = None) -> Tensor:
    """The row `padding` gets no gradient."""
    shape, (count, width) = indices.shape, weight.shape
    check_indices(indices, count, "embeddings")
    if 0 in shape or not width:
        return constant([*shape, width], 0, weight.dtype, weight)
    if not tracked(weight):
        return _rows(indices, weight)

    def embedding(grad: Tensor, needed: list[bool], indices: Tensor) -> list[Tensor]:
        if padding is not None:
            padded = views.reshape(comparisons.equal(indices, padding), [*shape, 1])
            grad = arithmetic.where(padded, 0, grad)
        return [cast(add_rows(indices, widen(grad), count), grad.dtype)]

    return with_gradient(_rows(indices, detach(weight)), [weight], embedding, indices)


@kernel
def add_rows(indices: Tensor, rows: Tensor, count: int) -> Tensor:
    """A table of `count` rows, each the sum of those that have its index, which is in range."""
    if 0 in rows.shape:
        return constant([count, rows.shape[-1]], 0, rows.dtype, rows)
    model = creation.empty([count, rows.shape[-1]], rows.dtype, device_of(rows))
    table = _C_ops.embedding_grad(indices, model, dense(detach(rows)), -1, False)
    return with_gradient(table, [rows], lambda grad, _, at: [embedding(at, grad)], indices)


@on_accelerator(add_rows)
def _add_rows_on_accelerator(indices: Tensor, rows: Tensor, count: int) -> Tensor:
    """On a device that lacks Paddle's kernel, the table would be left on the CPU."""
    table = creation.full([count, rows.shape[-1]], 0, rows.dtype, device_of(rows))
    return indexing.put(table, 0, [cast(indices, int64)], rows, "sum", False)


@kernel
def pool_rows(table: Tensor, indices: Tensor, bags: Tensor, count: int) -> Tensor:
    """`count` sums of the float32 or float64 rows at int64 `indices`, by their `bags`."""
    return add_rows(bags, embedding(indices, table), count)


@on_cpu(pool_rows)
def _pool_rows_on_cpu(table: Tensor, indices: Tensor, bags: Tensor, count: int) -> Tensor:
    """The rows are never gathered."""
    rows, width = table.shape
    check_indices(indices, rows, "embeddings")
    sums = creation.full([count, width], 0, table.dtype, device_of(table))
    _core.pool_rows(*(buffer_of(dense(x)) for x in (table, indices, sums, bags)))

    def embedding_bag(
        grad: Tensor, needed: list[bool], indices: Tensor, bags: Tensor
    ) -> list[Tensor]:
        return [pool_rows(grad, bags, indices, rows)]

    return with_gradient(sums, [table], embedding_bag, indices, bags)
