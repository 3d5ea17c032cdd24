"""Generate the API snapshot of a package that is installed in some interpreter."""

from collections.abc import Sequence
from pathlib import Path

from codemods.authoring.interpreters import run_probe
from codemods.errors import UsageError
from codemods.libraries.snapshots import encode_snapshot


def record_snapshot(
    package: str, python: Path | str, skipped: Sequence[str] = (), version: str | None = None
) -> tuple[str, bytes]:
    """The package's version and the content of its snapshot file. Modules in `skipped` are not entered."""
    run = run_probe(python, "surface", {"package": package, "skipped": list(skipped)})
    if not run.answers:
        raise UsageError(
            f"{python}: cannot record {package}: {run.failure or 'the interpreter gave no answer'}"
        )
    version = version or run.answers[0]["version"]
    if not version:
        raise UsageError(f"{package} has no __version__; give one with --version")
    return version, encode_snapshot(package, version, run.answers[0]["objects"])
