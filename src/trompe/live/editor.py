"""Takes the game's changes, and hands back trees of tiles. The work is done on other threads."""

import atexit
import itertools
import logging
import os
import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from panda3d import core as p3d

from trompe.errors import TrompeError
from trompe.files import HORIZON, check_output, write_whole
from trompe.horizon_file.data import HorizonData
from trompe.horizon_file.file import encode
from trompe.live.bakers import Bakers, Job
from trompe.live.baking import Settings
from trompe.live.capture import capture
from trompe.live.keys import Labels
from trompe.live.kits import Models
from trompe.live.pieces import Part
from trompe.live.quadtree import Node
from trompe.live.removals import Removals
from trompe.live.watching import WatchedFile
from trompe.live.world import World

POLL_SECONDS = 0.25
"""How often a watched file is looked at."""
REST_RATIO = 4
"""The rest between two rounds of changes is this many times a round's work. Changes gather
meanwhile, so that a tile is rebuilt once for many, and the cores are left to the game."""
LONGEST_REST = 0.15
"""In seconds, so that an edit does not wait long behind a stream of parts."""
log = logging.getLogger("trompe")


class Screen(Protocol):
    """Where the tiles are drawn."""

    def prepare(self, roots: list[Node], scenery: HorizonData) -> Callable[[], bool]:
        """On the editor's thread. The game's thread calls the result until they are on show."""

    def hide(self, names: NDArray[np.bool_]) -> None:
        """Of the scenery that is on show."""


class _Change(NamedTuple):
    node: str | None
    part: Part | None
    """None removes."""
    doubted: bool = False
    """It removes what may be a misspelt name."""


@dataclass
class _Update:
    """What the rounds since the last frame have made."""

    show: Callable[[], bool] | None = None
    scenery: HorizonData | None = None
    serials: dict[str, int] = field(default_factory=dict)
    """For each label, which of its changes this holds."""
    replaced: set[str] = field(default_factory=set)
    """The names for which parts now stand."""


