"""The old wood and mature leaves of a tea row, and the places on it where shoots can grow.

The row runs along the world's x axis, and z is up.
"""

from dataclasses import dataclass

import numpy as np

from tea_perception.core.arrays import Bools, Floats, Ints, unit
from tea_perception.simulation.plant import organs, texture
from tea_perception.simulation.plant.mesh import Mesh, Tags
from tea_perception.simulation.plant.variety import Variety

ROW_LENGTH_M = 1.7
ROW_WIDTH_M = 0.7
ROW_HEIGHT_M = 0.8
SWAY_GROUPS = 4
TWIGS_PER_M2 = 430
_LEAVES_A_TWIG = 5


@dataclass(frozen=True)
class Sites:
    """Twig ends and leaf axils."""

    position: Floats
    direction: Floats
    sway: Ints
    vigour: Floats
    """The relative chance of bearing a shoot."""


def table_height(y: Floats) -> Floats:
    """The height of the plucking table: an arch across the row."""
    return ROW_HEIGHT_M - 0.09 * (2 * y / ROW_WIDTH_M) ** 2


def shade_at(points: Floats) -> Ints:
    depth = table_height(points[:, 1]) - points[:, 2]
    return ((depth + 0.012) / 0.018).astype(int).clip(0, len(texture.SHADES) - 1)


def grow_canopy(variety: Variety, length_m: float, rng: np.random.Generator) -> tuple[Mesh, Sites]:
    count = round(TWIGS_PER_M2 * variety.fullness * length_m * ROW_WIDTH_M)
    x, y = (rng.uniform(-0.5, 0.5, (count, 2)) * (length_m, ROW_WIDTH_M)).T
    end = np.column_stack([x, y, table_height(y) + 0.03 - rng.gamma(2, 0.02, count)])
    axis: Floats = rng.normal(0, variety.lean_rad, (count, 3)) * (1, 1, 0) + (0, 0, 1)
    axis[:, 1] += y * 1.3
    axis = unit(axis)
    sway = rng.integers(1, SWAY_GROUPS + 1, count)

    down = np.cumsum(rng.uniform(0.014, 0.034, (count, _LEAVES_A_TWIG)), 1)
    down -= down[:, :1]
    nodes = end[:, None] - axis[:, None] * down[..., None]
    nodes[:, 1:] += rng.normal(0, 0.0015, nodes[:, 1:].shape)
    azimuth = np.cumsum(rng.uniform(1.9, 3.1, down.shape), 1) + rng.uniform(0, 6.3, (count, 1))

    upper = nodes.reshape(-1, 3)
    lower = np.concatenate([nodes[:, 1:], nodes[:, -1:] - 0.1 * axis[:, None]], 1).reshape(-1, 3)
    rank = np.tile(np.arange(_LEAVES_A_TWIG), count)
    young = np.repeat(rng.random(count) < rng.uniform(0, 0.45), _LEAVES_A_TWIG) & (rank < 2)
    axes, sways = np.repeat(axis, _LEAVES_A_TWIG, 0), np.repeat(sway, _LEAVES_A_TWIG)
    wood = Mesh.from_grids(
        organs.stems(lower, upper, rng.uniform(0.0011, 0.0015, len(rank)) + 0.0001 * rank, 4),
        Tags(np.where(young, texture.GREEN_WOOD, texture.WOOD), shade_at(upper), sways),
    )
    foliage = _foliage(upper, axes, azimuth.ravel(), young, sways, variety, rng)

    # A shoot from an axil leans out over its leaf; one from a twig's end carries straight on.
    outward = organs.radial(axes, azimuth.ravel()) * np.where(rank == 0, -0.1, 0.45)[:, None]
    direction = unit(axes + outward + (0, 0, 0.4) + rng.normal(0, 0.14, axes.shape))
    vigour = np.exp(-0.45 * shade_at(upper)) * np.where(rank == 0, 5, 1)
    return Mesh.join([wood, foliage, *_backdrop(length_m, rng)]), Sites(
        upper, direction, sways, vigour
    )


def _foliage(
    node: Floats,
    axis: Floats,
    azimuth: Floats,
    young: Bools,
    sway: Ints,
    variety: Variety,
    rng: np.random.Generator,
) -> Mesh:
    """`young` leaves are full grown, but still have the colour of a flush."""
    count = len(node)
    length = variety.mature_leaf_m * rng.triangular(np.where(young, 0.7, 0.35), 1, 1.2)
    blades = organs.Blades(
        length=length,
        width=length * (variety.leaf_width + 0.04 + rng.normal(0, 0.04, count)),
        opening=rng.normal(rng.uniform(0.9, 1.25) - 0.15 * young, 0.27),
        arch=rng.uniform(0, 0.9, count),
        fold=rng.uniform(0, 0.65, count),
        curl=rng.normal(-0.3, 0.45, count),
    )
    grids = organs.leaves(node, axis, organs.radial(axis, azimuth), blades, rng)
    flushed = texture.tender_surface(rng.uniform(0.5, 1.2, count), rng)
    surface = np.where(young, flushed, rng.choice(texture.MATURE, count))
    surface[rng.random(count) < rng.uniform(0, 0.03)] = texture.WITHERED
    kept = rng.random(count) < variety.fullness
    shade = shade_at(grids[kept, 5, 2])
    return Mesh.from_grids(grids[kept], Tags(surface[kept], shade, sway[kept]))


def _backdrop(length_m: float, rng: np.random.Generator) -> list[Mesh]:
    """The dark heart of the bush, which shows through gaps, and the soil."""

    def squares(x: Floats, y: Floats, z: Floats) -> Floats:
        grid = np.stack(np.broadcast_arrays(x[None], y[:, None], z[:, None]), -1)
        windows = np.lib.stride_tricks.sliding_window_view(grid, (2, 2), (0, 1))
        return np.moveaxis(windows, 2, -1).reshape(-1, 2, 2, 3)

    y = np.array([-1.05, -1, -0.6, -0.2, 0.2, 0.6, 1, 1.05]) * ROW_WIDTH_M / 2
    z = table_height(y) - 0.17
    z[[0, -1]] = 0
    heart = squares(np.linspace(-0.5, 0.5, 14) * length_m, y, z)
    span = np.linspace(-6, 6, 25)
    soil = squares(span, span, np.zeros_like(span))
    return [
        Mesh.from_grids(heart, Tags(texture.INTERIOR, len(texture.SHADES) - 2)),
        Mesh.from_grids(soil, Tags(texture.SOIL, rng.integers(0, 2, len(soil)))),
    ]
