"""What a bake is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from trompe.level import Level
from trompe.level.finish import typical_finish
from trompe.optics import world_error

NEAREST_SHARE = 0.8
"""Of the far plane: how near the eye comes to what the horizon draws, with its overlap."""


@dataclass(frozen=True)
class Settings:
    distance: float
    error: float
    """In pixels."""
    lit: bool = False
    min_size: float = 0.0
    part: bool = False
    """It will be joined to others that are baked apart, so its open borders stay exact."""
    linear: bool = True
    """The level's own. If not, Panda3D adds emission as sRGB numbers, so those are averaged."""
    emission_scale: float = 1.0
    """The level's strongest emission, or 1. All emission is kept as a share of it."""

    def for_level(self, level: Level) -> "Settings":
        strongest = max((max(each.emission) for each in level.materials()), default=0.0)
        scale = max(strongest, 1.0) if self.lit and level.linear else 1.0
        return replace(self, linear=level.linear, emission_scale=scale)

    def facts(self, levels: Sequence[Level]) -> dict[str, Any]:
        """What the horizon file keeps of them, and of the levels' materials."""
        names = "distance", "error", "lit", "linear", "emission_scale"
        roughness, metallic = typical_finish(levels if self.lit and not self.part else [])
        finish = {"roughness": roughness, "metallic": metallic}
        return {name: getattr(self, name) for name in names} | finish

    @property
    def angle(self) -> float:
        """The error allowed at each unit of distance."""
        return world_error(self.error, 1.0)

    @property
    def tolerance(self) -> float:
        """The error allowed at the far plane, in the level's units."""
        return self.angle * self.distance

    @property
    def reach(self) -> float:
        """A face is hidden if no ray from it runs free for this far."""
        return NEAREST_SHARE * self.distance
