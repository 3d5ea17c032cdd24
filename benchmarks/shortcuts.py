"""No shortcut may change an answer: the screen, block selection, or the number of workers."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.inputs import RELEASES, Inputs
from benchmarks.measuring import CODEMODS, Row
from codemods.pipeline.run import MAX_FILES_ALL_PARSED

HEADER = ("`check` on every release above", "Findings", "Different from the first row")


def rows(inputs: Inputs) -> Iterator[Row]:
    tree = inputs.folder()
    for name in RELEASES:
        shutil.copytree(inputs.release(name), tree / name)
    # Blocks are selected only in long runs, which empty files can make of this one.
    padding = inputs.folder()
    for number in range(MAX_FILES_ALL_PARSED):
        (padding / f"empty{number}.py").touch()
    # Against the newest versions, as the releases' own pins would rule most findings out.
    for path in [*tree.glob("*/setup.*"), *tree.glob("*/*requirements*")]:
        path.unlink()
    expected = _findings(tree, "--no-screen")
    yield "No screen", str(len(expected)), ""
    runs = {
        "Screen, one process": ["--jobs", "1"],
        "Screen and block selection, three workers": [str(padding), "-j3"],
    }
    differing = 0
    for label, words in runs.items():
        found = _findings(tree, *words)
        differing += len(found ^ expected)
        yield label, str(len(found)), str(len(found ^ expected))
    if differing or not expected:
        sys.exit("The findings are not the same in every run, or there are none.")


def _findings(tree: Path, *words: str) -> set[str]:
    done = subprocess.run(
        [CODEMODS, "check", ".", *words, "--format", "json"], cwd=tree, stdout=subprocess.PIPE
    )
    return {json.dumps(finding) for finding in json.loads(done.stdout)["findings"]}
