"""What every language's reader shares while it looks for a family's names."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

from pathspec import GitIgnoreSpec

from codemods.errors import UsageError
from codemods.findings import Edit
from codemods.renaming.families import Families, Respelling
from codemods.renaming.ledger import Ledger, Site
from codemods.renaming.tree import File, Tree, entry_of
from codemods.rulebook.renames import Rename, RenameKind
from codemods.sources.programs import Program

# These qualify a library's names in prose and in C++, whether or not the project is seen to import them.
WELL_KNOWN = frozenset(
    {
        "absl",
        "at",
        "boost",
        "c10",
        "contextlib",
        "jax",
        "jnp",
        "keras",
        "np",
        "numpy",
        "paddle",
        "pandas",
        "pd",
    }
    | {"Eigen", "std", "tensorflow", "tf", "thrust", "torch"}
)
# The letter of an escape, a format code or a compiler flag is no part of the word after it.
_PREFIX = re.compile(r"\\[abfnrtv]|(?<![\w-])-[DUI](?=\w)")
_POSSIBLE_PREFIX = re.compile(r"%[-.\d]*[dfirs]|(?<![\w-])-l(?=\w)")
_SQL = re.compile(
    r"\W*(?:select\b.*\bfrom|insert into|update\b.*\bset|delete from|(?:create|drop) table)\b", re.I
)
_WORD = r"[^\W\d][\w'-]*"
_GAP = r"[,.;?!]? (?:(?:\S*[{%`(]\S*|\d+) )?"  # A value may stand between two words.
_SENTENCE = re.compile(rf"(?<![\w-]){_WORD}{_GAP}{_WORD}{_GAP}{_WORD}")


@dataclass(frozen=True, slots=True)
class Data:
    """The symbol of a name inside strings that may be data."""

    name: str


@dataclass(frozen=True, slots=True)
class Replacement:
    """A use of a type. It is held if there is a `reason`."""

    start: int
    end: int
    new: str
    rule: Rename
    edits: tuple[Edit, ...] = ()
    reason: str | None = None


@dataclass(eq=False)
class Unit:
    """One text of a file: all of it, or a notebook's code or Markdown.

    `code` is the text as `mask` gives it, if it is code. `prose` has the spans that are read last, when it is
    known which names change. `mentions` are names in strings, which then follow the same names in code.
    """

    file: File
    program: Program
    code: str | None = None
    sites: list[Site] = field(default_factory=list)
    replacements: list[Replacement] = field(default_factory=list)
    prose: list[tuple[int, int]] = field(default_factory=list)
    mentions: list[Site] = field(default_factory=list)
    settled: set[int] = field(default_factory=set)  # Offsets in `prose` of names that are not prose.

    @property
    def text(self) -> str:
        return self.program.text

    def place(self, offset: int) -> str:
        return f"{self.file.path}:{self.program.position(offset).line}"


def is_sentence(text: str) -> bool:
    """Whether a string reads as a message wherever it stands. Keys and scope names have fewer words."""
    return _SENTENCE.search(text) is not None and not _SQL.match(text)


class Survey:
    def __init__(self, renames: Sequence[Rename], tree: Tree, ledger: Ledger, carry_out: bool) -> None:
        self.tree = tree
        self.ledger = ledger
        self.carry_out = carry_out
        self.families = Families([rule for rule in renames if rule.kind is RenameKind.FAMILY])
        self.types = [rule for rule in renames if rule.kind is RenameKind.TYPE]
        self.packages = {package for rule in renames for package in rule.packages}
        self.data_keys: set[str] = set()  # Names that settings, options and dictionaries define.
        self.reported: set[str] = set()  # Folders that have their finding.
        self._filters = {rule: (_spec(rule, rule.include), _spec(rule, rule.exclude)) for rule in renames}
        self._subsets = {self.families.rules: self.families}
        self._local: dict[str, Families] = {}

    def applies(self, rule: Rename, name: str) -> bool:
        """Whether a rule's path filters let a file or folder through."""
        include, exclude = self._filters[rule]
        return (not rule.include or include.match_file(name)) and not exclude.match_file(name)

    def families_in(self, name: str) -> Families:
        if name not in self._local:
            rules = tuple(rule for rule in self.families.rules if self.applies(rule, name))
            if rules not in self._subsets:
                self._subsets[rules] = Families(rules)
            self._local[name] = self._subsets[rules]
        return self._local[name]

    def define(self, symbol: Hashable, name: str, file: File) -> None:
        """A definition is renamed by the rules that cover its file. Its uses follow it wherever they are."""
        respelling = self.families_in(file.name).rename(name)
        if respelling is None:
            self.ledger.pin(symbol, f"{file.path}, which the rule leaves alone")
        elif self.carry_out and not file.given:
            self.ledger.pin(symbol, f"{file.path}, which is not among the files to change")
        else:
            self.ledger.define(symbol, respelling)

    def add(self, unit: Unit, start: int, respelling: Respelling, symbol: Hashable) -> None:
        if unit.file.given:
            unit.sites.append(Site(start, respelling, symbol))
        elif self.carry_out:
            self.ledger.hold(
                symbol, f"is used at {unit.place(start)}, which is not among the files to change"
            )

    def add_data(self, unit: Unit, start: int, name: str, what: str = "a string") -> None:
        if unit.file.given and (respelling := self.families_in(unit.file.name).rename(name)):
            self.ledger.define(Data(name), respelling)
            self.ledger.hold_key(Data(name), f"must match {what} at {unit.place(start)}, which may be data")
            own = f"stands in {what} that may be data, such as a key, a scope or an op name"
            unit.sites.append(Site(start, respelling, Data(name), reason=own))

    def add_path(self, unit: Unit, start: int, respelling: Respelling) -> bool:
        """Make a name follow its file or folder. False if it is not part of a path into the project."""
        name = self.tree.named_at(unit.text, start, unit.file)
        if name and unit.file.given and (name in self.tree.folders or self.tree.files[name].language.moves):
            self.add(unit, start, respelling, entry_of(name))
        return name is not None

    def hits(self, text: str, start: int, end: int) -> Iterator[tuple[int, Respelling]]:
        """The names and phrases of the families in a span of text that is not code."""
        part = text[start:end]
        if self.families.may_be_in(part):
            part = _PREFIX.sub(_blank, part)
            readings = dict.fromkeys((_POSSIBLE_PREFIX.sub(_blank, part), part))
            # Where both readings have a name that ends at one place, the later and longer one counts.
            found = (hit for reading in readings for hit in self.families.find(reading, phrases=True))
            by_end = {offset + len(hit.old): (start + offset, hit) for offset, hit in found}
            yield from (by_end[end] for end in sorted(by_end))


def _blank(found: re.Match[str]) -> str:
    return "\0" * len(found[0])


def _spec(rule: Rename, patterns: Sequence[str]) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines(patterns, backend="simple")
    except ValueError as error:
        raise UsageError(f"{rule.path or 'rename'}: {rule.id!r} has a bad path filter: {error}") from error
