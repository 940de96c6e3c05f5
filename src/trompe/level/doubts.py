"""What may spoil a bake although the level reads without fault."""

from collections.abc import Iterable

import numpy as np

from trompe.level.model import Level

NAMES_SHOWN = 8
# A level's height over its breadth.
SHEET, FLAT, LOW = 0.1, 0.2, 0.7
ON_ZERO = 0.02


def doubts(level: Level) -> list[str]:
    found = _wrong_up(level)
    if cutouts := _cutouts(level):
        found.append(
            f"alpha cut-outs and see-through materials are taken as solid: {_listed(cutouts)};"
            " --exclude their nodes if the sky should show through"
        )
    if level.left_out:
        found.append(
            f"what a shader builds or repeats is left out: {_listed(map(_quoted, level.left_out))}"
        )
    return found


def _wrong_up(level: Level) -> list[str]:
    """Levels are much wider than tall, and are often built upwards from zero."""
    low, high = level.bounds()
    size = high - low
    up, other = (1, 2) if level.up == "y" else (2, 1)
    stands = abs(low) <= ON_ZERO * size
    centred = abs(low + high) <= size / 2
    if stands[up] and centred[other] and size[other] > SHEET * size[up]:
        return []  # A wall or a facade, the right way up.
    limit = LOW if stands[other] and not stands[up] else SHEET if centred[other] else FLAT
    if not 0 < size[other] < limit * min(size[0], size[up]):
        return []
    axis = "xyz"[other]
    return [
        f"the level is {size[up]:,.6g} tall along {level.up} but only {size[other]:,.6g} along"
        f" {axis}; if {axis} points to the sky, pass --up {axis}"
    ]


def _cutouts(level: Level) -> list[str]:
    """Each material with one node that wears it, since nodes are what can be excluded."""
    wearers: dict[str, str] = {}
    for mesh, placement in zip(*np.unique(level.mesh_of, return_index=True), strict=True):
        for material in level.meshes[mesh].cutouts:
            wearers.setdefault(material, level.nearest_name(placement))
    return [
        _quoted(material) + (f" on {_quoted(node)}" if node not in ("", material) else "")
        for material, node in wearers.items()
    ]


def _quoted(name: str) -> str:
    return repr(name[:60])


def _listed(names: Iterable[str]) -> str:
    distinct = sorted(set(names))
    more = len(distinct) - NAMES_SHOWN
    shown = ", ".join(distinct[:NAMES_SHOWN])
    return shown + (f" and {more:,} more" if more > 0 else "")
