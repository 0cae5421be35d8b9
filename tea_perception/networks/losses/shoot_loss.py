"""The loss of every head of the shoot network."""

import torch
from torch import Tensor
from torch.nn import functional

from tea_perception.networks.layers.anchors import cell_grid
from tea_perception.networks.layers.blocks import constant
from tea_perception.networks.layers.shoot_head import (
    MASK_STRIDE,
    Candidates,
    all_boxes,
    decode,
    score_logits,
)
from tea_perception.networks.losses.assignment import assign
from tea_perception.networks.losses.box_losses import BoxLoss
from tea_perception.networks.losses.bud_aims import aim_at_buds, bud_size_px
from tea_perception.networks.losses.recall import recalled_mask, recalled_points
from tea_perception.networks.losses.targets import Targets

_FEW_SHOOTS = 8
"""Beyond about this many, more shoots in a crop add nothing to its weight."""
_TOWARDS_BOX = (0, 0.2, 0.2, 0.7, 1)
"""Each keypoint's error is judged against a length between the bud's and the whole shoot's."""


def shoot_loss(
    raw: Tensor, mask_logits: Tensor, targets: Targets, box_loss: BoxLoss
) -> dict[str, Tensor]:
    """Return the weighted terms, whose sum is the loss.

    Remembered outputs stand in for missing keypoints and masks, which training on boxes alone
    would otherwise ruin.
    """
    height, width = (side * MASK_STRIDE for side in mask_logits.shape[1:])
    grid = cell_grid(height, width).to(raw.device, non_blocking=True)
    scores = score_logits(raw)
    boxes = all_boxes(raw.detach(), grid)
    aims = aim_at_buds(raw, boxes, scores, grid, targets)
    chosen = assign(boxes, scores, grid, targets, aims)
    shoot, image, cell, anchor, quality, wanted, counted = chosen
    found = decode(raw[image, cell], grid[cell], anchor)
    # A simulated crop holds ten times the shoots of a real one, and would drown it out.
    shoots = raw.new_zeros(len(raw)).index_add_(0, targets.image, aims.wanted.to(raw))
    voice = _FEW_SHOOTS / (shoots + _FEW_SHOOTS)
    total = (quality * voice[image]).sum().clamp(min=1)
    weight = quality * voice[image] / total

    score = functional.binary_cross_entropy_with_logits(
        scores, wanted, counted * voice[:, None, None] / total, reduction="sum"
    )

    certainty = targets.certain()
    box = box_loss(found.xyxy, targets.xyxy[shoot]) * certainty.boxed[shoot]
    # The leaves of a half-hidden shoot are hard to count, so its grade says less.
    grade = functional.cross_entropy(found.grade_logits, targets.category[shoot], reduction="none")
    grade = grade * targets.share[shoot].sqrt() * certainty.graded[shoot]

    points, mask = targets.keypoints[shoot], targets.mask
    former_spread = torch.full_like(found.spread_px, torch.nan)
    box_px = (targets.xyxy[shoot, 2:] - targets.xyxy[shoot, :2]).amax(1, keepdim=True) + 8
    size_px = bud_size_px(targets)[shoot, None].lerp(box_px, constant(_TOWARDS_BOX, box_px))
    if remembered := targets.remembered:
        former = decode(remembered[0][image, cell].float(), grid[cell], anchor)
        # A marked point shows the true error, and so what spread is honest.
        former_spread = former.spread_px.where(points[..., 0].isnan(), torch.nan)
        points = recalled_points(
            points, former.keypoints_xyz, former.visible_logits, size_px.mean(1)
        )
        mask = recalled_mask(mask, remembered[1].float())
    keypoint = _keypoint_loss(found, points, size_px, former_spread)

    return {
        "score": 2.0 * score,
        "box": 4.0 * (box * weight).sum(),
        "grade": 1.5 * (grade * weight).sum(),
        "keypoint": 2.0 * (keypoint * weight).sum(),
        "mask": _mask_loss(mask_logits, mask),
    }


def _keypoint_loss(
    found: Candidates, points: Tensor, size_px: Tensor, wanted_spread_px: Tensor
) -> Tensor:
    """Return (N,). The spread is taught the keypoint's own error, where no other is given."""
    # A point marked in a photograph has no depth.
    known, points = points[..., :3].isfinite(), points.nan_to_num()
    error_px = ((found.keypoints_xyz - points[..., :3]).abs() * known).sum(-1)
    error_px = error_px / known.sum(-1).clamp(min=1)
    # A Laplace likelihood teaches the spread; detached, it cannot excuse a hard keypoint.
    wanted_spread_px = wanted_spread_px.where(wanted_spread_px.isfinite(), error_px.detach())
    spread = wanted_spread_px / found.spread_px + (found.spread_px / size_px).log()
    visible = functional.binary_cross_entropy_with_logits(
        found.visible_logits, points[..., 3], reduction="none"
    )
    labelled = known[..., 0]
    loss = (8 * error_px / size_px + 0.1 * spread + 0.2 * visible) * labelled
    return loss.sum(1) / labelled.sum(1).clamp(min=1)


def _mask_loss(logits: Tensor, wanted: Tensor) -> Tensor:
    """Cross entropy plus Dice, which keeps thin shoots from being outvoted by the canopy."""
    known = wanted.isfinite()
    wanted = wanted.nan_to_num()
    entropy = functional.binary_cross_entropy_with_logits(logits, wanted, known.float())
    found = logits.sigmoid() * known
    dice = 1 - (2 * (found * wanted).sum() + 1) / (found.sum() + wanted.sum() + 1)
    return 4.0 * entropy + 1.5 * dice
