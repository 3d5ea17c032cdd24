"""What the screen knows about a rule file, in a form that takes no time to load.

A pack's index is derived from the pack and its snapshots when the package is built. It is used only while
they are unchanged; otherwise, and for a user's rule file, the same answers are worked out from the rules.
"""

import os
import zlib
from bisect import bisect_left
from collections.abc import Callable, Collection
from functools import cache, cached_property
from typing import NamedTuple

from codemods.rulebook.packs import pack_files

FORMAT = 4
NO_POSITION = 999
FOLDER = os.path.join(os.path.dirname(__file__), "screen_indexes")
_SNAPSHOTS = os.path.join(os.path.dirname(os.path.dirname(__file__)), "libraries", "snapshot_files")


class Alarm(NamedTuple):
    """A call is suspect if a parameter is passed (`+`), is not (`-`), or is passed in both ways (`&`)."""

    sign: str
    keyword: str
    position: int

    def rings(self, positional: int, keywords: Collection[str]) -> bool:
        ways = (positional > self.position) + (self.keyword in keywords)
        return ways > 0 if self.sign == "+" else ways == (2 if self.sign == "&" else 0)


class Profile(NamedTuple):
    """Which uses of one name may be sites.

    `always` says that any use may be; otherwise only a call can. `keywords` are those that a call may pass,
    or None for any. If there is a `gate`, the alarms count only in a call with one of its keywords. Nothing
    that is reached through an `is_open` name is a site.
    """

    always: bool = False
    is_open: bool = False
    is_module: bool = False
    keywords: frozenset[str] | None = None
    gate: tuple[str, ...] = ()
    alarms: tuple[Alarm, ...] = ()

    def suspects(self, positional: int, keywords: Collection[str], is_starred: bool = False) -> bool:
        if self.always or (self.keywords is not None and not self.keywords.issuperset(keywords)):
            return True
        return self.is_armed(keywords) and any(
            is_starred or a.rings(positional, keywords) for a in self.alarms
        )

    def is_armed(self, keywords: Collection[str]) -> bool:
        return bool(self.alarms) and (not self.gate or any(word in keywords for word in self.gate))

    def encode(self) -> str:
        flags = "!" * self.always + "o" * self.is_open + "m" * self.is_module
        keywords = "*" if self.keywords is None else ",".join(sorted(self.keywords))
        alarms = (f"{alarm.sign}{alarm.keyword}@{alarm.position}" for alarm in self.alarms)
        return " ".join([flags, keywords, ",".join(self.gate), *alarms])

    @classmethod
    def decode(cls, text: str) -> "Profile":
        flags, keywords, gate, *rest = text.split(" ")
        alarms = tuple(Alarm(a[0], a[1 : a.index("@")], int(a[a.index("@") + 1 :])) for a in rest)
        allowed = None if keywords == "*" else frozenset(keywords.split(","))
        return cls(
            "!" in flags, "o" in flags, "m" in flags, allowed, tuple(gate.replace(",", " ").split()), alarms
        )


SUSPECT = Profile(always=True)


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
    """Changes when anything does that the index is derived from."""
    checksum = _snapshots_checksum()
    for path in pack_files(pack):
        with open(path, "rb") as file:
            checksum = zlib.crc32(file.read(), checksum)
    return f"{FORMAT}-{checksum:08x}"


@cache
def _snapshots_checksum() -> int:
    checksum = 0
    for name in sorted(os.listdir(_SNAPSHOTS)):
        with open(os.path.join(_SNAPSHOTS, name), "rb", buffering=0) as file:
            file.seek(-8, os.SEEK_END)  # A gzip file ends with the checksum and the size of its content.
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
            return Index(outline, cache(_Profiles(file.name, file.tell()).find))
    except FileNotFoundError:
        return None


class _Profiles:
    """Sorted lines, read when the first name is asked for."""

    def __init__(self, path: str, start: int) -> None:
        self.path = path
        self.start = start

    @cached_property
    def lines(self) -> list[bytes]:
        with open(self.path, "rb") as file:
            file.seek(self.start)
            return file.read().split(b"\n")[:-1]

    def find(self, name: str) -> Profile:
        if (own := self._exactly(name)) is not None:
            return own
        while "." in name:
            name, _, last = name.rpartition(".")
            if (above := self._exactly(name)) is not None:
                # A private or special attribute is a site only by a rule, which has its own line.
                is_special = last.startswith("_") and not above.always
                return Profile(is_open=True) if above.is_open or is_special else SUSPECT
        return SUSPECT

    def _exactly(self, name: str) -> Profile | None:
        key = f"{name} ".encode()
        at = bisect_left(self.lines, key)
        if at < len(self.lines) and self.lines[at].startswith(key):
            return Profile.decode(self.lines[at][len(key) :].decode())
        return None
