"""A level as the rest of trompe sees it: shared meshes and their placements."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Up = Literal["y", "z"]


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: NDArray[np.float64]
    """(V, 3), all finite, each used by a triangle."""
    triangles: NDArray[np.uint32]
    """(T, 3), at least one."""


@dataclass(frozen=True, eq=False)
class Level:
    """Everything is in the file's own right-handed frame."""

    source: str
    """The file, or the NodePath's name, for messages."""
    up: Up
    meshes: list[Mesh]
    mesh_of: NDArray[np.intp]
    """(N,) the mesh of each placement."""
    matrices: NDArray[np.float64]
    """(N, 4, 4) from mesh to level, acting on column vectors."""
    names: list[tuple[str, ...]]
    """(N,) the names of each placement's node and its ancestors, outermost first."""
