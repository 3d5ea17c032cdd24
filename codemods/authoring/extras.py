"""Further examples, in files beside the rules. Only `rules test` reads them, so they cost a run nothing."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import product
from pathlib import Path
from string import Template

from codemods.errors import UsageError
from codemods.rulebook.loading import blame, read_toml
from codemods.rulebook.rules import Example, RuleFile, api_of
from codemods.rulebook.tables import Table
from codemods.syntax.nodes import is_under

_FILE_KEYS = ("setup", "example", "versions", "unavailable")
_EXAMPLE_KEYS = ("names", "code", "vary", "inputs", "setup", "version", "was", "unsafe")


@dataclass(frozen=True, slots=True)
class Extra:
    """A use of one old name. `was` stands in for its old side, if no version that has the name installs.

    `version` overrides the name's own. With `unsafe`, the verifier may hold the rewrite, and what
    `--unsafe-fixes` writes is run.
    """

    name: str
    example: Example
    was: str | None = None
    unsafe: bool = False
    version: str | None = None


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

    @property
    def other_versions(self) -> set[str]:
        return {*self.versions, *(each.version for each in self.examples if each.version)}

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


def _names(pattern: str, file: RuleFile) -> list[str]:
    """The names of rules and moves that a pattern matches, or else a name under one of them."""
    if names := sorted(name for name in file.names if fnmatchcase(name, pattern)):
        return names
    if not (api_of(pattern) and any(is_under(pattern, name) for name in file.names)):
        raise UsageError(f"no rule or move is about {pattern}")
    return [pattern]


def _examples(table: Table, head: Table, file: RuleFile) -> Iterator[Extra]:
    code, was = table.required("code"), table.text("was")
    setup = "".join(text.rstrip("\n") + "\n" for text in (head.text("setup"), table.text("setup")) if text)
    if not table.texts("names"):
        raise UsageError(f"example {code!r}: `names` is missing")
    varied = table.mapping("vary")
    for word, choices in varied.items():
        if not (choices and isinstance(choices, list) and all(isinstance(each, str) for each in choices)):
            raise UsageError(f"example {code!r}: `vary.{word}` must be a list of strings")
    names = [name for pattern in table.texts("names") for name in _names(pattern, file)]
    for name, *choices in product(names, *varied.values()):
        words = dict(zip(varied, choices, strict=True), name=name, last=name.rpartition(".")[2])
        before, its_setup = (Template(text).safe_substitute(words) for text in (code, setup))
        example = Example(before, setup=its_setup, inputs=table.pairs("inputs"))
        yield Extra(
            name,
            example,
            was and Template(was).safe_substitute(words),
            table.flag("unsafe"),
            table.version("version"),
        )
