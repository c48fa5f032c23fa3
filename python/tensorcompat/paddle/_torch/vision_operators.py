"""What stands in for torchvision's compiled extension, which it loads through `torch.ops`."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED

Array = np.ndarray[Any, Any]
# torchvision registers formulas for these on import, so they must exist.
_NOT_WRITTEN = """box_iou_rotated deform_conv2d _deform_conv2d_backward ps_roi_align
    _ps_roi_align_backward ps_roi_pool _ps_roi_pool_backward roi_pool _roi_pool_backward qnms
    qroi_align"""


def operators_in(path: Any) -> dict[str, Any]:
    """The operators of a compiled library by name, or none if nothing stands in for it."""
    file = Path(path)
    if file.parent.name != "torchvision" or file.name.partition(".")[0] != "_C":
        return {}
    found = {name: partial(_refuse, name) for name in _NOT_WRITTEN.split()}
    written = {"nms": nms, "roi_align": roi_align, "_roi_align_backward": roi_align_gradient}
    everything = {**found, **written, "_cuda_version": lambda: -1}
    return {f"torchvision::{name}": function for name, function in everything.items()}


def _refuse(name: str, *args: Any, **kwargs: Any) -> NoReturn:
    raise unsupported(
        f"torchvision.ops.{name}", "any input", "a compiled PyTorch extension cannot run here"
    )


def _widened(x: Tensor) -> Tensor:
    if not x.is_floating_point():
        raise RuntimeError(f"expected a floating point tensor, not a {x.dtype} one")
    return x if x.dtype is torch.float64 else x.float()


def nms(dets: Tensor, scores: Tensor, iou_threshold: float) -> Tensor:
    if dets.ndim != 2 or dets.shape[1] != 4 or scores.shape != dets.shape[:1]:
        raise RuntimeError(
            f"nms takes boxes of shape [N, 4] and scores of shape [N], not {list(dets.shape)} "
            f"and {list(scores.shape)}"
        )
    order = scores.argsort(descending=True, stable=True).numpy(force=True)
    corners, kept = _widened(dets).numpy(force=True)[order].T, []
    with np.errstate(all="ignore"):  # boxes without an area overlap nothing
        while order.size:
            kept.append(order[0])
            sides = np.minimum(corners[2:, :1], corners[2:]) - np.maximum(
                corners[:2, :1], corners[:2]
            )
            shared, areas = sides.clip(0).prod(0), (corners[2:] - corners[:2]).prod(0)
            stays = ~((shared / (areas[0] + areas - shared)).astype(float) > iou_threshold)
            stays[0] = False
            order, corners = order[stays], corners[:, stays]
    return torch.tensor(np.array(kept, np.int64), device=dets.device)


def _bin_weights(
    start: Any, length: Any, bins: int, samples: int, size: int
) -> tuple[slice, Array]:
    """Along one axis, the pixels that a box reads, and the weight of each in each bin."""
    real = type(start)
    step = length / real(bins)
    samples = samples if samples > 0 else max(math.ceil(step), 0)
    within = (np.arange(samples, dtype=real) + real(0.5)) * step / real(max(samples, 1))
    places = start + np.arange(bins, dtype=real)[:, None] * step + within
    inside = (places >= -1) & (places <= size)
    places = places.clip(0, size - 1)
    first = int(places.min(initial=size - 1))
    pixels = np.arange(first, math.ceil(places.max(initial=first)) + 1, dtype=real)
    weights = (1 - abs(places[..., None] - pixels)).clip(0) * inside[..., None]
    return slice(first, first + len(pixels)), weights.sum(1) / real(max(samples, 1))


def _windows(
    images: Tensor, rois: Tensor, scale: float, bins: tuple[int, int], samples: int, aligned: bool
) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """Bilinear sampling is separable: a box gives `rows @ window @ columns.T`. Yields the three."""
    if images.ndim != 4 or rois.ndim != 2 or rois.shape[1] != 5:
        raise RuntimeError(
            f"roi_align takes images of shape [N, C, H, W] and boxes of shape [K, 5], not "
            f"{list(images.shape)} and {list(rois.shape)}"
        )
    boxes = rois.to(images.dtype).numpy(force=True)
    corners = boxes[:, 1:] * scale - (0.5 if aligned else 0)
    lengths = corners[:, 2:] - corners[:, :2]
    lengths = lengths if aligned else lengths.clip(1)
    for image, (left, top), (width, height) in zip(
        boxes[:, 0], corners[:, :2], lengths, strict=True
    ):
        down, rows = _bin_weights(top, height, bins[0], samples, images.shape[2])
        across, columns = _bin_weights(left, width, bins[1], samples, images.shape[3])
        window = images[int(image), :, down, across]
        yield images.new_tensor(rows), window, images.new_tensor(columns)


def roi_align(
    input: Tensor,
    rois: Tensor,
    spatial_scale: float,
    pooled_height: int,
    pooled_width: int,
    sampling_ratio: int,
    aligned: bool,
) -> Tensor:
    bins = pooled_height, pooled_width
    with torch.autocast(input.device.type, enabled=False):
        windows = _windows(_widened(input), rois, spatial_scale, bins, sampling_ratio, aligned)
        pooled = [rows @ (window @ columns.T) for rows, window, columns in windows]
    if not pooled:
        return input.new_zeros(0, input.shape[1], *bins)
    return torch.stack(pooled).to(input.dtype)


def roi_align_gradient(
    grad: Tensor,
    rois: Tensor,
    spatial_scale: float,
    pooled_height: int,
    pooled_width: int,
    batch_size: int,
    channels: int,
    height: int,
    width: int,
    sampling_ratio: int,
    aligned: bool,
) -> Tensor:
    wide, bins = _widened(grad), (pooled_height, pooled_width)
    total = wide.new_zeros(batch_size, channels, height, width)
    windows = _windows(total, rois, spatial_scale, bins, sampling_ratio, aligned)
    with torch.autocast(grad.device.type, enabled=False):
        for pooled, (rows, window, columns) in zip(wide, windows, strict=True):
            window += rows.T @ (pooled @ columns)
    return total.to(grad.dtype)
