"""`codemods rules`: for people who read and write rules."""

import os
import sys
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

import click

from codemods.authoring.reference import (
    GENERATED,
    count_moves,
    describe_file,
    describe_rule,
    reference_pages,
    versions_of,
)
from codemods.commands import options
from codemods.errors import UsageError
from codemods.libraries.snapshots import SUFFIX, Snapshot, built_in_snapshots, load_snapshot, read_snapshot
from codemods.matching.options import Options
from codemods.reporting.console import write_document, write_lines
from codemods.rulebook.loading import load_rules, pack_names, read_rules
from codemods.rulebook.rules import RuleFile


def _program_path(text: str) -> Path:
    """Path drops the dot of `./python`, which would then be looked up in PATH."""
    return Path(text).absolute() if os.path.dirname(text) else Path(text)


_PYTHON = click.types.FuncParamType(_program_path)
_PYTHON.name = "file"
_rule_files = click.argument("names", metavar="[RULES]...", nargs=-1)


@click.group()
def command() -> None:
    """List, show, test and draft rules."""


def _load(names: Iterable[str]) -> list[RuleFile]:
    return [load_rules(name) for name in names or pack_names()]


def _print_table(rows: list[tuple[str, ...]]) -> None:
    widths = [min(max(map(len, column)), 48) for column in zip(*rows, strict=True)]
    padded = ([cell.ljust(width + 1) + " " for cell, width in zip(row, widths, strict=True)] for row in rows)
    write_lines(([(row[0], "bold"), ("".join(row[1:]).rstrip(), "")] for row in padded), sys.stdout)


