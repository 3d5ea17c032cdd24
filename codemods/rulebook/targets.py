"""Which versions of each library a project must run on."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from codemods.errors import SourceError, UsageError
from codemods.sources.discovery import ancestors, is_project_root
from codemods.sources.reading import read_bytes

if TYPE_CHECKING:
    from codemods.rulebook.requirements import Pin

# `is_bare` relies on it to match the file of settings, and every file that marks a project's root.
_PACKAGING_FILE = re.compile(
    r"pyproject\.toml|setup\.cfg|setup\.py|Pipfile|environment.*\.ya?ml|.*requirements.*\.(?:txt|in)"
)
# Stands for the last release of a series, whichever that is: below 2 means at most 1.999.
_LAST = 999

# A project that pins only the second of these gets the release of the first that goes with it.
COMPANIONS = {"keras": "tensorflow", "torchvision": "torch"}

_Release = tuple[int, ...]


class Target(NamedTuple):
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
        from codemods.rulebook.requirements import parse_pin

        pin = parse_pin(text, source)
        floor, ceiling = _bounds(pin) if pin else ((), ())
        if not (pin and (floor or ceiling)) or (ceiling and floor > ceiling):
            raise UsageError(f"{source}: {text!r} is not a target; write it as torch==2.3 or numpy>=1.22,<2")
        is_range = any(operator.startswith("<") for operator, _ in pin.clauses)
        targets[pin.library] = Target(pin.library, _text(floor or ceiling), _text(ceiling * is_range), source)
    return targets


class Declarations:
    """The pins that apply to each folder: those in it and above it, as far as the project's root."""

    def __init__(self, bare: Container[str] = ()) -> None:
        """`bare` are folders for whose names `is_bare` holds."""
        self.notes: list[str] = []
        self._bare = bare
        self._applying: dict[tuple[str, str, bool], list[Pin]] = {}

    def pins(self, folder: str, library: str, is_declared_below: bool = False) -> list[Pin]:
        """A package of a monorepo that does not name the library takes the pins of the repository."""
        key = (folder, library, is_declared_below)
        if key not in self._applying and folder in self._bare:
            self._applying[key] = self.pins(os.path.dirname(folder), library, is_declared_below)
        elif key not in self._applying:
            own = list(self._declared_in(folder, library))
            is_declared = is_declared_below or bool(own)
            is_last = is_project_root(folder) if is_declared else os.path.exists(os.path.join(folder, ".git"))
            above = [] if is_last else list(ancestors(folder))[1:2]
            self._applying[key] = own + (self.pins(above[0], library, is_declared) if above else [])
        return self._applying[key]

    def _declared_in(self, folder: str, library: str) -> Iterator[Pin]:
        for path in _packaging_files(folder):
            try:
                # The parsers take longer to import than a hook may run, so they wait for a mention.
                text = read_bytes(path).replace(b"\0", b"").replace(b"-", b"_").lower()
                if library.lower().encode() in text or b"tf_nightly" in text:
                    from codemods.rulebook.requirements import read_pins

                    yield from (pin for pin in read_pins(path) if pin.library == library.lower())
            except SourceError as error:
                self.notes.append(
                    f"The versions declared in {os.path.relpath(path)} could not be read: {error}"
                )


def is_bare(names: Collection[str]) -> bool:
    """Whether a folder with these names has no settings, declares no versions and is no project's root."""
    return not (".git" in names or "requirements" in names or any(map(_PACKAGING_FILE.fullmatch, names)))


def _packaging_files(folder: str) -> list[str]:
    names: list[str] = []
    with suppress(OSError):
        listing = os.listdir(folder)
        names += filter(_PACKAGING_FILE.fullmatch, listing)
        if "requirements" in listing:
            inner = os.listdir(os.path.join(folder, "requirements"))
            names += (os.path.join("requirements", name) for name in inner if name.endswith((".txt", ".in")))
    return [path for name in sorted(names) if os.path.isfile(path := os.path.join(folder, name))]


def choose_target(library: str, pins: Sequence[Pin], given: Target | None = None) -> Target:
    """The widest range that any pin allows, unless `given` by an option or a setting says otherwise."""
    bounds = [(*_bounds(pin), pin.path) for pin in pins]
    ceilings = [ceiling for _, ceiling, _ in bounds]
    ceiling = max(ceilings, default=()) if all(ceilings) else ()
    if given and given.floor:
        declared = ceiling if ceiling >= release_of(given.floor) else ()
        return given._replace(ceiling=given.ceiling or _text(declared))
    if floors := [(low or high, path) for low, high, path in bounds if low or high]:
        floor, path = min(floors)
        return Target(library, _text(floor), _text(ceiling), os.path.relpath(path))
    return Target(library)


def companion_target(library: str, host: Target) -> Target:
    """The versions of a library in `COMPANIONS` that go with those of its host."""

    def matching(version: str | None, is_ceiling: bool) -> str | None:
        if version is None:
            return None
        major, minor, _ = release_of(version)[:3]
        if library == "torchvision":
            release = (0, min(minor, 13) + 1) if major == 1 else (0, minor + 15) if major == 2 else (0, 2)
            return (
                None if major > 2 or (major, minor) == (2, _LAST) else _text(release + (_LAST,) * is_ceiling)
            )
        if (major, minor) >= (2, 16):  # From here on, TensorFlow takes any Keras 3.
            return None if is_ceiling else "3.0"
        return _text((2, max(minor, 2) if major == 2 else 2) + (_LAST,) * is_ceiling)

    source = f"{host.library} in {host.source}"
    return Target(library, matching(host.floor, False), matching(host.ceiling, True), source)


def pins_to_raise(pins: Iterable[Pin], version: str) -> list[str]:
    """A note for each pin that lets in something older than `version`."""
    return [
        f"Raise `{pin.text}` in {os.path.relpath(pin.path)} to >={version}."
        for pin in pins
        if _bounds(pin)[0] < release_of(version)
    ]


def release_of(version: str) -> _Release:
    return _padded(tuple(int(part) for part in version.split(".") if part.isdigit()))


def _padded(release: _Release) -> _Release:
    """So that 2 and 2.0 are equal."""
    return (*release, 0, 0)[: max(len(release), 3)]


def _bounds(pin: Pin) -> tuple[_Release, _Release]:
    """The oldest and the newest release that a pin lets in; empty where it sets no bound."""
    floors, ceilings = [], []
    for operator, release in pin.clauses:
        if operator.startswith((">", "=", "~")):
            floors.append(release)
        match operator:
            case "==*":
                ceilings.append((*release, _LAST))
            case "==" | "===" | "<=":
                ceilings.append(release)
            case "~=":
                ceilings.append((*release[:-1], _LAST))
            case "<" if any(release):
                last = max(index for index, number in enumerate(release) if number)
                ceilings.append((*release[:last], release[last] - 1, _LAST))
    return max(map(_padded, floors), default=()), min(map(_padded, ceilings), default=())


def _text(release: _Release) -> str | None:
    return ".".join(map(str, release[:2] if release[2:] == (0,) else release)) or None


def _shown(version: str) -> str:
    return version.replace(f".{_LAST}", ".x")
