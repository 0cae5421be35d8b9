"""A tea row at true scale, from a seed, with the exact place of every node."""

from dataclasses import dataclass

import numpy as np

from tea_perception.arrays import Floats, Ints, Pixels, unit
from tea_perception.grades import GRADES
from tea_perception.simulation import organs, texture
from tea_perception.simulation.canopy import ROW_LENGTH_M, ROW_WIDTH_M, Sites, grow_canopy, shade_at
from tea_perception.simulation.mesh import Mesh, Tags
from tea_perception.simulation.variety import Variety

CUT_BELOW_NODE_M = 0.003

# Each pair is for the smallest spring shoot and for oolong; lists run from the top down.
_BUD_M = (0.011, 0.022)
_STALK_M = (0.008, 0.022)
_INTERNODES_M = ([0.003, 0.005, 0.007], [0.007, 0.016, 0.022])
_LEAVES_M = ([0.013, 0.016, 0.020], [0.032, 0.044, 0.054])


@dataclass(frozen=True)
class TrueShoots:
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
class Plant:
    variety: Variety
    mesh: Mesh
    atlas: Pixels
    shoots: TrueShoots


def grow(seed: int) -> Plant:
    rng = np.random.default_rng(seed)
    variety = Variety.draw(rng)
    canopy, sites = grow_canopy(variety, rng)
    shoots, parts = _grow_shoots(sites, variety, rng)
    return Plant(variety, Mesh.join([canopy, *parts]), texture.paint_atlas(variety, rng), shoots)


def _grow_shoots(
    sites: Sites, variety: Variety, rng: np.random.Generator
) -> tuple[TrueShoots, list[Mesh]]:
    count = round(variety.shoots_per_m2 * ROW_LENGTH_M * ROW_WIDTH_M)
    site = rng.choice(len(sites.vigour), count, replace=False, p=sites.vigour / sites.vigour.sum())
    base, axis, sway = sites.position[site], sites.direction[site], sites.sway[site]
    grade = rng.permutation(np.arange(count) * 11 // count // 3)  # 3:3:3:2
    scale = rng.uniform(0.85, 1.15, count)

    def sized(ends: tuple[float, float] | tuple[list[float], list[float]]) -> Floats:
        typical = np.atleast_1d(np.add(ends[0], np.subtract(ends[1], ends[0]) * variety.size))
        return typical * scale[:, None] * rng.uniform(0.85, 1.15, (count, len(typical)))

    lowest = base + axis * np.maximum(sized(_STALK_M), 2.2 * CUT_BELOW_NODE_M)
    cut = lowest - axis * CUT_BELOW_NODE_M
    # Each length of stem, from the lowest node up, turns a little from the last and to the light.
    lengths = np.column_stack([sized(_BUD_M).clip(0.007, 0.025), sized(_INTERNODES_M)])
    keypoints = np.full((count, len(GRADES) + 1, 3), np.nan)
    keypoints[np.arange(count), grade + 1] = lowest
    heading = axis
    for above in reversed(range(len(GRADES))):
        grows = grade >= above
        turned = unit(heading + rng.normal(0, 0.09, (count, 3)) + (0, 0, 0.06))
        heading = np.where(grows[:, None], turned, heading)
        keypoints[grows, above] = (keypoints[:, above + 1] + heading * lengths[:, [above]])[grows]

    radius = (0.00085 + 0.0003 * variety.size) * scale
    shade = (shade_at(lowest) - 1).clip(0, 4)
    index = np.arange(count)
    shoot, leaf = np.nonzero(np.arange(3) < grade[:, None])
    node, next_up = keypoints[shoot, leaf + 2], keypoints[shoot, leaf + 1]
    length = sized(_LEAVES_M)[shoot, leaf]
    azimuth = np.cumsum(rng.uniform(np.pi / 2, np.pi, (count, 3)), 1) + rng.uniform(
        0, 6.3, (count, 1)
    )
    # The youngest leaf is still folded and close to the bud; older ones open out.
    age = (leaf + rng.uniform(0, 1.3, len(leaf))) * (0.6 + 0.4 * variety.size)
    blades = organs.leaves(
        node,
        unit(next_up - node),
        azimuth[shoot, leaf],
        length=length,
        width=length * rng.uniform(0.30, 0.42, len(leaf)),
        opening=0.33 + 0.22 * age + rng.normal(0, 0.06, len(leaf)),
        arch=rng.uniform(-0.25, 0.3, len(leaf)) + 0.15 * age,
        fold=rng.uniform(0.75, 1.15, len(leaf)) - 0.2 * age,
        rng=rng,
    )
    bud_radius = np.maximum(lengths[:, 0] * rng.uniform(0.085, 0.135, count), radius / 0.6)
    of_leaf = shade[shoot], sway[shoot], shoot
    grids = [
        (organs.stems(base, cut, radius), Tags(texture.STEM, shade, sway)),
        (organs.stems(cut, lowest, radius), Tags(texture.STEM, shade, sway, index)),
        (organs.stems(node, next_up, radius[shoot]), Tags(texture.STEM, *of_leaf)),
        (blades, Tags(rng.choice(texture.TENDER, count)[shoot], *of_leaf)),
        (
            organs.buds(keypoints[:, 1], keypoints[:, 0], bud_radius),
            Tags(texture.BUD, shade, sway, index),
        ),
    ]
    shoots = TrueShoots(grade, keypoints, cut, axis, radius, sway)
    return shoots, [Mesh.from_grids(points, tags) for points, tags in grids]
