"""Spreading the baker's tasks over an executor, and telling how far they have come."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from trompe.baker.arrays import Ints, starts_of
from trompe.errors import TrompeError

Progress = Callable[[str, int, int], None]
"""Called with the stage's name, the tasks done and the tasks in all."""
Result = TypeVar("Result")

TRIANGLES_PER_TASK = 20_000


@dataclass(frozen=True)
class Workers:
    executor: Executor
    progress: Progress

    def run(
        self, stage: str, function: Callable[..., Result], tasks: Sequence[tuple[Any, ...]]
    ) -> list[Result]:
        """Results in the tasks' order, so that no byte depends on who finished first."""
        results = dict(self.each(stage, function, tasks))
        return [results[index] for index in range(len(tasks))]

    def each(
        self, stage: str, function: Callable[..., Result], tasks: Sequence[tuple[Any, ...]]
    ) -> Iterator[tuple[int, Result]]:
        """Each task's number and result as it ends, for results too large to hold all at once."""
        self.progress(stage, 0, len(tasks))
        waiting = {self.executor.submit(function, *task): i for i, task in enumerate(tasks)}
        try:
            for done, future in enumerate(as_completed(waiting), 1):
                yield waiting.pop(future), future.result()
                self.progress(stage, done, len(tasks))
        finally:
            for future in waiting:
                future.cancel()


def batch_of(triangle_counts: Ints) -> Ints:
    """A task number, from 0 and never falling, for each of a row of things of these sizes."""
    return np.unique(starts_of(triangle_counts) // TRIANGLES_PER_TASK, return_inverse=True)[1]


@contextmanager
def process_pool(jobs: int | None) -> Iterator[Executor]:
    """For commands. The API uses threads, because processes would run a game's script again."""
    if jobs is not None and jobs < 1:
        raise TrompeError(f"jobs must be 1 or more, not {jobs}")
    if jobs == 1:
        with ThreadPoolExecutor(1) as thread:
            yield thread
        return
    others = set(multiprocessing.active_children())
    context = multiprocessing.get_context("spawn")
    # Ctrl-C reaches the whole process group, and only the parent should answer it. Workers inherit
    # the deafness on POSIX; on Windows they are deaf once they have started.
    deaf = signal.SIGINT, signal.SIG_IGN
    with ProcessPoolExecutor(jobs, context, signal.signal, deaf) as pool:
        try:
            hearing = signal.signal(*deaf)
            try:
                for _ in range(jobs or os.cpu_count() or 1):
                    pool.submit(_start_up)
            finally:
                signal.signal(signal.SIGINT, hearing)
            yield pool
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
            raise


def _start_up() -> None:
    """Finding this function makes a worker import the baker, while the parent reads the level."""
