"""Training plants. They vary beyond the recorded rows, and some are half harvested."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tea_perception.core.arrays import Bools, Floats, unit
from tea_perception.simulation.harvest.bush import Bush
from tea_perception.simulation.plant import texture
from tea_perception.simulation.plant.canopy import SWAY_GROUPS
from tea_perception.simulation.plant.mesh import NO_SHOOT, Mesh
from tea_perception.simulation.plant.plant import Plant
from tea_perception.simulation.plant.variety import Habit, Variety

_PURPLE_SHARE = 0.15
"""On top of their usual share, since they are the hardest."""
_PLAIN_SHARE, _WIDENED_SHARE = 0.16, 0.16
"""Of the plants that a sensor sees. The others are like the recorded rows."""
_THINNED_SHARE = 0.35
"""Of the photographed plants, so that their shoots stand before a real bush."""
_PLUCKED_SHARE = 0.5
"""On a real bush in summer, most tender leaves are on no shoot."""


def draw_variety(rng: np.random.Generator, cultivar: str, sensor: bool, backed: bool) -> Variety:
    """`backed` plants get a photograph behind them."""
    purple = rng.random() < _PURPLE_SHARE
    variety, kind = Variety.draw(rng, cultivar or "purple" * purple), rng.random()
    if sensor and kind < _PLAIN_SHARE:
        return _plain(Variety.draw(rng, cultivar or rng.choice(["green", "green", ""])), rng)
    if sensor and kind >= _PLAIN_SHARE + _WIDENED_SHARE:
        return variety
    return _widened(variety, backed and not sensor and kind < _THINNED_SHARE, rng)


def _widened(variety: Variety, thinned: bool, rng: np.random.Generator) -> Variety:
    fullness = rng.uniform(0.15, 0.6) if thinned else rng.uniform(1, 1.6)
    density = np.array([variety.shoots_per_m2, variety.decoys_per_m2])
    shoots, decoys = min(1.5 * fullness, 1) * density
    gone = shoots * rng.uniform(0.2, 0.6) * (rng.random() < _PLUCKED_SHARE)
    habit = Habit(
        bud_lean=rng.uniform(1, 2.6),
        bud_girth=rng.uniform(0.65, 1.25),
        internodes=rng.uniform(0.7, 1.5),
        stem_girth=rng.uniform(0.8, 1.5),
        leaf_length=rng.uniform(0.7, 1.2),
        clasp=rng.uniform(0.55, 0.9),
        pointed=rng.uniform(-0.3, 0.6),
        plucked_stalk=rng.uniform(1, 2.6),
        scar_m=rng.uniform(0.0005, 0.004),
    )
    return replace(
        variety,
        fullness=fullness,
        shoots_per_m2=shoots - gone,
        decoys_per_m2=decoys + 1.5 * gone,
        habit=habit,
    )


def _plain(variety: Variety, rng: np.random.Generator) -> Variety:
    """Regular, stout shoots among large old leaves, as a simple model of a plant has them."""
    habit = Habit(
        bud_length=rng.uniform(1 - 0.3 * variety.size, 1.1 - 0.2 * variety.size),
        bud_girth=rng.uniform(1.1, 1.2 + 0.8 * variety.size),
        bud_stalk=rng.uniform(0, 0.05),
        internodes=rng.uniform(1, 1.45),
        stem_girth=rng.uniform(1.1, 1.45),
        leaf_length=rng.uniform(0.8, 1.15),
        clasp=rng.uniform(0, 0.25),
        pointed=rng.uniform(0.2, 1.2),
        irregularity=rng.uniform(0.25, 0.6),
    )
    tender = variety.youngest_rgb * rng.uniform(0.75, 1)
    return replace(
        variety,
        decoys_per_m2=rng.uniform(0, 30),
        mature_leaf_m=rng.uniform(0.06, 0.09),
        youngest_rgb=tender,
        oldest_rgb=tender,
        habit=habit,
    )


def harvested(plant: Plant, share: float, rng: np.random.Generator) -> tuple[Plant, Floats]:
    """Cut about that share of the shoots, each under any node.

    Return what stands, and the (N, 2, 3) tips and first nodes of what was taken.
    """
    bush, shoots, still = Bush(plant), plant.shoots, np.zeros((SWAY_GROUPS + 1, 3))
    for row in np.flatnonzero(rng.random(len(shoots)) < share):
        node = min(rng.integers(1, 6), shoots.grade[row] + 1)
        above, at = shoots.keypoints[row, node - 1 : node + 1]
        axis = unit(above - at)
        if landing := bush.landing(at - axis * rng.uniform(0.0005, 0.005), axis, still):
            bush.cut(landing)
    mesh = bush.standing(np.ones(bush.organ.max() + 1, bool))
    left = np.isin(np.arange(len(shoots)), mesh.shoot[is_of(mesh, texture.BUD)])
    renumbered = np.append(np.where(left, left.cumsum() - 1, NO_SHOOT), NO_SHOOT)
    mesh = replace(mesh, shoot=renumbered[mesh.shoot])
    return replace(plant, mesh=mesh, shoots=shoots[left]), ends_of(shoots.keypoints[~left])


def is_of(mesh: Mesh, surfaces: Sequence[int]) -> Bools:
    """Return which vertices have one of these surfaces."""
    return np.isin((mesh.uv[:, 0] * texture.SURFACES).astype(int), surfaces)


def ends_of(keypoints: Floats) -> Floats:
    """Return (N, 2, 3): each tip, and the first leaf's node or else the bud's base."""
    node = np.where(np.isnan(keypoints[:, 2]), keypoints[:, 1], keypoints[:, 2])
    return np.stack([keypoints[:, 0], node], 1)
