"""`python -m evidence`: see README.md."""

import re
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from codemods.authoring.trials import Result, Trial
from codemods.errors import UsageError
from evidence.cache import run_cached
from evidence.environments import (
    ENVIRONMENTS,
    NOT_RECORDED,
    OTHER_VERSIONS,
    VERSIONS,
    Environments,
    versions_of,
)

if TYPE_CHECKING:
    from codemods.rulebook.rules import Library, Rule, RuleFile


def _pattern(_context: click.Context, _option: click.Parameter, text: str) -> str:
    try:
        return re.compile(text).pattern
    except re.error as error:
        raise click.BadParameter(str(error)) from error


_libraries_of = partial(click.option, "--library", "libraries", multiple=True, help="Default: all.")
_libraries = _libraries_of(default=list(VERSIONS), type=click.Choice(list(VERSIONS)))
_WITH_RULES = list(VERSIONS | OTHER_VERSIONS)
_only = click.option(
    "--only", default="", metavar="REGEX", callback=_pattern, help="Only the names that match."
)


@click.group()
@click.option(
    "--environments",
    "folder",
    type=click.Path(path_type=Path, file_okay=False),
    envvar="CODEMODS_ENVIRONMENTS",
    show_envvar=True,
    default=Path.home() / ".cache" / "codemods" / "environments",
    help="The folder of environments, laid out as NAME/bin/python.",
)
@click.pass_context
def main(context: click.Context, folder: Path) -> None:
    """Check the models, the verifier and the packs against the real libraries."""
    context.obj = Environments(folder.absolute())


@main.command()
@click.argument("names", nargs=-1, type=click.Choice(list(ENVIRONMENTS)))
@click.pass_obj
def environments(real: Environments, names: tuple[str, ...]) -> None:
    """Install the real libraries; by default, all."""
    for name in names or ENVIRONMENTS:
        click.echo(f"{real.folder / name}: {'installed' if real.build(name) else 'already there'}")


@main.command()
@_libraries
@click.pass_obj
def snapshots(real: Environments, libraries: tuple[str, ...]) -> None:
    """Generate the built-in API snapshots again."""
    from codemods.authoring.recording import record_snapshot
    from codemods.libraries.snapshots import BUILT_IN, SUFFIX

    for library in libraries:
        for version in VERSIONS[library]:
            installed, data = record_snapshot(library, real.python(library, version), NOT_RECORDED)
            (BUILT_IN / f"{library}-{version}{SUFFIX}").write_bytes(data)
            click.echo(f"{library} {installed}: {len(data) // 1000} kB")


@main.command()
@_libraries
@_only
@click.option("--version", "versions", multiple=True, help="Only these versions of the library.")
@click.option("--calls", default=150, show_default=True, help="Calls to draw from each template.")
@click.option("--show", default=10, show_default=True, help="Disagreements to print for each version.")
@click.pass_obj
def differential(
    real: Environments,
    libraries: tuple[str, ...],
    only: str,
    versions: tuple[str, ...],
    calls: int,
    show: int,
) -> None:
    """Compare the models with the real libraries on generated calls."""
    from codemods.libraries.registry import has_models
    from evidence.differential import compare, report
    from evidence.templates import load_templates

    covered: set[str] = set()
    compared = disagreements = 0
    for library in filter(has_models, libraries):
        for version in (each for each in VERSIONS[library] if each in (versions or [each])):
            templates = [each for each in load_templates(library, version) if re.search(only, each.head)]
            run = partial(_run, real, False, library, version)
            comparison = compare(templates, library, version, run, calls)
            click.echo("\n".join(report(comparison, library, version, only, show)))
            covered |= comparison.covered
            compared += comparison.compared
            disagreements += len(comparison.disagreements)
    click.echo(f"In all: {len(covered)} distinct APIs, {compared} calls compared, {disagreements} disagree")
    sys.exit(bool(disagreements or not compared))


