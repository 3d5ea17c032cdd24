"""Moves need no example where both names are one object. Find out which moves are."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from codemods.authoring.examples import library_of
from codemods.authoring.extras import Extras
from codemods.authoring.interpreters import Interpreters, run_probe
from codemods.errors import UsageError
from codemods.libraries.snapshots import load_snapshot
from codemods.matching.options import Options
from codemods.pipeline.program import migrate_program
from codemods.rulebook.rules import Library, Rule, RuleFile
from codemods.syntax.nodes import is_under

Pair = tuple[str, str]


@dataclass(frozen=True, slots=True)
class Identity:
    """`differing` has the old names that need an example: the move's own, or some of its module's."""

    has_new: bool
    differing: tuple[str, ...]


def fallback_pairs(file: RuleFile) -> list[Pair]:
    """Each public name of the old version that the fallback may be written for, and what it becomes."""
    if not (file.fallback and file.library):
        return []
    old, new = (load_snapshot(file.library, version) for version in (file.old_version, file.new_version))
    if not (old and new):
        return []
    names = (name for name in old.names() if old.kind(name) != "module")
    parent = file.fallback.rpartition(".")[0]
    hidden = (*file.private, file.fallback if parent == file.library else parent)
    pairs = ((name, _kept(file, name)) for name in names if not any(is_under(name, each) for each in hidden))
    return [pair for pair in pairs if new.has(pair[1]) is not False]


def _kept(file: RuleFile, name: str) -> str:
    """Where the new version may still have an old name."""
    return f"{file.fallback}.{name.partition('.')[2]}" if file.fallback else name


def may_be_identical(file: RuleFile, rule: Rule, extras: Extras) -> bool:
    """False if the snapshots show that a move needs an example, which spares a run on the libraries."""
    library, name = library_of(file, rule), rule.old[0]
    if library is None or extras.versions_of(name) != (None,):
        return True
    sides = zip(_versions(library), (name, _kept(file, name)), strict=True)
    for version, old in sides:
        snapshot = load_snapshot(library.name, version)
        if snapshot is None or snapshot.kind(old) == "module":
            return True
        for new in (each.text for each in rule.new):
            is_open = snapshot.has(old) is not False and not is_under(new, library.name)
            if is_open or snapshot.same_object(old, new):
                return True
    return False


def _versions(library: Library) -> tuple[str, str]:
    return library.old_version, library.new_version


def _ask(python: Path, pairs: Sequence[Pair]) -> dict[Pair, dict[str, Any]]:
    run = run_probe(python, "identity", pairs)
    if run.failure:
        raise UsageError(f"{python}: cannot look up {pairs[len(run.answers)][0]}: {run.failure}")
    return dict(zip(pairs, run.answers, strict=True))


def identities(
    file: RuleFile, pairs: Sequence[Pair], extras: Extras, interpreters: Interpreters
) -> Iterator[Identity]:
    """A pair is one object if all old versions that have both names say so, or else if the new one does."""
    if not pairs:
        return
    asked: dict[Path, list[Pair]] = {}
    pythons = {old: interpreters.for_old(extras.versions_of(old)) for old, _ in pairs}
    for pair in pairs:
        for python in pythons[pair[0]]:
            asked.setdefault(python, []).append(pair)
    before = {python: _ask(python, its_pairs) for python, its_pairs in asked.items()}
    after = _ask(interpreters.new, [(_kept(file, old), new) for old, new in pairs])
    for old, new in pairs:
        now = after[_kept(file, old), new]
        answers = [each for python in pythons[old] if (each := before[python][old, new])["has_old"]]
        if modules := [each["members"] for each in answers if "members" in each]:
            members = sorted(set().union(*modules).intersection(now.get("new_members", ())))
            names = (f"{old}.{name}" for name in members if not _agree(each.get(name) for each in modules))
            yield Identity(now["has_new"], tuple(name for name in names if _moves(file, old, name)))
        elif _agree(each["is_same"] for each in answers):
            yield Identity(now["has_new"], ())
        else:
            yield Identity(now["has_new"], () if now["is_same"] and _kept(file, old) != new else (old,))


def _agree(answers: Iterable[bool | None]) -> bool:
    return set(answers) - {None} == {True}


def _moves(file: RuleFile, module: str, name: str) -> bool:
    """Whether the move of a module is what rewrites a name in it. The name may have a rule of its own."""
    rule = f"{file.name}/{file.rules_for(module)[-1][0].id}"
    result = migrate_program(f"import {name.partition('.')[0]}\n{name}\n", [file], Options(migrate=True))
    return any(finding.edits and finding.rule == rule for finding in result.findings)
