"""The rule of docs/format.md: which tiles one camera draws, and which it waits for."""

import math
from collections.abc import Callable, Iterable, Set
from operator import itemgetter
from typing import NamedTuple

from trompe.horizon_file.data import SECTORS
from trompe.runtime.horizon.meshes import Mesh
from trompe.runtime.horizon.tiles import MeshSlot, Tile

HYSTERESIS = 1.05
SLIGHT_ZOOM = 1.1
"""Up to this zoom, tiles are built for it in every direction, and turning changes nothing."""


class Viewpoint(NamedTuple):
    """It stands for every eye within `radius`, that looks less than `spread` from `forward`."""

    eye: tuple[float, ...]
    radius: float
    zoom: float
    forward: tuple[float, ...]
    spread: float
    """In radians, to the corners of the view."""
    flat: bool
    """Whether only what meets the sky can be seen."""
    hurried: bool = False
    """Whether the eye moves on too soon for a coarser version of a built tile to repay building."""

    def faces(self, tile: Tile) -> bool:
        low, high = tile.box
        toward = [(a + b) / 2 - at for a, b, at in zip(low, high, self.eye, strict=True)]
        distance, size = math.hypot(*toward), math.dist(low, high) / 2 + self.radius
        if distance <= size:
            return True
        cosine = sum(a * b for a, b in zip(toward, self.forward, strict=True)) / distance
        return math.acos(max(min(cosine, 1), -1)) < self.spread + math.asin(size / distance)

    def sector_of(self, tile: Tile) -> int | None:
        if not self.flat:
            return None
        (left, front, _), (right, back, _) = tile.box
        angle = math.atan2(self.eye[1] - (front + back) / 2, self.eye[0] - (left + right) / 2)
        return math.floor(angle / math.tau * SECTORS) % SECTORS


class Selection(NamedTuple):
    viewpoint: Viewpoint
    drawn: dict[Mesh, int | None]
    """With the sector of each, the nearest first. All have triangles."""
    refined: set[Tile]
    missing: list[MeshSlot]
    """The most urgent first."""
    needed: list[MeshSlot]
    """Those that are drawn or wanted."""


def select(roots: Iterable[Tile], viewpoint: Viewpoint, refined_before: Set[Tile]) -> Selection:
    """Only wanted tiles are asked for, and not their ancestors.

    What was drawn before covers the level, so a tile that is not built has finer tiles or a
    coarser one to stand in, if only its root.
    """
    (x, y, z), radius, zoom = viewpoint[:3]
    slight = min(zoom, SLIGHT_ZOOM)
    cut: list[tuple[float, Tile, Mesh]] = []
    late: list[tuple[bool, float, MeshSlot]] = []
    needed: list[MeshSlot] = []
    refined: set[Tile] = set()

    # It is handed itself: as a closure's cycle, it would keep its meshes until Python collects it.
    def visit(tile: Tile, standing_in: bool, again: Callable[..., bool]) -> bool:
        """Whether the tile's whole area is drawn."""
        (left, front, bottom), (right, back, top) = tile.box
        distance = math.hypot(
            left - x if x < left else x - right if x > right else 0,
            front - y if y < front else y - back if y > back else 0,
            bottom - z if z < bottom else z - top if z > top else 0,
        )
        mesh = tile.slot.mesh  # Read once, since another thread is building.
        if mesh and not mesh.ready:
            mesh = None
        children, gap = tile.children, distance - radius if distance > radius else 0
        if children and not standing_in:
            start = tile.start * HYSTERESIS if tile in refined_before else tile.start
            if gap < start * slight or (gap < start * zoom and viewpoint.faces(tile)):
                refined.add(tile)
                before, whole = len(cut), True
                for child in children:
                    whole &= again(child, False, again)
                if whole or not mesh:
                    return whole
                del cut[before:]
                standing_in = True
        if mesh:
            cut.append((distance, tile, mesh))
            needed.append(tile.slot)
            return True
        finer = bool(children) and all(again(each, True, again) for each in children)
        if not (standing_in or (finer and viewpoint.hurried and len(children) == 1)):
            late.append((not viewpoint.faces(tile), distance, tile.slot))
        return finer

    for root in roots:
        visit(root, False, visit)
    missing = [slot for *_, slot in sorted(late, key=itemgetter(0, 1))]
    drawn = {
        mesh: None if mesh.sectors is None or mesh.table.hides else viewpoint.sector_of(tile)
        for _, tile, mesh in sorted(cut, key=itemgetter(0))
        if mesh.indices
    }
    return Selection(viewpoint, drawn, refined, missing, needed + missing)