@main.command()
@_libraries
@_only
@click.option("--calls", default=30, show_default=True, help="Calls to draw from each template.")
@click.pass_obj
def unchanged(real: Environments, libraries: tuple[str, ...], only: str, calls: int) -> None:
    """Run the generated calls that the verifier proves to need no change on both real libraries."""
    from codemods.libraries.registry import has_models
    from evidence.templates import load_templates
    from evidence.unchanged import check_unchanged, report

    is_contradicted = False
    for library in filter(has_models, libraries):
        versions = list(VERSIONS[library])
        for old, new in zip(versions[::2], versions[1::2], strict=True):
            templates = [each for each in load_templates(library, old) if re.search(only, each.head)]
            outcome = check_unchanged(templates, library, old, new, partial(_run, real, True, library), calls)
            click.echo("\n".join(report(outcome, library, old, new)))
            is_contradicted |= bool(outcome.contradictions)
    sys.exit(is_contradicted)


def _run(
    real: Environments, values: bool, library: str, version: str, trials: Sequence[Trial]
) -> list[Result]:
    return run_cached(real.python(library, version), library, trials, values) if trials else []


def _packs(libraries: tuple[str, ...], only: str) -> Iterator[tuple["RuleFile", "Library", list["Rule"]]]:
    """Each pack's chosen rules, by library."""
    from codemods.authoring.examples import library_of
    from codemods.rulebook.loading import load_rules, pack_names

    is_empty = True
    for file in map(load_rules, pack_names()):
        chosen = [rule for rule in file.all_rules() if re.search(only, f"{file.name}/{rule.id}")]
        for library in (each for each in file.libraries if each.name in libraries):
            if rules := [rule for rule in chosen if library_of(file, rule) == library]:
                is_empty = False
                yield file, library, rules
    if is_empty:
        raise UsageError("no rule matches")


@main.command()
@_libraries
@_only
@click.pass_obj
def mutations(real: Environments, libraries: tuple[str, ...], only: str) -> None:
    """Run every replacement and mutant that the verifier proves on both real libraries."""
    from evidence.mutations import check_mutations, report

    contradictions = 0
    for file, library, rules in _packs(libraries, only):
        verified = [rule for rule in rules if rule.examples and not rule.unmodelled]
        outcome = check_mutations(file, library, verified, partial(_run, real, True))
        click.echo("\n".join(report(outcome, file, library)))
        contradictions += len(outcome.contradictions)
    sys.exit(bool(contradictions))


@main.command("rules")
@_libraries_of(default=_WITH_RULES, type=click.Choice(_WITH_RULES))
@_only
@click.pass_obj
def run_rules(real: Environments, libraries: tuple[str, ...], only: str) -> None:
    """Run `codemods rules test` for each pack, with its old and new library."""
    from codemods.authoring.extras import read_extras
    from codemods.authoring.interpreters import Interpreters
    from codemods.authoring.testing import check_rules
    from codemods.reporting.console import write_lines

    failures = 0
    for file, library, rules in _packs(libraries, only):
        old, new = (real.python(library.name, each) for each in (library.old_version, library.new_version))
        listed = read_extras(file).other_versions
        if unknown := listed - {version for each in file.libraries for version in versions_of(each.name)}:
            raise UsageError(f"evidence/environments.py has no environment for {file.name} on {min(unknown)}")
        others = {
            each: real.python(library.name, each) for each in versions_of(library.name) if each in listed
        }
        has_fallback = bool(re.search(only, f"{file.name}/fallback"))
        tally = check_rules(file, rules, Interpreters(old, new, others), has_fallback)
        write_lines(tally.lines(library.name if library in file.also else file.name), sys.stdout)
        failures += len(tally.failures) + len(tally.gaps)
    sys.exit(bool(failures))


if __name__ == "__main__":
    try:
        main()
    except UsageError as error:
        click.echo(f"error: {error}", err=True)
        sys.exit(2)
