import os
import signal

import pytest

from codemods.pipeline.workers import map_items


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
