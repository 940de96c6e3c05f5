"""A progress bar on stderr, so that stdout holds only results."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Gives `show(stage, done, total)`. In a log, where a bar cannot move, stages are lines."""
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    console = Console(stderr=True, markup=False, highlight=False)
    columns = (*Progress.get_default_columns()[:3], TimeElapsedColumn())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Starting")

        def show(stage: str, done: int, total: int) -> None:
            if not console.is_terminal and stage != bar.tasks[0].description:
                console.print(f"{stage}...")
            # A bar that fills stops its clock, and more stages may follow.
            bar.update(task, description=stage, completed=min(done, total - 1e-6), total=total)

        yield show
