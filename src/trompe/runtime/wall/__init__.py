"""The painted wall.

A painting reads the player's `view` and the wall's `shape`, takes a `snapshot` in one frame's
buffers, and puts it on as a `coat`. `painted` holds these together; `triggers` and `stand_in`
decide when.
"""

from trompe.runtime.wall.painted import PaintedWall

__all__ = ["PaintedWall"]
