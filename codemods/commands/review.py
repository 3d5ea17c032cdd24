"""`codemods review`."""

import sys
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Any

import click

from codemods.commands import options
from codemods.errors import UsageError
from codemods.findings import Report
from codemods.reporting.output import emit

if TYPE_CHECKING:
    from codemods.reviewing.github import PullRequest


@click.command()
@options.paths
@click.option("--base", required=True, metavar="REV", help="The branch or commit that this work will join.")
@click.option("--post", is_flag=True, help="Also post the findings as a review of a GitHub pull request.")
@click.option(
    "--pull", type=click.IntRange(min=1), metavar="NUMBER", help="Where to post. Default: the workflow's own."
)
@options.rules
@options.diff
@options.output_format
@options.html
@options.explain
@options.settings
def command(
    paths: tuple[str, ...],
    base: str,
    post: bool,
    pull: int | None,
    diff: bool,
    output_format: str,
    html: str | None,
    explain: bool,
    **settings: Any,
) -> None:
    """Report old APIs on the lines changed since REV.

    With --rules PACK, each edited function is also verified against what it was at the base, which catches a
    migration by hand that changes a shape or a dtype.
    """
    from codemods.reviewing.review import review
    from codemods.rulebook.settings import Settings

    if pull is not None and not post:
        raise UsageError("--pull is for use with --post")
    target = _pull_request(pull) if post else None
    report = review(base, paths, Settings(**settings), keep_graphs=explain or html is not None)
    emit(report, output_format, diff=diff, explain=explain, html=html)
    if target:
        _post(report, target, is_annotated=output_format == "github")
    sys.exit(report.exit_code)


def _pull_request(number: int | None) -> "PullRequest":
    try:
        from codemods.reviewing.github import PullRequest
    except ImportError as error:
        raise UsageError("--post needs the `github` extra: in a checkout, pip install '.[github]'") from error
    return PullRequest(number)


def _post(report: Report, pull: "PullRequest", *, is_annotated: bool) -> None:
    from codemods.reviewing.github import Refusal
    from codemods.reviewing.posting import post

    try:
        click.echo(post(report, pull), err=True)
    except Refusal as refusal:
        if not refusal.is_read_only:
            raise
        click.echo("The token may not post reviews, as on a fork, so the findings are annotations.", err=True)
        if not is_annotated:
            # Actions reads annotations from either stream, and standard output has the chosen format.
            with redirect_stdout(sys.stderr):
                emit(report, "github")
