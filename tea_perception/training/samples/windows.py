"""Batches of the close reader's windows, placed as roughly as a detector or a tracker would."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from tea_perception.core.arrays import Bools, Floats, Ints, unit
from tea_perception.core.errors import InputError
from tea_perception.core.grades import GRADES, KEYPOINTS
from tea_perception.core.reader_config import Window
from tea_perception.labels.labelled import Label
from tea_perception.labels.marks import Marks
from tea_perception.labels.sites import LEAST_SPAN, NO_LABEL, Sites
from tea_perception.networks.losses.reading_loss import WindowTargets
from tea_perception.reading.window import WindowCodec
from tea_perception.training.samples.bank import Bank, cumulative, drawn
from tea_perception.training.samples.lighting import flat_colours, relit
from tea_perception.training.samples.resampling import sent

_FALSE_SHARES = (0.58, 0.28)
"""Of the windows from real and from simulated pictures."""
_SLIPS = np.array([[0.12, 0.05, 0.09], [0.18, 0.11, 0.2], [0.28, 0.24, 0.36]])
_SLIP_SHARES = (0.45, 0.37, 0.18)
"""σ in spans: of the node along and across the stem, and of the tip. Along the stem a window is
never exact, or the reader would learn to repeat the estimate that placed it."""
_WRONG_NODE_SHARE = 0.12
_STRETCH = (0.12, 0.03)
"""σ of a real and of a simulated window's shear and aspect. There are few real shoots."""
_SCREENED_SHARE = 0.16
_ROUGH_WEIGHT = 0.5
"""Of points that were marked in a photograph."""
_HIDDEN_WEIGHT, _FALSE_GRADE_WEIGHT = 0.3, 0.1
_NOTHING = Marks.of([Label(0, np.zeros(4), chance=0.0, graded=False)])


class Windows:
    def __init__(self, bank: Bank, window: Window) -> None:
        self._bank, self._codec, self._version = bank, WindowCodec(window), 0

    def batch(self, count: int, rng: np.random.Generator) -> tuple[Tensor, WindowTargets]:
        bank, window = self._bank, self._codec.window
        pictures, sites, marks = self._draw(count, rng)
        simulated = bank.simulated[pictures]
        matrices = self._placed(sites, marks, simulated, rng)
        softness = rng.uniform(-0.3, 0.35, count) + (rng.random(count) < 0.05)
        pane = torch.arange(count, device=bank.device)[:, None, None]
        rgb, _ = bank.warp(pictures, matrices, softness, pane, window.size_xy)

        keypoints = marks.keypoints.copy()
        keypoints[..., :3] = self._codec.encode(keypoints[..., :3], matrices)
        marks = _screened(rgb, replace(marks, keypoints=keypoints), window, rng)
        span_px = sites.span_px * np.abs(np.linalg.det(matrices[..., :2])) ** 0.5
        arrays = _targets(marks, sites.label != NO_LABEL, span_px, simulated)
        return relit(rgb, simulated, rng), WindowTargets(*(sent(a, bank.device) for a in arrays))

    def _draw(self, count: int, rng: np.random.Generator) -> tuple[Ints, Sites, Marks]:
        bank = self._bank
        if self._version != bank.version:
            self._picture = np.repeat(np.arange(len(bank.source)), np.diff(bank.first_site))
            sources = len(bank.shares)
            simulated = np.bincount(bank.source, bank.simulated, sources) > 0
            false = np.take(_FALSE_SHARES, simulated.astype(int))
            shares = (bank.shares[:, None] * np.column_stack([1 - false, false])).ravel()
            group = 2 * bank.source[self._picture] + (bank.sites.label == NO_LABEL)
            self._chances, self._version = (
                cumulative(bank.sites.weight, group, shares),
                bank.version,
            )
        if not self._chances.any():
            raise InputError(
                "the reader has nothing to learn from: no label has points, and the detector finds "
                "nothing in these images. Mark the points, or give --windows 0."
            )
        rows = drawn(self._chances, count, rng)
        pictures, sites = self._picture[rows], bank.sites[rows]
        true = sites.label != NO_LABEL
        marks = Marks.join([_NOTHING, bank.marks[(bank.first_mark[pictures] + sites.label)[true]]])
        return pictures, sites, marks[true.cumsum() * true]

    def _placed(
        self, sites: Sites, marks: Marks, simulated: Bools, rng: np.random.Generator
    ) -> Floats:
        count, (tip, node) = len(sites), sites.ends_xy.swapaxes(0, 1)
        other = marks.keypoints[np.arange(count), rng.choice([1, 3], count), :2]
        wrong = (rng.random((count, 1)) < _WRONG_NODE_SHARE) & np.isfinite(other)
        along, node = unit(tip - node), np.where(wrong, other, node)
        sigma = _SLIPS[rng.choice(len(_SLIPS), count, p=_SLIP_SHARES)] * sites.span_px[:, None]
        lengthways, aside = (rng.normal(size=(count, 2)) * sigma[:, :2]).T[..., None]
        aside = aside * along[:, ::-1] * (1, -1)
        tip = tip + aside + rng.normal(size=(count, 2)) * sigma[:, 2:]
        ends_xy = np.stack([tip, node + aside + lengthways * along], 1)
        least_px = LEAST_SPAN * sites.span_px * np.exp(rng.normal(0, 0.15, count))
        matrices = self._codec.place(ends_xy, least_px)

        stretch = np.take(_STRETCH, simulated.astype(int))[:, None, None]
        linear = np.eye(2) + (stretch * rng.normal(size=(count, 2, 2))).clip(-0.3, 0.3)
        linear[:, 0] *= rng.choice([-1, 1], (count, 1))
        matrices[..., 2] -= self._codec.window.node_xy
        matrices = linear @ matrices
        matrices[..., 2] += self._codec.window.node_xy
        return matrices


