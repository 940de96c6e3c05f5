"""A hidden wall that appears wearing a picture of what is behind it."""

import builtins
import math
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Literal

import numpy as np
from direct.showbase.MessengerGlobal import messenger
from direct.task.TaskManagerGlobal import taskMgr
from panda3d.core import Camera, LPoint3, NodePath, PythonTask

from trompe.errors import TrompeError
from trompe.runtime.wall import buffers, darkroom, scenery, solidity
from trompe.runtime.wall.coat import Coat
from trompe.runtime.wall.shape import box_around, pieces_of, unshare
from trompe.runtime.wall.snapshot import Snapshot
from trompe.runtime.wall.space import Node, between
from trompe.runtime.wall.stand_in import StandIn
from trompe.runtime.wall.triggers import Reach, Trigger, Volume
from trompe.runtime.wall.view import eyes_of, scene_of


class PaintedWall:
    """Hides `wall`, one node or several, until `paint()`.

    `camera` is the player's, and defaults to `base.cam`. With `framing="auto"` what is on the
    screen is painted on the screen's own pixels; `"aimed"` always aims a camera at the wall.
    A `solid` wall collides while it is painted. Nodes in `leave_out` are never in the picture.
    """

    PAINTED = "trompe-wall-painted"
    """The event sent, with the wall, after the first frame in which it wears a new picture."""
    CLEARED = "trompe-wall-cleared"
    """The event sent, with the wall, when a painted wall is cleared."""

    def __init__(
        self,
        wall: Node | Iterable[Node],
        *,
        camera: Node | None = None,
        framing: Literal["auto", "aimed"] = "auto",
        solid: bool = True,
        leave_out: Node | Iterable[Node] = (),
    ) -> None:
        if framing not in ("auto", "aimed"):
            raise TrompeError(f"framing must be 'auto' or 'aimed', not {framing!r}")
        self._roots = _nodes(wall, "wall")
        self._left_out = _nodes(leave_out, "node to leave out")
        self._camera = _camera(camera)
        self._rig = scenery.rig_of(self._camera)
        self._aimed, self._solid = framing == "aimed", solid
        self._destroyed, self._unshared = False, ExitStack()
        self._pieces()
        self._coat: Coat | None = None
        self._to_camera = np.eye(4)  # From the first root, at the time of painting.
        self._triggers: list[Trigger] = []
        self._stand_in: StandIn | None = None
        self._fading, self._solids, self._intangible = ExitStack(), ExitStack(), ExitStack()
        self._were_shown = [root for root in self._roots if not root.node().is_overall_hidden()]
        self._set_solid(False)
        for root in self._roots:
            root.hide()

    def paint(self) -> None:
        """Take a new picture, and show the wall wearing it, in the next frame drawn."""
        self._pieces()
        eyes_of(self._camera)
        darkroom.request(self._expose)

    def clear(self) -> None:
        """Hide the wall and drop its picture, at once."""
        darkroom.cancel(self._expose)
        if self._coat is not None:
            self._take_off()
            self._set_solid(False)
            for root in self._roots:
                root.hide()
            if self._stand_in is not None:
                self._stand_in._on_clear()
            self._send(self.CLEARED)

    def destroy(self) -> None:
        """Clear the wall, remove its triggers, and leave its nodes as they were found."""
        for trigger in self._triggers:
            trigger.remove()
        if self._stand_in is not None:
            self._stand_in.remove()
        self.clear()
        self._intangible.close()
        self._unshared.close()
        while self._were_shown:
            self._were_shown.pop().show()
        self._destroyed = True

    @property
    def painted(self) -> bool:
        return self._coat is not None

    @property
    def spot(self) -> LPoint3 | None:
        """Where in the scene the picture lines up, if there is one. It moves with the wall."""
        if self._coat is None:
            return None
        in_wall = LPoint3(*np.linalg.inv(self._to_camera)[3, :3])
        return scene_of(self._camera).get_relative_point(self._roots[0], in_wall)

    @property
    def distance_from_spot(self) -> float:
        """How far the eye is from `spot`; infinite while the wall is clear."""
        spot = self.spot
        if spot is None:
            return math.inf
        return (self._camera.get_pos(scene_of(self._camera)) - spot).length()

    @property
    def opacity(self) -> float:
        """From 1, the picture, to 0, the wall's own material. A new painting starts at 1."""
        return 0.0 if self._coat is None else self._coat.opacity

    @opacity.setter
    def opacity(self, value: float) -> None:
        if not 0 <= value <= 1:
            raise TrompeError(f"opacity must be from 0 to 1, not {value!r}")
        self._fading.close()
        if self._coat is not None:
            self._coat.opacity = float(value)

    def fade(self, seconds: float = 1.0) -> None:
        """Bring `opacity` down to 0. The wall stays, solid, in its own material."""
        _check_not_negative(seconds, "seconds")
        self._fading.close()
        coat, start = self._coat, self.opacity
        if coat is None:
            return

        def step(task: PythonTask) -> int:
            coat.opacity = start * (1 - task.time / seconds) if task.time < seconds else 0.0
            return task.DS_cont if coat.opacity else task.DS_done

        self._fading.callback(taskMgr.add(step, "trompe-wall-fade").remove)

    def stick_to(self, nodes: Node | Iterable[Node]) -> None:
        """Put the picture on other meshes too, such as shards, while they lie where the wall does.

        They wear it wherever they go, until the wall is cleared or painted again.
        """
        if self._coat is None:
            raise TrompeError("the wall has no picture yet: it is painted by the next frame")
        roots = _nodes(nodes, "node")
        unshare(roots, self._unshared)
        pieces = pieces_of(roots)
        self._coat.put_on({p: between(p, self._roots[0]) @ self._to_camera for p in pieces})

    def paint_when_near(
        self, distance: float, *, once: bool = True, player: Node | None = None
    ) -> Trigger:
        """Paint when `player` (the camera) comes within `distance` of the wall.

        Unless `once`, the trigger is armed again each time that the player leaves.
        """
        _check_not_negative(distance, "distance")
        who, reach = self._player(player), Reach(self._roots[0], self._pieces())
        self._triggers.append(Trigger(lambda: reach.distance(who) <= distance, self.paint, once))
        return self._triggers[-1]

    def paint_on_entering(
        self, volume: Node, *, once: bool = True, player: Node | None = None
    ) -> Trigger:
        """Paint when `player` (the camera) enters the box around a model or collision node."""
        self._pieces()
        space = Volume(_nodes(volume, "volume")[0], self._player(player))
        self._triggers.append(Trigger(space.holds_player, self.paint, once))
        return self._triggers[-1]

    def stand_in_for(
        self, room: Node, *, max_parallax: float = 2.0, distance: float | None = None
    ) -> StandIn:
        """Draw the wall in place of `room`, and repaint it before it is `max_parallax` pixels out.

        The room itself is drawn within `distance` of the wall (twice its longest side), and from
        its own side of the wall. A wall that stands in is not solid.
        """
        _check_not_negative(max_parallax, "max_parallax")
        _check_not_negative(distance or 0, "distance")
        (room,) = _nodes(room, "room")
        if any(room.is_ancestor_of(node) for node in [*self._roots, self._camera]):
            raise TrompeError(f"the room {room.name!r} is to be hidden: take the wall out of it")
        if self._stand_in is not None:
            self._stand_in.remove()
        self.clear()
        self._stand_in = StandIn(
            room,
            camera=self._camera,
            anchor=self._roots[0],
            reach=Reach(self._roots[0], self._pieces()),
            max_parallax=max_parallax,
            distance=distance,
            paint=self.paint,
            clear=self.clear,
        )
        return self._stand_in

    def _expose(self, frame: darkroom.Frame) -> None:
        pieces = pieces_of(self._roots)
        if not pieces:
            return
        were_hidden = [root for root in self._roots if root.node().is_overall_hidden()]
        for root in were_hidden:
            root.show()
        try:
            box = box_around(pieces, self._camera)
            absent = self._left_out + scenery.held(self._rig)
            pictures = Snapshot(self._camera, pieces, box, absent, frame).take(self._aimed)
        except TrompeError as error:
            # Out of a task, an exception would end the game.
            buffers.warn_once(f"{error}; the wall is left as it was")
            for root in were_hidden:
                root.hide()
            return
        self._take_off()
        self._coat = Coat(pictures, scene_of(self._camera))
        self._coat.put_on({piece: between(piece, self._camera) for piece in pieces})
        self._to_camera = between(self._roots[0], self._camera)
        if self._stand_in is not None and self._stand_in._active:
            self._stand_in._on_paint(frame)
        elif self._solid != self._is_solid:
            self._set_solid(self._solid)
        frame.announcements.append(self._announce)

    def _announce(self) -> None:
        if self._coat is not None:
            self._send(self.PAINTED)

    def _send(self, event: str) -> None:
        messenger.send(event, [self])

    def _take_off(self) -> None:
        self._fading.close()
        if self._coat is not None:
            self._coat.take_off()
        self._coat = None

    def _set_solid(self, solid: bool) -> None:
        self._solids.close()
        self._is_solid = solid
        if solid:
            self._intangible.close()
            self._add_solids()
        else:
            solidity.make_intangible(self._roots, self._intangible)

    def _add_solids(self) -> None:
        for piece in pieces_of([root for root in self._roots if not solidity.has_solids(root)]):
            solidity.add_solids(piece, self._camera, self._solids)

    def _pieces(self) -> list[Node]:
        if self._destroyed:
            raise TrompeError("this PaintedWall has been destroyed")
        unshare(self._roots, self._unshared)
        pieces = pieces_of(self._roots)
        if not pieces:
            names = ", ".join(repr(root.name) for root in self._roots) or "(no nodes)"
            raise TrompeError(f"the wall {names} has no mesh to paint")
        return pieces

    def _player(self, player: Node | None) -> Node:
        return self._camera if player is None else _nodes(player, "player")[0]


def _nodes(given: Node | Iterable[Node], what: str) -> list[Node]:
    """Handles of our own: `remove_node()` empties the game's, and a subclass may redefine them."""
    nodes = [given] if isinstance(given, NodePath | str) else list(given)
    for node in nodes:
        if not isinstance(node, NodePath):
            raise TrompeError(f"the {what} must be a NodePath, not {type(node).__name__}")
        if node.is_empty():
            raise TrompeError(f"the {what} is an empty NodePath: did find() match nothing?")
    return [NodePath(node) for node in nodes]


def _camera(given: Node | None) -> Node:
    if given is None:
        given = getattr(getattr(builtins, "base", None), "cam", None)
    if given is None:
        raise TrompeError("there is no base.cam: open a ShowBase window first, or pass camera=")
    (path,) = _nodes(given, "camera")
    camera = path if isinstance(path.node(), Camera) else path.find("**/+Camera")
    if camera.is_empty():
        raise TrompeError(f"there is no Camera at or under {path.name!r}")
    return camera


def _check_not_negative(value: float, name: str) -> None:
    if not value >= 0:
        raise TrompeError(f"{name} must be 0 or more, not {value!r}")
