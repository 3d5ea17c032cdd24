"""Run a job on many items, in worker processes when they pay. A worker that dies costs only its item."""

import gc
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import accumulate, chain
from typing import TYPE_CHECKING, Generic, TypeVar

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Item = TypeVar("Item")
Result = TypeVar("Result")

# Small batches at the end keep every worker busy until the last item.
_BATCHES_PER_WORKER = 3
_MOST_IN_A_BATCH = 1500  # One fits in a pipe, so sending it never waits for a worker that is itself sending.
# Counts of new objects at which cycles are sought: within one item, and between two.
_NEW_IN_AN_ITEM = 2_000_000
_NEW_BETWEEN_ITEMS = 250_000


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@contextmanager
def few_collections() -> Iterator[None]:
    """A file's syntax tree is many small objects that die together; `map_items` collects them then."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_NEW_IN_AN_ITEM, 5, 5)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def _tidily(job: Callable[[Item], Result], item: Item) -> Result:
    if gc.get_count()[0] > _NEW_BETWEEN_ITEMS:
        gc.collect(0)
    return job(item)


def map_items(
    job: Callable[[Item], Result],
    items: Sequence[Item],
    workers: int,
    lost: Callable[[Item, str], Result],
    shares: Sequence[float] = (),
    meanwhile: Callable[[], object] | None = None,
) -> Generator[tuple[Item, Result], None, None]:
    """Yield each item with its result, in any order. `lost` gives the result for an item that kills a worker.

    Workers are forked, so they share what is already loaded, and only results are pickled. Items go out in
    batches. `shares` says how much of one each fills; by default, very little. `meanwhile` is called here
    once the workers are busy, to load what their errands will need (see `in_parent`).
    """
    if min(workers, len(items)) < 2 or not hasattr(os, "fork"):
        yield from ((item, _tidily(job, item)) for item in items)
        return
    from multiprocessing.connection import wait

    least = 1 / _MOST_IN_A_BATCH
    filled = [0.0, *accumulate([max(share, least) for share in shares] or [least] * len(items))]
    waiting = deque(range(len(items)))
    suspects: deque[int] = deque()  # From a dead worker's batch: tried alone, to find the one to blame.
    busy: dict[object, _Worker[Item, Result]] = {}

    def assign(worker: _Worker[Item, Result]) -> None:
        if suspects:
            worker.start([suspects.popleft()])
            return
        batch = [waiting.popleft()]
        start = filled[batch[0]]
        end = start + min(1, (filled[-1] - start) / (workers * _BATCHES_PER_WORKER))
        # What a dead worker left is out of order, and starts a batch of its own.
        while waiting and start < filled[waiting[0] + 1] <= end:
            batch.append(waiting.popleft())
        worker.start(batch)

    try:
        while waiting or suspects or busy:
            while len(busy) < workers and (waiting or suspects):
                worker = _Worker(job, items, [other.connection for other in busy.values()])
                busy[worker.connection] = worker
                assign(worker)
            # With a batch in reserve, a worker never waits for this process, which has work of its own.
            for worker in busy.values():
                if len(worker.batches) == 1 and len(waiting) > workers:
                    assign(worker)
            if meanwhile:
                meanwhile()
                meanwhile = None
            for ready in wait([worker.connection for worker in busy.values()]):
                worker = busy[ready]
                results = worker.receive()
                if callable(results):
                    worker.serve(results)
                    continue
                batch = worker.batches.popleft()
                if results is None:
                    cause = busy.pop(ready).stop()
                    waiting += chain.from_iterable(worker.batches)
                    if len(batch) > 1:
                        suspects += batch
                    else:
                        yield items[batch[0]], lost(items[batch[0]], cause)
                    continue
                if len(waiting) > workers or (not worker.batches and (waiting or suspects)):
                    assign(worker)
                elif not worker.batches:
                    busy.pop(ready).stop()
                yield from zip((items[index] for index in batch), results, strict=True)
    finally:
        for worker in busy.values():
            worker.stop()


def in_parent(errand: Callable[[], str]) -> str:
    """Call something whose modules are slow to load, in the one process that all workers share."""
    answer = _parent[0].ask(errand) if _parent else None
    return errand() if answer is None else answer


class _Parent:
    """The parent, as a worker sees it. Further batches may come in while an errand is out."""

    def __init__(self, connection: "Connection") -> None:
        self._connection = connection
        self._batches: deque[list[int]] = deque()

    def next_batch(self) -> list[int]:
        return self._batches.popleft() if self._batches else list(self._connection.recv())

    def ask(self, errand: Callable[[], str]) -> str | None:
        self._connection.send(errand)
        while isinstance(message := self._connection.recv(), list):
            self._batches.append(message)
        answer: str | None = message
        return answer


_parent: list[_Parent] = []  # Empty, except in a worker.


class _Worker(Generic[Item, Result]):
    """A forked process that answers each list of indices with a list of results. It writes no file."""

    def __init__(
        self, job: Callable[[Item], Result], items: Sequence[Item], others: Sequence["Connection"]
    ) -> None:
        from multiprocessing.connection import Pipe

        self.batches: deque[list[int]] = deque()
        self.connection, theirs = Pipe()
        self.pid = os.fork()
        if self.pid:
            theirs.close()
            return
        try:
            gc.freeze()  # Seeking cycles among the parent's objects would copy its memory.
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            # Once the parent alone holds its ends, its death ends every worker.
            for connection in (self.connection, *others):
                connection.close()
            _parent.append(parent := _Parent(theirs))
            while True:
                theirs.send([_tidily(job, items[index]) for index in parent.next_batch()])
        finally:
            os._exit(1)

    def start(self, batch: list[int]) -> None:
        self.batches.append(batch)
        with suppress(OSError):  # A dead worker is noticed when its answer is read.
            self.connection.send(batch)

    def receive(self) -> list[Result] | Callable[[], str] | None:
        """The results of a batch, or an errand. None if the worker is dead."""
        with suppress(EOFError, OSError):
            message: list[Result] | Callable[[], str] = self.connection.recv()
            return message
        return None

    def serve(self, errand: Callable[[], str]) -> None:
        answer = None
        with suppress(Exception):  # The worker then tries for itself, so that the error is its item's.
            answer = errand()
        with suppress(OSError):
            self.connection.send(answer)

    def stop(self) -> str:
        """End the process, and say how it ended."""
        os.kill(self.pid, signal.SIGKILL)
        self.connection.close()
        code = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        return signal.strsignal(-code) or f"signal {-code}" if code < 0 else f"exit status {code}"
