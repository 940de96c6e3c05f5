"""A ray that enters a closed shell leaves it too, so one flat side of it need not be drawn."""

import numpy as np

from trompe.baker.patch import Patch
from trompe.baker.topology import edges_of, shells_of

FLATNESS = 1e-4
"""Of a shell's height."""


def without_lids(patch: Patch) -> Patch:
    """Drop the floor of each closed shell: of all sides, haze and tints miss it least."""
    shell, shells = shells_of(patch.triangles)
    edges, _ = edges_of(patch.triangles)
    open_faces = (np.bincount(edges.ravel())[edges] % 2).any(axis=1)
    closed = np.bincount(shell, open_faces, shells) == 0
    bottom, top = patch.boxes(shell, shells)[:, :, 2].T
    highest = patch.vertices[patch.triangles, 2].max(axis=1)
    floor = highest - bottom[shell] < FLATNESS * (top - bottom)[shell]
    return patch.keeping(~(floor & closed[shell]))
