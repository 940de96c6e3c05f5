"""Drop-ins for other engines.

An engine is a sub-package with its real source files in `source/`, and two names:
`files(baked)`, which gives each file to write by its path, and `NEXT_STEPS`, which is printed.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Protocol, cast

if TYPE_CHECKING:
    from trompe.silhouettes.data import Silhouettes

ENGINES = ("godot", "three", "unity")


class Engine(Protocol):
    NEXT_STEPS: str

    def files(self, baked: "Silhouettes") -> dict[str, bytes]: ...


def engine_named(name: str) -> Engine:
    return cast(Engine, import_module(f"{__name__}.{name}"))
