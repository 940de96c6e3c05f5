"""Keeps a wall painted in place of the room behind it, for as long as that saves time."""

from collections.abc import Callable

import numpy as np
from direct.task.TaskManagerGlobal import taskMgr
from panda3d.core import FiniteBoundingVolume, PythonTask

from trompe.errors import TrompeError
from trompe.optics import framing
from trompe.optics.framing import Array
from trompe.runtime.wall.darkroom import WATCH_SORT, Frame
from trompe.runtime.wall.space import Node, between, moved
from trompe.runtime.wall.triggers import Reach
from trompe.runtime.wall.view import Eye, eyes_of

_LEEWAY = 1.1  # So that a player who stands on the line sees no flicker.
_MOST_STRETCH = 1.25


class StandIn:
    """Swaps the room and its picture as the player moves, until it is removed."""

    def __init__(
        self,
        room: Node,
        *,
        camera: Node,
        anchor: Node,
        reach: Reach,
        max_parallax: float,
        distance: float | None,
        paint: Callable[[], None],
        clear: Callable[[], None],
    ) -> None:
        self._room, self._camera, self._anchor, self._reach = room, camera, anchor, reach
        self._max_parallax, self._paint, self._clear = max_parallax, paint, clear
        scene = anchor.get_top()
        corners = reach.corners(scene)
        sizes = np.linalg.norm(corners[[4, 2, 1]] - corners[0], axis=1)
        self._distance = 2 * float(sizes.max()) if distance is None else distance
        self._toward_room = between(anchor, scene) @ _plane_toward(room, corners, scene)
        self._spots: list[Array] = []
        self._pixel = 0.0
        self._active = True
        self._task = taskMgr.add(self._watch, "trompe-wall-stand-in", sort=WATCH_SORT)

    def remove(self) -> None:
        """Clear the wall, and draw the room again."""
        if self._active:
            self._active = False
            self._task.remove()
            self._clear()

    def _on_paint(self, frame: Frame) -> None:
        self._room.show()
        frame.undo.callback(self._hide_room)
        frame.rooms[self._camera].append(self._room)
        eyes = eyes_of(self._camera)
        to_anchor = between(self._camera, self._anchor)
        self._spots = [framing.eye_of(eye.projection) @ to_anchor for eye in eyes]
        self._pixel = framing.pixel_angle(eyes[0].projection, eyes[0].screen)

    def _on_clear(self) -> None:
        if self._spots:
            self._spots = []
            self._room.show()

    def _hide_room(self) -> None:
        if self._spots:
            self._room.hide()

    def _watch(self, task: PythonTask) -> int:
        near = self._distance * (1 if self._spots else _LEEWAY)
        eye = between(self._camera, self._anchor)[3]
        if eye @ self._toward_room >= 0 or not near < self._reach.distance(self._camera) < np.inf:
            self._clear()
        elif self._is_stale(eyes_of(self._camera)):
            self._paint()
        return task.DS_cont

    def _is_stale(self, eyes: list[Eye]) -> bool:
        if len(eyes) != len(self._spots):
            return True
        corners, to_camera = self._reach.corners(self._camera), between(self._anchor, self._camera)
        for eye, spot in zip(eyes, self._spots, strict=True):
            if framing.on_screen(corners, eye.projection) and (
                self._pixel > _MOST_STRETCH * framing.pixel_angle(eye.projection, eye.screen)
                or framing.parallax(corners, eye.projection, eye.screen, (spot @ to_camera)[:3])
                > self._max_parallax
            ):
                return True
        return False


def _plane_toward(room: Node, corners: Array, scene: Node) -> Array:
    """The wall's middle plane, positive on the side of the room."""
    bounds = room.get_bounds()
    if not isinstance(bounds, FiniteBoundingVolume) or bounds.is_empty() or bounds.is_infinite():
        raise TrompeError(f"the room {room.name!r} is empty, or has no bounds")
    centre = moved(np.array(bounds.get_approx_center()), between(room.get_parent(), scene))
    middle = corners.mean(axis=0)
    normal = np.linalg.svd(corners - middle).Vh[2]
    plane: Array = np.append(normal, -normal @ middle)
    return plane if normal @ (centre - middle) > 0 else -plane
