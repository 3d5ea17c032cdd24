"""Draw the README's picture from a real run: `.venv/bin/python docs/images/capture.py`."""

import os
import pty
import subprocess
import sys
from contextlib import suppress
from io import StringIO
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

ARGUMENTS = ["migrate", "numpy-2", "fixtures/sample", "--dry-run"]
WIDTH = 104
HERE = Path(__file__).resolve().parent

# rich's own template loads a font from the network.
TEMPLATE = """\
<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>
.{unique_id}-matrix {{ font: {char_height}px ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace }}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})">
{backgrounds}<g class="{unique_id}-matrix">{matrix}</g>
</g>
</svg>
"""


def run_on_terminal() -> str:
    reader, writer = pty.openpty()
    command = [sys.executable, "cli.py", *ARGUMENTS]
    environment = os.environ | {"COLUMNS": str(WIDTH), "TERM": "xterm", "NO_COLOR": ""}
    output = b""
    with subprocess.Popen(command, cwd=HERE.parents[1], env=environment, stdout=writer) as process:
        os.close(writer)
        with suppress(OSError):  # Linux signals the end of a terminal's output by an error.
            while chunk := os.read(reader, 4096):
                output += chunk
    if process.returncode != 1:
        sys.exit(f"codemods exited with {process.returncode}, but the sample should leave findings")
    return output.decode().replace("\r\n", "\n")


def main() -> None:
    console = Console(record=True, width=WIDTH, file=StringIO())
    console.print(Text(f"$ codemods {' '.join(ARGUMENTS)}\n", "bold"))
    console.print(Text.from_ansi(run_on_terminal().rstrip()))
    console.save_svg(str(HERE / "terminal.svg"), title="", theme=MONOKAI, code_format=TEMPLATE, unique_id="t")


if __name__ == "__main__":
    main()
