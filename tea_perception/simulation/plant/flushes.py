"""This season's growth: shoots, and the flushes that only look like them."""

from dataclasses import dataclass

import numpy as np

from tea_perception.core.arrays import Bools, Floats, Ints, Rows, unit
from tea_perception.core.grades import GRADES, KEYPOINTS
from tea_perception.simulation.plant import organs, texture
from tea_perception.simulation.plant.canopy import ROW_WIDTH_M, Sites, shade_at
from tea_perception.simulation.plant.mesh import NO_SHOOT, Mesh, Tags
from tea_perception.simulation.plant.variety import Variety

CUT_BELOW_NODE_M = 0.003

_LEAF_COUNTS = (0.14, 0.27, 0.27, 0.18, 0.09, 0.05)
"""The shares of flushes with 0, 1, 2, ... leaves. Those past the third stay on the bush."""
_MOST_LEAVES = len(_LEAF_COUNTS) - 1
_PLUCKED_SHARE = 0.45
"""Of the decoys. The others are dormant."""

# Each pair is for the smallest spring shoot and for a summer flush; lists run from the top down.
_BUD_M = (0.010, 0.029)
_BUD_WIDTH = (0.2, 0.115)
"""In lengths of the bud."""
_STALK_M = (0.008, 0.022)
_INTERNODES_M = ([0.002, 0.004, 0.006, 0.009, 0.01], [0.0065, 0.012, 0.018, 0.022, 0.022])
_STEM_RADIUS_M = (0.0007, 0.0009)


@dataclass(frozen=True)
class TrueShoots(Rows):
    """A row a shoot, in the world frame and in metres."""

    grade: Ints
    keypoints: Floats
    """(N, 5, 3): the tip, the bud's base, then each leaf's node; NaN past the last."""
    cut: Floats
    axis: Floats
    """Of the stem at the cut, towards the tip."""
    stem_radius: Floats
    sway: Ints


@dataclass(frozen=True)
class _Flushes:
    """A row a flush. The shoots come first."""

    is_shoot: Bools
    plucked: Bools
    leaves: Ints
    joints: Floats
    """(N, 8, 3): the tip, the bud's base, each leaf's node, then the foot, which repeats."""
    outward: Floats
    """(N, 5, 3): the way that each leaf leans."""
    bud_m: Floats
    """The length that a growing bud would have here, which sets the size of the leaves."""
    radius: Floats
    colour_age: Floats
    """Of its top, from 0 to 1."""
    shade: Ints
    sway: Ints

    def tags(self, rows: Ints, surface: Ints | int, taken: Bools | bool) -> Tags:
        """`taken` marks the organs that come off when the shoot is cut."""
        shoot = np.where(self.is_shoot[rows] & taken, rows, NO_SHOOT)
        return Tags(surface, self.shade[rows], self.sway[rows], shoot)


def grow_flushes(
    sites: Sites, variety: Variety, length_m: float, rng: np.random.Generator
) -> tuple[TrueShoots, list[Mesh]]:
    flushes = _lay_out(sites, variety, length_m * ROW_WIDTH_M, rng)
    rows, grade = np.arange(len(flushes.leaves)), np.minimum(flushes.leaves, len(GRADES) - 1)
    lowest = flushes.joints[rows, grade + 1]
    axis = unit(lowest - flushes.joints[rows, grade + 2])
    cut = lowest - axis * CUT_BELOW_NODE_M
    exists = np.arange(len(KEYPOINTS)) <= grade[:, None] + 1
    keypoints = np.where(exists[..., None], flushes.joints[:, : len(KEYPOINTS)], np.nan)
    return TrueShoots(grade, keypoints, cut, axis, flushes.radius, flushes.sway)[
        flushes.is_shoot
    ], [
        _stems(flushes, grade, cut, rng),
        _buds(flushes, variety, rng),
        _leaves(flushes, variety, rng),
        _fish_leaves(flushes, rng),
    ]


def _for_season(ends: tuple[object, object], variety: Variety) -> Floats:
    spring, summer = np.array(ends, float)
    return spring + (summer - spring) * variety.size


