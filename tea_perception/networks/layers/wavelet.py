"""The Haar wavelet transform."""

import torch
from torch import Tensor


def haar(x: Tensor) -> Tensor:
    """Map (B, C, H, W), with even sides, to (B, 4C, H/2, W/2), without losing anything.

    The C low bands come first, then the horizontal, vertical and diagonal details.
    """
    top, bottom = x[:, :, ::2], x[:, :, 1::2]
    sums, steps = (top + bottom) / 2, (top - bottom) / 2
    low = [rows[..., ::2] + rows[..., 1::2] for rows in (sums, steps)]
    high = [rows[..., ::2] - rows[..., 1::2] for rows in (sums, steps)]
    return torch.cat(low + high, 1)
