"""A tea row at true scale, from a seed, with the exact place of every node."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tea_perception.core.arrays import Floats
from tea_perception.simulation.plant.canopy import ROW_LENGTH_M, grow_canopy
from tea_perception.simulation.plant.clutter import strew
from tea_perception.simulation.plant.flushes import TrueShoots, grow_flushes
from tea_perception.simulation.plant.mesh import Mesh
from tea_perception.simulation.plant.texture import Surfaces, paint
from tea_perception.simulation.plant.variety import Variety


@dataclass(frozen=True)
class Plant:
    variety: Variety
    mesh: Mesh
    surfaces: Surfaces
    shoots: TrueShoots


def grow(seed: int, cultivar: str = "") -> Plant:
    """Return a whole row. Without a cultivar's name, the seed draws one."""
    rng = np.random.default_rng(seed)
    return grow_stretch(Variety.draw(rng, cultivar), ROW_LENGTH_M, rng)


def grow_stretch(
    variety: Variety, length_m: float, rng: np.random.Generator, real_leaves: Sequence[Floats] = ()
) -> Plant:
    canopy, sites = grow_canopy(variety, length_m, rng)
    shoots, flushes = grow_flushes(sites, variety, length_m, rng)
    mesh = Mesh.join([canopy, *flushes, *strew(length_m, rng)])
    return Plant(variety, mesh, paint(variety, rng, real_leaves), shoots)
