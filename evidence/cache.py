"""Keep what the real libraries answered, so that a run after a change to a model starts none of them."""

import hashlib
import json
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from codemods.authoring import probes
from codemods.authoring.trials import Result, Trial, decode_result, encode_trial, run_encoded
from evidence.environments import ENVIRONMENTS

FOLDER = Path(__file__).parent.parent / ".evidence_cache"


def run_cached(python: Path, library: str, trials: Sequence[Trial], values: bool) -> list[Result]:
    worker = [Path(probes.__file__).with_name(name).read_text() for name in ("worker.py", "backends.py")]
    packages = ENVIRONMENTS.get(python.parent.parent.name)
    setting = hashlib.sha256(repr((str(python), library, values, worker, packages)).encode()).hexdigest()
    keys = [repr(trial) for trial in trials]
    FOLDER.mkdir(exist_ok=True)
    with closing(sqlite3.connect(FOLDER / f"{library}-{setting[:16]}.sqlite", timeout=60)) as database:
        database.execute(
            "CREATE TABLE IF NOT EXISTS answers (trial TEXT PRIMARY KEY, answer TEXT) WITHOUT ROWID"
        )
        query = "SELECT answer FROM answers WHERE trial = ?"
        known = {key: json.loads(row[0]) for key in set(keys) for row in database.execute(query, [key])}
        pending = {key: trial for key, trial in zip(keys, trials, strict=True) if key not in known}
        answers = run_encoded(python, library, [encode_trial(trial) for trial in pending.values()], values)
        known.update(zip(pending, answers, strict=True))
        with database:
            rows = ((key, json.dumps(known[key])) for key in pending)
            database.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?)", rows)
    return [decode_result(known[key]) for key in keys]
