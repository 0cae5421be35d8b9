"""What stands in a tea row and is not tea growing: weeds, sticks, and a robot's own tool."""

import numpy as np

from tea_perception.core.arrays import Floats, unit
from tea_perception.simulation.plant import organs, texture
from tea_perception.simulation.plant.canopy import ROW_WIDTH_M, table_height
from tea_perception.simulation.plant.mesh import Mesh, Tags


def strew(length_m: float, rng: np.random.Generator) -> list[Mesh]:
    """Return pruned sticks, blades of grass, and broad weeds on their stalks."""
    sticks, grasses, weeds = 1 + (rng.random(3) ** 2 * (90, 40, 14) * length_m).astype(int)
    foot, heading = _scatter(sticks, length_m, 0.12, 0.35, rng)
    top = foot + heading * rng.uniform(0.07, 0.16, (sticks, 1))
    wood = organs.stems(foot, top, rng.uniform(0.001, 0.003, sticks))

    foot, heading = _scatter(grasses, length_m, 0.12, 0.3, rng)
    narrow = (0.12, 0.002, 0, 0.2, 0.1, 0), (0.26, 0.008, 0.4, 1.8, 0.8, 0.3)
    grass = _blades(foot, heading, narrow, rng)

    foot, heading = _scatter(weeds, length_m, 0.12, 0.5, rng)
    top = foot + heading * rng.uniform(0.1, 0.2, (weeds, 1))
    broad = (0.025, 0.025, 0.8, 0, 0, -0.6), (0.06, 0.05, 2, 0.8, 0.3, 0.2)
    return [
        Mesh.from_grids(wood, Tags(rng.choice([texture.WOOD, texture.DEAD_WOOD], sticks), 0)),
        Mesh.from_grids(grass, Tags(texture.WEED, 0)),
        Mesh.from_grids(organs.stems(foot, top, np.full(weeds, 0.0007)), Tags(texture.WEED, 0)),
        Mesh.from_grids(_blades(top, heading, broad, rng), Tags(texture.WEED, 0)),
    ]


def grippers(count: int, length_m: float, rng: np.random.Generator) -> Mesh:
    """Return pairs of square, tapering fingers that reach down into the table."""
    tip, heading = _scatter(count, length_m, -0.03, 0.9, rng)
    apart = organs.radial(heading, rng.uniform(0, 6.3, count)) * rng.uniform(
        0.008, 0.02, (count, 1)
    )
    tips = np.concatenate([tip + apart, tip - apart])
    wrists = tips + 0.12 * np.tile(heading, (2, 1))
    fingers = organs.stems(tips, wrists, np.tile(rng.uniform(0.003, 0.009, count), 2), 4)
    fingers[:, 0] = tips[:, None] + 0.3 * (fingers[:, 0] - tips[:, None])
    return Mesh.from_grids(fingers, Tags(texture.TOOL, 0))


def _scatter(
    count: int, length_m: float, depth_m: float, lean_rad: float, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return points that far under the table, and directions that lean from upright."""
    x, y = (rng.uniform(-0.5, 0.5, (count, 2)) * (length_m, ROW_WIDTH_M)).T
    heading = np.column_stack([rng.normal(0, lean_rad, (count, 2)), np.ones(count)])
    return np.column_stack([x, y, table_height(y) - depth_m]), unit(heading)


def _blades(
    node: Floats,
    axis: Floats,
    ranges: tuple[tuple[float, ...], tuple[float, ...]],
    rng: np.random.Generator,
) -> Floats:
    """`ranges` holds the least and the most of each field of `Blades`."""
    blades = organs.Blades(*rng.uniform(*ranges, (len(node), len(ranges[0]))).T)
    outward = organs.radial(axis, rng.uniform(0, 6.3, len(node)))
    return organs.leaves(node, axis, outward, blades, rng)
