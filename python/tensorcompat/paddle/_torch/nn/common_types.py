"""`torch.nn.common_types`: the annotations for a size that may be given once for all dimensions."""

from typing import Any

from tensorcompat.paddle._base.declare import define


def _define(name: str, item: Any, count: int | None) -> None:
    items = (item, ...) if count is None else (item,) * count
    define(f"torch.nn.common_types._{name}_t", item | tuple[items])  # type: ignore[valid-type]


_define("size_any", int, None)
_define("size_any_opt", int | None, None)
_define("ratio_any", float, None)
for _count in range(1, 7):
    _define(f"size_{_count}", int, _count)
for _count in (2, 3):
    _define(f"size_{_count}_opt", int | None, _count)
    _define(f"ratio_{_count}", float, _count)
