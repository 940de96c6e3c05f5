"""Both tricks as Ursina entities."""

from trompe.ursina.horizon import Horizon
from trompe.ursina.wall import PaintedWall

__all__ = ["Horizon", "PaintedWall"]
