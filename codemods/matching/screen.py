"""Clear a file without parsing it.

The screen follows a library's aliases through the bytes of a file and looks each use up in an `Index`. It may
suspect a place that is no site; it must never pass over one that is.
"""

import re
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from itertools import compress, filterfalse, repeat

from stringzilla import contains

from codemods.matching.screen_index import INERT, SUSPECT, Index, Profile
from codemods.matching.screen_lexing import (
    GAP,
    IMPORTED,
    VARIABLE,
    WORD,
    Iterators,
    Prose,
    assigned_to,
    call_shape,
    callee_before,
    dotted,
    imported_names,
    last_name,
    occurrences,
    variable_offsets,
    with_lf,
)

# Arguments up to the next keyword, as long as they are simple. A colon may end a lambda's defaults.
_RUN = rb"""(?>(?:[^,()=#:'"]++|,\s*+(?!\w++\s*+=)|\([^()#'"]*+\)|'(?!'')[^'\\\n]*+'|"(?!"")[^"\\\n]*+")*)"""
_KEYWORD = rb"(?:,?\s*+(\w++)\s*+=(?!=)%s)?" % _RUN
# In the next two, the first choice is only a quick way through the commonest case.
_ATTRIBUTES = rb"\.[\w.]++(?=[(,)])|(?>(?:%s\.%s%s)*)" % (GAP, GAP, WORD)
_ARGUMENTS = rb"""[^()=#:'"]*+(?=\))|\s*+(?:(?!\w++\s*+=)%s)?%s""" % (_RUN, _KEYWORD * 2)
# One use of an alias. Its groups are its shape, and the few shapes of a whole run are each judged once.
_USE = re.compile(
    rb"((?<==)|(?<=, ))?%s(%s)" % (VARIABLE, _ATTRIBUTES)
    + rb"(?:(\(|%s\()(?:%s)(\))?|(\s*+[,)])|([ \t]*+(?:[\n;#]|\Z))|)" % (GAP, _ARGUMENTS)
)
_LATER, _WORD, _CHAIN, _OPENING, _ARGUMENT, _STATEMENT = 1, 2, 3, 4, 8, 9
_SPACE = rb"(?:[ \t\f]|\\\n)"
_IMPORT_TAIL = re.compile(
    rb"((?:%s*\.%s*%s)*)(?:%s+as%s+(%s)|%s+import\b%s)?"
    % (_SPACE, _SPACE, WORD, _SPACE, _SPACE, WORD, _SPACE, IMPORTED)
)
_PATCHERS = (b"patch", b"object", b"getattr", b"setattr", b"delattr", b"import_module")
# A bracket on the next line may open a call, or a new statement after an assignment.
_AMBIGUOUS = Profile(always=True)
_LOOK_BACK = 300
_MAX_DEPTH = 12
FEW_MEMBERS = 10  # Seeking this many one by one is faster than the pattern for all.

_Shape = tuple[bytes | None, ...]


def imports(data: bytes, root: str) -> bool:
    """Whether a file, which need not parse, seems to import a package."""
    name = re.escape(root.encode())
    return contains(data, root) and bool(
        re.search(rb"(?:import|from)[\s\\]+(?:[\w.]+(?:\s+as\s+\w+)?[ \t]*,[\s\\]*)*%s\b" % name, data)
    )


