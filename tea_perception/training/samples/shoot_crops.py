"""Batches of the shoot detector's crops: any scale, turn and light, with mosaic and pasting."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from tea_perception.core.arrays import Bools, Floats, Ints, length
from tea_perception.detection.tiles import TILE_ABOVE_PX, TILE_PX
from tea_perception.labels.marks import Marks
from tea_perception.labels.pictures import Flag
from tea_perception.networks.losses.targets import Certainty, Targets
from tea_perception.training.recipe import Recipe
from tea_perception.training.samples.bank import Bank, cumulative, drawn
from tea_perception.training.samples.lighting import flat_colours, relit
from tea_perception.training.samples.resampling import sent

_SCALES = (0.48, 1.7)
"""Round the size at which the network meets a whole image."""
_UPRIGHT_SHARE = 0.5
"""In a picker's view, "up" tells tip from base."""
_AT_LABEL, _AT_SITE = 0.6, 0.25
"""The shares of panes that are placed to hold a label, and any of the reader's sites."""
_SPAN_IN_PANE = 0.55
"""The most of a pane's side that the shoot at which it aims may span."""
_SPANS_PX = (8, 190)
"""Of the shoots that are targets. `detect` finds a larger one at a smaller scale."""
_LEAST_AIM_PX = 24
"""A picture's far shoots are many, and teach little."""
_FRAMED_SHARE = 0.18
"""Of the panes that aim at a shoot, which show little but its top, as a cropped picture does."""
_WELL_LABELLED = 15
"""Labellers miss shoots, so a picture with fewer labels teaches less and misleads more."""


@dataclass(frozen=True)
class _Panes:
    """A crop is one pane, or four in a mosaic."""

    crop: Ints
    picture: Ints
    matrices: Floats
    xyxy: Floats
    """The part of the crop that shows the picture."""


