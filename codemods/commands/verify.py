"""`codemods verify`."""

import os
import sys
from contextlib import ExitStack

import click

from codemods.commands import options
from codemods.errors import UsageError
from codemods.reporting.output import emit


def _shapes(given: tuple[str, ...]) -> dict[str, str]:
    shapes = {}
    for text in given:
        name, equals, shapes[name] = text.partition("=")
        if not equals or not name.isidentifier():
            raise UsageError(f"--shape {text}: write it as NAME=SIZES, such as x=2,3")
    return shapes


@click.command()
@click.argument("old")
@click.argument("new")
@click.argument("paths", nargs=-1)
@click.option(
    "--rules",
    multiple=True,
    required=True,
    metavar="RULES",
    help="The pack or rule file that names the library and its two versions; repeat it to chain packs.",
)
@click.option(
    "--shape",
    multiple=True,
    metavar="NAME=SIZES",
    help="The shape of every parameter of that name, such as x=2,3 or x=batch,?,3; repeatable.",
)
@options.combine(
    options.assume, options.explain, options.output_format, options.html, options.exclude, options.jobs
)
def command(
    old: str,
    new: str,
    paths: tuple[str, ...],
    rules: tuple[str, ...],
    shape: tuple[str, ...],
    assume: tuple[str, ...],
    explain: bool,
    output_format: str,
    html: str | None,
    exclude: tuple[str, ...],
    jobs: int | None,
) -> None:
    """Compare old and migrated code, function by function.

    OLD and NEW are files, folders or git revisions. PATHS limit what is read from a revision.
    """
    from codemods.pipeline.pairs import Comparison, Tree, library_of, verify_trees
    from codemods.reviewing import git
    from codemods.rulebook.loading import load_rules

    library = library_of([load_rules(name) for names in rules for name in names.split(",")])
    comparison = Comparison(library, "float" in assume, _shapes(shape), explain or html is not None)
    if paths and (os.path.exists(old) or os.path.exists(new)):
        raise UsageError("PATHS go with two git revisions only")
    with ExitStack() as stack:

        def tree(name: str, label: str, other: str) -> Tree:
            if os.path.exists(name):
                return Tree(name, name)
            try:
                root = str(stack.enter_context(git.exported(name, paths)))
            except UsageError as error:
                raise UsageError(f"{name}: no such file or folder, and {error}") from error
            # A file or folder of the working directory is compared with what it was at the revision.
            part = os.path.relpath(other)
            is_inside = os.path.exists(other) and part.split(os.sep)[0] not in (os.curdir, os.pardir)
            if is_inside and os.path.exists(then := os.path.join(root, part)):
                return Tree(then, label + part)
            return Tree(root, label)

        trees = tree(old, f"{old}:", new), tree(new, "", old)
        for path in paths:
            if not any(os.path.exists(os.path.join(each.path, os.path.relpath(path))) for each in trees):
                raise UsageError(f"{path}: neither {old} nor {new} has code there")
        report = verify_trees(*trees, comparison, exclude, jobs)
    emit(report, output_format, explain=explain, html=html)
    sys.exit(report.exit_code)
