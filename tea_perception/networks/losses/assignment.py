"""Which anchors answer for which label, and which are background."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from tea_perception.networks.layers.anchors import STRIDES
from tea_perception.networks.layers.blocks import constant
from tea_perception.networks.losses.box_losses import iou, nwd_iou_loss
from tea_perception.networks.losses.targets import Certainty, Targets

ANCHORS_A_LABEL = 10
SCRAP_SHARE = 0.35
"""An object of which less shows is neither a target nor background."""


class Aims(NamedTuple):
    """How the N labels of a batch are to be found."""

    wanted: Tensor  # (N,) whether it is a target, and not a scrap
    xy: Tensor  # (N, 2) the point round which its anchors are sought
    xyxy: Tensor  # (N, 4) where a scrap excuses the score
    excuse: Tensor  # (N,) how far it does: from 0 to 1
    similarity: Callable[[Tensor, Tensor], Tensor] | None = None
    """Maps (L,) labels and (L, K) cells to how true their points are: 0 to 1, or NaN."""
    certainty: Certainty | None = None

    @classmethod
    def at_centres(cls, targets: Targets) -> "Aims":
        xyxy, share = targets.xyxy, targets.share
        centres_xy = (xyxy[:, :2] + xyxy[:, 2:]) / 2
        return cls(share >= SCRAP_SHARE, centres_xy, xyxy, torch.ones_like(share))


class Assignment(NamedTuple):
    """The P positive anchors of a batch."""

    label: Tensor  # (P,) row of the targets
    image: Tensor  # (P,)
    cell: Tensor  # (P,)
    anchor: Tensor  # (P,)
    quality: Tensor  # (P,) the score that it should give
    wanted: Tensor  # (B, cells, anchors): that score, and 0 for all others
    counted: Tensor  # (B, cells, anchors): the weight with which the score is taught


@torch.no_grad()
def assign(
    xyxy: Tensor, logits: Tensor, grid: Tensor, targets: Targets, aims: Aims | None = None
) -> Assignment:
    """Choose among (B, cells, anchors, 4) boxes with (B, cells, anchors) score logits.

    Task-aligned assignment (Feng et al. 2021): of the anchors round a label's aim, by default
    its centre, those that already score and fit it best answer for it.
    """
    anchors, aims = logits.shape[2], aims or Aims.at_centres(targets)
    labels = torch.nonzero(aims.wanted)[:, 0]
    truth = targets.xyxy[labels]
    cell = _cells_round(aims.xy[labels], grid).repeat_interleave(anchors, 1)
    anchor = (torch.arange(cell.shape[1], device=grid.device) % anchors).expand_as(cell)
    image = targets.image[labels, None].expand_as(cell)
    boxes = xyxy[image, cell, anchor]
    fit, worth = 1 - nwd_iou_loss(boxes, truth[:, None]), iou(boxes, truth[:, None])
    if aims.certainty:
        fit = fit.where(aims.certainty.boxed[labels, None], 1)
    if aims.similarity:
        true = aims.similarity(labels, cell)
        fit = fit.where(true.isnan(), fit**0.25 * true**0.3)
        worth = worth.where(true.isnan(), true)
    alignment = logits[image, cell, anchor].sigmoid().sqrt() * fit**8
    alignment, best = alignment.topk(ANCHORS_A_LABEL, 1)
    best_worth = worth.gather(1, best).amax(1, keepdim=True)
    chance = aims.certainty.chance[labels, None] if aims.certainty else 1
    quality = (alignment / (alignment[:, :1] + 1e-12) * best_worth.sqrt() * chance).flatten()

    image, cell, anchor, fit = (x.gather(1, best).flatten() for x in (image, cell, anchor, fit))
    # An anchor that two labels want goes to the one that it fits better.
    slot = (image * len(grid) + cell) * anchors + anchor
    won = fit >= fit.new_zeros(logits.numel()).scatter_reduce(0, slot, fit, "amax")[slot]
    (won,) = torch.nonzero(won, as_tuple=True)
    label = labels.repeat_interleave(ANCHORS_A_LABEL)
    label, image, cell, anchor, quality = (x[won] for x in (label, image, cell, anchor, quality))
    wanted = torch.zeros_like(logits)
    wanted[image, cell, anchor] = quality
    background = 1 - _excuses(grid, targets, aims, len(logits))
    if aims.certainty:
        x, y = (grid[:, :2] / 2).long().unbind(1)
        background = background * aims.certainty.judged[:, y, x]
    counted = torch.where(wanted > 0, 1, background[..., None])
    return Assignment(label, image, cell, anchor, quality, wanted, counted)


def _cells_round(centres_xy: Tensor, grid: Tensor) -> Tensor:
    """Return (N, 27): the 3×3 cells nearest each centre, on each level."""
    width, height = (grid[-1, :2] + STRIDES[-1] / 2).long().tolist()
    steps = torch.arange(-1, 2, device=centres_xy.device)
    levels, first = [], 0
    for stride in STRIDES:
        rows, columns = height // stride, width // stride
        x, y = (centres_xy / stride).long().unbind(1)
        x, y = x.clamp(1, columns - 2)[:, None] + steps, y.clamp(1, rows - 2)[:, None] + steps
        levels.append(first + (y[:, :, None] * columns + x[:, None]).flatten(1))
        first += rows * columns
    return torch.cat(levels, 1)


def _excuses(grid: Tensor, targets: Targets, aims: Aims, batch: int) -> Tensor:
    """Return (B, cells): the best excuse of the scraps that a cell's centre lies on or beside."""
    scraps = torch.nonzero(~aims.wanted)[:, 0]
    xyxy = aims.xyxy[scraps, None] + constant([-4, -4, 4, 4], grid)
    inside = ((grid[:, :2] >= xyxy[..., :2]) & (grid[:, :2] <= xyxy[..., 2:])).all(-1)
    image, excuse = targets.image[scraps, None].expand_as(inside), aims.excuse[scraps, None]
    return grid.new_zeros(batch, len(grid)).scatter_reduce(0, image, inside * excuse, "amax")
