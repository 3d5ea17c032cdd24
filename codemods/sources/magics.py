"""IPython's additions to Python, replaced by stand-ins of the same length so that offsets hold."""

import re

# Cell magics whose body is Python that runs in the notebook's own namespace.
_PYTHON_BODY = frozenset({"time", "timeit", "capture", "prun", "debug", "memit", "px"})
_CELL_MAGIC = re.compile(r"\s*%%(\w+)[^\n]*\n?")
_TIMED = re.compile(r"%(?:time|timeit|prun|memit)(?: +(?:-[nrpl] *\d+|-[a-z]\b|--[\w-]+))* +(?=\w)")
_TARGETS = r"[\w.,()\[\] ]+=[ ]*"
# IPython also takes its commonest magics without the `%`.
_BARE = "cd|ls|ll|pwd|pip|conda|cat|cp|mv|rm|mkdir|env|run|load_ext|autoreload|matplotlib|history"
_MAGIC = re.compile(
    rf"""[ \t]*(?:
        (?:{_TARGETS})?(?P<assigned>[%!])
      | (?P<whole>\?|[/,;]\w|[\w.*\[\]'"()%]+\?\??[ \t]*$
         |(?:{_BARE})[ \t]+(?:(?!(?:in|is|if|and|or|not)\b)[\w~$'"]|--?[A-Za-z]|\.\.|\./|/\w))
    )""",
    re.VERBOSE | re.MULTILINE,
)
_MAGIC_LINE = re.compile(r"(?:[^\n]*\\\n)*[^\n]*")
_TOKEN = re.compile(
    r"""\#[^\n]* | \\\n | [()\[\]{}\n]
    | '''(?:[^\\]|\\.)*?''' | \"\"\"(?:[^\\]|\\.)*?\"\"\" | '(?:[^'\\\n]|\\.)*+' | "(?:[^"\\\n]|\\.)*+" """,
    re.VERBOSE | re.DOTALL,
)


def as_python(cell: str) -> tuple[int, str] | None:
    """Return where a cell's Python starts and that Python, or None if the cell is in another language."""
    start = 0
    while header := _CELL_MAGIC.match(cell, start):
        if header[1] not in _PYTHON_BODY:
            return None
        start = header.end()
    parts: list[str] = []
    offset = start
    while offset < len(cell):
        if (magic := _MAGIC.match(cell, offset)) and (line := _MAGIC_LINE.match(cell, offset)):
            first = magic.start("assigned" if magic["assigned"] else "whole")
            end = line.end()
            parts += cell[offset:first], _stand_in(cell[first:end], bool(cell[offset:first].strip()))
        else:
            end = _statement_end(cell, offset)
            parts.append(cell[offset:end])
        parts.append(cell[end : end + 1])
        offset = end + 1
    return start, "".join(parts)


def setup_statement(cell: str) -> tuple[int, int] | None:
    """The span of the statement on the first line of a `%%timeit` cell."""
    if (header := re.match(r"\s*%(%timeit.*)", cell)) and (timed := _TIMED.match(cell, header.start(1))):
        return (timed.end(), header.end()) if _is_statement(cell[timed.end() : header.end()]) else None
    return None


def implied_imports(cell: str) -> str:
    """What `%pylab` binds of NumPy."""
    if not (magic := re.search(r"^[ \t]*%pylab\b(.*)", cell, re.MULTILINE)):
        return ""
    return (
        "import numpy\nimport numpy as np\n"
        + "from numpy import *\n" * ("--no-import-all" not in magic[1])
        + "\n"
    )


def _stand_in(magic: str, assigned: bool) -> str:
    """`_` is a value about which nothing is known. The statement that `%time` runs is kept."""
    if (timed := _TIMED.match(magic)) and _is_statement(code := magic[timed.end() :]):
        # Only `%time` gives the value of its expression.
        return ("" if assigned and magic.startswith("%time ") else "_;").ljust(timed.end()) + code
    return "_" + re.sub(r"[^\n]", " ", magic[1:])


def _is_statement(code: str) -> bool:
    import ast

    try:
        ast.parse(f"_; {code}")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _statement_end(cell: str, start: int) -> int:
    """The end of the logical line: a `%` or `!=` that continues an expression is no magic."""
    depth = 0
    for token in _TOKEN.finditer(cell, start):
        if token[0] == "\n" and depth <= 0:
            return token.start()
        depth += (token[0] in "([{") - (token[0] in ")]}")
    return len(cell)
