"""What a detector or a tracker may take for a shoot."""

from dataclasses import dataclass

import numpy as np

from tea_perception.core.arrays import Floats, Ints, Rows, length, unit
from tea_perception.simulation.plant import texture
from tea_perception.simulation.plant.mesh import NO_SHOOT
from tea_perception.simulation.plant.plant import Plant
from tea_perception.simulation.training.gardens import ends_of, is_of


@dataclass(frozen=True)
class Decoys(Rows):
    ends: Floats
    """(N, 2, 3): the supposed tip and first node, in the world."""
    anchor: Floats
    """(N, 3): the place that must show for it to deceive."""
    weight: Floats


def decoys_of(plant: Plant, organ: Ints, taken: Floats, rng: np.random.Generator) -> Decoys:
    """`organ` numbers each vertex's, and `taken` holds the ends of the shoots that were cut."""
    mesh, first = plant.mesh, np.unique(organ, return_index=True)[1]
    foot, head = mesh.vertices[first], mesh.vertices[np.append(first[1:], len(organ)) - 1]
    axis, ends = unit(mesh.tangents[first]), ends_of(plant.shoots.keypoints)
    span = np.median(length(ends[:, 0] - ends[:, 1])) * np.exp(rng.normal(0, 0.3, (len(foot), 1)))
    budless = mesh.shoot[first] == NO_SHOOT

    def kind(surfaces: range | list[int], tip: Floats, node: Floats, weight: float) -> Decoys:
        rows = is_of(mesh, surfaces)[first] & (budless | (surfaces == texture.TENDER))
        anchor = np.where(surfaces == texture.STEM, head, (tip + node) / 2)[rows]
        return Decoys(np.stack([tip, node], 1)[rows], anchor, np.full(rows.sum(), weight))

    along_leaf = head - unit(head - foot) * np.minimum(span, length(head - foot)[:, None])
    stalk_top = head + axis * span * rng.uniform(0, 1, span.shape)
    wood = [texture.GREEN_WOOD, texture.WOOD, texture.DEAD_WOOD, texture.WEED, texture.TOOL]
    return Decoys.join(
        [
            kind(texture.TENDER, head, foot, 0.6),
            kind(texture.TENDER, head, along_leaf, 0.25),
            kind(texture.MATURE, head, along_leaf, 0.06),
            kind(texture.STEM, stalk_top, stalk_top - axis * span, 0.6),
            kind(texture.BUD, foot + 0.8 * axis * span, foot - 0.2 * axis * span, 2.0),
            kind(wood, head, head - axis * span, 0.1),
            Decoys(taken, taken[:, 1], np.full(len(taken), 1.5)),
        ]
    )