def _lay_out(sites: Sites, variety: Variety, area_m2: float, rng: np.random.Generator) -> _Flushes:
    shoots = round(variety.shoots_per_m2 * area_m2)
    count = shoots + round(variety.decoys_per_m2 * area_m2)
    site = rng.choice(len(sites.vigour), count, replace=False, p=sites.vigour / sites.vigour.sum())
    site, is_shoot = rng.permutation(site), np.arange(count) < shoots
    plucked = ~is_shoot & (rng.random(count) < _PLUCKED_SHARE)
    leaves = rng.choice(len(_LEAF_COUNTS), count, p=_LEAF_COUNTS)
    leaves = np.where(is_shoot, leaves, rng.choice([1, 1, 2, 2, 3], count))

    habit = variety.habit

    def varied(spread: float, *shape: int) -> Floats:
        spread *= habit.irregularity
        return np.exp(rng.normal(0, spread, (count, *shape)).clip(-2 * spread, 2 * spread))

    scale = varied(0.15) * np.where(leaves == 0, 0.8, 1)
    bud_m = (_for_season(_BUD_M, variety) * scale * varied(0.2)).clip(0.007, 0.036)
    bud_m *= habit.bud_length
    # Length n is of what lies under joint n.
    lengths = np.zeros((count, _MOST_LEAVES + 2))
    lengths[:, 0] = np.where(is_shoot, bud_m, rng.uniform(0.001, 0.0035, count))
    lengths[:, 1:-1] = _for_season(_INTERNODES_M, variety) * scale[:, None] * varied(0.35, 5)
    lengths[:, 1:-1] *= habit.internodes
    stalk_m = rng.uniform(0.001, 0.011, count) * habit.plucked_stalk
    lengths[:, 1] = np.where(plucked, stalk_m, lengths[:, 1])
    lengths[np.arange(count), leaves + 1] = _for_season(_STALK_M, variety) * scale * varied(0.3)
    under_cut = np.arange(count), np.minimum(leaves, len(GRADES) - 1) + 1
    lengths[under_cut] = np.maximum(lengths[under_cut], 2.2 * CUT_BELOW_NODE_M)

    azimuth = np.cumsum(rng.uniform(0.55, 1.1, (count, _MOST_LEAVES)) * np.pi, 1)
    azimuth = (azimuth + rng.uniform(0, 6.3, (count, 1))) * rng.choice([-1, 1], (count, 1))
    joints = np.repeat(sites.position[site, None], _MOST_LEAVES + 3, 1)
    outward, heading = np.zeros((count, _MOST_LEAVES, 3)), sites.direction[site]
    for joint in reversed(range(_MOST_LEAVES + 2)):
        turn = rng.normal(0, 0.1, (count, 3)) + np.array([0, 0, 0.07])
        if 1 <= joint <= _MOST_LEAVES:
            # The stem zigzags, away from the leaf that it has just borne.
            outward[:, joint - 1] = organs.radial(heading, azimuth[:, joint - 1])
            lean = (habit.bud_lean if joint == 1 else 1) * habit.irregularity
            turn -= outward[:, joint - 1] * rng.uniform(-0.1, 0.4, (count, 1)) * lean
        heading = np.where((joint <= leaves)[:, None], unit(heading + turn), heading)
        grown = lengths[:, joint] * (joint <= leaves + 1)
        joints[:, joint] = joints[:, joint + 1] + heading * grown[:, None]

    return _Flushes(
        is_shoot=is_shoot,
        plucked=plucked,
        leaves=leaves,
        joints=joints,
        outward=outward,
        bud_m=bud_m,
        radius=_for_season(_STEM_RADIUS_M, variety) * scale**0.5 * varied(0.12) * habit.stem_girth,
        colour_age=rng.uniform(0, np.where(is_shoot, 0.4, 0.65)),
        shade=(shade_at(joints[:, 2]) - 1 + (rng.random(count) < 0.2)).clip(0, 4),
        sway=sites.sway[site],
    )


def _stems(flushes: _Flushes, grade: Ints, cut: Floats, rng: np.random.Generator) -> Mesh:
    """Every internode, with the one that holds the cut in two parts."""
    rows, joint = np.nonzero(np.arange(_MOST_LEAVES + 1) <= flushes.leaves[:, None])
    upper, lower = flushes.joints[rows, joint + 1], flushes.joints[rows, joint + 2]
    at_cut = joint == grade[rows]
    start = np.concatenate([np.where(at_cut[:, None], cut[rows], lower), lower[at_cut]])
    end = np.concatenate([upper, cut])
    taken = np.concatenate([joint <= grade[rows], np.zeros(len(cut), bool)])
    rows, joint = np.concatenate([rows, rows[at_cut]]), np.concatenate([joint, grade])
    tubes = organs.stems(start, end, flushes.radius[rows] * (0.85 + 0.13 * joint))
    # The two parts meet with no swelling.
    ring = tubes[-len(cut) :, -2]
    tubes[-len(cut) :, -1] = ring + (cut - ring[:, :-1].mean(1))[:, None]
    surface = rng.choice(texture.STEM, len(cut))[rows]
    return Mesh.from_grids(tubes, flushes.tags(rows, surface, taken))


