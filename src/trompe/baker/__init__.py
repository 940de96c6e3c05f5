"""Level to silhouettes. Arrays in and out: no window, no GL."""

import math
import os
from collections.abc import Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING

from trompe.baker.budget import within_budget
from trompe.baker.pipeline import silhouettes_of
from trompe.baker.work import Progress, Workers
from trompe.errors import TrompeError
from trompe.level import Level, Up, read_level
from trompe.silhouettes.data import Silhouettes

if TYPE_CHECKING:
    from panda3d.core import NodePath

DISTANCES_PER_LEVEL = 10


def bake(
    level: "str | os.PathLike[str] | NodePath | Level",
    *,
    distance: float | None = None,
    error: float = 2.0,
    max_triangles: int | None = None,
    include: Iterable[str] = (),
    exclude: Iterable[str] = (),
    min_size: float = 0.0,
    up: Up | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Silhouettes:
    """Bake a level's horizon. Call `save` on the result, or hand it to `Horizon`.

    `distance` is the game's far plane, by default a tenth of the level's width. `error` is pixels
    of outline at 1080 rows and a 60° vertical field of view; with `max_triangles` it is raised
    until no frame needs more, and the result's `error` tells how far. `include` and `exclude` are
    node names or globs, and objects smaller than `min_size` are left out. Work runs on `executor`,
    by default a thread per core, and `progress(stage, done, total)` hears of it.
    """
    for name, value in (("distance", distance), ("error", error), ("max triangles", max_triangles)):
        if value is not None and not 0 < value < math.inf:
            raise TrompeError(f"{name} must be a number above zero, not {value}")
    if not 0 <= min_size < math.inf:
        raise TrompeError(f"min size must be zero or more, not {min_size}")
    whole = level if isinstance(level, Level) else read_level(level, up=up)
    chosen = whole.select(include, exclude)
    far = default_distance(whole) if distance is None else float(distance)
    tell = progress or (lambda *_: None)

    with nullcontext(executor) if executor else ThreadPoolExecutor(os.cpu_count()) as pool:
        baked = silhouettes_of(chosen, far, float(error), min_size, Workers(pool, tell))
    if max_triangles is not None:
        tell("Meeting the budget", 0, 1)
        baked = within_budget(baked, max_triangles)
        tell("Meeting the budget", 1, 1)
    return replace(baked, level_fingerprint=whole.fingerprint())


def default_distance(level: Level) -> float:
    low, high = level.bounds()
    return float(f"{(high - low).max() / DISTANCES_PER_LEVEL:.2g}") or 1.0
