"""Clear a file without parsing it.

The screen follows a library's aliases through the bytes of a file and looks each use up in an `Index`. It may
suspect a file that has no site; it must never clear one that has.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from codemods.matching.screen_index import Index, Profile
from codemods.matching.screen_lexing import IMPORTED, WORD, Prose, call_shape, imported_names

_GAP = rb"(?:\s|\\\n|#[^\n]*\n)*+"
# After an alias: its attributes, and then a call, or a sign that the value may be given another name.
_USE = re.compile(
    rb"((?:\.%(word)s|%(gap)s\.%(gap)s%(word)s)*+)"
    rb"(?:%(gap)s(\()(?:[^()=#'\"]++|\([^()#'\"]*+\))*+(\))?|([ \t]*+[\n;#,]|\s*+[,)]|\s*+\Z)|)"
    % {b"word": WORD, b"gap": _GAP}
)
_IMPORT_TAIL = re.compile(
    rb"((?:[ \t]*\.[ \t]*%s)*)(?:[\s\\]+as[\s\\]+(%s)|[\s\\]+import\b%s)?" % (WORD, WORD, IMPORTED)
)
_STRING_ARGUMENT = re.compile(rb"""%s,%s[rRuU]?['"]+([\w.]+)""" % (_GAP, _GAP))
_PATCHERS = (b"patch", b"object", b"getattr", b"setattr", b"delattr", b"import_module")
_LOOK_BACK = 300


def imports(data: bytes, root: str) -> bool:
    """Whether a file, which need not parse, seems to import a package."""
    name = re.escape(root.encode())
    return root.encode() in data and bool(
        re.search(rb"(?:import|from)[\s\\]+(?:[\w.]+(?:\s+as\s+\w+)?[ \t]*,[\s\\]*)*%s\b" % name, data)
    )


class Screening:
    """One file under one index. `imported` are the roots that the file seems to import."""

    def __init__(self, data: bytes, index: Index) -> None:
        self.index = index
        self.imported: set[str] = set()
        self.roots = [root for root in index.outline.roots if root.encode() in data]
        self.data = (
            data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if self.roots and b"\r" in data else data
        )
        self._aliases: list[tuple[bytes, str]] = []
        self._resolved: set[int] = set()  # Where chains end: `np.ptp` is a function, and no method.

    def is_clear(self) -> bool:
        if not self.roots:
            return True
        suspects = [offset for root in self.roots for offset in self._imports(root)]
        for alias, name in self._aliases:  # Assignments lengthen the list meanwhile.
            suspects += self._uses(alias, name)
        if self.imported:
            suspects += self._members()
        prose = Prose(self.data)
        return all(map(prose.holds, sorted(suspects)))

    def _bind(self, alias: bytes, name: str) -> None:
        # `x = x.next` would go on for ever; no library has names that long, so their uses stay suspect.
        if (alias, name) not in self._aliases and name.count(".") < 12 and self.index.profile(name) != _INERT:
            self._aliases.append((alias, name))

    def _before(self, offset: int) -> bytes:
        return self.data[max(offset - _LOOK_BACK, 0) : offset]

    def _imports(self, root: str) -> Iterator[int]:
        """Bind the aliases that imports make, and yield where an import or a string may itself be a site."""
        for found in _finder(root.encode()).finditer(self.data):
            before = self._before(found.start())
            is_string = before.endswith((b'"', b"'"))
            if not (is_string or before.rstrip(b" \t\f\\\n").endswith((b"import", b"from", b","))):
                continue
            line = before[before.rfind(b"\n") + 1 :].rpartition(b";")[2].lstrip()
            tail = _IMPORT_TAIL.match(self.data, found.end())
            if not tail or line.startswith(b">>>") or (line.startswith(b"from ") and b" import " in line):
                continue
            name = root + _dotted(tail[1])
            names = [name]
            if is_string:
                callee = _callee(before.rstrip(b"\"'").rstrip(b"rRuU"))
                if callee is None:
                    continue
                for alias in _targets(callee.rstrip(_NAME_BYTES)) if _is_importer(callee, self.data) else ():
                    self._bind(alias, name)
                    self.imported.add(root)
                names = names if callee.endswith(_PATCHERS) else []
            elif tail[3] is None:
                self._bind(tail[2] or found[0], name if tail[2] else root)
                self.imported.add(root)
            else:
                self.imported.add(root)
                for member, alias in imported_names(tail[3]):
                    if member == "*":
                        yield found.start()
                    else:
                        self._bind(alias, f"{name}.{member}")
                        names.append(f"{name}.{member}")
            if any((profile := self.index.profile(each)).always or profile.bare for each in names):
                yield found.start()

    def _uses(self, alias: bytes, name: str) -> Iterator[int]:
        data, match, profiles = self.data, _USE.match, _profiles(self.index, name)
        has_members = bool(self.index.outline.members)
        for found in _finder(alias).finditer(data):
            use = match(data, found.end())
            assert use
            chain, opening, closing, ending = use.groups()
            if (profile := profiles.get(chain)) is None:
                profile = profiles[chain] = self.index.profile(name + _dotted(chain))
            if has_members:
                self._resolved.add(use.end(1))
            if profile.always:
                yield found.start()
            elif opening:
                may_matter = profile.alarms or (not closing and profile.keywords is not None)
                if may_matter and _is_suspect_call(data, use.end(2), profile):
                    yield found.start()
            elif profile.bare or (
                ending is not None and self._is_passed_on(found.start(), use, name, profile)
            ):
                yield found.start()

    def _is_passed_on(self, start: int, use: re.Match[bytes], name: str, profile: Profile) -> bool:
        """Follow a reference that is assigned, and say whether one that is an argument may be a site."""
        data = self.data
        if data[start - 1 : start] == b"=" and use[4].endswith((b",", b")")):
            return False  # By far the commonest: `dtype=np.float32)`.
        before, name = self._before(start), name + _dotted(use[1])
        if not use[4].endswith(b","):
            for alias in _targets(before, may_be_bracketed=True):
                self._bind(alias, name)
        if (callee := _callee(before)) is None:
            return False
        if callee.endswith(_PATCHERS) and (string := _STRING_ARGUMENT.match(data, use.end(1))):
            patched = self.index.profile(f"{name}.{string[1].decode()}")
            return patched.always or patched.bare
        if callee.endswith(b"partial") or (use[4].endswith(b",") and b"partial as" in data):
            shape = call_shape(data, start)
            return shape is None or profile.suspects(shape[0] - 1, shape[1], is_starred=True)
        # `(np.linalg).solve`: the brackets belong to no call.
        is_grouped = not callee.rstrip(b" ")[-1:].isalnum() or callee.endswith(b" ")
        return is_grouped and bool(_GOES_ON.match(data, use.end(1)))

    def _members(self) -> Iterator[int]:
        if not (words := self.index.outline.members):
            return
        for found in _member_finder(words).finditer(self.data):
            profile = self.index.profile("." + found[1].decode())
            if found.end(1) in self._resolved:
                continue
            if profile.always or (found[2] and _is_suspect_call(self.data, found.end(), profile)):
                yield found.start(1)


_INERT = Profile(is_open=True)
_NAME_BYTES = bytes(byte for byte in range(256) if chr(byte).isalnum() or byte > 127) + b"_."
_GOES_ON = re.compile(rb"\s*\)[\s)]*[.(]")
_COMMENT = re.compile(rb"#[^\n]*\n")


def _is_importer(callee: bytes, data: bytes) -> bool:
    return b"import" in callee[len(callee.rstrip(_NAME_BYTES)) :] or b"import_module as" in data


def _is_suspect_call(data: bytes, start: int, profile: Profile) -> bool:
    shape = call_shape(data, start)
    return shape is None or profile.suspects(*shape)


def _dotted(chain: bytes) -> str:
    return b"".join(_COMMENT.sub(b"", chain).replace(b"\\", b"").split()).decode(errors="replace")


def _callee(before: bytes) -> bytes | None:
    """The text up to the bracket that opens just before a first argument."""
    before = before.rstrip()
    if not before.endswith(b"(") and b"#" in before.rpartition(b"\n")[2]:
        before = _COMMENT.sub(b"\n", before + b"\n").rstrip()
    return before[:-1] if before.endswith(b"(") else None


def _targets(before: bytes, may_be_bracketed: bool = False) -> list[bytes]:
    """The names to which the value that follows is assigned."""
    before = before.rstrip(b" \t\\\n(" if may_be_bracketed else b" \t\\\n")
    if not before.endswith(b"=") or before.endswith((b"==", b"!=", b"<=", b">=")):
        return []
    sides = before.rpartition(b"\n")[2].split(b"=")[:-1]
    names = (side.rstrip()[len(side.rstrip().rstrip(_NAME_BYTES)) :] for side in sides)
    return [name for name in names if name and b"." not in name]


@lru_cache(maxsize=4096)
def _finder(word: bytes) -> re.Pattern[bytes]:
    """The word as a variable. The test of what precedes comes last, so that the search is for a literal."""
    escaped = re.escape(word)
    return re.compile(rb"%s(?<![\w.]%s)\b" % (escaped, escaped) if word.isascii() else escaped)


@lru_cache(maxsize=64)
def _member_finder(words: tuple[str, ...]) -> re.Pattern[bytes]:
    return re.compile(rb"\.[\s\\]*+(%s)\b(%s\()?" % ("|".join(words).encode(), _GAP))


@lru_cache(maxsize=1024)
def _profiles_by_chain(profile: object, name: str) -> dict[bytes, Profile]:
    return {}


def _profiles(index: Index, name: str) -> dict[bytes, Profile]:
    return _profiles_by_chain(index.profile, name)
