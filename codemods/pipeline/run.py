"""One run of `check`, `fix` or `migrate`: discover, screen, examine, write, and sum up."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from itertools import groupby
from typing import TYPE_CHECKING

from codemods.findings import FileError, Report
from codemods.pipeline.plan import Plan, Request, as_written
from codemods.pipeline.triage import Need, Triage, folder_of, triage
from codemods.pipeline.workers import available_cores, few_collections, map_items
from codemods.reporting.progress import progress
from codemods.rulebook.settings import Settings, SettingsFinder
from codemods.rulebook.targets import Declarations, is_bare, pins_to_raise, release_of
from codemods.sources.discovery import CODE_SUFFIXES, DOC_SUFFIXES, common_folder, discover, without

if TYPE_CHECKING:
    from codemods.pipeline.files import Outcome

# In a longer run, parsing the files that have no site would take ten times as long as all the rest.
MAX_FILES_ALL_PARSED = 2000
# Below these, starting workers costs more than it saves.
_FILES_PER_SCREENER = 40
_BYTES_PER_EXAMINER = 60_000
_BYTES_IN_A_BATCH = 100_000
_BYTES_FOR_EARLY_LIBCST = 1_000_000  # A migration of this size will likely need it; so no worker need wait.


def run(request: Request) -> Report:
    return _Run(request._replace(paths=request.paths or ["."])).run()


def _start_of(path: str) -> str:
    """A path up to its file's name. `dirname` would be felt in a large tree."""
    return path.replace(os.sep, "/").rpartition("/")[0]


