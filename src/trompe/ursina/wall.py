"""The painted wall as an Ursina entity."""

from collections.abc import Callable, Iterable
from typing import Any, Literal

from direct.showbase.MessengerGlobal import messenger
from panda3d.core import NodePath
from ursina import Entity, Vec3, camera

from trompe.runtime import wall as runtime
from trompe.runtime.wall.space import Node
from trompe.runtime.wall.stand_in import StandIn
from trompe.runtime.wall.triggers import Trigger


class PaintedWall(Entity):  # type: ignore[misc]
    """`trompe.PaintedWall` as an entity: neither seen nor collided with until it is painted.

    Other keywords go to `Entity`; the model defaults to a quad, and the collider to a box. `parts`
    are other entities that the picture also covers. `on_paint` and `on_clear`, given or defined by
    a subclass, are called with no arguments.
    """

    on_paint: Callable[[], object] | None = None
    on_clear: Callable[[], object] | None = None
    _wall: "_Wall | None" = None

    def __init__(
        self,
        *,
        parts: Iterable[Node] = (),
        framing: Literal["auto", "aimed"] = "auto",
        leave_out: Node | Iterable[Node] = (),
        **entity: Any,
    ) -> None:
        parts = list(parts)
        model = entity.setdefault("model", None if parts else "quad")
        super().__init__(**{"name": "wall", "collider": "box" if model else None, **entity})
        self._wall = _Wall([self, *parts], framing=framing, leave_out=leave_out)
        self._wall.entity = self
        self._wall._rig.append(NodePath(camera))

    def paint(self) -> None:
        self._core.paint()

    def clear(self) -> None:
        self._core.clear()

    def fade(self, seconds: float = 1.0) -> None:
        self._core.fade(seconds)

    def stick_to(self, entities: Node | Iterable[Node]) -> None:
        self._core.stick_to(entities)

    def paint_when_near(
        self, distance: float, *, once: bool = True, player: Node | None = None
    ) -> Trigger:
        return self._core.paint_when_near(distance, once=once, player=player)

    def paint_on_entering(
        self, volume: Node, *, once: bool = True, player: Node | None = None
    ) -> Trigger:
        return self._core.paint_on_entering(volume, once=once, player=player)

    def stand_in_for(
        self, room: Node, *, max_parallax: float = 2.0, distance: float | None = None
    ) -> StandIn:
        return self._core.stand_in_for(room, max_parallax=max_parallax, distance=distance)

    @property
    def painted(self) -> bool:
        return self._core.painted

    @property
    def spot(self) -> Vec3 | None:
        spot = self._core.spot
        return None if spot is None else Vec3(*spot)

    @property
    def distance_from_spot(self) -> float:
        return self._core.distance_from_spot

    @property
    def opacity(self) -> float:
        return self._core.opacity

    @opacity.setter
    def opacity(self, value: float) -> None:
        self._core.opacity = value

    @property
    def collider(self) -> Any:
        return self.collider_getter()

    @collider.setter
    def collider(self, value: Any) -> None:
        self.collider_setter(value)
        if self._wall is not None and not self._wall._is_solid:
            self._wall._set_solid(False)

    def removeNode(self) -> None:
        """The last step of `destroy()`. Using it leaves `on_destroy` free for the game."""
        if self._wall is not None:
            self._wall.destroy()
        NodePath.remove_node(self)

    remove_node = removeNode

    @property
    def _core(self) -> "_Wall":
        assert self._wall is not None
        return self._wall


class _Wall(runtime.PaintedWall):
    entity: PaintedWall

    def _send(self, event: str) -> None:
        messenger.send(event, [self.entity])
        if handler := self.entity.on_paint if event == self.PAINTED else self.entity.on_clear:
            handler()

    def _add_solids(self) -> None:
        """Ursina knows only of the colliders that entities have."""