def _buds(flushes: _Flushes, variety: Variety, rng: np.random.Generator) -> Mesh:
    """Growing and dormant buds, and the brown scar where one was plucked."""
    rows, (tip, base) = np.arange(len(flushes.leaves)), flushes.joints[:, :2].swapaxes(0, 1)
    tip = np.where(flushes.plucked[:, None], base + unit(tip - base) * variety.habit.scar_m, tip)
    width = _for_season(_BUD_WIDTH, variety) * np.exp(
        rng.normal(0, 0.27 * variety.habit.irregularity, len(rows))
    )
    width = width.clip(0.065, 0.28) * variety.habit.bud_girth
    radius = np.where(flushes.is_shoot, width / 2 * flushes.bud_m, 0)
    stalk = 0.85 * flushes.radius
    spindles = organs.buds(base, tip, np.maximum(radius, 1.1 * stalk), stalk, variety.habit, rng)
    surface = np.where(flushes.plucked, texture.WOOD, rng.choice(texture.BUD, len(rows)))
    return Mesh.from_grids(spindles, flushes.tags(rows, surface, True))


def _leaves(flushes: _Flushes, variety: Variety, rng: np.random.Generator) -> Mesh:
    count = len(flushes.leaves)
    rows, rank = np.nonzero(np.arange(_MOST_LEAVES) < flushes.leaves[:, None])
    # At an age of 0 the first leaf has just parted from the bud. At 1 the next is about to.
    first_age = np.where(flushes.is_shoot, rng.beta(1.2, 1.5, count), rng.uniform(0.6, 2, count))
    age = (first_age[rows] + rank * rng.uniform(0.5, 1.1, count)[rows]).clip(max=3)

    def scatter(spread: float) -> Floats:
        return rng.normal(0, spread * variety.habit.irregularity, len(rows))

    length = (
        flushes.bud_m[rows] * np.interp(age, [0, 1, 3], [1.1, 1.9, 2.1]) * np.exp(scatter(0.27))
    )
    length *= variety.habit.leaf_length
    # A flush's lowest leaf is often its smallest.
    stunted = (rank == flushes.leaves[rows] - 1) & (rng.random(len(rows)) < 0.1 + 0.2 * (rank > 0))
    length = np.minimum(length * np.where(stunted, 0.65, 1), 0.9 * variety.mature_leaf_m)
    rolled = np.exp(-age / 0.7) * rng.uniform(0.2, 1.2, len(rows))
    upright = np.where(rank == 0, variety.habit.bud_lean**-0.7, 1)
    blades = organs.Blades(
        length=length,
        width=length * (variety.leaf_width + scatter(0.04)) * (1 - 0.2 * rolled),
        opening=np.abs(np.interp(age, [0, 1, 3], [0.2, 0.52, 0.9]) * upright + scatter(0.25))
        + 0.05,
        arch=0.1 * age + scatter(0.33),
        fold=(0.42 + 0.55 * rolled + scatter(0.2)).clip(0, 1.3),
        curl=0.9 * rolled - 0.15 * age + scatter(0.45),
        clasp=variety.habit.clasp,
        pointed=variety.habit.pointed,
    )
    node = flushes.joints[rows, rank + 2]
    axis = unit(node - flushes.joints[rows, rank + 3])
    grids = organs.leaves(node, axis, flushes.outward[rows, rank], blades, rng, (14, 7))
    surface = texture.tender_surface(flushes.colour_age[rows] + 0.17 * rank, rng)
    return Mesh.from_grids(grids, flushes.tags(rows, surface, rank < len(GRADES) - 1))


def _fish_leaves(flushes: _Flushes, rng: np.random.Generator) -> Mesh:
    """The small, round leaf at the foot of many a flush, which no grade counts."""
    rows = np.flatnonzero(rng.random(len(flushes.leaves)) < 0.4)
    foot, above = flushes.joints[rows, -1], flushes.joints[rows, flushes.leaves[rows] + 1]
    axis, length = unit(above - foot), flushes.bud_m[rows] * rng.uniform(0.2, 0.5, len(rows))
    opening, arch, fold = rng.uniform((0.4, -0.4, 0.2), (1.3, 0.5, 0.9), (len(rows), 3)).T
    blades = organs.Blades(length, 0.55 * length, opening, arch, fold, fold)
    outward = organs.radial(axis, rng.uniform(0, 6.3, len(rows)))
    grids = organs.leaves(foot + 0.15 * (above - foot), axis, outward, blades, rng, (6, 3))
    surface = texture.tender_surface(rng.random(len(rows)), rng)
    return Mesh.from_grids(grids, flushes.tags(rows, surface, False))
