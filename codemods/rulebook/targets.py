"""Which versions of each library a project must run on."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from codemods.errors import UsageError
from codemods.rulebook.requirements import Pin, declared_in, library_of
from codemods.sources.discovery import ancestors

_PROJECT_MARKS = (".git", "pyproject.toml", "setup.py", "setup.cfg")
# Stands for the last release of a series, whichever that is: below 2 means at most 1.999.
_LAST = 999

_Release = tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Target:
    """No name is written that `floor` lacks, and uses are reported against `ceiling`. None is the newest."""

    library: str
    floor: str | None = None
    ceiling: str | None = None
    source: str | None = None

    def describe(self) -> str:
        if self.floor is None:
            return (
                f"Target: the newest {self.library}, as the project declares no lower bound (see --target)."
            )
        floor = _shown(self.floor)
        if self.ceiling is None:
            return f"Target: {self.library} {floor} and later, from {self.source}."
        span = floor if floor == _shown(self.ceiling) else f"{floor} to {_shown(self.ceiling)}"
        return f"Target: {self.library} {span}, from {self.source}."


def parse_targets(texts: Iterable[str], source: str) -> dict[str, Target]:
    """Read `torch==2.3`, which sets the floor, or a range such as `numpy>=1.22,<2`, which sets both ends."""
    targets = {}
    for text in texts:
        try:
            requirement = Requirement(text)
            floor, ceiling = _bounds(requirement.specifier)
        except InvalidRequirement:
            floor = ceiling = None
        if not (floor or ceiling) or (floor and ceiling and floor > ceiling):
            raise UsageError(f"{source}: {text!r} is not a target; write it as torch==2.3 or numpy>=1.22,<2")
        if not any(clause.operator in ("<", "<=") for clause in requirement.specifier):
            ceiling = None
        library = library_of(requirement.name)
        targets[library] = Target(library, _text(floor or ceiling), _text(ceiling), source)
    return targets


class Declarations:
    """The pins that apply to each folder: those in it and above it, as far as the project's root."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self._pins: dict[str, tuple[Pin, ...]] = {}

    def pins(self, folder: str, library: str) -> list[Pin]:
        found: list[Pin] = []
        for above in ancestors(folder):
            if above not in self._pins:
                pins, notes = declared_in(above)
                self._pins[above] = tuple(pins)
                self.notes += notes
            found += (pin for pin in self._pins[above] if pin.library == library)
            marks = _PROJECT_MARKS if found else _PROJECT_MARKS[:1]
            if any(os.path.exists(os.path.join(above, mark)) for mark in marks):
                break
        return found


def choose_target(library: str, pins: Sequence[Pin], given: Target | None = None) -> Target:
    """The widest range that any pin allows, unless `given` by an option or a setting says otherwise."""
    bounds = [_bounds(pin.specifier) for pin in pins]
    ceilings = [ceiling for _, ceiling in bounds if ceiling]
    ceiling = max(ceilings) if ceilings and len(ceilings) == len(pins) else None
    if given and given.floor:
        declared = _text(ceiling) if ceiling and ceiling >= Version(given.floor).release else None
        return Target(library, given.floor, given.ceiling or declared, given.source)
    floors = [
        (low or high or (), pin.path) for pin, (low, high) in zip(pins, bounds, strict=True) if low or high
    ]
    if not floors:
        return Target(library)
    floor, path = min(floors)
    return Target(library, _text(floor), _text(ceiling), os.path.relpath(path))


def pins_to_raise(pins: Iterable[Pin], version: str) -> list[str]:
    """A note for each pin that lets in something older than `version`."""
    notes = []
    for pin in pins:
        floor, _ = _bounds(pin.specifier)
        if floor is None or Version(_text(floor) or "0") < Version(version):
            notes.append(f"Raise `{pin.text}` in {os.path.relpath(pin.path)} to >={version}.")
    return notes


def _bounds(specifier: SpecifierSet) -> tuple[_Release | None, _Release | None]:
    """The oldest and the newest release that a specifier lets in."""
    floors, ceilings = [], []
    for clause in specifier:
        try:
            release = Version(clause.version.removesuffix(".*")).release
        except InvalidVersion:
            continue
        if clause.operator in (">=", ">", "==", "===", "~="):
            floors.append(release)
        match clause.operator:
            case "==" if clause.version.endswith(".*"):
                ceilings.append((*release, _LAST))
            case "==" | "===" | "<=":
                ceilings.append(release)
            case "~=":
                ceilings.append((*release[:-1], _LAST))
            case "<" if any(release):
                last = max(index for index, number in enumerate(release) if number)
                ceilings.append((*release[:last], release[last] - 1, _LAST))
    return max(floors, default=None), min(ceilings, default=None)


def _text(release: _Release | None) -> str | None:
    return ".".join(map(str, release)) if release else None


def _shown(version: str) -> str:
    return version.replace(f".{_LAST}", ".x")
