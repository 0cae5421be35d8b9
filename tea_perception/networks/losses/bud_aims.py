"""A shoot is found by its bud.

Its box changes with every leaf that is hidden or miscounted, and lies across its neighbours'. Its
bud and first node do not, so the cells on those answer for it, and their score says how true
those points are.
"""

import torch
from torch import Tensor

from tea_perception.core.grades import LEAST_BUD
from tea_perception.networks.layers.blocks import constant
from tea_perception.networks.layers.shoot_head import keypoints_at
from tea_perception.networks.losses.assignment import SCRAP_SHARE, Aims
from tea_perception.networks.losses.box_losses import iou
from tea_perception.networks.losses.targets import Targets

_LEAST_CHANCE = 0.3
_SIMULATED_EXCUSE = 0.5
"""For finding a bud that does not show. Excused in full, any tuft of leaves passes for a shoot."""
_TOWARDS_TIP = 0.3
_TOLERANCES = (0.4, 0.25)
"""For the tip and the first node, in lengths of the bud."""


def bud_ends(points: Tensor) -> Tensor:
    """Return (N, 2, 4): each label's tip, and its first leaf's node or else its bud's base."""
    node = points[:, 2].where(points[:, 2, :1].isfinite(), points[:, 1])
    return torch.stack([points[:, 0], node], 1)


def bud_size_px(targets: Targets) -> Tensor:
    """Return (N,): the length by which errors are judged, even for a bud seen end on."""
    ends, box_px = bud_ends(targets.keypoints), (targets.xyxy[:, 2:] - targets.xyxy[:, :2]).amax(1)
    length_px = (ends[:, 0, :2] - ends[:, 1, :2]).norm(dim=1)
    return length_px.where(length_px.isfinite(), box_px).maximum(LEAST_BUD * box_px) + 6


def keypoint_similarity(found: Tensor, points: Tensor, size_px: Tensor) -> Tensor:
    """Judge K readings (L, K, 5, 2 or more) of each of L labels: from 0 to 1, or NaN."""
    tip, base, node = found[:, :, :3, :2].unbind(2)
    ends = torch.stack([tip, node.where(points[:, 2:3, :1].isfinite(), base)], 2)
    off = (ends - bud_ends(points)[:, None, :, :2]).norm(dim=3) / size_px[:, None, None]
    return 1 / (1 + (off / constant(_TOLERANCES, off)).square().sum(2))


@torch.no_grad()
def aim_at_buds(raw: Tensor, xyxy: Tensor, logits: Tensor, grid: Tensor, targets: Targets) -> Aims:
    """Where a label has no points, its bud is taken to be where the network finds its box best."""
    ends, size_px = bud_ends(targets.keypoints), bud_size_px(targets)
    ends_xy, marked = ends[..., :2], ends[..., 0].isfinite().all(1)
    certainty = targets.certain()
    shown = (targets.share > 0) & (certainty.chance > _LEAST_CHANCE)
    wanted = torch.where(marked, shown, targets.share >= SCRAP_SHARE)
    xy = ends_xy[:, 1].lerp(ends_xy[:, 0], _TOWARDS_TIP)
    reach = 0.3 * size_px[:, None]
    part = torch.cat([xy - reach, xy + reach], 1).where(marked[:, None], targets.xyxy)

    bare = torch.nonzero(wanted & ~marked)[:, 0]
    image, box = targets.image[bare], targets.xyxy[bare, None]
    merit = (iou(xyxy[image], box[:, None]) ** 2 * logits[image].sigmoid().sqrt()).amax(2)
    outside_px = (box[..., :2] - grid[:, :2]).maximum(grid[:, :2] - box[..., 2:]).amax(2)
    xy[bare] = grid[(merit - (outside_px - 4).clamp(min=0)).argmax(1), :2]

    def true_at(label: Tensor, cell: Tensor) -> Tensor:
        found = keypoints_at(raw[targets.image[label, None], cell], grid[cell])
        return keypoint_similarity(found, targets.keypoints[label], size_px[label])

    excuse = torch.where(ends[:, 0, 2].isfinite() & (targets.share > 0), _SIMULATED_EXCUSE, 1)
    return Aims(wanted, xy, part, excuse, true_at, certainty)
