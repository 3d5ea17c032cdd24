"""What the screen knows about a rule file, in a form that takes no time to load.

A pack's index is derived from the pack and its snapshots when the package is built. It is used only while
they are unchanged; otherwise, and for a user's rule file, the same answers are worked out from the rules.
"""

import mmap
import os
import zlib
from collections.abc import Callable, Collection
from functools import cache
from typing import NamedTuple

from codemods.rulebook.packs import pack_files

NO_POSITION = 999
_FLAGS = "aboml"
_HERE = os.path.dirname(__file__)
FOLDER = os.path.join(_HERE, "screen_indexes")
_SNAPSHOTS = os.path.join(os.path.dirname(_HERE), "libraries", "snapshot_files")


class Alarm(NamedTuple):
    """A fact about a call.

    The parameter is passed (`+`), is not (`-`), or is passed both by position and by keyword (`&`). With `=`,
    the call has no keyword but those that `keyword` lists, and with `!` it has another. With `~`, the first
    argument may be an iterator.
    """

    sign: str
    keyword: str
    position: int = NO_POSITION

    def rings(self, positional: int, keywords: Collection[str], may_iterate: Callable[[], bool]) -> bool:
        if self.sign == "~":
            return not positional or may_iterate()
        if self.sign in "=!":
            return set(keywords).issubset(self.keyword.split(",")) == (self.sign == "=")
        ways = (positional > self.position) + (self.keyword in keywords)
        return ways > 0 if self.sign == "+" else ways == (2 if self.sign == "&" else 0)


Clause = tuple[Alarm, ...]
Trigger = tuple[Clause, ...]


class Profile(NamedTuple):
    """Which uses of one name may be sites.

    `always` says that any use may be, and `bare` any that is no call or has a star. A call may be one if, in
    some trigger, an alarm of each clause rings. Nothing that is reached through an `is_open` name is a site,
    nor through an `is_listed` one by way of a name that the index leaves out.
    """

    always: bool = False
    bare: bool = False
    is_open: bool = False
    is_module: bool = False
    is_listed: bool = False
    triggers: tuple[Trigger, ...] = ()

    def suspects(
        self,
        positional: int,
        keywords: Collection[str],
        is_starred: bool = False,
        may_iterate: Callable[[], bool] = lambda: True,
    ) -> bool:
        return (is_starred and self.bare) or any(
            all(any(alarm.rings(positional, keywords, may_iterate) for alarm in clause) for clause in trigger)
            for trigger in self.triggers
        )

    def counts(self) -> set[int]:
        """Numbers of positional arguments, one for each range in which `suspects` has one answer."""
        alarms = (alarm for trigger in self.triggers for clause in trigger for alarm in clause)
        return {0, 1, *(max(alarm.position + 1, 0) for alarm in alarms if alarm.position < NO_POSITION - 1)}

    def encode(self) -> str:
        flags = "".join(letter for letter, is_set in zip(_FLAGS, self, strict=False) if is_set)
        triggers = (
            ";".join("|".join(f"{a.sign}{a.keyword}@{a.position}" for a in clause) for clause in trigger)
            for trigger in self.triggers
        )
        return " ".join([flags, *triggers])

    @classmethod
    def decode(cls, text: str) -> "Profile":
        flags, *rest = text.split(" ")
        always, bare, is_open, is_module, is_listed = (letter in flags for letter in _FLAGS)
        triggers = tuple(
            tuple(tuple(map(_alarm, filter(None, clause.split("|")))) for clause in trigger.split(";"))
            for trigger in rest
        )
        return cls(always, bare, is_open, is_module, is_listed, triggers)


def _alarm(text: str) -> Alarm:
    keyword, _, position = text[1:].partition("@")
    return Alarm(text[0], keyword, int(position))


SUSPECT = Profile(always=True)
INERT = Profile(is_open=True)


class Outline(NamedTuple):
    """The part of an index that every run reads.

    A file is relevant if it imports one of `roots`, or has one of the `words` of rules for its own names.
    `members` are the methods and attributes with rules. `older` are the versions, as `numpy=1.19`, with
    snapshots of their own, against which the profiles say nothing.
    """

    roots: tuple[str, ...]
    libraries: tuple[str, ...]
    older: tuple[str, ...]
    words: tuple[str, ...]
    members: tuple[str, ...]
    ids: tuple[str, ...]


class Index(NamedTuple):
    """`profile` takes a dotted name, or a member's name after a dot. It is `SUSPECT` when in doubt."""

    outline: Outline
    profile: Callable[[str], Profile]


def stamp(pack: str) -> str:
    """Changes when anything does that the index is derived from: the pack, a snapshot, or this package."""
    return f"{_checksum(pack_files(pack), _shared_checksum()):08x}"


@cache
def _shared_checksum() -> int:
    modules = (os.path.join(_HERE, name) for name in sorted(os.listdir(_HERE)) if name.endswith(".py"))
    snapshots = (os.path.join(_SNAPSHOTS, name) for name in sorted(os.listdir(_SNAPSHOTS)))
    return _checksum([*modules, *snapshots], 0)


def _checksum(paths: list[str], checksum: int) -> int:
    for path in paths:
        with open(path, "rb", buffering=0) as file:
            if path.endswith(".gz"):
                file.seek(-8, os.SEEK_END)  # It ends with the checksum and the size of its content.
            checksum = zlib.crc32(file.read(), checksum)
    return checksum


def index_path(pack: str) -> str:
    return os.path.join(FOLDER, f"{pack}.txt")


def encode_index(pack: str, outline: Outline, profiles: dict[str, Profile]) -> str:
    lines = sorted(f"{name} {profile.encode()}" for name, profile in profiles.items())
    return "\n".join([stamp(pack), *("\t".join(field) for field in outline), *lines]) + "\n"


def read_index(pack: str) -> Index | None:
    """The index that was built for a pack; None if there is none, or if it is out of date."""
    try:
        with open(index_path(pack), "rb") as file:
            if file.readline().decode().strip() != stamp(pack):
                return None
            fields = [file.readline().decode().rstrip("\n") for _ in Outline._fields]
            outline = Outline(*(tuple(field.split("\t")) if field else () for field in fields))
            return Index(
                outline,
                cache(_Profiles(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), file.tell()).find),
            )
    except FileNotFoundError:
        return None


class _Profiles:
    """Sorted lines, of which only the pages that a search touches are read."""

    def __init__(self, data: mmap.mmap, start: int) -> None:
        self.data = data
        self.start = start
        self._exactly = cache(self._search)

    def find(self, name: str) -> Profile:
        owner, _, last = name.rpartition(".")
        if (own := self._exactly(name)) is not None:
            return own
        while owner:
            if (above := self._exactly(owner)) is not None:
                # A special attribute is a site only by a rule, which has its own line.
                is_special = last.startswith("__") and last.endswith("__") and not above.always
                return INERT if above.is_open or above.is_listed or is_special else SUSPECT
            owner, _, last = owner.rpartition(".")
        return SUSPECT

    def _search(self, name: str) -> Profile | None:
        data, key = self.data, f"{name} ".encode()
        low, high = self.start, len(data)
        while low < high:
            start = data.rfind(b"\n", 0, (low + high) // 2) + 1
            line = data[start : data.find(b"\n", start)]
            if line.startswith(key):
                return Profile.decode(line[len(key) :].decode())
            low, high = (start + len(line) + 1, high) if line < key else (low, start)
        return None
