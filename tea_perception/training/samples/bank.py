"""A run's pictures, held on the device that trains, where a whole batch is cut at once."""

from collections import deque
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from tea_perception.core.arrays import Bools, Floats, Ints
from tea_perception.labels.marks import Marks
from tea_perception.labels.sites import Sites
from tea_perception.training.samples.feeds import LEVELS, Entry, Feed
from tea_perception.training.samples.resampling import sample_in_turn, sample_together

TURN_STEPS = 100
"""New pictures are taken up so often, and at first more often."""
_CPU_BYTES, _GPU_SHARE = 1.2e9, 0.06
"""The most memory that one source of pictures takes."""


def most_px(device: torch.device) -> int:
    if device.type == "cuda":
        return int(_GPU_SHARE * torch.cuda.get_device_properties(device).total_memory / 4)
    return int(_CPU_BYTES / 4)


class _Ring:
    """One feed's stretch of the bank's memory. A new picture overwrites the oldest."""

    def __init__(self, first: int, capacity_px: int) -> None:
        self._first, self._end, self._next = first, first + capacity_px, first
        self.held: deque[tuple[int, Entry]] = deque()

    def place(self, entry: Entry, size: int) -> int:
        if self._next + size > self._end:
            while self.held and self.held[0][0] >= self._next:
                self.held.popleft()
            self._next = self._first
        start, self._next = self._next, self._next + size
        while self.held and start <= self.held[0][0] < self._next:
            self.held.popleft()
        self.held.append((start, entry))
        return start


class Bank:
    """Its arrays have a row a picture, and its tables join all the pictures' own."""

    source: Ints
    simulated: Bools
    sizes_xy: Ints
    """(pictures, LEVELS, 2)."""
    marks: Marks
    xyxy: Floats
    first_mark: Ints
    """Has one more row, for the end. So has `first_site`."""
    sites: Sites
    first_site: Ints

    def __init__(self, feeds: Sequence[Feed], shares: Sequence[float], device: torch.device):
        self._feeds, self.shares, self.device = feeds, np.array(shares), device
        firsts = np.cumsum([0, *(feed.capacity_px for feed in feeds)]).tolist()
        self._rings = [_Ring(first, f.capacity_px) for first, f in zip(firsts, feeds, strict=False)]
        self._pixels = torch.empty(firsts[-1], dtype=torch.int32, device=device)
        self._step, self.version = 0, 0
        self._take_up()

    def advance(self, step: int) -> None:
        if step != self._step and (step % TURN_STEPS == 0 or step in (10, 25, 50)):
            self._take_up()
        self._step = step

    def _take_up(self) -> None:
        changed = False
        for feed, ring in zip(self._feeds, self._rings, strict=True):
            for entry, pixels in feed.arrivals():
                start, changed = ring.place(entry, len(pixels)), True
                self._pixels[start : start + len(pixels)].copy_(torch.from_numpy(pixels))
        if not changed:
            return
        starts, entries = zip(*(held for ring in self._rings for held in ring.held), strict=True)
        self.source = np.repeat(np.arange(len(self._rings)), [len(r.held) for r in self._rings])
        self.simulated = np.array([entry.simulated for entry in entries])
        self.sizes_xy = np.array([entry.sizes_xy for entry in entries])
        areas = self.sizes_xy.prod(2)
        self._starts = np.array(starts)[:, None] + areas.cumsum(1) - areas
        self.marks = Marks.join([entry.marks for entry in entries])
        self.xyxy = np.concatenate([entry.xyxy for entry in entries])
        self.sites = Sites.join([entry.sites for entry in entries])
        self.first_mark = np.cumsum([0, *(len(entry.marks.share) for entry in entries)])
        self.first_site = np.cumsum([0, *(len(entry.sites.label) for entry in entries)])
        self.version += 1

    def warp(
        self,
        pictures: Ints,
        matrices: Floats,
        softness: Floats,
        pane: Tensor,
        size_xy: tuple[int, int],
    ) -> tuple[Tensor, Tensor]:
        """Return (B, 3, H, W) RGB from 0 to 255, and (B, H, W) flags.

        Each of P panes shows a picture under a (2, 3) affine map. `pane` says which one each pixel
        belongs to, as (B, H, W) or (B, 1, 1). `softness` is in halvings of the picture.
        """
        inverse = np.linalg.inv(matrices[..., :2])
        shrinking = np.log2(np.abs(np.linalg.det(inverse))) / 2
        level = (shrinking + softness).clip(0, LEVELS - 1).astype(int)
        back = np.dstack([inverse, -inverse @ matrices[..., 2:]]) / 2.0 ** level[:, None, None]
        # From here on, a pixel's centre is at whole numbers.
        back[..., 2] += (back[..., 0] + back[..., 1] - 1) / 2
        starts, sizes_xy = self._starts[pictures, level], self.sizes_xy[pictures, level]
        sample = sample_together if self._pixels.is_cuda else sample_in_turn
        return sample(self._pixels, starts, sizes_xy, back, pane, size_xy)


def cumulative(weight: Floats, group: Ints, shares: Floats) -> Floats:
    """Return the running sum of the rows' chances, such that each group gets its share."""
    totals = np.bincount(group, weight, len(shares))
    return (weight * (shares / np.maximum(totals, 1e-12))[group]).cumsum()


def drawn(chances: Floats, count: int, rng: np.random.Generator) -> Ints:
    return np.searchsorted(chances, rng.uniform(0, chances[-1], count), "right")
