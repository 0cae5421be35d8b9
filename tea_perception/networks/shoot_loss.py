"""Which anchors answer for which shoot, and the loss of every head."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from tea_perception.networks.box_losses import BoxLoss, iou, nwd_iou_loss
from tea_perception.networks.yolov7_tiny import (
    ANCHOR_SHAPES,
    MASK_STRIDE,
    STRIDES,
    Candidates,
    cell_grid,
    decode,
    score_logits,
)

ANCHORS_A_SHOOT = 10
SCRAP_SHARE = 0.35
"""A shoot of which less shows is neither a target nor background."""
_FEW_SHOOTS = 6
"""Beyond about this many, more shoots in a crop add nothing to its weight."""


class Targets(NamedTuple):
    """The labels of a batch with N shoots. NaN marks a label that is missing."""

    image: Tensor  # (N,) index into the batch
    xyxy: Tensor  # (N, 4)
    grade: Tensor  # (N,)
    share: Tensor  # (N,) of the shoot that shows
    keypoints: Tensor  # (N, 5, 4): x, y, depth behind the body in pixel widths, visible
    mask: Tensor  # (B, H/2, W/2) in 0..1


def shoot_loss(
    raw: Tensor,
    mask_logits: Tensor,
    targets: Targets,
    box_loss: BoxLoss = nwd_iou_loss,
    remembered: tuple[Tensor, Tensor] | None = None,
) -> dict[str, Tensor]:
    """Return the weighted terms, whose sum is the loss.

    `remembered` holds the outputs of the network as it was before this run. They stand in for
    missing keypoints and masks, which training on boxes alone would otherwise ruin.
    """
    height, width = (side * MASK_STRIDE for side in mask_logits.shape[1:])
    grid = cell_grid(height, width).to(raw.device)
    shoot, cell, anchor, quality = _assign(raw.detach(), grid, targets, height, width)
    image = targets.image[shoot]
    found = decode(raw[image, cell], grid[cell], anchor)
    # A simulated crop holds ten times the shoots of a real one, and would drown it out.
    shoots = torch.bincount(targets.image[targets.share >= SCRAP_SHARE], minlength=len(raw))
    voice = _FEW_SHOOTS / (shoots + _FEW_SHOOTS)
    total = (quality * voice[image]).sum().clamp(min=1)
    weight = quality * voice[image] / total

    scores = score_logits(raw)
    wanted = torch.zeros_like(scores)
    wanted[image, cell, anchor] = quality
    counted = (wanted > 0) | ~_scrap_cells(grid, targets, len(raw))[..., None]
    score = functional.binary_cross_entropy_with_logits(
        scores, wanted, counted * voice[:, None, None] / total, reduction="sum"
    )

    box = box_loss(found.xyxy, targets.xyxy[shoot])
    # The leaves of a half-hidden shoot cannot be counted, so its grade says less.
    grade = functional.cross_entropy(found.grade_logits, targets.grade[shoot], reduction="none")
    grade = grade * targets.share[shoot] ** 2

    points, mask, former_spread = targets.keypoints[shoot], targets.mask, None
    if remembered:
        former = decode(remembered[0][image, cell].float(), grid[cell], anchor)
        recalled = torch.cat([former.keypoints_xyz, former.visible_logits.sigmoid()[..., None]], -1)
        points, former_spread = points.where(points.isfinite(), recalled), former.spread_px
        mask = mask.where(mask.isfinite(), remembered[1].float().sigmoid())
    size_px = (targets.xyxy[shoot, 2:] - targets.xyxy[shoot, :2]).amax(1, keepdim=True) + 8
    keypoint = _keypoint_loss(found, points, size_px, former_spread)

    return {
        "score": score,
        "box": 5.0 * (box * weight).sum(),
        "grade": 1.5 * (grade * weight).sum(),
        "keypoint": 2.0 * (keypoint * weight).sum(),
        "mask": _mask_loss(mask_logits, mask),
    }


def _assign(
    raw: Tensor, grid: Tensor, targets: Targets, height: int, width: int
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Return the shoot, cell, anchor and wanted score of each positive anchor.

    Task-aligned assignment (Feng et al. 2021): of the anchors round a shoot's centre, those
    that already score and fit it best answer for it.
    """
    anchors = len(ANCHOR_SHAPES)
    shoots = torch.nonzero(targets.share >= SCRAP_SHARE)[:, 0]
    xyxy = targets.xyxy[shoots]
    cell = _cells_round((xyxy[:, :2] + xyxy[:, 2:]) / 2, height, width)
    cell = cell.repeat_interleave(anchors, 1)
    anchor = (torch.arange(cell.shape[1], device=raw.device) % anchors).expand_as(cell)
    image = targets.image[shoots, None].expand_as(cell)
    boxes = decode(raw[image, cell].flatten(0, 1), grid[cell].flatten(0, 1), anchor.flatten()).xyxy
    boxes = boxes.view(*cell.shape, 4)
    fit = 1 - nwd_iou_loss(boxes, xyxy[:, None])
    alignment = score_logits(raw)[image, cell, anchor].sigmoid().sqrt() * fit**8
    alignment, best = alignment.topk(ANCHORS_A_SHOOT, 1)
    best_iou = iou(boxes, xyxy[:, None]).gather(1, best).amax(1, keepdim=True)
    quality = alignment / (alignment[:, :1] + 1e-12) * best_iou.sqrt()

    image, cell, anchor, fit = (x.gather(1, best).flatten() for x in (image, cell, anchor, fit))
    # An anchor that two shoots want goes to the one that it fits better.
    slot = (image * len(grid) + cell) * anchors + anchor
    winner = fit.new_zeros(len(raw) * len(grid) * anchors).scatter_reduce(0, slot, fit, "amax")
    won = fit >= winner[slot]
    shoot = shoots.repeat_interleave(ANCHORS_A_SHOOT)
    return shoot[won], cell[won], anchor[won], quality.flatten()[won]


