import os
import random
import signal
from functools import partial

import pytest

from codemods.pipeline.workers import in_parent, map_items


@pytest.mark.parametrize("workers", [1, 2, 5])
def test_every_item_gets_its_own_result(workers):
    results = list(map_items(lambda item: item * item, range(300), workers, lost=None))
    assert sorted(results) == [(item, item * item) for item in range(300)]


def test_a_dead_worker_costs_only_the_item_that_killed_it():
    def job(item):
        if item in (7, 99):
            os.kill(os.getpid(), signal.SIGKILL)
        return "done"

    results = dict(map_items(job, range(100), 2, lost=lambda item, cause: cause))
    killed = signal.strsignal(signal.SIGKILL)
    assert results == dict.fromkeys(range(100), "done") | {7: killed, 99: killed}


def test_no_worker_outlives_an_abandoned_run():
    results = map_items(lambda item: os.getpid(), range(100), 2, lost=None)
    _, pid = next(results)
    results.close()
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


def test_a_batch_is_lost_item_by_item_whatever_the_shares():
    def job(item):
        if item % 17 == 3:
            os.kill(os.getpid(), signal.SIGKILL)
        return item

    generator = random.Random(0)
    shares = [generator.choice([0, 0.01, 0.3, 1, 40]) for _ in range(120)]
    results = list(map_items(job, range(120), 3, lambda item, cause: None, shares))
    assert sorted(results) == [(item, None if item % 17 == 3 else item) for item in range(120)]


def process_of(item):
    if item == 5:
        raise ValueError(item)
    return f"{item} {os.getpid()}"


@pytest.mark.parametrize("workers", [1, 3])
def test_an_errand_is_run_by_the_parent_and_its_error_is_the_items_own(workers):
    def job(item):
        try:
            return in_parent(partial(process_of, item))
        except ValueError:
            return "failed"

    results = dict(map_items(job, range(60), workers, lost=None, shares=[0.3] * 60, meanwhile=int))
    assert results == {item: f"{item} {os.getpid()}" for item in range(60)} | {5: "failed"}
