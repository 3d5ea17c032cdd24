"""What git knows: revisions, the files in them, and the lines changed since one."""

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from codemods.errors import UsageError
from codemods.sources.discovery import CODE_SUFFIXES

_HUNK = re.compile(r"^@@ -\d+(?:,\d+)? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
_SHALLOW = (
    "this clone is shallow. Run `git fetch --unshallow`; in GitHub Actions give actions/checkout "
    "`fetch-depth: 0`, and in GitLab CI set `GIT_DEPTH: 0`"
)


@dataclass(frozen=True, slots=True)
class Change:
    """A file that differs from the base. Paths are from the working directory.

    `hunks` are the new lines of each change. An empty one marks a deletion just before its start.
    """

    path: str
    old_path: str | None
    hunks: tuple[range, ...]

    def touches(self, lines: range) -> bool:
        """Whether one of these lines is new, or something between two of them was deleted."""
        return any(hunk.start < lines.stop and lines.start < hunk.stop for hunk in self.hunks)


def parse_hunks(patch: str) -> tuple[range, ...]:
    """The lines of the new file that each hunk of a unified diff covers."""
    spans = ((int(start), int(length or 1)) for start, length in _HUNK.findall(patch))
    return tuple(
        range(start, start + length) if length else range(start + 1, start + 1) for start, length in spans
    )


def commit(revision: str) -> str:
    """The id of the commit that `revision` names."""
    found = _git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}", absent=1)
    if not found:
        advice = _SHALLOW if _is_shallow() else "check its spelling, or fetch it"
        raise UsageError(f"git has no revision {revision!r}: {advice}")
    return found.decode().strip()


def merge_base(revision: str) -> str:
    """The commit at which HEAD left `revision`."""
    found = _git("merge-base", commit(revision), commit("HEAD"), absent=1)
    if not found:
        cause = _SHALLOW if _is_shallow() else "they share no history"
        raise UsageError(f"cannot find where HEAD left {revision!r}: {cause}")
    return found.decode().strip()


def changes(base: str, suffixes: Sequence[str] = CODE_SUFFIXES) -> list[Change]:
    """The work tree's changes since the commit `base`, untracked files included."""
    patterns = [f":(top,icase)*{suffix}" for suffix in suffixes]
    # Each flag overrides a setting or attribute with which a user could change the output.
    output = _git(
        *("-c", "diff.autoRefreshIndex=true", "diff", "--raw", "-z", "--patch", "--unified=0", "--text"),
        *("--find-renames", "-l0", "--diff-filter=AMR", "--inter-hunk-context=0", "--ignore-submodules"),
        *("--no-color", "--no-ext-diff", "--no-textconv", "--no-relative", base, "--", *patterns),
    )
    listing, _, patch = os.fsdecode(output).partition("\0\0")
    fields = iter(listing.split("\0"))
    top = _top()
    found = []
    for file_patch in re.split("^diff --git ", patch, flags=re.MULTILINE)[1:]:
        state = next(fields).split()[-1]
        old = os.path.relpath(top / next(fields))
        new = os.path.relpath(top / next(fields)) if state.startswith("R") else old
        found.append(Change(new, None if state == "A" else old, parse_hunks(file_patch)))
    untracked = _git("ls-files", "-z", "--others", "--exclude-standard", "--", *patterns)
    found += [Change(os.path.relpath(path), None, (range(1, 2**31),)) for path in _names(untracked)]
    return sorted(found, key=lambda change: change.path)


def read_files(revision: str, paths: Sequence[str]) -> dict[str, bytes]:
    """The bytes at `revision` of each of `paths` that was a file then."""
    blobs = _blobs(revision, ["--", _top()])
    return _read({path: blobs[name] for path in paths if (name := os.path.relpath(path)) in blobs})


@contextmanager
def exported(
    revision: str, paths: Sequence[str] = (), suffixes: Sequence[str] = CODE_SUFFIXES
) -> Iterator[Path]:
    """A temporary copy of the working directory as it was at `revision`: its code, or that under `paths`."""
    blobs = {
        name: blob
        for name, blob in _blobs(revision, ["--", *paths]).items()
        if name.lower().endswith(tuple(suffixes))
    }
    with TemporaryDirectory() as folder:
        for name, data in _read(blobs).items():
            if os.pardir in Path(name).parts:
                raise UsageError(f"{name} is outside the working directory; run from a folder that holds it")
            file = Path(folder, name)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
        yield Path(folder)


def blob_ids(paths: Sequence[str]) -> dict[str, str]:
    """The id that each of these files would have if it were committed as it is."""
    return {path: _git("hash-object", "--", path).decode().strip() for path in paths}


def _blobs(revision: str, pathspec: Sequence[str | Path]) -> dict[str, str]:
    entries = (entry.split("\t", 1) for entry in _names(_git("ls-tree", "-rz", commit(revision), *pathspec)))
    return {os.path.normpath(name): info.split()[2] for info, name in entries if info.startswith("100")}


def _read(blobs: dict[str, str]) -> dict[str, bytes]:
    stream = BytesIO(_git("cat-file", "--batch", given="".join(f"{blob}\n" for blob in blobs.values())))
    files = {}
    for name in blobs:
        size = stream.readline().split()[-1]
        if not size.isdigit():
            raise UsageError(f"{name}: this clone lacks its contents at that revision")
        files[name] = stream.read(int(size) + 1)[:-1]
    return files


def _names(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def _top() -> Path:
    return Path(os.fsdecode(_git("rev-parse", "--show-toplevel")).removesuffix("\n"))


def _is_shallow() -> bool:
    return _git("rev-parse", "--is-shallow-repository").strip() == b"true"


def _git(*arguments: str | Path, given: str = "", absent: int = 0) -> bytes:
    """Git's output. `absent` is the exit code by which this command says that it found nothing."""
    try:
        done = subprocess.run(["git", *arguments], input=given.encode(), capture_output=True, check=False)
    except OSError as error:
        raise UsageError(f"cannot run git: {error.strerror}") from error
    if done.returncode not in (0, absent):
        raise UsageError(f"git: {done.stderr.decode(errors='replace').strip().removeprefix('fatal: ')}")
    return done.stdout
