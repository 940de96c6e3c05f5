"""Runs a frame's paintings together, just before it is drawn, and tidies up just after."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field

from direct.task.TaskManagerGlobal import taskMgr
from panda3d.core import GraphicsEngine, PythonTask

from trompe.runtime.backdrop import LAST_TASK
from trompe.runtime.wall import hiding
from trompe.runtime.wall.space import Node

WATCH_SORT = LAST_TASK - 1
"""For tasks that decide to paint: after the game has moved, in time for the same frame."""

_AFTER_DRAW = 51
_TASK = "trompe-wall-paint"


@dataclass
class Frame:
    undo: ExitStack = field(default_factory=ExitStack)
    """Closed when the frame has been handed to the engine."""
    release: ExitStack = field(default_factory=ExitStack)
    """Closed when it has been drawn, which with a threading model is frames later."""
    rooms: dict[Node, list[Node]] = field(default_factory=lambda: defaultdict(list))
    """By player's camera: what is to be in the pictures alone."""
    announcements: list[Callable[[], None]] = field(default_factory=list)


Job = Callable[[Frame], None]
_waiting: dict[Job, None] = {}


def request(job: Job) -> None:
    _waiting[job] = None
    if not taskMgr.hasTaskNamed(_TASK):
        # Ahead of the horizon's own task, which must find our cameras.
        taskMgr.add(_expose, _TASK, sort=LAST_TASK, priority=1)


def cancel(job: Job) -> None:
    _waiting.pop(job, None)
    if not _waiting:
        taskMgr.remove(_TASK)


def _expose(task: PythonTask) -> int:
    frame = Frame()
    engine = GraphicsEngine.get_global_ptr()
    lag = engine.get_threading_model().get_draw_stage()
    frames_left = iter(range(2 * lag))

    def develop(task: PythonTask) -> int:
        frame.undo.close()
        if drawn := next(frames_left, None) is None:
            frame.release.close()
        while frame.announcements:
            frame.announcements.pop(0)()
        return task.DS_done if drawn else task.DS_cont

    taskMgr.add(develop, "trompe-wall-release", sort=_AFTER_DRAW)
    while _waiting:
        job = next(iter(_waiting))
        del _waiting[job]
        job(frame)
    for player, rooms in frame.rooms.items():
        hiding.spare_player(player.node(), rooms, frame.undo)
    if lag:
        engine.open_windows()  # Until then a buffer is inactive, and a horizon passes it over.
    return task.DS_done