class ShootCrops:
    def __init__(self, bank: Bank, recipe: Recipe) -> None:
        self._bank, self._recipe, self._version = bank, recipe, 0

    def batch(self, count: int, rng: np.random.Generator) -> tuple[Tensor, Targets]:
        bank, size = self._bank, self._recipe.crop
        mosaic = rng.random((count, 1)) < self._recipe.mosaic
        split_xy = np.where(mosaic, rng.integers(size // 3, 2 * size // 3, (count, 2)), size)
        panes = self._panes(split_xy, rng)
        rgb, flags = self._painted(panes, split_xy, rng)
        marks, crop = self._marks_in(panes)
        simulated = np.bincount(panes.crop, ~bank.simulated[panes.picture]) == 0

        # Shoots of another crop go onto real ones, so that no backdrop gives a shoot away.
        takers = np.flatnonzero((rng.random(count) < self._recipe.paste) & ~simulated)
        donors = rng.integers(count, size=len(takers))
        takers, donors = takers[takers != donors], donors[takers != donors]
        taker, row = np.nonzero((crop == donors[:, None]) & marks.has_mask)
        marks, crop = Marks.join([marks, marks[row]]), np.append(crop, takers[taker])
        to, source = sent(takers, bank.device), sent(donors, bank.device)
        pasted = _has(flags[source], Flag.OUTLINED)
        rgb[to], flags[to] = (
            rgb[source].where(pasted[:, None], rgb[to]),
            flags[source].where(pasted, flags[to]),
        )

        quarters = flags.reshape(count, size // 2, 2, size // 2, 2)
        mask, coarse = _has(quarters, Flag.SHOOT).float().mean((2, 4)), flags[:, ::2, ::2]
        arrays = crop, marks.xyxy, marks.category, marks.share, marks.keypoints
        image, xyxy, category, share, keypoints = (sent(array, bank.device) for array in arrays)
        chance, boxed, graded = (
            sent(a, bank.device) for a in (marks.chance, marks.boxed, marks.graded)
        )
        certainty = Certainty(chance, boxed, graded, ~_has(coarse, Flag.UNJUDGED))
        mask = mask.masked_fill(_has(coarse, Flag.NO_MASK), torch.nan)
        targets = Targets(image, xyxy, category, share, keypoints, mask, certainty=certainty)
        return relit(rgb, simulated, rng), targets

    def _index(self) -> None:
        bank, marks = self._bank, self._bank.marks
        owner = np.repeat(np.arange(len(bank.source)), np.diff(bank.first_mark))
        low, high = np.hsplit(bank.xyxy, 2)
        self._centre_xy, self._radius_px = (low + high) / 2, length(high - low) / 2
        clear = (marks.share > 0) & (marks.chance > 0.5) & ~(marks.span_px < _LEAST_AIM_PX)
        self._clear, counts = np.flatnonzero(clear), np.bincount(owner, clear, len(bank.source))
        self._first_clear = np.append(0, counts.cumsum()).astype(int)
        weight = 0.3 + np.sqrt(counts.clip(max=_WELL_LABELLED))
        self._chances, self._version = cumulative(weight, bank.source, bank.shares), bank.version

    def _panes(self, split_xy: Ints, rng: np.random.Generator) -> _Panes:
        bank, size = self._bank, self._recipe.crop
        if self._version != bank.version:
            self._index()
        far = np.array([[0, 0], [1, 0], [0, 1], [1, 1]], bool)
        low, high = np.where(far, split_xy[:, None], 0), np.where(far, size, split_xy[:, None])
        crop, quadrant = np.nonzero((high > low).all(2))
        low, high, count = low[crop, quadrant], high[crop, quadrant], len(crop)
        picture = drawn(self._chances, count, rng)
        size_xy, half = bank.sizes_xy[picture, 0], (high - low) / 2

        long_px = size_xy.max(1).astype(float)
        # `detect` sees a large photograph both whole and in tiles, so aim between the two.
        long_px = np.where(long_px > TILE_ABOVE_PX, np.sqrt(long_px * TILE_PX), long_px)
        least, most = np.log(_SCALES)
        scale = self._recipe.input_size / long_px * np.exp(rng.triangular(least, 0, most, count))
        ends_xy, span_px = self._aims(picture, rng)
        scale /= np.fmax(span_px * scale / (_SPAN_IN_PANE * 2 * half.min(1)), 1)
        upright = rng.random(count) < _UPRIGHT_SHARE
        angle = np.where(upright, rng.normal(0, 0.25, count), rng.uniform(-np.pi, np.pi, count))
        cos, sin, mirror = scale * np.cos(angle), scale * np.sin(angle), rng.choice([-1, 1], count)
        linear = np.stack([mirror * cos, -sin, mirror * sin, cos], 1).reshape(-1, 2, 2)

        margin = np.minimum(0.7 * half.min(1, keepdims=True) / scale[:, None], size_xy / 2)
        room = (0.85 * half.min(1) / scale - np.nan_to_num(span_px) / 2)[:, None]
        centre = ends_xy.mean(1) + rng.uniform(-1, 1, (count, 2)) * room
        centre = np.where(np.isnan(centre), rng.uniform(margin, size_xy - margin), centre)
        centre = centre.clip(margin / 2, size_xy - margin / 2)
        shift = low + half - (linear @ centre[..., None])[..., 0]

        ends_xy, span_px = ends_xy @ linear.swapaxes(1, 2) + shift[:, None], span_px * scale
        border = (0.06 + rng.random((count, 4)) ** 2) * span_px[:, None] * (-1, -1, 1, 1)
        frame = np.hstack([ends_xy.min(1), ends_xy.max(1)]) + border
        framed = (rng.random(count) < _FRAMED_SHARE) & (span_px > 3 * _SPANS_PX[0])
        xyxy = np.hstack([low, high])
        frame = frame.clip(np.tile(low, 2), np.tile(high, 2)).round()
        xyxy = np.where(framed[:, None], frame, xyxy)
        return _Panes(crop, picture, np.dstack([linear, shift]), xyxy)

    def _aims(self, picture: Ints, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Return the ends and the span of something in each picture, or NaN."""
        bank, lot = self._bank, rng.random(len(picture))

        def one_of(first: Ints, wanted: Bools) -> tuple[Ints, Ints]:
            panes = np.flatnonzero(wanted & (first[picture + 1] > first[picture]))
            return panes, rng.integers(first[picture[panes]], first[picture[panes] + 1])

        ends_xy = np.full((len(picture), 2, 2), np.nan)
        panes, rows = one_of(bank.first_site, lot < _AT_LABEL + _AT_SITE)
        ends_xy[panes] = bank.sites.ends_xy[rows]
        panes, rows = one_of(self._first_clear, lot < _AT_LABEL)
        marked, centre_xy = (
            bank.marks[self._clear[rows]].ends_xy,
            self._centre_xy[self._clear[rows]],
        )
        ends_xy[panes] = np.where(
            np.isnan(marked).any((1, 2), keepdims=True), centre_xy[:, None], marked
        )
        return ends_xy, length(ends_xy[:, 0] - ends_xy[:, 1])

    def _painted(
        self, panes: _Panes, split_xy: Ints, rng: np.random.Generator
    ) -> tuple[Tensor, Tensor]:
        bank, size, count = self._bank, self._recipe.crop, len(panes.crop)
        first = sent(np.searchsorted(panes.crop, np.arange(len(split_xy))), bank.device)
        split_x, split_y = sent(split_xy.T, bank.device)[..., None, None]
        x = torch.arange(size, device=bank.device)
        y = x[:, None]
        pane = first[:, None, None] + (x >= split_x) + 2 * (y >= split_y)
        softness = rng.uniform(-0.3, 0.3, count)
        rgb, flags = bank.warp(panes.picture, panes.matrices, softness, pane, (size, size))
        x1, y1, x2, y2 = sent(panes.xyxy.T, bank.device)[:, pane]
        shown = (x >= x1) & (x < x2) & (y >= y1) & (y < y2)
        colours = sent(flat_colours(len(split_xy), rng), bank.device)[..., None, None]
        return rgb.where(shown[:, None], colours), flags * shown

    def _marks_in(self, panes: _Panes) -> tuple[Marks, Ints]:
        """Return the labels that the panes show, and the crop of each."""
        bank = self._bank
        first, counts = bank.first_mark[panes.picture], np.diff(bank.first_mark)[panes.picture]
        pane = np.repeat(np.arange(len(counts)), counts)
        rows = np.arange(len(pane)) + (first - counts.cumsum() + counts)[pane]
        matrices, xyxy = panes.matrices[pane], panes.xyxy[pane]
        xy = np.einsum("nij,nj->ni", matrices[..., :2], self._centre_xy[rows]) + matrices[..., 2]
        reach_px = (self._radius_px[rows] * length(matrices[:, 0, :2]))[:, None]
        near = ((xy + reach_px > xyxy[:, :2]) & (xy - reach_px < xyxy[:, 2:])).all(1)
        near &= bank.marks.chance[rows] > 0
        marks, xyxy = bank.marks[rows[near]].moved(matrices[near], xyxy[near]), xyxy[near]

        node_xy, span_px = marks.ends_xy[:, 1], marks.span_px
        # Comparisons with NaN are false, so a label without points stays as it is.
        lost = ((node_xy < xyxy[:, :2]) | (node_xy > xyxy[:, 2:])).any(1) | (span_px > _SPANS_PX[1])
        lost |= (
            np.maximum(span_px, self._radius_px[rows[near]] * length(matrices[near, 0, :2]))
            < _SPANS_PX[0]
        )
        kept = marks.share >= 0
        return replace(marks, share=marks.share * ~lost)[kept], panes.crop[pane[near]][kept]


def _has(flags: Tensor, flag: Flag) -> Tensor:
    return (flags & int(flag)) > 0
