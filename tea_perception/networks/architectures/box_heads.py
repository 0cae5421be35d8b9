"""The two heads of the disease detectors, each with its decoding and its loss."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from tea_perception.networks.layers.anchors import (
    ANCHOR_SHAPES,
    BACKGROUND_LOGIT,
    anchor_boxes,
    by_cell,
    cell_grid,
)
from tea_perception.networks.layers.blocks import Conv, standardise
from tea_perception.networks.losses.assignment import assign
from tea_perception.networks.losses.box_losses import BoxLoss
from tea_perception.networks.losses.class_losses import distribution_focal_loss
from tea_perception.networks.losses.targets import Raw, Targets
from tea_perception.networks.network import Network

BINS = 16
"""A box's edge lies 0 to 15 strides from its cell."""


class AnchorHead(nn.Module):
    """Three anchors a cell, each with a box, a score and a choice of class."""

    def __init__(self, channels: Sequence[int], classes: int) -> None:
        super().__init__()
        self.per_anchor = 5 + classes
        biases = torch.zeros(len(ANCHOR_SHAPES), self.per_anchor)
        biases[:, 4] = BACKGROUND_LOGIT
        self.levels = nn.ModuleList(
            nn.Sequential(Conv(c, 2 * c, 3), _output(2 * c, biases.flatten())) for c in channels
        )

    def forward(self, features: Sequence[Tensor]) -> Tensor:
        """Return (B, cells, anchors, 5 + classes)."""
        raw = torch.cat([by_cell(f(x)) for f, x in zip(self.levels, features, strict=True)], 1)
        return raw.reshape(raw.shape[0], -1, len(ANCHOR_SHAPES), self.per_anchor)

    def decode(self, raw: Tensor, grid: Tensor) -> tuple[Tensor, Tensor]:
        """Return each anchor's `xyxy`, and its score for each class."""
        xyxy = anchor_boxes(raw, grid[:, None], raw.new_tensor(ANCHOR_SHAPES))
        return xyxy, raw[..., 4:5].sigmoid() * raw[..., 5:].softmax(-1)

    def losses(
        self, raw: Tensor, grid: Tensor, targets: Targets, box_loss: BoxLoss
    ) -> dict[str, Tensor]:
        xyxy = anchor_boxes(raw, grid[:, None], raw.new_tensor(ANCHOR_SHAPES))
        chosen = assign(xyxy, raw[..., 4], grid, targets)
        at, total = (chosen.image, chosen.cell, chosen.anchor), chosen.quality.sum().clamp(min=1)
        score = functional.binary_cross_entropy_with_logits(
            raw[..., 4], chosen.wanted, chosen.counted, reduction="sum"
        )
        box = box_loss(xyxy[at], targets.xyxy[chosen.label])
        category = functional.cross_entropy(
            raw[at][:, 5:], targets.category[chosen.label], reduction="none"
        )
        return {
            "score": score / total,
            "box": 5.0 * (box * chosen.quality).sum() / total,
            "class": 1.5 * (category * chosen.quality).sum() / total,
        }


class DistributionHead(nn.Module):
    """Anchor-free and decoupled: a cell gives a score a class, and a distribution an edge."""

    def __init__(self, channels: Sequence[int], classes: int) -> None:
        super().__init__()

        def branch(inputs: int, hidden: int, biases: Tensor) -> nn.Module:
            layers = Conv(inputs, hidden, 3), Conv(hidden, hidden, 3), _output(hidden, biases)
            return nn.Sequential(*layers)

        # Even bins would start every box 15 strides wide, too far from most labels to learn from.
        near = -0.3 * torch.arange(BINS).repeat(4)
        background = torch.full((classes,), BACKGROUND_LOGIT)
        self.edges = nn.ModuleList(branch(c, channels[0] // 2, near) for c in channels)
        self.classes = nn.ModuleList(branch(c, channels[0], background) for c in channels)

    def forward(self, features: Sequence[Tensor]) -> Tensor:
        """Return (B, cells, 1, 4 × bins + classes)."""
        levels = zip(self.edges, self.classes, features, strict=True)
        raw = [by_cell(torch.cat([edges(x), classes(x)], 1)) for edges, classes, x in levels]
        return torch.cat(raw, 1)[:, :, None]

    def decode(self, raw: Tensor, grid: Tensor) -> tuple[Tensor, Tensor]:
        """Return each cell's `xyxy`, and its score for each class."""
        return _edge_boxes(raw, grid[:, None]), raw[..., 4 * BINS :].sigmoid()

    def losses(
        self, raw: Tensor, grid: Tensor, targets: Targets, box_loss: BoxLoss
    ) -> dict[str, Tensor]:
        logits = raw[..., 4 * BINS :]
        chosen = assign(_edge_boxes(raw.detach(), grid[:, None]), logits.amax(-1), grid, targets)
        at, total = (chosen.image, chosen.cell, chosen.anchor), chosen.quality.sum().clamp(min=1)
        wanted = torch.zeros_like(logits)
        wanted[(*at, targets.category[chosen.label])] = chosen.quality
        score = functional.binary_cross_entropy_with_logits(
            logits, wanted, chosen.counted[..., None], reduction="sum"
        )
        own, cells, truth = raw[at], grid[chosen.cell], targets.xyxy[chosen.label]
        box = box_loss(_edge_boxes(own, cells), truth)
        distances = torch.cat([cells[:, :2] - truth[:, :2], truth[:, 2:] - cells[:, :2]], 1)
        edges = distribution_focal_loss(_edge_logits(own), distances / cells[:, 2:3]).mean(1)
        return {
            "class": score / total,
            "box": 5.0 * (box * chosen.quality).sum() / total,
            "edges": (edges * chosen.quality).sum() / total,
        }


class BoxNetwork(Network):
    """A detector: three levels of features under one of the heads."""

    head: AnchorHead | DistributionHead

    def features(self, x: Tensor) -> Sequence[Tensor]:
        """Map standardised (B, 3, H, W) to the levels at strides 8, 16 and 32."""
        raise NotImplementedError

    def forward(self, rgb: Tensor) -> Raw:
        grid = cell_grid(rgb.shape[1], rgb.shape[2]).to(rgb.device)
        return self.head(self.features(standardise(rgb))), grid

    def losses(self, raw: Raw, targets: Targets, box_loss: BoxLoss) -> dict[str, Tensor]:
        return self.head.losses(raw[0], raw[1], targets, box_loss)

    def candidates(self, rgb: Tensor, threshold: Tensor) -> tuple[Tensor, ...]:
        xyxy, scores = (part.flatten(0, 2) for part in self.head.decode(*self(rgb)))
        rows = torch.nonzero(scores.amax(1) >= threshold)[:, 0]
        return xyxy[rows], scores[rows]


def _output(inputs: int, biases: Tensor) -> nn.Conv2d:
    layer = nn.Conv2d(inputs, len(biases), 1)
    nn.init.normal_(layer.weight, std=0.01)
    layer.bias = nn.Parameter(biases.clone())
    return layer


def _edge_logits(raw: Tensor) -> Tensor:
    return raw[..., : 4 * BINS].reshape(*raw.shape[:-1], 4, BINS)


def _edge_boxes(raw: Tensor, grid: Tensor) -> Tensor:
    """Return `xyxy` from the mean distance of the left, top, right and bottom edge."""
    reach = _edge_logits(raw).softmax(-1) @ raw.new_tensor(range(BINS)) * grid[..., 2:3]
    return torch.cat([grid[..., :2] - reach[..., :2], grid[..., :2] + reach[..., 2:]], -1)
