"""Textured triangles, made from grids of points."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from tea_perception.core.arrays import Bools, Floats, Ints, unit
from tea_perception.simulation.plant.texture import atlas_uv

NO_SHOOT = -1
STILL = 0
"""The sway group of what wind does not move."""


@dataclass(frozen=True)
class Tags:
    """What each of N organs looks like and belongs to. A single value stands for all."""

    surface: Ints | int
    shade: Ints | int
    sway: Ints | int = STILL
    shoot: Ints | int = NO_SHOOT
    """The shoot with which it comes off."""


@dataclass(frozen=True)
class Mesh:
    """All but the faces have a row a vertex."""

    vertices: Floats
    normals: Floats
    tangents: Floats
    """Along the organ, towards its tip."""
    uv: Floats
    sway: Ints
    shoot: Ints
    faces: Ints

    @classmethod
    def from_grids(cls, points: Floats, tags: Tags) -> "Mesh":
        """Join each of N (rows, columns, 3) grids into a sheet that shows one whole tile."""
        count, rows, columns, _ = points.shape
        index = np.arange(count * rows * columns).reshape(count, rows, columns)
        a, b, c, d = index[:, :-1, :-1], index[:, :-1, 1:], index[:, 1:, 1:], index[:, 1:, :-1]

        def each(values: Ints | int) -> Ints:
            return np.broadcast_to(np.reshape(values, (-1, 1, 1)), index.shape)

        across, along = np.linspace(0, 1, columns), np.linspace(0, 1, rows)[:, None]
        tangents = unit(np.gradient(points, axis=1))
        normals = np.cross(np.gradient(points, axis=2), tangents)
        return cls(
            vertices=points.reshape(-1, 3),
            normals=unit(normals).reshape(-1, 3),
            tangents=tangents.reshape(-1, 3),
            uv=atlas_uv(each(tags.surface), each(tags.shade), across, along).reshape(-1, 2),
            sway=each(tags.sway).ravel(),
            shoot=each(tags.shoot).ravel(),
            faces=np.stack([a, b, c, a, c, d], -1).reshape(-1, 3),
        )

    @classmethod
    def join(cls, parts: Sequence["Mesh"]) -> "Mesh":
        starts = np.cumsum([0] + [len(part.vertices) for part in parts])
        columns = [np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)[:-1]]
        faces = [part.faces + start for part, start in zip(parts, starts, strict=False)]
        return cls(*columns, np.concatenate(faces))  # type: ignore[call-arg]

    def part(self, keep: Bools) -> "Mesh":
        """Return the organs whose vertices are marked."""
        faces = (np.cumsum(keep) - 1)[self.faces[keep[self.faces[:, 0]]]]
        return Mesh(*(getattr(self, f.name)[keep] for f in fields(self)[:-1]), faces)  # type: ignore[call-arg]
