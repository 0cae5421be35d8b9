"""Affine maps of many pictures that lie in one row of packed pixels.

Each of P panes has its picture's `starts` in that row, its `sizes_xy`, and a (2, 3) map `back` from
the result's pixels to the picture's. `pane` says which one each pixel of the result belongs to.
"""

from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from tea_perception.core.arrays import Floats, Ints
from tea_perception.reading.warping import PADDING


def sent(array: NDArray[Any], device: torch.device) -> Tensor:
    """Copy an array to the device without waiting for the work that is queued there."""
    tensor = torch.from_numpy(np.ascontiguousarray(array))
    return (tensor.float() if tensor.is_floating_point() else tensor).to(device, non_blocking=True)


def sample_in_turn(
    pixels: Tensor,
    starts: Ints,
    sizes_xy: Ints,
    back: Floats,
    pane: Tensor,
    size_xy: tuple[int, int],
) -> tuple[Tensor, Tensor]:
    """Return (B, 3, H, W) RGB and (B, H, W) flags. On a CPU, this is several times the quicker."""
    panes = np.empty((len(back), *size_xy[::-1], 4), np.uint8)
    for out, start, (width, height), matrix in zip(panes, starts, sizes_xy, back, strict=True):
        rgba = pixels.numpy()[start : start + width * height].view(np.uint8)
        out[:], nearest = (
            cv2.warpAffine(
                rgba.reshape(height, width, 4),
                matrix,
                size_xy,
                flags=cv2.WARP_INVERSE_MAP | method,
                borderValue=(*PADDING, 0),
            )
            for method in (cv2.INTER_LINEAR, cv2.INTER_NEAREST)
        )
        out[..., 3] = nearest[..., 3]
    packed = torch.from_numpy(panes.view(np.int32))[..., 0]
    channels = _unpacked(packed.gather(0, pane.expand(-1, *size_xy[::-1])))
    return _colour(channels), channels[:, 3].contiguous()


def sample_together(
    pixels: Tensor,
    starts: Ints,
    sizes_xy: Ints,
    back: Floats,
    pane: Tensor,
    size_xy: tuple[int, int],
) -> tuple[Tensor, Tensor]:
    """The same in a few large operations, for a GPU."""
    table = np.column_stack([back.reshape(-1, 6), sizes_xy - 1])
    a, b, c, d, e, f, right, bottom = sent(table.T, pixels.device)[:, pane]
    u, v = (torch.arange(side, device=pixels.device).float() for side in size_xy)
    x, y = (c + a * u).addcmul(b, v[:, None]), (f + d * u).addcmul(e, v[:, None])
    inner_x, inner_y = x.clamp(min=0).minimum(right), y.clamp(min=0).minimum(bottom)
    inside = (x - inner_x).abs_().maximum((y - inner_y).abs_()) <= 0.5

    column, row = inner_x.floor(), inner_y.floor()
    across, down, stride = inner_x - column, inner_y - row, right.long() + 1
    first = sent(starts, pixels.device)[pane] + row.long() * stride + column.long()
    step_x, below = across > 0, first + (down > 0) * stride
    corners = first, first + step_x, below, below + step_x
    nw, ne, sw, se = (_unpacked(pixels.take(corner)) for corner in corners)

    upper = _colour(nw).lerp_(_colour(ne), across[:, None])
    lower = _colour(sw).lerp_(_colour(se), across[:, None])
    rgb = upper.lerp_(lower, down[:, None]).masked_fill_(~inside[:, None], PADDING[0])
    west, north = across < 0.5, down < 0.5
    flags = nw[:, 3].where(west, ne[:, 3]).where(north, sw[:, 3].where(west, se[:, 3]))
    return rgb, flags * inside


def _unpacked(packed: Tensor) -> Tensor:
    return packed[..., None].view(torch.uint8).movedim(3, 1)


def _colour(channels: Tensor) -> Tensor:
    return channels[:, :3].to(torch.float32, memory_format=torch.contiguous_format)
