"""Names for the array types that the package passes around, and tables made of them."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

# In quotes, because the NumPy of ROS 2 Humble cannot subscript these types.
Floats = NDArray["np.floating[Any]"]
Ints = NDArray["np.integer[Any]"]
# The stubs of OpenCV, and of NumPy's reductions, lose these two element types.
Bools = NDArray[Any]
Pixels = NDArray[Any]
NamedArrays = Mapping[str, NDArray[Any]]
Index = Any
"""Whatever NumPy takes between brackets."""

R = TypeVar("R", bound="Rows")
_NEXT, _LAST = np.array([[1, 2, 0], [2, 0, 1]])


class Rows:
    """Base of a dataclass whose fields are parallel arrays, or tables of the same length."""

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def __getitem__(self: R, rows: Index) -> R:
        return type(self)(**{name: column[rows] for name, column in vars(self).items()})

    def __setitem__(self: R, rows: Index, values: R) -> None:
        for name, column in vars(self).items():
            column[rows] = vars(values)[name]

    @classmethod
    def join(cls: type[R], parts: Sequence[R]) -> R:
        def joined(columns: list[Any]) -> Any:
            first = columns[0]
            return first.join(columns) if isinstance(first, Rows) else np.concatenate(columns)

        return cls(
            **{name: joined([vars(part)[name] for part in parts]) for name in vars(parts[0])}
        )


def outer(vectors: Floats) -> Floats:
    """Return v vᵀ for (..., 3) vectors."""
    return vectors[..., :, None] * vectors[..., None, :]


def dot(a: Floats, b: Floats) -> Floats:
    """Return the dot products along the last axis."""
    return np.einsum("...i,...i->...", a, b)


def cross(a: Floats, b: Floats) -> Floats:
    """As `np.cross`, which on a few vectors spends most of its time before it begins."""
    return a[..., _NEXT] * b[..., _LAST] - a[..., _LAST] * b[..., _NEXT]


def length(vectors: Floats) -> Floats:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Floats) -> Floats:
    """Scale vectors to length 1; a zero vector stays zero."""
    return vectors / np.maximum(length(vectors), 1e-12)[..., None]
