"""Further examples, in files beside the rules. Only `rules test` reads them, so they cost a run nothing."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import product
from pathlib import Path
from string import Template

from codemods.errors import UsageError
from codemods.rulebook.loading import blame, read_toml
from codemods.rulebook.rules import Example, RuleFile
from codemods.rulebook.tables import Table

_FILE_KEYS = ("setup", "example", "versions", "unavailable")
_EXAMPLE_KEYS = ("names", "code", "vary", "inputs", "setup", "was")


@dataclass(frozen=True, slots=True)
class Extra:
    """A use of one old name. `was` stands in for its old side, if no version that has the name installs."""

    name: str
    example: Example
    was: str | None = None


@dataclass(frozen=True, slots=True)
class Extras:
    """`versions` has patterns of old names by the version that their old side runs on."""

    examples: tuple[Extra, ...] = ()
    versions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    unavailable: tuple[str, ...] = ()

    def versions_of(self, name: str) -> tuple[str | None, ...]:
        """Where the old side of a name runs. None is the version that the rules start from."""
        listed = (version for version, patterns in self.versions.items() if _matches(name, patterns))
        return tuple(listed) or (None,)

    def is_unavailable(self, name: str) -> bool:
        return _matches(name, self.unavailable)


def _matches(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(name, each) or fnmatchcase(name, f"{each}.*") for each in patterns)


def read_extras(file: RuleFile) -> Extras:
    """`mine.examples.toml` for `mine.toml`, and `examples/*.toml` in a folder of rules."""
    beside = file.path.with_suffix(".examples.toml")
    paths: list[Path] = sorted(file.path.glob("examples/*.toml")) if file.path.is_dir() else [beside]
    examples: list[Extra] = []
    versions: dict[str, tuple[str, ...]] = {}
    unavailable: list[str] = []
    for path in filter(Path.exists, paths):
        with blame(str(path)):
            table = Table(read_toml(path), _FILE_KEYS, "a file of examples")
            for values in table.items("example"):
                examples += _examples(Table(values, _EXAMPLE_KEYS, "an example"), table, file)
            listed = Table(table.mapping("versions"), tuple(table.mapping("versions")), "`versions`")
            for version in listed.values:
                versions[version] = (*versions.get(version, ()), *listed.texts(version))
            unavailable += table.texts("unavailable")
    return Extras(tuple(examples), versions, tuple(unavailable))


def _examples(table: Table, head: Table, file: RuleFile) -> Iterator[Extra]:
    code, was = table.required("code"), table.text("was")
    setup = "".join(text.rstrip("\n") + "\n" for text in (head.text("setup"), table.text("setup")) if text)
    if not table.texts("names"):
        raise UsageError(f"example {code!r}: `names` is missing")
    varied = Table(table.mapping("vary"), tuple(table.mapping("vary")), "`vary`")
    for name, *choices in product(table.texts("names"), *map(varied.texts, varied.values)):
        parts = name.split(".")
        if file.names.isdisjoint(".".join(parts[:length]) for length in range(1, len(parts) + 1)):
            raise UsageError(f"example {code!r}: no rule or move is about {name}")
        words = dict(zip(varied.values, choices, strict=True), name=name, last=parts[-1])
        before, its_setup = (Template(text).safe_substitute(words) for text in (code, setup))
        example = Example(before, setup=its_setup, inputs=table.pairs("inputs"))
        yield Extra(name, example, was and Template(was).safe_substitute(words))
