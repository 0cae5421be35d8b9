"""Which anchors answer for which shoot, and the loss of every head."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from tea_perception.networks.box_losses import iou, nwd_iou_loss
from tea_perception.networks.yolov7_tiny import (
    ANCHOR_SHAPES,
    MASK_STRIDE,
    STRIDES,
    cell_grid,
    decode,
    score_logits,
)

NWD_SCALE_PX = 36.0
"""The paper's C: about the mean side of a training box at the network's input."""
ANCHORS_A_SHOOT = 10
SCRAP_SHARE = 0.35
"""A shoot of which less shows is neither a target nor background."""


class Targets(NamedTuple):
    """The labels of a batch with N shoots. NaN marks a label that is missing."""

    image: Tensor  # (N,) index into the batch
    xyxy: Tensor  # (N, 4)
    grade: Tensor  # (N,)
    share: Tensor  # (N,) of the shoot that shows
    keypoints: Tensor  # (N, 5, 4): x, y, depth behind the body in pixel widths, visible
    mask: Tensor  # (B, H/2, W/2) in 0..1


def shoot_loss(raw: Tensor, mask_logits: Tensor, targets: Targets) -> dict[str, Tensor]:
    """Return the weighted terms, whose sum is the loss."""
    height, width = (side * MASK_STRIDE for side in mask_logits.shape[1:])
    grid = cell_grid(height, width).to(raw.device)
    shoot, cell, anchor, quality = _assign(raw.detach(), grid, targets, height, width)
    image = targets.image[shoot]
    found = decode(raw[image, cell], grid[cell], anchor)
    weight = quality / quality.sum().clamp(min=1)

    scores = score_logits(raw)
    wanted = torch.zeros_like(scores)
    wanted[image, cell, anchor] = quality
    counted = (wanted > 0) | ~_scrap_cells(grid, targets, len(raw))[..., None]
    score = functional.binary_cross_entropy_with_logits(scores, wanted, counted.float())
    score = score * scores.numel() / quality.sum().clamp(min=1)

    box = nwd_iou_loss(found.xyxy, targets.xyxy[shoot], NWD_SCALE_PX)
    # The leaves of a half-hidden shoot cannot be counted, so its grade says less.
    grade = functional.cross_entropy(found.grade_logits, targets.grade[shoot], reduction="none")
    grade = grade * targets.share[shoot] ** 2

    # A point marked in a photograph has no depth.
    known = targets.keypoints[shoot, :, :3].isfinite()
    labelled = known[..., 0]
    points = targets.keypoints[shoot].nan_to_num()
    error_px = ((found.keypoints_xyz - points[..., :3]).abs() * known).sum(-1)
    error_px = error_px / known.sum(-1).clamp(min=1)
    size_px = (targets.xyxy[shoot, 2:] - targets.xyxy[shoot, :2]).amax(1, keepdim=True) + 8
    # A Laplace likelihood teaches the spread; detached, it cannot excuse a hard keypoint.
    spread = error_px.detach() / found.spread_px + (found.spread_px / size_px).log()
    visible = functional.binary_cross_entropy_with_logits(
        found.visible_logits, points[..., 3], reduction="none"
    )
    keypoint = (10 * error_px / size_px + 0.1 * spread + 0.2 * visible) * labelled
    keypoint = keypoint.sum(1) / labelled.sum(1).clamp(min=1)

    return {
        "score": score,
        "box": 5.0 * (box * weight).sum(),
        "grade": 1.5 * (grade * weight).sum(),
        "keypoint": 2.0 * (keypoint * weight).sum(),
        "mask": _mask_loss(mask_logits, targets.mask),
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
    fit = 1 - nwd_iou_loss(boxes, xyxy[:, None], NWD_SCALE_PX)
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


def _mask_loss(logits: Tensor, wanted: Tensor) -> Tensor:
    """Cross entropy plus Dice, which keeps thin shoots from being outvoted by the canopy."""
    known = wanted.isfinite()
    wanted = wanted.nan_to_num()
    entropy = functional.binary_cross_entropy_with_logits(logits, wanted, known.float())
    found = logits.sigmoid() * known
    dice = 1 - (2 * (found * wanted).sum() + 1) / (found.sum() + wanted.sum() + 1)
    return 4.0 * entropy + 1.5 * dice