def _screened(rgb: Tensor, marks: Marks, window: Window, rng: np.random.Generator) -> Marks:
    """Hide some windows' sides behind something flat, as a tool or an image's edge does."""
    rows = np.flatnonzero(rng.random(len(rgb)) < _SCREENED_SHARE)
    # Below, right, above and left, each in spans from the node.
    angle = rng.normal(0, 0.35, (len(rows), 1)) + np.arange(4) * np.pi / 2
    outward = np.stack([np.sin(angle), np.cos(angle)], 2)
    reach = rng.uniform((0.05, 0.2, 0.9, 0.2), (0.9, 1, 1.5, 1), (len(rows), 4))
    reach[rng.random(reach.shape) < 0.3] = 100
    node = np.nan_to_num(marks.ends_xy[rows, 1] - window.node_xy) + window.node_xy
    edge = window.span_px * reach + np.einsum("nij,nj->ni", outward, node)

    x, y = (torch.arange(side, device=rgb.device) + 0.5 for side in window.size_xy)
    sides = sent(np.dstack([outward, edge]), rgb.device)[..., None, None]
    hidden = (sides[:, :, 0] * x + sides[:, :, 1] * y[:, None] > sides[:, :, 2]).any(1, True)
    colours, index = (sent(a, rgb.device) for a in (flat_colours(len(rows), rng), rows))
    rgb[index] = colours[..., None, None].where(hidden, rgb[index])

    inside = np.ones((len(rgb), len(KEYPOINTS)), bool)
    inside[rows] = ~(marks.keypoints[rows, :, :2] @ outward.swapaxes(1, 2) > edge[:, None]).any(2)
    # Where a lower node is not marked, nobody knows whether it is still in the picture.
    graded, lowest = marks.graded.copy(), marks.keypoints[rows, marks.category[rows] + 1, 0]
    graded[rows] &= np.isfinite(lowest)
    chance = marks.chance * np.where(inside[:, 0], 1, 0.7)
    return replace(marks.showing(inside), graded=graded, chance=chance)


def _targets(marks: Marks, true: Bools, span_px: Floats, simulated: Bools) -> list[Floats]:
    """Return the fields of `WindowTargets`."""
    keypoints = marks.keypoints.copy()
    absent = marks.graded[:, None] & (np.arange(len(KEYPOINTS)) > marks.category[:, None] + 1)
    keypoints[..., 3][(absent & np.isnan(keypoints[..., 0])) | ~true[:, None]] = 0
    # The leaves of a shoot that does not show cannot be counted.
    seen = (4 * marks.chance).clip(max=1)[:, None]
    grades = seen * np.eye(len(GRADES))[marks.category] + (1 - seen) / len(GRADES)
    weight = (_HIDDEN_WEIGHT + marks.chance).clip(max=1) * np.where(simulated, 1, _ROUGH_WEIGHT)
    grades *= np.where(true, marks.graded * weight, _FALSE_GRADE_WEIGHT)[:, None]
    return [marks.chance, grades, keypoints, np.fmax(marks.span_px, LEAST_SPAN * span_px), weight]
