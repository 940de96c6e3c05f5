"""Panda3D's nodes and matrices, as NumPy sees them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from panda3d.core import LMatrix4, NodePath

from trompe.optics.framing import Array, homogeneous

if TYPE_CHECKING:
    Node = NodePath[Any]
else:
    Node = NodePath

_CELLS = [divmod(index, 4) for index in range(16)]


def to_array(matrix: LMatrix4) -> Array:
    return np.array([matrix(row, column) for row, column in _CELLS]).reshape(4, 4)


def to_matrix(array: Array) -> LMatrix4:
    return LMatrix4(*array.ravel().tolist())


def between(source: Node, target: Node) -> Array:
    """(4, 4): from one node's space to another's."""
    return to_array(source.get_mat(target))


def moved(points: Array, matrix: Array) -> Array:
    return homogeneous(points) @ matrix[:, :3]