def _cells_round(centres_xy: Tensor, height: int, width: int) -> Tensor:
    """Return (N, 27): the 3×3 cells nearest each centre, on each level."""
    steps = torch.arange(-1, 2, device=centres_xy.device)
    levels, first = [], 0
    for stride in STRIDES:
        rows, columns = height // stride, width // stride
        x, y = (centres_xy / stride).long().unbind(1)
        x, y = x.clamp(1, columns - 2)[:, None] + steps, y.clamp(1, rows - 2)[:, None] + steps
        levels.append(first + (y[:, :, None] * columns + x[:, None]).flatten(1))
        first += rows * columns
    return torch.cat(levels, 1)


def _scrap_cells(grid: Tensor, targets: Targets, batch: int) -> Tensor:
    """Return (B, cells): true where a cell's centre lies on or beside a scrap of a shoot."""
    scraps = targets.share < SCRAP_SHARE
    xyxy = targets.xyxy[scraps, None] + grid.new_tensor([-4, -4, 4, 4])
    inside = ((grid[:, :2] >= xyxy[..., :2]) & (grid[:, :2] <= xyxy[..., 2:])).all(-1)
    return grid.new_zeros(batch, len(grid)).index_add(0, targets.image[scraps], inside.float()) > 0


def _keypoint_loss(
    found: Candidates, points: Tensor, size_px: Tensor, wanted_spread_px: Tensor | None
) -> Tensor:
    """Return (N,). The spread is taught the keypoint's own error, unless another is given."""
    # A point marked in a photograph has no depth.
    known, points = points[..., :3].isfinite(), points.nan_to_num()
    error_px = ((found.keypoints_xyz - points[..., :3]).abs() * known).sum(-1)
    error_px = error_px / known.sum(-1).clamp(min=1)
    # A Laplace likelihood teaches the spread; detached, it cannot excuse a hard keypoint.
    wanted_spread_px = error_px.detach() if wanted_spread_px is None else wanted_spread_px
    spread = wanted_spread_px / found.spread_px + (found.spread_px / size_px).log()
    visible = functional.binary_cross_entropy_with_logits(
        found.visible_logits, points[..., 3], reduction="none"
    )
    labelled = known[..., 0]
    loss = (10 * error_px / size_px + 0.1 * spread + 0.2 * visible) * labelled
    return loss.sum(1) / labelled.sum(1).clamp(min=1)


def _mask_loss(logits: Tensor, wanted: Tensor) -> Tensor:
    """Cross entropy plus Dice, which keeps thin shoots from being outvoted by the canopy."""
    known = wanted.isfinite()
    wanted = wanted.nan_to_num()
    entropy = functional.binary_cross_entropy_with_logits(logits, wanted, known.float())
    found = logits.sigmoid() * known
    dice = 1 - (2 * (found * wanted).sum() + 1) / (found.sum() + wanted.sum() + 1)
    return 4.0 * entropy + 1.5 * dice
