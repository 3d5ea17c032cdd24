"""Every command, once, on releases of ordinary size."""

import subprocess
import sys
from collections.abc import Iterator

from benchmarks.inputs import Inputs
from benchmarks.measuring import CODEMODS, Command, Row, measure

HEADER = ("Command", "Input", "Cost")
_API = "from codemods import api; api.migrate('import numpy as np\\nnp.product(x)', 'numpy-2')"
_GIT = ("git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid")


def rows(inputs: Inputs) -> Iterator[Row]:
    def row(release: str, *words: str) -> Row:
        return (
            f"`{' '.join(words)}`",
            release,
            str(measure([CODEMODS, *words], inputs.folder(inputs.release(release)))),
        )

    yield "`--help`", "", str(measure([CODEMODS, "--help"], inputs.scratch))
    yield "`api.migrate`", "two lines", str(measure([sys.executable, "-c", _API], inputs.scratch, (0,)))
    yield row("timm", "check")
    yield row("optax", "fix")
    yield row("keras-rl", "migrate", "keras-3")
    yield row("pgl", "migrate", "paddle-2")
    yield row("patsy", "migrate", "numpy-2", "--report", "report.html")
    yield row("gpytorch", "rename", "LazyTensor", "LinearOperator")

    old = inputs.release("patsy")
    new = inputs.folder(old)
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Release"]):
        subprocess.run([*_GIT, *words], cwd=new, check=True)
    measure([CODEMODS, "migrate", "numpy-2"], new)
    subprocess.run([*_GIT, "commit", "-qam", "Migrate"], cwd=new, check=True)
    yield (
        "`verify`",
        "patsy, before and after",
        str(measure([CODEMODS, "verify", old, new, "--rules", "numpy-2"], new)),
    )
    review: Command = [CODEMODS, "review", "--base", "HEAD~", "--rules", "numpy-2"]
    yield "`review --rules numpy-2`", "that migration", str(measure(review, new))
