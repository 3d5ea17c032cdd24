"""What a run asks of the engine."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase


@dataclass(frozen=True, slots=True)
class Project:
    """What the rest of the project says about one program. Each question is asked only when it matters.

    `origin` follows re-exports: it maps an imported dotted name (a relative one keeps its leading dots)
    such as `.backend.K.mean` to `keras.backend.mean`, and gives any other name back. `defines` says whether a
    class of the project has a method or attribute of this name. `exports` says whether other modules may
    import this top-level name from the program. `floor` is the oldest version of a library that the project
    declares, and `names` are the names in it that the project's files spell, each with one such file.
    `possible` is as `origin`, but also follows a variable that holds the library only on some machines.
    """

    origin: Callable[[str], str] = lambda name: name
    defines: Callable[[str], bool] = lambda name: False
    exports: Callable[[str], bool] = lambda name: False
    possible: Callable[[str], str] = lambda name: name
    floor: Callable[[str], str | None] = lambda library: None
    names: Callable[[str], Mapping[str, str]] = lambda library: {}


@dataclass(frozen=True, slots=True)
class Options:
    """`floors` and `ceilings` give, by library, the oldest and newest version that the project supports.

    A library that is not listed has the newest version for both. `migrate` ignores the ceilings. Without
    `edits`, findings have verdicts and replacements but no edits, and libcst is seldom loaded. `run_editor`
    makes each call that needs libcst, which can be pickled, so that another process may.
    """

    migrate: bool = False
    edits: bool = True
    floors: Mapping[str, str] = field(default_factory=dict)
    ceilings: Mapping[str, str] = field(default_factory=dict)
    assume_float: bool = False
    unsafe: bool = False
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    project: Project = Project()
    run_editor: Callable[[Callable[[], str]], str] = operator.call

    def wants(self, rule: str) -> bool:
        return (not self.select or names_rule(self.select, rule)) and not names_rule(self.ignore, rule)


def names_rule(patterns: tuple[str, ...], rule: str) -> bool:
    """Whether a pattern stands for `pack/id`: in full, by the pack or by the id, with `*` as a wildcard."""
    return any(fnmatchcase(name, pattern) for pattern in patterns for name in (rule, *rule.split("/", 1)))
