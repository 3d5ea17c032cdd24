"""The progress bar of a long run."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic

DELAY = 0.5
_REDRAW = 0.1


@contextmanager
def progress(total: int, label: str = "Checking") -> Iterator[Callable[[int], None]]:
    """Yield a function to call with the number of files just finished.

    The bar appears on standard error, if that is a terminal, once the run has taken `DELAY` seconds. It is
    drawn by those calls and not by a thread, because worker processes may be forked while it shows.
    """
    done = 0
    due = monotonic() + DELAY if sys.stderr.isatty() else float("inf")
    draw: Callable[[int], None] | None = None

    with ExitStack() as stack:

        def advance(count: int = 1) -> None:
            nonlocal done, due, draw
            done += count
            if monotonic() >= due and done < total:
                draw = draw or stack.enter_context(_bar(total, label))
                draw(done)
                due = monotonic() + _REDRAW

        yield advance


@contextmanager
def _bar(total: int, label: str) -> Iterator[Callable[[int], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task(label, total=total)
        yield lambda done: bar.update(task, completed=done, refresh=True)
