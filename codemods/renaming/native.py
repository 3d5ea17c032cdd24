"""Names in C, C++, CUDA and protobuf.

There is no compiler here, so a name is one symbol across the project's headers, and is the project's unless
it is qualified by another's namespace or could only come from a system header.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from codemods.findings import FileError
from codemods.renaming.families import Respelling
from codemods.renaming.lexing import Lexed, Token, lex
from codemods.renaming.survey import WELL_KNOWN, Survey, Unit, is_sentence
from codemods.renaming.tree import HEADER_SUFFIXES, Language
from codemods.renaming.type_rules import replace_tokens

INCLUDE = re.compile(
    r'^[ \t]*(?:#[ \t]*include|import(?: public| weak)?)[ \t]*([<"])([^>"\n]+)', re.MULTILINE
)
_NAMESPACE = re.compile(r"\b(?:namespace|class|struct|message)\s+([\w:]+)\s*[{:]|\bpackage\s+([\w.]+)")
_USING = re.compile(r"\busing\s+namespace\s+(?:::)?(\w+)")
_MESSAGE = re.compile(
    r"<<|\bthrow\b|printf|puts|(?i:log|error|fail|warn|assert|check|exception|pragma message)"
)
_EXTENSION = re.compile(r"(?:PYBIND11_MODULE|NB_MODULE|TORCH_LIBRARY(?:_IMPL)?)\s*\(\s*\Z|PyInit_")
_NOT_TYPES = frozenset(
    {"and", "case", "co_return", "delete", "else", "goto", "if", "ifdef", "ifndef", "new", "not", "or"}
    | {"const", "private", "protected", "public", "return", "sizeof", "throw", "typename", "undef", "virtual"}
)
_AFTER_DECLARED = frozenset(";,=({[):")
_OPENERS = frozenset({"class", "define", "enum", "message", "namespace", "rpc", "service", "struct", "union"})
_STANDARD_NAMES = frozenset(
    {"array", "deque", "list", "map", "pair", "queue", "set", "stack", "tuple", "vector"}
)

_Scope = tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Native:
    """A name of the project's headers, or one that `file` declares for itself."""

    name: str
    file: str | None = None


@dataclass(frozen=True, slots=True)
class _Use:
    index: int
    token: Token
    scope: _Scope
    declares: bool
    declares_member: bool


def _uses(tokens: Sequence[Token]) -> Iterator[_Use]:
    """Each name with the blocks around it. Parameters count as inside the block that follows them."""
    scope: _Scope = ()
    heads = [""]  # For each open block, the keyword that opened it, if it is a type's.
    statement, depth, head = 0, 0, ""
    for index, token in enumerate(tokens):
        match token.text:
            case "(" | ")":
                depth = depth + 1 if token.text == "(" else max(depth - 1, 0)
            case "{":
                heads.append("" if tokens[index - 1].text == ")" else head)
                scope, statement, depth, head = (*scope, statement), index, 0, ""
            case "}":
                del heads[max(len(heads) - 1, 1) :]
                scope, statement = scope[:-1], index
            case ";" if not depth:
                statement, head = index, ""
            case "enum" | "class" | "struct" | "union" | "message" | "oneof":
                head = head or token.text
            case name if name.isidentifier():
                declares = _declares(tokens, index, heads[-1] == "enum")
                is_member = declares and bool(heads[-1]) and not depth
                yield _Use(index, token, (*scope, statement) if depth else scope, declares, is_member)


def _declares(tokens: Sequence[Token], index: int, in_enum: bool) -> bool:
    before = [token.text for token in tokens[max(index - 3, 0) : index]]
    third, second, last = ["", "", "", *before][-3:]
    after = tokens[index + 1].text if index + 1 < len(tokens) else ";"
    if last in _OPENERS or (in_enum and last in "{,") or (last == "using" and after == "="):
        return True
    if last == "(":  # The first argument of a macro such as TEST or DEFINE_int32 makes a name.
        return third in ";{}" and second.startswith(("TEST", "DEFINE_", "DECLARE_", "ABSL_FLAG"))
    if last in ("*", "&", "&&") and not (third.isidentifier() or third in ("", *";{}(,<:", "::")):
        return False
    typed = second if last in ("*", "&", "&&") else last
    return after in _AFTER_DECLARED and (typed == ">" or (typed.isidentifier() and typed not in _NOT_TYPES))


