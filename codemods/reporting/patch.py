"""Changes as a patch for `git apply`, which gives the very bytes that `fix` writes."""

import difflib
import os
from collections.abc import Iterable, Iterator
from io import BytesIO
from typing import TextIO

from codemods.findings import FileReport
from codemods.reporting import console
from codemods.reporting.paths import repository_path

_WINDOW, _STEP = 600, 450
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


class _Matcher(difflib.SequenceMatcher[bytes]):
    """Matches one window of lines at a time, since difflib's time grows with the square of the changes."""

    def __init__(self, old: list[bytes], new: list[bytes]) -> None:
        super().__init__(a=(), b=())
        self.old, self.new = old, new

    def get_matching_blocks(self) -> list[difflib.Match]:
        old, new, i, j = self.old, self.new, 0, 0
        blocks: list[difflib.Match] = []
        while i < len(old) and j < len(new):
            found = difflib.SequenceMatcher(None, old[i : i + _WINDOW], new[j : j + _WINDOW])
            is_last = max(len(old) - i, len(new) - j) <= _WINDOW
            kept = [m for m in found.get_matching_blocks() if m.size and (is_last or max(m.a, m.b) < _STEP)]
            for a, b, size in ((i + m.a, j + m.b, m.size) for m in kept):
                if blocks and a - blocks[-1].a == b - blocks[-1].b == blocks[-1].size:
                    a, b, size = blocks[-1].a, blocks[-1].b, blocks.pop().size + size
                blocks.append(difflib.Match(a, b, size))
            if is_last:
                break
            i, j = (
                (blocks[-1].a + blocks[-1].size, blocks[-1].b + blocks[-1].size)
                if kept
                else (i + _STEP, j + _STEP)
            )
        return [*blocks, difflib.Match(len(old), len(new), 0)]


def _hunks(before: bytes, after: bytes) -> Iterator[bytes]:
    # Git ends a line at LF alone, as `readlines` does; `splitlines` would also end one at CR.
    old, new = BytesIO(before).readlines(), BytesIO(after).readlines()
    for group in _Matcher(old, new).get_grouped_opcodes():
        yield b"@@ -%s +%s @@\n" % (_range(group[0][1], group[-1][2]), _range(group[0][3], group[-1][4]))
        for kind, i, i_end, j, j_end in group:
            lines = [(b" " if kind == "equal" else b"-") + line for line in old[i:i_end]]
            for line in lines if kind == "equal" else [*lines, *(b"+" + line for line in new[j:j_end])]:
                yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _range(start: int, end: int) -> bytes:
    return b"%d" % end if end - start == 1 else b"%d,%d" % (start + (end > start), end - start)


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