class Editor:
    """Its methods are for the game's thread."""

    def __init__(
        self,
        file: HorizonData,
        kit: HorizonData | None,
        lit: bool,
        watched: WatchedFile | None,
        screen: Screen,
    ) -> None:
        """A `kit` stands in for the file's own."""
        self._kit = Models(kit) if kit else None
        self._lit = lit or (kit is not None and kit.lit and not len(file.vertices))
        self._watched, self._screen = watched, screen
        self._labels, self._serials = Labels(), itertools.count()
        self._pending: dict[str, int] = {}
        self._removals = Removals(file)
        self._showing: _Update | None = None
        self._own_kit = Models(file) if file.kit else None
        self._lock = threading.Condition()
        """Guards what follows, and is never held for long."""
        self._changes: dict[str, _Change] = {}
        self._done: dict[str, int] = {}
        """The serials of the changes, and of the parts that failed."""
        self._update: _Update | None = None
        self._editing = threading.Lock()
        """Guards what follows, and is held for a whole round."""
        self._world: World | HorizonData | None = file
        self._nodes: dict[str, str] = {}
        """The string keys of the parts, by label."""
        self._closed = False
        self.bakers = Bakers(self._settings(file), self._lock, self._deliver)
        self._thread = threading.Thread(None, self._serve, "trompe-editor", daemon=True)
        self._thread.start()
        atexit.register(self.close)

    @property
    def pending(self) -> int:
        return len(self._pending)

    def set_part(
        self,
        key: Hashable,
        part: object,
        transform: object,
        horizon: p3d.NodePath,
        scene: p3d.TransformState,
    ) -> None:
        label, models = self._labels.of(key), self._kit or self._own_kit
        try:
            taken = capture(part, transform, horizon, scene, models)
        except TrompeError as error:
            log.error("trompe: part %r is ignored: %s", key, error)
            return
        serial = self._pending[label] = next(self._serials)
        self.bakers.submit(Job(label, _node(key), serial, repr(key), taken, models))

    def remove_part(self, key: Hashable) -> None:
        label, node = self._labels.of(key), _node(key)
        self._labels.forget(key)
        if found := self._removals.add([node] if node else []):
            self._screen.hide(self._removals.hidden)
        doubted = bool(node) and not found and label not in self._pending
        serial = self._pending[label] = next(self._serials)
        with self._lock:
            self.bakers.cancel(label)
            self._changes[label], self._done[label] = _Change(node, None, doubted), serial
            self._lock.notify_all()

    def advance(self) -> None:
        """Do a frame's share of showing the newest update, if there is one."""
        if self._update and not self._showing:
            with self._lock:
                self._showing, self._update = self._update, None
        if not (update := self._showing) or (update.show and not update.show()):
            return
        self._showing = None
        removals = self._removals
        if update.scenery and removals.follow(update.scenery) | removals.add(update.replaced):
            self._screen.hide(removals.hidden)
        for label, serial in update.serials.items():
            if self._pending.get(label) == serial:
                del self._pending[label]

    def save(self, path: str | os.PathLike[str]) -> None:
        check_output(path, HORIZON)
        with self._lock:
            self._lock.wait_for(lambda: self.bakers.idle)
        with self._editing:
            self._round()
            while self._update or self._showing:
                self.advance()
            whole = self._opened().as_file(self._removals.nodes, self._kit or self._own_kit)
            write_whole(path, encode(whole), HORIZON)
            if self._watched:
                self._watched.ignore(Path(path))
        if not self._labels.all_plain:
            log.warning(
                "trompe: %s: the next start cannot replace parts whose keys are objects. "
                "Use strings, numbers, or tuples of them",
                path,
            )

    def close(self) -> None:
        atexit.unregister(self.close)
        self._closed = True
        self.bakers.close()
        self._thread.join()
        self._pending.clear()
        self._world = self._update = self._showing = None

    def _settings(self, file: HorizonData) -> Settings:
        return Settings(file.distance, file.error, self._lit or file.lit)

    def _deliver(self, job: Job, result: Part | Exception) -> None:
        if isinstance(result, Exception):
            cause = result if isinstance(result, TrompeError) else repr(result)
            log.error("trompe: part %s is ignored: %s", job.title, cause)
        else:
            self._changes[job.label] = _Change(job.node, result)
        self._done[job.label] = job.serial

    def _serve(self) -> None:
        patience = POLL_SECONDS if self._watched else None
        while True:
            with self._lock:
                self._lock.wait_for(lambda: self._done or self._closed, patience)
            if self._closed:
                return
            started = time.thread_time()
            with self._editing:
                self._round()
            rest = min(REST_RATIO * (time.thread_time() - started), LONGEST_REST)
            with self._lock:
                self._lock.wait_for(lambda: self._closed, rest)

    def _opened(self) -> World:
        if isinstance(self._world, HorizonData):
            self._world = World(self._world, self._own_kit)
        assert self._world
        return self._world

    def _round(self) -> None:
        """Apply all that has arrived."""
        with self._lock:
            changes, done, self._changes, self._done = self._changes, self._done, {}, {}
        made = _Update()
        try:
            file = self._watched.newer() if self._watched else None
            if not (done or file):
                return
            made = self._applied(changes, file)
        except Exception:  # Or this thread would end, and `pending` never fall.
            log.exception("trompe: %d changes to the horizon have failed", len(changes))
        with self._lock:
            unseen = self._update or _Update()
            self._update = _Update(
                made.show or unseen.show,
                made.scenery or unseen.scenery,
                unseen.serials | done,
                unseen.replaced | made.replaced,
            )

    def _applied(self, changes: dict[str, _Change], file: HorizonData | None) -> _Update:
        world = self._opened()
        for label, (node, part, doubted) in changes.items():
            if not world.put(label, part) and doubted and any(world.scenery.names):
                log.warning("trompe: remove_part(%r) found no such part or node", node)
            self._nodes.pop(label, None)
            if node and part is not None:
                self._nodes[label] = node
        if file:
            self._own_kit = Models(file) if file.kit else None
            self.bakers.settings = self._settings(file)
            world = self._world = world.on(file, self._own_kit)
        labels = self._nodes.keys() if file else self._nodes.keys() & changes.keys()
        show = self._screen.prepare(world.tree.roots(), world.scenery)
        return _Update(show, world.scenery, replaced={self._nodes[label] for label in labels})


def _node(key: Hashable) -> str | None:
    return str.__str__(key) if isinstance(key, str) else None