def _qualifier(tokens: Sequence[Token], index: int, separator: str) -> str | None:
    """The outermost name in `a::b::name`."""
    root = None
    while index >= 2 and tokens[index - 1].text == separator and tokens[index - 2].text.isidentifier():
        index -= 2
        root = tokens[index].text
    return root if root not in _NOT_TYPES else None


class NativeReader:
    def __init__(self, survey: Survey, units: Sequence[Unit]) -> None:
        self.survey = survey
        self.lexed = {
            unit: lex(unit.text, protobuf=unit.file.language is Language.PROTOBUF) for unit in units
        }
        self.uses = {unit: list(_uses(lexed.tokens)) for unit, lexed in self.lexed.items()}
        self.declared = {unit: {use.token.text for use in self.uses[unit] if use.declares} for unit in units}
        headers = [unit for unit in units if unit.file.name.lower().endswith(HEADER_SUFFIXES)]
        self.shared = {name for unit in headers for name in self.declared[unit]}
        self.anywhere = {name for names in self.declared.values() for name in names}
        spaces = ("".join(found) for lexed in self.lexed.values() for found in _NAMESPACE.findall(lexed.code))
        self.namespaces = survey.packages | {
            part for space in spaces for part in re.findall(r"\w+", space)
        } - {"std"}
        self.members = {use.token.text for uses in self.uses.values() for use in uses if use.declares_member}

    def read(self) -> None:
        for unit, lexed in self.lexed.items():
            unit.code = lexed.code
            unit.prose += lexed.comments
            includes = [found for found in INCLUDE.finditer(unit.text) if lexed.code[found.start(1)] != " "]
            self._read_includes(unit, includes)
            self._read_strings(unit, lexed, {found.start(1) for found in includes})
            self._read_names(unit, lexed, includes)
            replace_tokens(self.survey, unit, lexed.tokens)

    def protobuf_names(self) -> set[str]:
        """The names that generated Python modules will have."""
        units = (unit for unit in self.declared if unit.file.language is Language.PROTOBUF)
        return {name for unit in units for name in self.declared[unit]}

    def collisions(self) -> Iterator[FileError]:
        """Two declarations that would get one name, where one is in reach of the other."""
        for unit, uses in self.uses.items():
            fates = ((site, self.survey.ledger.fate(site.symbol)) for site in unit.sites)
            new = {site.start: fate.respell(site.respelling).new for site, fate in fates if fate.renamed}
            named: dict[str, list[_Use]] = {name: [] for name in new.values()}
            for use in uses:
                named.get(new.get(use.token.start, use.token.text), []).append(use)
            for name, same in named.items():
                if pair := _clash(same):
                    first, second = (f"`{use.token.text}` at {unit.place(use.token.start)}" for use in pair)
                    line = unit.program.position(pair[0].token.start).line
                    yield FileError(unit.file.path, f"{first} and {second} would both be `{name}`", line)

    def _read_includes(self, unit: Unit, includes: Sequence[re.Match[str]]) -> None:
        for found in includes:
            for start, respelling in self.survey.hits(unit.text, *found.span(2)):
                is_standard = found[1] == "<" and "." not in found[2]
                if is_standard or self.survey.add_path(unit, start, respelling):
                    continue
                is_named = found[2].partition("/")[0] in self.survey.packages
                if is_named or found[1] == '"':
                    self.survey.add(unit, start, respelling, found[2])
                if is_named:
                    self.survey.define(found[2], respelling.old, unit.file)

    def _read_strings(self, unit: Unit, lexed: Lexed, includes: set[int]) -> None:
        for start, end in lexed.strings:
            text = unit.text[start:end]
            if start in includes or not (hits := list(self.survey.hits(unit.text, start, end))):
                continue
            statement = lexed.code[max(lexed.code.rfind(mark, 0, start) for mark in ";{}") + 1 : start]
            is_compared = statement.rstrip().endswith(("==", "!=", "["))
            if not is_compared and (is_sentence(text) or (" " in text and _MESSAGE.search(statement))):
                unit.prose.append((start, end))
                continue
            for offset, respelling in hits:
                if not self.survey.add_path(unit, offset, respelling):
                    self.survey.add_data(unit, offset, respelling.old)

    def _read_names(self, unit: Unit, lexed: Lexed, includes: Sequence[re.Match[str]]) -> None:
        is_protobuf = unit.file.language is Language.PROTOBUF
        imported: set[str] = set()  # By `using std::stack`.
        opened = "std" in _USING.findall(lexed.code)
        header = self._system_header(unit, includes)
        for use in self.uses[unit]:
            name, start = use.token.text, use.token.start
            respelling = self.survey.families.rename(name)
            if respelling is None or any(found.start(2) <= start < found.end(2) for found in includes):
                continue
            root = _qualifier(lexed.tokens, use.index, "." if is_protobuf else "::")
            if root and self._is_anothers(root, name):
                if re.search(r"\busing\s+[\w:]*\Z", lexed.code[max(start - 200, 0) : start]):
                    imported.add(name)
                continue
            after = lexed.code[use.token.end : use.token.end + 40].lstrip()
            is_template = name in _STANDARD_NAMES and opened and after.startswith("<")
            is_imported = name in imported and (name not in self.declared[unit] or after.startswith("<"))
            if not is_protobuf and self._is_unknown_member(lexed.tokens, use):
                self.survey.ledger.hold(use, "is a member that no class of the project declares")
                self.survey.add(unit, start, respelling, use)
            elif root or not (is_template or is_imported):
                self._add(unit, use, respelling, header)

    def _is_anothers(self, root: str, name: str) -> bool:
        """A project may add to a library's namespace, as custom ops do, without owning the rest of it."""
        if root in WELL_KNOWN and root not in self.survey.packages:
            return root not in self.namespaces or name not in self.anywhere
        return root.islower() and root not in self.namespaces

    def _is_unknown_member(self, tokens: Sequence[Token], use: _Use) -> bool:
        """`array.stack()` is not a local `stack`. A longer name may be from a header that is not here."""
        name = use.token.text
        is_access = use.index > 0 and tokens[use.index - 1].text in (".", "->") and not use.declares
        is_common = name in self.anywhere or (name.isalpha() and name.islower())
        return is_access and is_common and name not in self.members

    def _add(self, unit: Unit, use: _Use, respelling: Respelling, header: str | None) -> None:
        survey, name, start = self.survey, use.token.text, use.token.start
        is_local = name in self.declared[unit] and name not in self.shared
        symbol = Native(name, unit.file.name if is_local else None)
        is_covered = survey.families_in(unit.file.name).rename(name) is not None
        if use.declares or (name not in self.shared and not is_local and is_covered and unit.file.given):
            survey.define(symbol, name, unit.file)
        elif name not in self.anywhere:
            return
        if name not in self.anywhere and header:
            survey.ledger.hold(symbol, f"is not declared in the project, and may come from <{header}>")
        if _EXTENSION.search(unit.text, max(start - 40, 0), start) or name.startswith("PyInit_"):
            survey.ledger.hold_key(symbol, "names an extension module, which Python loads by that name")
        if is_local and use.declares and not use.scope and is_covered:
            survey.ledger.link(symbol, Native(name))  # Other files may declare it `extern`.
        survey.add(unit, start, respelling, symbol)

    def _system_header(self, unit: Unit, includes: Sequence[re.Match[str]]) -> str | None:
        """A header of another's that may declare unqualified names, unless one of ours is missing too."""
        unknown = [found for found in includes if not self.survey.tree.find(found[2], unit.file)]
        for found in unknown:
            top = found[2].partition("/")[0]
            if top in self.survey.packages or (found[1] == '"' and top not in (*WELL_KNOWN, "third_party")):
                return None
        return next((found[2] for found in unknown if "." in found[2] or found[2][0] == "c"), None)


def _clash(uses: Sequence[_Use]) -> tuple[_Use, _Use] | None:
    if len({use.token.text for use in uses}) < 2:
        return None
    declarations = [use for use in uses if use.declares]
    for inner in declarations:
        for outer in declarations:
            if inner.token.text != outer.token.text and inner.scope[: len(outer.scope)] == outer.scope:
                hidden = (use for use in uses if use.token.text == outer.token.text)
                if any(use.scope[: len(inner.scope)] == inner.scope for use in hidden):
                    return inner, outer
    return None