def _write(path: Path, data: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error


@command.command("list")
@_rule_files
def list_rules(names: tuple[str, ...]) -> None:
    """List the packs, or the rules of the given packs or rule files."""
    rows: list[tuple[str, ...]] = []
    for file in _load(names):
        if not names:
            counts = f"{len(file.rules)} rules, {count_moves(file)} moves"
            rows.append((file.name, versions_of(file), counts, file.summary))
            continue
        for rule in file.all_rules():
            others = f" and {len(rule.old) - 1} more" if rule.old[1:] else ""
            new = f" -> {rule.new[0].text}" if rule.new else ""
            rows.append((f"{file.name}/{rule.id}", rule.old[0] + others + new))
        rows += [(f"{file.name}/{rename.id}", f"{rename.old} -> {rename.new}") for rename in file.renames]
    _print_table(rows)


@command.command()
@click.argument("subject")
@options.rules
def show(subject: str, rules: tuple[str, ...]) -> None:
    """Explain a rule (numpy-2/in1d), the rules about a name (numpy.in1d), or a whole pack or rule file."""
    if subject in pack_names() or subject.endswith(".toml") or Path(subject, "pack.toml").is_file():
        lines = list(describe_file(load_rules(subject)))
    else:
        selected = Options(select=(subject,))
        lines = []
        for file in _load(rules):
            about = {rule.id for rule, _ in file.rules_for(subject)}
            for rule in file.all_rules():
                if rule.id in about or selected.wants(f"{file.name}/{rule.id}"):
                    lines += describe_rule(file, rule)
    if not lines:
        raise UsageError(f"no rule is called {subject!r} or is about it; see `codemods rules list PACK`")
    styles = {"#": "bold", "+": "green"}
    write_lines(([(line, styles.get(line[:1], ""))] for line in lines[:-1]), sys.stdout)


@command.command()
@_rule_files
@options.select
@click.option("--library", help="Test only the rules about this library, in a file that covers several.")
@click.option("--old-python", type=_PYTHON, help="An interpreter that has the old version of the library.")
@click.option("--new-python", type=_PYTHON, help="An interpreter that has the new version of the library.")
@click.option(
    "--other-python",
    "others",
    type=(str, _PYTHON),
    multiple=True,
    metavar="VERSION PATH",
    help="An interpreter that has a version which the examples list under [versions]; repeatable.",
)
@click.option("--complete", is_flag=True, help="Fail if no example exercises some part of a rule or move.")
def test(
    names: tuple[str, ...],
    select: tuple[str, ...],
    library: str | None,
    old_python: Path | None,
    new_python: Path | None,
    others: tuple[tuple[str, Path], ...],
    complete: bool,
) -> None:
    """Check the examples of rule files; by default, of every pack.

    With the two interpreters, also RUN each example before and after its rewrite, and compare the results.
    """
    from codemods.authoring.examples import library_of
    from codemods.authoring.interpreters import Interpreters
    from codemods.authoring.testing import check_rules

    if (old_python or others) and not new_python:
        raise UsageError("--old-python and --other-python need --new-python")
    interpreters = Interpreters(old_python, new_python, dict(others)) if new_python else None
    failed = []
    for file in (read_rules(loaded.path) for loaded in _load(names)):
        rules = [
            rule
            for rule in file.all_rules()
            if Options(select=select).wants(f"{file.name}/{rule.id}")
            and library in (None, getattr(library_of(file, rule), "name", None))
        ]
        if rules:
            tally = check_rules(file, rules, interpreters, fallback=not select)
            failed.append(bool(tally.failures or (tally.gaps and (complete or file.builtin))))
            write_lines(tally.lines(file.name), sys.stdout)
    if not failed:
        raise UsageError("there is no [[rule]] or move to test")
    sys.exit(any(failed))


@command.command()
@click.argument("package")
@click.option("--python", type=_PYTHON, default=sys.executable, help="An interpreter that has the package.")
@click.option("--skip", multiple=True, metavar="MODULE", help="Do not import or enter this; repeatable.")
@click.option("--version", help="The version to record, if the package has no __version__.")
@click.option("--output", "-o", type=click.Path(path_type=Path), help=f"Default: PACKAGE-VERSION{SUFFIX}.")
def snapshot(
    package: str, python: Path, skip: tuple[str, ...], version: str | None, output: Path | None
) -> None:
    """Record the API of an installed package. This imports the package and its public submodules."""
    from codemods.authoring.recording import record_snapshot

    version, data = record_snapshot(package, python, skip, version)
    output = output or Path(f"{package}-{version}{SUFFIX}")
    _write(output, data)
    write_lines([[(f"Recorded {package} {version} in {output}.", "")]], sys.stdout)


def _snapshot(source: str) -> Snapshot:
    library, separator, version = source.partition("==")
    found = load_snapshot(library, version) if separator else read_snapshot(Path(source))
    if found is None:
        known = ", ".join("==".join(pair) for pair in built_in_snapshots())
        raise UsageError(f"there is no built-in snapshot of {source}; there are {known}")
    return found


@command.command()
@click.argument("old")
@click.argument("new")
@click.option("--fallback", metavar="MODULE", help="A module of NEW that keeps the old API.")
@click.option("--only", multiple=True, metavar="PATTERN", help="Only old names that match; * is a wildcard.")
@click.option("--exclude", multiple=True, metavar="PATTERN", help="Leave out the old names that match.")
@click.option("--beside", metavar="RULES", help="Leave out the names that this pack or file covers.")
@click.option(
    "--part", is_flag=True, help="Print a file for a pack's folder: no header, guesses or comments."
)
def draft(
    old: str,
    new: str,
    fallback: str | None,
    only: tuple[str, ...],
    exclude: tuple[str, ...],
    beside: str | None,
    part: bool,
) -> None:
    """Print a rule file drafted from two snapshots. Each is a file, or built in, such as numpy==1.19."""
    from codemods.authoring.drafting import Drafter, draft_toml

    before, after = _snapshot(old), _snapshot(new)
    if before.library != after.library:
        raise UsageError(f"{old} is a snapshot of {before.library}, but {new} is one of {after.library}")
    if fallback and after.kind(fallback) != "module":
        raise UsageError(f"{new} has no module {fallback}")
    covered = load_rules(beside).names if beside else frozenset()

    def wanted(name: str) -> bool:
        is_chosen = any(fnmatchcase(name, pattern) for pattern in only or ["*"])
        return (
            is_chosen and name not in covered and not any(fnmatchcase(name, pattern) for pattern in exclude)
        )

    proposal = Drafter(before, after, fallback).draft(wanted)
    write_document(draft_toml(proposal, before, after, fallback, part), sys.stdout)


@command.command()
@_rule_files
@click.option(
    "--output", "-o", type=click.Path(path_type=Path, file_okay=False), required=True, help="A folder."
)
def docs(names: tuple[str, ...], output: Path) -> None:
    """Write a Markdown page for each rule file, and an index; by default, for the packs."""
    pages = reference_pages(_load(names))
    for path in (output / name for name in pages):
        if path.is_file() and not path.read_bytes().startswith(GENERATED.encode()):
            raise UsageError(f"{path} was not written by this command; choose another folder")
    for name, text in pages.items():
        _write(output / name, text.encode())
