"""Write to a terminal or a pipe. Every styled line passes through here, where it is made harmless."""

import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import TextIO
from unicodedata import combining, east_asian_width

from codemods.findings import FileError

# A piece of text and its rich style. Text is never read as markup.
Span = tuple[str, str]
Line = Sequence[Span]

_CONTEXT = 120
_ASCII_DRAWING = str.maketrans("│─├┤┬┴┼╭╮╰╯●→≠", "|-+++++..''*>!")


def printable(text: str) -> str:
    """`text` with escapes in place of all that a terminal would obey or hide, line ends included."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def cells(text: str) -> int:
    """How many columns of a terminal `text` takes once it is printable."""
    text = printable(text)
    if text.isascii():
        return len(text)
    return sum(0 if combining(char) else 2 if east_asian_width(char) in "WF" else 1 for char in text)


def width(stream: TextIO) -> int | None:
    """The width at which to wrap prose. A pipe has none, so that each message stays one line for grep."""
    return shutil.get_terminal_size().columns if stream.isatty() else None


def write_lines(lines: Iterable[Line], stream: TextIO) -> None:
    if (stream.isatty() or os.environ.get("FORCE_COLOR")) and not os.environ.get("NO_COLOR"):
        from rich.console import Console
        from rich.segment import Segment, Segments

        # Segments skip rich's layout, which would take seconds on thousands of findings.
        console = Console(file=stream)
        segments = []
        for line in lines:
            segments += [
                Segment(_encodable(printable(text), stream), console.get_style(style or "none"))
                for text, style in line
            ]
            segments.append(Segment.line())
        console.print(Segments(segments), crop=False)
    else:
        text_of = itemgetter(0)
        plain = ["".join(map(text_of, line)) for line in lines]
        if not all(map(str.isprintable, plain)):
            plain = list(map(printable, plain))
        stream.write(_encodable("\n".join([*plain, ""]), stream))
    stream.flush()


def _encodable(text: str, stream: TextIO) -> str:
    encoding = stream.encoding or "utf-8"
    if text.isascii() or encoding.lower().startswith("utf"):
        return text
    return text.translate(_ASCII_DRAWING).encode(encoding, "backslashreplace").decode(encoding)


def write_document(document: str, stream: TextIO) -> None:
    """Print a format that programs read. They expect UTF-8 and LF whatever the locale."""
    write_bytes(document.encode("utf-8", "backslashreplace"), stream)


def write_bytes(data: bytes, stream: TextIO) -> None:
    stream.flush()
    stream.buffer.write(data)
    stream.buffer.flush()


def write_errors(errors: Sequence[FileError]) -> None:
    lines = [
        [("error: ", "bold red"), (error_place(error), "bold"), (": " + one_line(error.message), "")]
        for error in errors
    ]
    if lines:
        write_lines(lines, sys.stderr)


def error_place(error: FileError) -> str:
    return error.path if error.line is None else f"{error.path}:{error.line}"


def one_line(text: str) -> str:
    return " ".join(text.split())


def head(text: str, limit: int = _CONTEXT) -> str:
    """The start of `text`, so that a generated line of megabytes is not printed for each site in it."""
    return text if len(text) <= limit else text[:limit] + "..."


def tail(text: str) -> str:
    return text if len(text) <= _CONTEXT else "..." + text[-_CONTEXT:]
