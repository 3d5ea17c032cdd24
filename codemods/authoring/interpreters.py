"""Run a module of `probes` in another Python, where a real library is installed."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from codemods.errors import UsageError

# The probes are mounted as a package of their own, so that nothing else of this installation is importable.
# Answers go to a file, because libraries write to both standard streams from native code.
_BOOTSTRAP = """
import importlib, json, os, sys, types
folder, probe, request, answers = sys.argv[1:]
del sys.argv[1:]
sys.dont_write_bytecode = True
sys.modules["_codemods_probes"] = package = types.ModuleType("_codemods_probes")
package.__path__ = [folder]
with open(request) as source, open(answers, "w") as sink:
    for answer in importlib.import_module("_codemods_probes." + probe).main(json.load(source)):
        print(json.dumps(answer), file=sink, flush=True)
os._exit(0)
"""
_QUIET_AND_REPEATABLE = {"PYTHONHASHSEED": "0", "TF_CPP_MIN_LOG_LEVEL": "3", "CUDA_VISIBLE_DEVICES": ""}


@dataclass(frozen=True, slots=True)
class Interpreters:
    """Where the real libraries are. Without `old`, only the new side is run. `others` are by version."""

    old: Path | None
    new: Path
    others: Mapping[str, Path] = field(default_factory=dict)

    def for_old(self, versions: Iterable[str | None]) -> list[Path]:
        """Those that were given of these versions. None stands for `old`."""
        found = (self.others.get(version) if version else self.old for version in versions)
        return list(dict.fromkeys(filter(None, found)))


@dataclass(frozen=True, slots=True)
class ProbeRun:
    """What a probe answered before it ended. `failure` says why it ended early, if it did."""

    answers: list[Any]
    failure: str | None


def run_probe(python: Path | str, probe: str, request: object) -> ProbeRun:
    """Call `main(request)` of a probe in that interpreter, and collect what it yields."""
    with tempfile.TemporaryDirectory(prefix="codemods-") as folder:
        request_file, answer_file = Path(folder, "request.json"), Path(folder, "answers.jsonl")
        request_file.write_text(json.dumps(request))
        answer_file.touch()
        probes = Path(__file__).with_name("probes")
        try:
            done = subprocess.run(
                [python, "-c", _BOOTSTRAP, probes, probe, request_file, answer_file],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                env=os.environ | _QUIET_AND_REPEATABLE,
            )
        except OSError as error:
            raise UsageError(f"{python}: cannot run this interpreter: {error.strerror}") from error
        answers = list(_whole_lines(answer_file))
    if not done.returncode:
        return ProbeRun(answers, None)
    last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return ProbeRun(answers, last_words if done.returncode == 1 else f"crashed with status {done.returncode}")


def _whole_lines(path: Path) -> Iterator[Any]:
    with path.open() as lines:
        yield from (json.loads(line) for line in lines if line.endswith("\n"))
