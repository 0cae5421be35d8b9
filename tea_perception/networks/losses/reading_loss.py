"""The loss of the close reader. A window has one label at most."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from tea_perception.core.reader_config import Window
from tea_perception.networks.layers.blocks import constant
from tea_perception.networks.layers.reading_head import MAP_STRIDE, cell_centres, decode, votes
from tea_perception.networks.losses.bud_aims import keypoint_similarity
from tea_perception.networks.losses.recall import recalled_points
from tea_perception.networks.losses.targets import Raw

_HEAT_PX = 2.5
"""σ of the peak that a map is taught."""
_UNMARKED_SCORE = 0.8
"""Of a shoot whose label has no points to judge the reading by."""
_BEYOND_PX = 30
"""A point further outside the window is taught as if it lay there."""


class WindowTargets(NamedTuple):
    """Of B windows, in their pixels. NaN marks what is missing."""

    chance: Tensor  # (B,) that it shows a shoot
    grades: Tensor  # (B, 4) shares, whose sum is the weight with which they are taught
    keypoints: Tensor  # (B, 5, 4): x, y, depth behind the body, visible
    span_px: Tensor  # (B,) the length by which errors are judged
    weight: Tensor  # (B,) of the points


def reading_loss(
    window: Window, raw: Raw, targets: WindowTargets, remembered: Raw | None = None
) -> dict[str, Tensor]:
    """Return the weighted terms. A window's score is taught how true its own reading is."""
    maps, read, points = raw[0], decode(window, *raw), targets.keypoints
    true = keypoint_similarity(read.keypoints_xyz.detach()[:, None], points, targets.span_px)[:, 0]
    wanted = true.nan_to_num(_UNMARKED_SCORE) * targets.chance
    score = functional.binary_cross_entropy_with_logits(read.score_logit, wanted)
    grade = -(targets.grades * read.grade_logits.log_softmax(1)).sum()

    if remembered:
        former = decode(window, *(part.float() for part in remembered))
        recalled = recalled_points(
            points, former.keypoints_xyz, former.visible_logits, targets.span_px
        )
        points = recalled.where((targets.chance > 0)[:, None, None], points)
    known, points = points.isfinite(), points.nan_to_num()
    # The cells at the window's edge vote for a point beyond it.
    inside_xy = points[..., :2].clamp(min=0).minimum(constant(window.size_xy, points))
    xy = inside_xy + (points[..., :2] - inside_xy).clamp(-_BEYOND_PX, _BEYOND_PX)
    apart = (cell_centres(window, maps) - inside_xy[..., None]).square().sum(2)
    heat = (apart / (-2 * _HEAT_PX**2)).softmax(2)
    place = -(heat * maps[:, :, 0].log_softmax(2)).sum(2)
    vote = (heat * (votes(window, maps) - xy[..., None]).abs().mean(2)).sum(2) / MAP_STRIDE

    depth = (read.keypoints_xyz[..., 2] - points[..., 2]).abs() * known[..., 2] / window.span_px
    # A Laplace likelihood teaches the spread; detached, it cannot excuse a hard keypoint.
    error_px = (read.keypoints_xyz[..., :2].detach() - xy).abs().mean(2)
    spread = error_px / read.spread_px + read.spread_px.log()
    visible = functional.binary_cross_entropy_with_logits(
        read.visible_logits, points[..., 3], known[..., 3].float()
    )
    each = known[..., 0] * targets.weight[:, None]
    each = each / torch.clamp(each.sum(), min=1)
    return {
        "read_score": 3.0 * score,
        "read_grade": 1.5 * grade / targets.grades.sum().clamp(min=1),
        "read_place": (place * each).sum(),
        "read_fine": ((vote + 2 * depth + 0.25 * spread) * each).sum() + visible,
    }
