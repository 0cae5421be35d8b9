"""Box similarity measures. Boxes are (..., 4) `xyxy` and are compared pair by pair."""

import torch
from torch import Tensor


def iou(a: Tensor, b: Tensor) -> Tensor:
    """Intersection over union."""
    sides = torch.minimum(a[..., 2:], b[..., 2:]) - torch.maximum(a[..., :2], b[..., :2])
    shared = sides.clamp(min=0).prod(-1)
    areas = (a[..., 2:] - a[..., :2]).prod(-1) + (b[..., 2:] - b[..., :2]).prod(-1)
    return shared / (areas - shared + 1e-7)


def nwd(a: Tensor, b: Tensor, scale_px: float) -> Tensor:
    """Normalised Wasserstein distance (Wang et al. 2021): 1 for equal boxes.

    Unlike IoU it still has a slope when small boxes do not touch.
    """
    low, high = (a - b).chunk(2, -1)
    centre_and_half_size = torch.cat([high + low, high - low], -1) / 2
    return torch.exp(-torch.linalg.vector_norm(centre_and_half_size, dim=-1) / scale_px)


def nwd_iou_loss(a: Tensor, b: Tensor, scale_px: float, alpha: float = 0.5) -> Tensor:
    """The box loss of Hong et al. 2024."""
    return alpha * (1 - nwd(a, b, scale_px)) + (1 - alpha) * (1 - iou(a, b))
