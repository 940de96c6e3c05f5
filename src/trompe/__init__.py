"""Two camera tricks for 3D games: the horizon and the painted wall."""

from importlib import import_module
from typing import TYPE_CHECKING

from trompe.errors import TrompeError

__version__ = "0.1.0"
__all__ = ["TrompeError"]

# Loaded on first use: a game must not pay for the baker, nor the baker's workers for Panda3D.
_HOMES: dict[str, str] = {}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'trompe' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)
