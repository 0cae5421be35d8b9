"""A plant from which a blade takes whatever is above it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from tea_perception.core.arrays import Bools, Floats, Ints, dot, length
from tea_perception.simulation.blade import REACH_M, STALK_M, crossings
from tea_perception.simulation.plant import texture
from tea_perception.simulation.plant.mesh import NO_SHOOT, Mesh
from tea_perception.simulation.plant.plant import Plant

NO_FLUSH = -1
_JOINT_M = 0.0012
"""An organ grows from the stem that ends this near to its foot."""


@dataclass(frozen=True)
class Landing:
    """Where a blade meets a flush."""

    organ: int
    share: float
    """Of that organ's length, from its foot."""
    flush: int
    is_shoot: bool


class Bush:
    """An organ is one sheet of the mesh: a leaf, a bud or an internode.

    A flush is a tender stem with all that grows from it: a shoot, or what only looks like one.
    """

    def __init__(self, plant: Plant) -> None:
        self.plant, mesh = plant, plant.mesh
        self.organ = _sheets(mesh)
        """Of each vertex."""
        self._foot, self._head, first = _ends(mesh, self.organ)
        surface = (mesh.uv[first, 0] * texture.SURFACES).astype(int)
        stems = np.flatnonzero(np.isin(surface, texture.STEM))
        self._parent = _parents(self._foot, self._head, stems)
        self.flush = _flushes(self._parent, stems)
        """Of each organ, or `NO_FLUSH`."""
        self._sway = mesh.sway[first]
        self._tender = np.flatnonzero(np.isin(surface, [*texture.STEM, *texture.BUD]))
        self._of_a_shoot = np.isin(self.flush, self.flush[mesh.shoot[first] != NO_SHOOT])
        span = (self._head - self._foot)[self.organ]
        self._along = dot(mesh.vertices - self._foot[self.organ], span) / dot(span, span).clip(
            1e-12
        )
        self._left = np.full(len(first), np.inf)
        """The share of each organ's length that stands: infinite if whole, below 0 if gone."""
        self.stubs: list[int] = []
        """The flush of each cut so far."""

    def landing(self, position: Floats, axis: Floats, sway: Floats) -> Landing | None:
        """Return what a blade would cut, while the (groups, 3) twigs are so far from rest.

        As in the judging of cuts, it is the nearest stem within reach, a shoot's before any other.
        """
        organs = self._tender[self._left[self._tender] > 0]
        shift = sway[self._sway[organs]] - position
        foot, head = self._foot[organs] + shift, self._head[organs] + shift
        # A flush's foot may be nearer to its lowest node than the stalk that a grower allows.
        spare = (self._parent[organs] < 0) * STALK_M / length(head - foot)
        distance, share = crossings(foot - spare[:, None] * (head - foot), head, axis)
        share = share * (1 + spare) - spare
        met = np.flatnonzero((distance <= REACH_M) & (share < self._left[organs]))
        if not len(met):
            return None
        best = met[np.lexsort([distance[met], ~self._of_a_shoot[organs[met]]])[0]]
        organ = int(organs[best])
        flush, is_shoot = int(self.flush[organ]), bool(self._of_a_shoot[organ])
        return Landing(organ, max(share[best], 0.01), flush, is_shoot)

    def cut(self, landing: Landing) -> None:
        self._left[landing.organ], above = landing.share, np.array([landing.organ])
        while len(above := np.flatnonzero(np.isin(self._parent, above) & (self._left > 0))):
            self._left[above] = -np.inf
        self.stubs.append(landing.flush)

    def has_gone(self, face: Ints, barycentric: Floats) -> Bools:
        """Return which points of the uncut mesh have been cut away."""
        mesh = self.plant.mesh
        left = self._left[self.organ[mesh.faces[:, 0]]].take(face)
        gone = left < np.inf
        rows = np.flatnonzero(gone)
        a, b, c = self._along[mesh.faces[face[rows]]].T
        gone[rows] = (
            a + (b - a) * barycentric[rows, 0] + (c - a) * barycentric[rows, 1] > left[rows]
        )
        return gone

    def standing(self, organs: Bools) -> Mesh:
        """Return what is left of the marked organs, at rest."""
        mesh, left = self.plant.mesh, self._left[self.organ]
        keep = organs[self.organ] & (left > 0)
        part, own = mesh.part(keep), self.organ[keep]
        surplus = (self._along[keep] - left[keep]).clip(min=0)[:, None]
        return replace(part, vertices=part.vertices - surplus * (self._head - self._foot)[own])


def _sheets(mesh: Mesh) -> Ints:
    count, faces = len(mesh.vertices), mesh.faces
    edges = np.ones(2 * len(faces), bool), (faces[:, :2].ravel(), faces[:, 1:].ravel())
    return np.asarray(connected_components(coo_matrix(edges, (count, count)), directed=False)[1])


def _ends(mesh: Mesh, organ: Ints) -> tuple[Floats, Floats, Ints]:
    """Return the middles of each sheet's first and last rows of points, and its first vertex."""
    first = np.unique(organ, return_index=True)[1]
    along = mesh.uv[:, 1]

    def middle(vertex: Ints) -> Floats:
        row = np.flatnonzero(along == along[vertex][organ])
        sums = [np.bincount(organ[row], column) for column in mesh.vertices[row].T]
        return np.column_stack(sums) / np.bincount(organ[row])[:, None]

    return middle(first), middle(np.append(first[1:], len(organ)) - 1), first


def _parents(foot: Floats, head: Floats, stems: Ints) -> Ints:
    """Return the stem from whose end each organ grows, or -1."""
    gaps, nearest = cKDTree(head[stems]).query(foot, 2)
    rows = np.arange(len(foot))
    # An internode can be so short that its own end is the nearest.
    choice = (stems[nearest[:, 0]] == rows).astype(int)
    return np.where(gaps[rows, choice] < _JOINT_M, stems[nearest[rows, choice]], -1)


def _flushes(parent: Ints, stems: Ints) -> Ints:
    children = np.flatnonzero(parent >= 0)
    links = coo_matrix((np.ones(len(children)), (children, parent[children])), (len(parent),) * 2)
    group = connected_components(links, directed=False)[1]
    return np.where(np.isin(group, group[stems]), group, NO_FLUSH)
