"""Filling what labels lack from the network as it was before the run.

On a cultivar that it has never met, that teacher is blind, and would teach its blindness. So it
counts only where it agrees with what is labelled.
"""

import torch
from torch import Tensor

_AGREEMENT = 0.3
"""Its mean error at the marked points, in the size of the shoot."""
_LEAST_COVER = 0.25
"""Of what is known to be a shoot, by its mask."""


def recalled_points(points: Tensor, xyz: Tensor, visible_logits: Tensor, size_px: Tensor) -> Tensor:
    """Return (N, 5, 4) keypoints, given the teacher's. A marked point always gets its depth."""
    marked = points[..., 0].isfinite()
    error_px = (points[..., :2] - xyz[..., :2]).norm(dim=2).nansum(1)
    agrees = error_px <= _AGREEMENT * size_px * marked.sum(1)
    recalled = torch.cat([xyz, visible_logits.sigmoid()[..., None]], 2)
    return recalled.where(points.isnan() & (marked | agrees[:, None])[..., None], points)


def recalled_mask(mask: Tensor, logits: Tensor) -> Tensor:
    """Return the (B, H, W) mask, given the teacher's."""
    known, recalled = mask.nan_to_num(), logits.sigmoid()
    agrees = (known * recalled).sum((1, 2)) >= _LEAST_COVER * known.sum((1, 2))
    return recalled.where(mask.isnan() & agrees[:, None, None], mask)
