"""The loss of the close reader. A window has one label at most."""

import torch
from torch import Tensor
from torch.nn import functional

from tea_perception.core.reader_config import Window
from tea_perception.networks.layers.reading_head import MAP_STRIDE, cell_centres, decode, votes
from tea_perception.networks.losses.bud_aims import trueness
from tea_perception.networks.losses.recall import recalled_points
from tea_perception.networks.losses.targets import Raw, Targets

_HEAT_PX = 2.5
"""σ of the peak that a map is taught."""
_UNMARKED_SCORE = 0.7
"""Of a shoot whose label has no points to judge the reading by."""
_LEAST_WEIGHT, _ILLEGIBLE_SCORE = 0.15, 0.4
"""Of a shoot that can hardly be made out."""


def reading_loss(window: Window, raw: Raw, targets: Targets) -> dict[str, Tensor]:
    """Return the weighted terms. A window's score is taught how true its own reading is."""
    maps, read = raw[0][targets.image], decode(window, *(part[targets.image] for part in raw))
    true = trueness(read.keypoints_xyz.detach()[:, None], targets, slice(None))[:, 0]
    legible = torch.where(targets.share > 0, 1, _ILLEGIBLE_SCORE)
    wanted = raw[1].new_zeros(len(raw[1]))
    wanted[targets.image] = true.nan_to_num(_UNMARKED_SCORE) * legible
    score = functional.binary_cross_entropy_with_logits(raw[1][:, 0], wanted)

    weight = targets.share.sqrt().clamp(min=_LEAST_WEIGHT)
    weight = weight / weight.sum().clamp(min=1)
    grade = functional.cross_entropy(read.grade_logits, targets.category, reduction="none")

    points = targets.keypoints
    if targets.remembered:
        former = decode(window, *(part[targets.image].float() for part in targets.remembered))
        bud_px = points.new_tensor(window.span_px)
        points = recalled_points(points, former.keypoints_xyz, former.visible_logits, bud_px)
    known, deep, points = points[..., 0].isfinite(), points[..., 2].isfinite(), points.nan_to_num()
    # The cells at the window's edge vote for a point beyond it.
    xy = points[..., :2, None]
    inside_xy = xy.clamp(min=0).minimum(xy.new_tensor(window.size_xy)[:, None])
    heat = ((cell_centres(window, maps) - inside_xy).square().sum(2) / (-2 * _HEAT_PX**2)).softmax(
        2
    )
    place = -(heat * maps[:, :, 0].log_softmax(2)).sum(2)
    vote = (heat * (votes(window, maps) - xy).abs().mean(2)).sum(2) / MAP_STRIDE

    error_px = (read.keypoints_xyz - points[..., :3]).abs()
    depth = error_px[..., 2] * deep / window.span_px
    mean_px = (error_px[..., :2].sum(2) + error_px[..., 2] * deep).detach() / (2 + deep)
    spread = mean_px / read.spread_px + read.spread_px.log()
    visible = functional.binary_cross_entropy_with_logits(
        read.visible_logits, points[..., 3], reduction="none"
    )
    each = known * (weight / known.sum(1).clamp(min=1))[:, None]
    return {
        "read_score": 3.0 * score,
        "read_grade": (grade * weight).sum(),
        "read_place": (place * each).sum(),
        "read_fine": ((vote + 2 * depth + 0.2 * spread + 0.3 * visible) * each).sum(),
    }
