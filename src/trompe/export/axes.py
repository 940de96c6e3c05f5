"""Turning the Z-up arrays to an engine's axes."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from trompe.silhouettes.assembly import runs
from trompe.silhouettes.data import Silhouettes, to_z_up

Axes = NDArray[np.float32]
"""(3, 3) a signed permutation: `axes @ point` is the Z-up point in the engine."""

Y_UP: Axes = to_z_up("y").T.astype(np.float32)
"""glTF's own axes, and those of Godot and three.js."""
Y_UP_LEFT_HANDED: Axes = np.array([[-1, 0, 0], [0, 0, 1], [0, -1, 0]], np.float32)
"""Unity's. Its model importers mirror X."""


def turned(baked: Silhouettes, axes: Axes) -> Silhouettes:
    """The same horizon in other axes. From a turned eye, the rule picks the same pieces."""
    x, y, z = (axes.astype(float) @ baked.origin).tolist()
    matrices = axes @ baked.piece_matrix
    matrices[:, :, :3] = matrices[:, :, :3] @ axes.T
    return replace(
        _with_turned_grid(baked, axes),
        origin=(x, y, z),
        vertices=baked.vertices @ axes.T,
        piece_matrix=matrices,
        piece_box=np.sort(baked.piece_box @ axes.T, axis=1),
        gate_box=np.sort(baked.gate_box @ axes.T, axis=1),
    )


def _with_turned_grid(baked: Silhouettes, axes: Axes) -> Silhouettes:
    old_edges = (baked.cell_edges_x, baked.cell_edges_y, baked.cell_edges_z)
    if not len(baked.cell_edges_x):
        return baked
    sources = np.abs(axes).argmax(axis=1).tolist()
    signs = axes.sum(axis=1)
    x, y, z = (np.sort(old_edges[axis] * sign) for axis, sign in zip(sources, signs, strict=True))
    cells = np.arange(len(baked.cell_starts) - 1).reshape([len(edges) - 1 for edges in old_edges])
    order = cells.transpose(sources)[tuple(slice(None, None, int(sign)) for sign in signs)].ravel()
    starts = baked.cell_starts.astype(np.intp)
    counts = np.diff(starts)[order]
    return replace(
        baked,
        cell_edges_x=x,
        cell_edges_y=y,
        cell_edges_z=z,
        cell_starts=np.concatenate([[0], counts.cumsum()]).astype(np.uint32),
        cell_steps=baked.cell_steps[runs(starts[order], counts)],
    )
