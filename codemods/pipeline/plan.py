"""What applies to each file of a run: settings, rule files and target versions. All is loaded on demand."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from codemods.errors import UsageError
from codemods.findings import FileReport
from codemods.matching.screen import FEW_MEMBERS
from codemods.matching.screen_index import Index, read_index
from codemods.pipeline.workers import in_parent
from codemods.rulebook.packs import pack_names
from codemods.rulebook.settings import Settings
from codemods.rulebook.targets import (
    COMPANIONS,
    Declarations,
    Target,
    choose_target,
    companion_target,
    parse_targets,
)
from codemods.sources.discovery import common_folder

if TYPE_CHECKING:
    from codemods.matching.options import Options, Project
    from codemods.rulebook.rules import RuleFile


class Request(NamedTuple):
    """One run of `check`, `fix` or `migrate`.

    `options` come from the command line. `keep_text` asks for the edits and the text of each file, and
    `keep_graphs` for the op graphs. `contents` stand in for files of those names, and are never written.
    `rule_files` are used in place of the rules that options or settings name.
    """

    command: str
    paths: Sequence[str]
    options: Settings = Settings()
    write: bool = False
    keep_text: bool = False
    keep_graphs: bool = False
    screen: bool = True
    contents: Mapping[str, bytes] = MappingProxyType({})
    rule_files: Sequence[RuleFile] = ()

    @property
    def is_migration(self) -> bool:
        return self.command == "migrate"


def as_written(file: FileReport) -> FileReport:
    findings = tuple(
        finding._replace(applied=True) if finding.edits else finding for finding in file.findings
    )
    return file._replace(findings=findings, written=True)


class Rules:
    """A pack or a rule file. A pack's index answers for it until a file needs the rules themselves."""

    def __init__(self, source: str | RuleFile) -> None:
        self.source = source
        self.is_pack = source in pack_names()

    @cached_property
    def file(self) -> RuleFile:
        from codemods.rulebook.loading import load_rules

        return load_rules(self.source) if isinstance(self.source, str) else self.source

    @cached_property
    def index(self) -> Index:
        return (read_index(str(self.source)) if self.is_pack else None) or self.live_index

    @cached_property
    def live_index(self) -> Index:
        from codemods.matching.screen_rules import live_index

        return live_index(self.file)


class Plan:
    """For the files that share one table of settings."""

    def __init__(self, request: Request, settings: Settings, declarations: Declarations) -> None:
        self.request = request
        self.settings = settings.override(request.options)
        self.declarations = declarations
        sources: Iterable[str | RuleFile] = request.rule_files or self.settings.rules or pack_names()
        self.rules = [Rules(source) for source in dict.fromkeys(sources)]
        self.roots = frozenset(root for rules in self.rules for root in rules.index.outline.roots)
        self.has_own_rules = not all(rules.is_pack for rules in self.rules)
        self._given = parse_targets(
            settings.target, os.path.relpath(os.path.join(settings.root, "pyproject.toml"))
        )
        self._given |= parse_targets(request.options.target, "--target")
        self._indexed: dict[tuple[Rules, str], bool] = {}
        self._warm: set[str] = set()
        self._check_names()

    @cached_property
    def members(self) -> tuple[str, ...]:
        """The methods with rules, if so few that seeking them in the screen beats reading all files again."""
        words = {word for rules in self.rules for word in rules.index.outline.members}
        return tuple(words) if len(words) <= FEW_MEMBERS else ()

    @cached_property
    def options_root(self) -> str:
        """What `--exclude` is relative to: the current folder, unless the paths lie outside it."""
        folder = common_folder(self.request.paths)
        return os.getcwd() if common_folder([folder, "."]) == os.getcwd() else folder

    def target(self, folder: str, library: str) -> Target:
        """A migration is meant to leave the declared versions behind, so only a given target binds it."""
        pins = [] if self.request.is_migration else self.declarations.pins(folder, library)
        target = choose_target(library, pins, self._given.get(library))
        if target.floor is None and library in COMPANIONS:
            return companion_target(library, self.target(folder, COMPANIONS[library]))
        return target

    def is_bounded(self, rules: Rules, folder: str) -> bool:
        targets = (self.target(folder, library) for library in rules.index.outline.libraries)
        return any(target.floor or target.ceiling for target in targets)

    def is_indexed(self, rules: Rules, folder: str) -> bool:
        """False for an old version with a snapshot of its own, and for aliases into another rule file."""
        if (rules, folder) not in self._indexed:
            older = (each.partition("=") for each in rules.index.outline.older)
            self._indexed[rules, folder] = not self._leads_to_other_rules(rules) and not any(
                f"{self.target(folder, library).ceiling}.".startswith(f"{series}.")
                for library, _, series in older
            )
        return self._indexed[rules, folder]

    def _leads_to_other_rules(self, rules: Rules) -> bool:
        """A user's rule for `keras.layers.Dense` is also one for `tensorflow.keras.layers.Dense`."""
        if not self.has_own_rules:
            return False
        roots = {name.partition(".")[0] for name in rules.file.aliases.values()}
        return any(not roots.isdisjoint(each.index.outline.roots) for each in self.rules if each is not rules)

    def warm_up(self, roots: Iterable[str]) -> None:
        """Load what files with these packages are likely to need, so that forked workers share it."""
        if roots := set(roots) - self._warm:
            from codemods.pipeline.warming import warm_up

            self._warm |= roots
            files = [rules.file for rules in self.rules if not roots.isdisjoint(rules.index.outline.roots)]
            warm_up(files, roots)

    def engine_options(self, folder: str, libraries: Iterable[str], project: Project) -> Options:
        from codemods.matching.options import Options

        request, settings = self.request, self.settings
        targets = [self.target(folder, library) for library in libraries]
        return Options(
            migrate=request.is_migration,
            edits=request.write or request.keep_text,
            floors={target.library: target.floor for target in targets if target.floor},
            ceilings={target.library: target.ceiling for target in targets if target.ceiling},
            assume_float="float" in settings.assume,
            unsafe=settings.unsafe_fixes,
            select=settings.select,
            ignore=settings.ignore,
            run_editor=in_parent,
            project=replace(
                project, floor=lambda name: choose_target(name, self.declarations.pins(folder, name)).floor
            ),
        )

    def _check_names(self) -> None:
        """A misspelt rule or library would otherwise pass for a clean run."""
        if not (self.settings.select or self.settings.ignore or self._given):
            return
        from codemods.matching.options import names_rule

        outlines = [rules.index.outline for rules in (*self.rules, *map(Rules, pack_names()))]
        for option, patterns in ("select", self.settings.select), ("ignore", self.settings.ignore):
            for pattern in patterns:
                ids = (rule for outline in outlines for rule in outline.ids)
                if not any(names_rule((pattern,), rule) for rule in ids if "*" in pattern or pattern in rule):
                    raise UsageError(
                        f"{option}: no rule is called {pattern!r}; `codemods rules list` names them"
                    )
        libraries = sorted({library for outline in outlines for library in outline.libraries})
        for library, target in self._given.items():
            if library not in libraries:
                raise UsageError(
                    f"{target.source}: no rules are for {library!r}, only for {', '.join(libraries)}"
                )
