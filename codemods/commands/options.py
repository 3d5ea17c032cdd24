"""Options that several commands share, each as a decorator."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])


def combine(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    """One decorator for several options, which `--help` lists in this order."""

    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _split_commas(
    _context: click.Context, _option: click.Parameter, values: tuple[str, ...]
) -> tuple[str, ...]:
    return tuple(word for value in values for part in value.split(",") if (word := part.strip()))


def output_format(function: F) -> F:
    """Adds `output_format`, one of `reporting.output.FORMATS`; the first is the default."""
    from codemods.reporting.output import FORMATS

    formats = list(FORMATS)
    return click.option(
        "--format", "output_format", type=click.Choice(formats), default=formats[0], help="How to report."
    )(function)


paths = click.argument("paths", nargs=-1, type=click.Path(allow_dash=True, readable=False))
rules = click.option(
    "--rules",
    multiple=True,
    metavar="RULES",
    help="A pack or a rule file; repeatable. Default: every pack whose library a file imports.",
)
diff = click.option("--diff", is_flag=True, help="Print a patch and write nothing.")
dry_run = click.option("--dry-run", is_flag=True, help="Give the full report and write nothing.")
explain = click.option("--explain", is_flag=True, help="Show the grounds of each verdict.")
html = click.option(
    "--report",
    "html",
    type=click.Path(dir_okay=False, writable=True),
    metavar="FILE.html",
    help="Also write the report as one web page.",
)
no_screen = click.option(
    "--no-screen", is_flag=True, help="Parse and search every file, even those that cannot have a site."
)
stdin_filename = click.option(
    "--stdin-filename", metavar="PATH", help="The name of the file that is read from standard input (-)."
)

# These are named as the fields of `rulebook.settings.Settings`.
target = click.option(
    "--target",
    multiple=True,
    metavar="LIBRARY==VERSION",
    help="The oldest version that the code must run on; repeatable.",
)
assume = click.option(
    "--assume",
    multiple=True,
    type=click.Choice(["float"]),
    help="Take tensors of unknown dtype to be floating point.",
)
unsafe_fixes = click.option("--unsafe-fixes", is_flag=True, help="Also write rewrites that are not proved.")
select = click.option(
    "--select", multiple=True, metavar="IDS", callback=_split_commas, help="Use only these rules."
)
ignore = click.option(
    "--ignore", multiple=True, metavar="IDS", callback=_split_commas, help="Do not use these rules."
)
exclude = click.option(
    "--exclude",
    multiple=True,
    metavar="PATTERN",
    help="Pass over these files, even if named; as in .gitignore; repeatable.",
)
jobs = click.option(
    "--jobs",
    "-j",
    type=click.IntRange(min=1),
    help="Worker processes. Default: one for each core, when they pay.",
)

settings = combine(target, assume, unsafe_fixes, select, ignore, exclude, jobs)