class Screening:
    """One file under one index. Offsets are into `data`, which has LF line ends.

    `suspects` are where a site may be. `imported` maps the offset of each import to its package. With
    `is_unplaced`, as after a star import, the suspects do not say where the sites are.
    """

    def __init__(self, data: bytes, index: Index) -> None:
        self.data = with_lf(data)
        self.index = index
        self.imported: dict[int, str] = {}
        self.is_unplaced = False
        self._iterators = Iterators(self.data)
        self._bound: set[tuple[bytes, str]] = set()
        self._aliases: list[tuple[bytes, str]] = []
        self._uses: list[tuple[bytes, str, list[re.Match[bytes]]]] = []
        hits = [offset for root in index.outline.roots for offset in self._imports(root)]
        self._imported_aliases = len(self._aliases)
        for alias, name in self._aliases:  # Assignments lengthen the list meanwhile.
            hits += self._suspect_uses(alias, name)
        if self.imported and index.outline.members:
            hits += self._members()
        self.suspects = list(filterfalse(Prose(self.data).holds, sorted(hits)))

    def _bind(self, alias: bytes, name: str) -> None:
        profile = self.index.profile(name)
        # All uses of a suspect alias are suspect, whatever else it stands for; so `x = x.next` ends.
        key = (alias, "" if profile.always else name)
        if profile != INERT and key not in self._bound and name.count(".") < _MAX_DEPTH:
            self._bound.add(key)
            self._aliases.append((alias, name))

    def _before(self, offset: int) -> bytes:
        return self.data[offset - _LOOK_BACK if offset > _LOOK_BACK else 0 : offset]

    def _imports(self, root: str) -> Iterator[int]:
        """Bind the aliases that imports make, and yield where an import or a string may itself be a site."""
        word = root.encode()
        for start in variable_offsets(self.data, word):
            before = self._before(start)
            is_string = before.endswith((b'"', b"'"))
            if not (is_string or before.rstrip(b" \t\f\\\n").endswith((b"import", b"from", b","))):
                continue
            line = before.rpartition(b"\n")[2].rpartition(b";")[2].lstrip()
            is_foreign = line.startswith(b">>> ") or (line.startswith(b"from ") and b" import " in line)
            if is_foreign or not (tail := _IMPORT_TAIL.match(self.data, start + len(word))):
                continue
            name = root + dotted(tail[1])
            if is_string:
                is_suspect = self._string(start, before, name)
            elif tail[3] is None:
                if not (b"import" in line or b"\\\n" in before):
                    continue
                self._bind(tail[2] or word, name if tail[2] else root)
                is_suspect = self._is_suspect_name(name)
            else:
                names = [(f"{name}.{member}", alias) for member, alias in imported_names(tail[3])]
                for full, alias in names:
                    self._bind(alias, full)
                is_suspect = any(alias == b"*" or self._is_suspect_name(full) for full, alias in names)
                self.is_unplaced |= any(alias == b"*" for _, alias in names)
            if not is_string:
                self.imported[start] = root
            if is_suspect:
                yield start

    def _is_suspect_name(self, name: str) -> bool:
        profile = self.index.profile(name)
        return profile.always or profile.bare

    def _string(self, start: int, before: bytes, name: str) -> bool:
        """`np = importorskip("numpy")` is an import, and `mock.patch("numpy.product")` may be a site."""
        callee = callee_before(before.rstrip(b"\"'").rstrip(b"rRuU"))
        if callee is None:
            return False
        function = last_name(callee)
        if b"import" in function or b"import_module as" in self.data:
            for alias in assigned_to(callee.removesuffix(function)):
                self._bind(alias, name)
                self.imported[start] = name.partition(".")[0]
        return function.endswith(_PATCHERS) and self._is_suspect_name(name)

    def _suspect_uses(self, alias: bytes, name: str) -> Iterator[int]:
        data, known = self.data, _shapes_of(self.index.profile, alias, name)
        # Nearly all of a run's uses pass through this line, so they stay out of the interpreter's loop.
        uses = list(filter(None, map(_USE.match, repeat(data), occurrences(data, alias))))
        self._uses.append((alias, name, uses))
        profiles = list(map(known.__getitem__, map(re.Match.groups, uses)))
        for use, profile in zip(compress(uses, profiles), filter(None, profiles), strict=True):
            self.is_unplaced |= profile is _AMBIGUOUS
            if use[_OPENING]:
                is_suspect = profile.always or self._is_suspect_call(use.end(_OPENING), profile)
            else:
                is_suspect = self._is_passed_on(use, name, profile) or profile.always or profile.bare
            if is_suspect:
                yield use.start()

    def _is_passed_on(self, use: re.Match[bytes], name: str, profile: Profile) -> bool:
        """Follow a reference that is assigned, and say whether one that is an argument may be a site."""
        data, start, is_argument = self.data, use.start(), use[_ARGUMENT] is not None
        if is_argument and use[_LATER] is not None:
            return False
        before = self._before(start)
        if not before.rstrip().endswith((b"=", b"(", b"\\")) and b"#" not in before:
            return False
        name += dotted(use[_CHAIN])
        is_first_of_several = is_argument and use[_ARGUMENT].endswith(b",")
        is_alone = is_argument or use[_STATEMENT] is not None
        for alias in () if is_first_of_several or not is_alone else assigned_to(before.rstrip(b" \t\\\n(")):
            self._bind(alias, name)
        if (callee := callee_before(before)) is None:
            return False
        after = use.end(_CHAIN)
        if callee.endswith(_PATCHERS):
            string = re.compile(rb"""%s,%s[rRuU]?['"]+([\w.]+)""" % (GAP, GAP)).match(data, after)
            return string is not None and self._is_suspect_name(f"{name}.{string[1].decode()}")
        if callee.endswith(b"partial") or (is_first_of_several and self._renames_partial):
            shape = call_shape(data, start)
            return shape is None or profile.suspects(shape[0] - 1, shape[1])
        # `(np.linalg).solve`: the brackets belong to no call.
        return not last_name(callee) and bool(re.compile(rb"\s*\)[\s)]*[.(]").match(data, after))

    @cached_property
    def _renames_partial(self) -> bool:
        return b"partial as" in self.data

    @cached_property
    def _chains_by_end(self) -> dict[int, tuple[str, bytes]]:
        imported = self._uses[: self._imported_aliases]
        own = ((name, use) for alias, name, uses in imported for use in uses if use[_WORD] == alias)
        return {use.end(_CHAIN): (name, use[_CHAIN]) for name, use in own}

    def _is_in_a_module(self, end: int) -> bool:
        """`np.ptp` is a function and no method, but `array.ptp` may be one even if `array` is imported."""
        if end not in self._chains_by_end:
            return False
        name, chain = self._chains_by_end[end]
        return self.index.profile((name + dotted(chain)).rpartition(".")[0]).is_module

    def _members(self) -> Iterator[int]:
        words = self.index.outline.members
        if len(words) <= FEW_MEMBERS and not any(map(contains, repeat(self.data), words)):
            return
        for found in _member_finder(words).finditer(self.data):
            word = found[1].lstrip(b" \t\n\\")
            profile = self.index.profile("." + word.decode())
            is_suspect = profile.always or (found[2] and self._is_suspect_call(found.end(), profile))
            if is_suspect and not self._is_in_a_module(found.end(1)):
                yield found.start()

    def _is_suspect_call(self, start: int, profile: Profile) -> bool:
        shape = call_shape(self.data, start)
        return shape is None or profile.suspects(*shape, lambda: self._iterators.at(start))


