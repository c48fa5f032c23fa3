"""`torch.nn.common_types`: the annotations for a size that may be given once for all dimensions."""

from typing import Any

from tensorcompat.paddle._base.declare import define

_SIZES = "_size_any_t _size_1_t _size_2_t _size_3_t _size_4_t _size_5_t _size_6_t"
_OPTIONAL_SIZES = "_size_any_opt_t _size_2_opt_t _size_3_opt_t"
_RATIOS = "_ratio_any_t _ratio_2_t _ratio_3_t"

_ITEMS: dict[str, Any] = {_SIZES: int, _OPTIONAL_SIZES: int | None, _RATIOS: float}
for names, item in _ITEMS.items():
    for name in names.split():
        count = name.split("_")[2]
        items = (item, ...) if count == "any" else (item,) * int(count)
        define(f"nn.common_types.{name}", item | tuple[items])  # type: ignore[valid-type]
