"""`codemods rename`."""

import sys
from typing import Any

import click

from codemods.commands import options
from codemods.errors import UsageError


@click.command()
@click.argument("old")
@click.argument("new")
@click.argument("paths", nargs=-1, type=click.Path(readable=False))
@click.option("--keep", multiple=True, metavar="NAME", help="A name or phrase to leave as it is; repeatable.")
@options.combine(options.diff, options.dry_run, options.output_format, options.html)
@options.combine(options.unsafe_fixes, options.exclude)
def command(
    old: str,
    new: str,
    paths: tuple[str, ...],
    keep: tuple[str, ...],
    diff: bool,
    dry_run: bool,
    output_format: str,
    html: str | None,
    **settings: Any,
) -> None:
    """Rename a word across a project, in every case style.

    `codemods rename LazyTensor LinearOperator` also renames lazy_tensors, LAZY_TENSOR and lazy_tensor.py, in
    code, comments and documents. Names of other packages stay, and strings that may be data are reported.
    """
    from codemods.pipeline.renames import run_renames
    from codemods.reporting.output import emit
    from codemods.rulebook.renames import parse_rename
    from codemods.rulebook.settings import Settings

    try:
        rename = parse_rename({"id": "rename", "old": old, "new": new, **({"keep": keep} if keep else {})})
    except UsageError as error:
        raise UsageError(f"cannot rename {old!r} to {new!r}: {error}") from None
    report = run_renames([rename], paths or ["."], Settings(**settings), write=not (diff or dry_run))
    emit(report, output_format, diff=diff, html=html)
    sys.exit(report.exit_code)