@lru_cache(maxsize=64)
def _member_finder(words: tuple[str, ...]) -> re.Pattern[bytes]:
    choice = "|".join(words).encode()
    return re.compile(rb"\.(%s|[\s\\]++(?:%s))\b(%s\()?" % (choice, choice, GAP))


class _Shapes(dict[_Shape, Profile | None]):
    """The shapes of the uses of one name, each judged when it is first met."""

    def __init__(self, profile: Callable[[str], Profile], alias: bytes, name: str) -> None:
        self._profile, self._alias, self._name = profile, alias, name

    def __missing__(self, shape: _Shape) -> Profile | None:
        return self.setdefault(shape, self._judge(shape))

    def _judge(self, shape: _Shape) -> Profile | None:
        """None if no use of this shape is a site, and otherwise the profile for a closer look."""
        later, word, chain, opening, *keywords, closing, argument, statement = shape
        if word != self._alias:
            return None
        name = self._name + dotted(chain or b"")
        profile = self._profile(name) if name.isascii() else SUSPECT  # Python reads some letters as others.
        if opening and b"\n" in opening and profile != INERT:
            return _AMBIGUOUS
        if profile.always or profile.bare:
            return profile
        if not opening:
            # By far the commonest is `dtype=np.float32)`, which passes nothing on to a name.
            is_passed_on = statement or (argument and later is None)
            return profile if is_passed_on and profile != INERT else None
        if not closing:
            return profile if profile.triggers else None
        # The shape has every keyword of the call, but not the number of its other arguments.
        passed = [word.decode() for word in keywords if word]
        return profile if any(profile.suspects(count, passed) for count in profile.counts()) else None


_shapes_of = lru_cache(maxsize=4096)(_Shapes)
