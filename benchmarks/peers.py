"""Wall time beside the tools that do the same job."""

import statistics
from collections.abc import Iterator
from pathlib import Path

from benchmarks.inputs import Inputs
from benchmarks.measuring import CODEMODS, Command, Row, measure, median

HEADER = ("Job", "codemods", "Peer", "Its cost", "Ratio", "Target")
_RUFF = ("check", "--isolated", "--no-cache", "--select", "NPY001,NPY003,NPY201", ".")
_HOOK_FILES = [f"timm/models/{name}.py" for name in ("resnet", "vgg", "densenet", "dla", "xception")]


def rows(inputs: Inputs) -> Iterator[Row]:
    def compare(job: str, tree: Path, ours: Command, peer: Command, rounds: int, target: str) -> Row:
        """The two take turns, after one run of ours that warms the file cache."""

        def folder() -> Path:
            return inputs.folder(tree) if ours[0] == "migrate" else tree

        measure([CODEMODS, *ours], folder())
        pairs = [(measure([CODEMODS, *ours], folder()), measure(peer, folder())) for _ in range(rounds)]
        ratio = statistics.median(one.seconds / other.seconds for one, other in pairs)
        own, theirs = (str(median(costs)) for costs in zip(*pairs, strict=True))
        name = '`python -c "import click"`' if "-c" in peer else Path(peer[0]).name
        return job, own, name, theirs, f"{ratio:.3f}", target

    ruff: Command = [inputs.peer("ruff"), *_RUFF]
    numpy = ["check", "--rules", "numpy-2", "."]
    upgrade: Command = [inputs.library_environment() / "bin" / "tf_upgrade_v2", "--intree", ".", "--inplace"]
    torchfix: Command = [inputs.peer("torchfix"), "--fix", "--select=ALL", "."]
    click: Command = [inputs.peer("python"), "-c", "import click"]
    t2t, gpytorch, timm = map(inputs.release, ("tensor2tensor", "gpytorch", "timm"))
    yield compare("`check --rules numpy-2`, large tree", inputs.large_tree(), numpy, ruff, 5, "0.5")
    yield compare(
        "`migrate tensorflow-2`, tensor2tensor", t2t, ["migrate", "tensorflow-2"], upgrade, 3, "0.1"
    )
    yield compare("`migrate torch-2`, gpytorch", gpytorch, ["migrate", "torch-2"], torchfix, 3, "0.03")
    yield compare("`check`, five files of timm", timm, ["check", *_HOOK_FILES], click, 15, "2")
    yield compare("`check --rules numpy-2`, patsy", inputs.release("patsy"), numpy, ruff, 5, "none")