class _Run:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.report = Report(request.command)
        self.bare: set[str] = set()  # Folders whose settings and pins are those of their parents.
        self.declarations = Declarations(self.bare)
        self.finder = SettingsFinder(self.bare)
        self.plans: dict[Settings, Plan] = {}
        self.top = self._plan(common_folder(request.paths))
        self.jobs = self.top.settings.jobs
        self.renames = any(rules.file.renames for rules in self.top.rules if not rules.is_pack)
        self.used: set[tuple[Plan, str, str]] = set()  # Each folder and the roots that are imported in it.
        self.held_back: list[Outcome] = []  # With renames, nothing is written until all can be.
        self.notes: set[str] = set()
        self.unparsed = 0
        self.found: list[str] | None = None  # Every file under the paths, where none was left out.
        self.memberless: dict[Plan, list[str]] = defaultdict(list)

    def run(self) -> Report:
        request, report = self.request, self.report
        if request.write and not request.contents:
            self._clean_up()
        files = self._discover()
        report.checked = len(files)
        with few_collections():
            if suspects := self._screen(files):
                self._examine(suspects, files)
        if self.renames:
            from codemods.pipeline.renames import add_renames

            add_renames(report, self.top, self.held_back)
        report.files.sort(key=lambda file: file.path)
        report.errors.sort(key=lambda error: (error.path, error.line or 0))
        report.notes = list(dict.fromkeys([*self._closing_notes(), *sorted(self.notes), *report.notes]))
        return report

    def _plan(self, folder: str) -> Plan:
        settings = self.finder.for_folder(folder)
        if settings not in self.plans:
            self.plans[settings] = Plan(self.request, settings, self.declarations)
        return self.plans[settings]

    def _clean_up(self) -> None:
        from codemods.sources.writing import recover, remove_leftovers

        if recover(self.request.paths):
            self.notes.add("An interrupted rename was undone before this run began.")
        remove_leftovers(self.request.paths)

    def _discover(self) -> dict[str, Plan]:
        request, settings = self.request, self.top.settings
        suffixes = CODE_SUFFIXES + DOC_SUFFIXES if request.is_migration else CODE_SUFFIXES
        on_disk = [path for path in request.paths if path not in request.contents]
        found, self.report.errors = discover(
            on_disk,
            lambda name: name.lower().endswith(suffixes),
            exclude=settings.exclude,
            root=settings.root,
            visit=self._note_folder,
        )
        self.found = None if settings.exclude or request.contents else found
        named = [path for path in request.contents if path in request.paths]
        found = [*found, *without(named, settings.exclude, settings.root)]
        by_plan: dict[Plan, list[str]] = {}
        # The files of a folder come together.
        for _, group in groupby(without(found, request.options.exclude, self.top.options_root), _start_of):
            paths = list(group)
            by_plan.setdefault(self._plan(folder_of(paths[0])), []).extend(paths)
        return {
            path: plan
            for plan, paths in by_plan.items()
            for path in (
                paths if plan is self.top else without(paths, plan.settings.exclude, plan.settings.root)
            )
        }

    def _note_folder(self, folder: str, names: Collection[str]) -> None:
        if is_bare(names) and os.path.dirname(folder) != folder:
            self.bare.add(folder)

    def _workers(self, worthwhile: int) -> int:
        return self.jobs or min(available_cores(), worthwhile)

    def _screen(self, files: dict[str, Plan]) -> dict[str, Triage]:
        """Return the files that the engine must see."""
        parse_cleared = len(files) <= MAX_FILES_ALL_PARSED
        workers = self._workers(len(files) // _FILES_PER_SCREENER)
        suspects: dict[str, Triage] = {}
        results = map_items(
            lambda path: triage(files[path], path, parse_cleared),
            list(files),
            workers,
            lambda *_: Triage(Need.ENGINE),
        )
        with closing(results), progress(len(files), "Screening") as advance:
            for path, result in results:
                advance(1)
                self.unparsed += result.need is Need.SYNTAX
                if result.lacks_members:
                    self.memberless[files[path]].append(path)
                if result.need in (Need.BLOCKS, Need.ENGINE):
                    if workers > 1 and not self.request.is_migration:  # Meanwhile, the screening goes on.
                        files[path].warm_up(result.imported)
                    suspects[path] = result
                elif result.imported:
                    self._note_imports(files[path], path, result.imported)
        return suspects

    def _examine(self, suspects: dict[str, Triage], files: dict[str, Plan]) -> None:
        from codemods.pipeline.examiner import Examiner
        from codemods.pipeline.files import Outcome
        from codemods.rewriting.editor import load_editor
        from codemods.sources.writing import Change, Writer

        def examine(path: str) -> Outcome:
            return examiners[files[path]].examine(path, suspects[path])

        def lost(path: str, cause: str) -> Outcome:
            return Outcome(
                errors=[FileError(path, f"the worker process died ({cause}); the file is left as it was")]
            )

        examiners = {plan: Examiner(plan, self.found, self.memberless[plan]) for plan in self.plans.values()}
        size = sum(each.size for each in suspects.values())
        workers = self._workers(size // _BYTES_PER_EXAMINER)
        if workers > 1:
            for plan, roots in {(files[path], each.imported) for path, each in suspects.items()}:
                plan.warm_up(roots)
        paths = sorted(suspects, key=lambda path: suspects[path].size, reverse=True)
        # A file of unknown size goes alone.
        shares = [suspects[path].size / _BYTES_IN_A_BATCH or 1 for path in paths]
        edits_much = self.request.write and self.request.is_migration and size > _BYTES_FOR_EARLY_LIBCST
        results = map_items(examine, paths, workers, lost, shares, load_editor if edits_much else None)
        report, changed = self.report, set()
        with closing(results), closing(Writer()) as writer, progress(len(paths), "Checking") as advance:
            for path, outcome in results:
                advance(1)
                self._note_imports(files[path], path, outcome.imported)
                self.unparsed += outcome.is_unparsed
                self.notes.update(outcome.notes)
                report.errors += outcome.errors
                if self.renames and self.request.is_migration and outcome.new is not None:
                    self.held_back.append(outcome)
                elif outcome.report:
                    report.files.append(outcome.report)
                    if self.request.write and outcome.old is not None and outcome.new is not None:
                        changed.add(path)
                        if path not in self.request.contents:
                            writer.add(Change(path, outcome.old, outcome.new))
            refused = {error.path: FileError(error.path, str(error)) for error in writer.finish()}
        report.errors += refused.values()
        changed -= refused.keys()
        report.files = [as_written(file) if file.path in changed else file for file in report.files]

    def _note_imports(self, plan: Plan, path: str, roots: Sequence[str]) -> None:
        for root in roots:
            if (use := (plan, folder_of(path), root)) not in self.used:
                self.used.add(use)
                self.declarations.pins(*use[1:])  # For the closing notes; now, the workers are still busy.

    def _closing_notes(self) -> Iterator[str]:
        notes = set()
        for plan, folder, root in self.used:
            for rules in plan.rules:
                if self.request.is_migration and root in rules.file.roots:
                    yield from rules.file.notes
                if root in rules.index.outline.libraries and not self.request.is_migration:
                    notes.add(plan.target(folder, root).describe())
            libraries = (each for rules in plan.rules for each in rules.file.libraries if each.name == root)
            if self.request.is_migration and (versions := [library.new_version for library in libraries]):
                version = max(versions, key=release_of)
                target = plan.target(folder, root)
                if target.floor and release_of(target.floor) < release_of(version):
                    notes.add(target._replace(ceiling=version).describe())
                    version = target.floor
                else:
                    notes.add(f"Target: {root} {version}, the new version of the rules.")
                notes.update(pins_to_raise(self.declarations.pins(folder, root), version))
        yield from sorted(notes, key=lambda note: (not note.startswith("Target"), note))
        yield from sorted(set(self.declarations.notes))
        if self.unparsed:
            yield (
                f"Files that import a library and have no site ({self.unparsed}) were not parsed in full, as "
                f"the run has over {MAX_FILES_ALL_PARSED}; syntax errors may hide. --no-screen parses all."
            )
