"""What `check`, `fix` and `migrate` have in common: options in, one run, one report, an exit code."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import Any, NoReturn

from codemods.commands import options
from codemods.errors import UsageError
from codemods.reporting.output import emit, needs_text

STDIN = "-"

shared_options = options.combine(
    options.diff,
    options.output_format,
    options.html,
    options.explain,
    options.settings,
    options.no_screen,
    options.stdin_filename,
)


def run_command(
    command: str,
    paths: Sequence[str],
    *,
    diff: bool,
    output_format: str,
    html: str | None,
    explain: bool,
    no_screen: bool,
    stdin_filename: str | None,
    dry_run: bool = False,
    **settings: Any,
) -> NoReturn:
    from codemods.pipeline.plan import Request
    from codemods.pipeline.run import run
    from codemods.rulebook.settings import Settings

    contents = {}
    if STDIN in paths or stdin_filename:
        if set(paths) - {STDIN}:
            raise UsageError("standard input (-) cannot be given together with other paths")
        paths = [stdin_filename or STDIN]
        contents[paths[0]] = sys.stdin.buffer.read()
    write = command != "check" and not (diff or dry_run)
    request = Request(
        command,
        paths,
        Settings(**settings),
        write=write,
        keep_text=dry_run or bool(contents) or needs_text(output_format, diff=diff, html=html),
        keep_graphs=explain or html is not None,
        screen=not no_screen,
        contents=contents,
    )
    report = run(request)
    is_filter = write and bool(contents)
    if is_filter:
        written = (
            file.after.encode(file.encoding)
            for file in report.files
            if file.written and file.after is not None
        )
        sys.stdout.buffer.write(next(written, contents[paths[0]]))
        sys.stdout.buffer.flush()
    with redirect_stdout(sys.stderr if is_filter else sys.stdout):
        emit(report, output_format, diff=diff, explain=explain, html=html)
    sys.exit(report.exit_code)
