"""Changes as a patch for `git apply`, which gives the very bytes that `fix` writes."""

import difflib
import os
from collections.abc import Iterable, Iterator
from io import BytesIO
from typing import TextIO

from codemods.findings import FileReport
from codemods.reporting import console
from codemods.reporting.paths import repository_path

_STYLES = {"+": "green", "-": "red", "@": "cyan", " ": ""}


def print_patch(files: Iterable[FileReport], stream: TextIO) -> None:
    """Exact bytes for a pipe; for a terminal, colours and nothing that it would obey."""
    if stream.isatty():
        console.write_lines((line for file in files for line in _styled(file)), stream)
    else:
        console.write_bytes(b"".join(map(file_patch, files)), stream)


def file_patch(file: FileReport) -> bytes:
    """The patch for one file, in the file's own encoding; empty if it neither changes nor moves."""
    hunks = b""
    if file.before is not None and file.after is not None:
        hunks = b"".join(_hunks(file.before.encode(file.encoding), file.after.encode(file.encoding)))
    if not hunks and file.moved_to is None:
        return b""
    old, new = repository_path(file.path), repository_path(file.moved_to or file.path)
    header = [f"diff --git {_quoted('a/' + old)} {_quoted('b/' + new)}\n"]
    if new != old:
        header += [f"rename from {_quoted(old)}\n", f"rename to {_quoted(new)}\n"]
    if hunks:
        header += [f"--- {_quoted('a/' + old)}\n", f"+++ {_quoted('b/' + new)}\n"]
    return "".join(header).encode("ascii") + hunks


def readable_patch(file: FileReport) -> str:
    """`file_patch` decoded, for reports that are text."""
    return file_patch(file).decode(file.encoding, "replace")


def _hunks(before: bytes, after: bytes) -> Iterator[bytes]:
    # Git ends a line at LF alone, as `readlines` does; `splitlines` would also end one at CR.
    lines = difflib.diff_bytes(difflib.unified_diff, BytesIO(before).readlines(), BytesIO(after).readlines())
    for line in list(lines)[2:]:
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _quoted(path: str) -> str:
    """`path` in git's C-style quotes, where it needs them."""
    raw = os.fsencode(path)
    escaped = "".join(
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:03o}" for byte in raw
    )
    return path if escaped == path and " " not in path else f'"{escaped}"'


def _styled(file: FileReport) -> Iterator[console.Line]:
    in_header = True
    for line in readable_patch(file).split("\n")[:-1]:
        in_header = in_header and not line.startswith("@@")
        yield [(line.removesuffix("\r").expandtabs(), "bold" if in_header else _STYLES.get(line[:1], "dim"))]
