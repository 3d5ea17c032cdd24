"""Plans a rename across a project: read, link, decide, prove. Nothing is written here."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from codemods.errors import SourceError
from codemods.findings import FileError, FileReport
from codemods.renaming import moves
from codemods.renaming.builds import read_build_file
from codemods.renaming.ledger import Ledger
from codemods.renaming.loading import Loader, Reader
from codemods.renaming.native import INCLUDE, NativeReader
from codemods.renaming.outcome import decide, is_ignored, outcome
from codemods.renaming.prose import ProseReader
from codemods.renaming.python.meanings import Meanings
from codemods.renaming.python.modules import Module, Modules, Package
from codemods.renaming.python.names import NameReader
from codemods.renaming.python.outline import Outline
from codemods.renaming.python.proof import Proof
from codemods.renaming.python.reading import PythonReader, Reading
from codemods.renaming.settings import read_settings
from codemods.renaming.survey import Data, Replacement, Survey, Unit
from codemods.renaming.tree import File, Language, Tree, entry_of, folders_of
from codemods.renaming.vocabulary import Vocabulary
from codemods.rulebook.renames import Rename
from codemods.sources.documents import apply_edits, read_document
from codemods.sources.writing import Change

_PYTHON = (Language.PYTHON, Language.NOTEBOOK)
_NATIVE = (Language.C, Language.PROTOBUF)


@dataclass(frozen=True, slots=True)
class RenamePlan:
    """Write all the `changes` or none. If there are `errors`, there are no changes."""

    files: list[FileReport] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    errors: list[FileError] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    checked: int = 0


def plan_renames(
    renames: Sequence[Rename],
    paths: Sequence[str],
    *,
    exclude: Sequence[str] = (),
    root: str = ".",
    carry_out: bool = True,
    unsafe: bool = False,
    read: Reader = read_document,
) -> RenamePlan:
    """Without `carry_out`, the old names are only reported. With `unsafe`, keys in data are renamed too."""
    survey = Survey(renames, Tree(paths or ["."], exclude, root), Ledger(unsafe), carry_out)
    return _Planner(survey, Loader(survey, renames, read)).plan()


class _Planner:
    def __init__(self, survey: Survey, loader: Loader) -> None:
        self.survey = survey
        self.loader = loader
        self.files = survey.tree.files
        self.given = [file for file in self.files.values() if file.given]
        self.meanings = Meanings(Modules(self.files, loader.parse))
        self.outline = Outline()
        self.units = [unit for file in self.given for unit in self._load(file)]
        libraries = {package for packages in self.outline.imports.values() for package in packages}
        self.vocabulary = Vocabulary({library for library in libraries if not self._is_own(library)})
        self.python = PythonReader(NameReader(survey, self.meanings, self.vocabulary, self.outline))
        self.native = NativeReader(survey, self._native_units())

    def plan(self) -> RenamePlan:
        survey = self.survey
        self._read()
        decided = {unit: decide(survey, unit) for unit in self.units}
        destinations = (
            (file.name, moves.destination(survey, file)) for file in self.given if survey.carry_out
        )
        moved = {name: new for name, new in destinations if new != name}
        errors = [*survey.tree.errors, *self.loader.errors]
        if survey.carry_out and not errors:
            errors = list(moves.collisions(survey, moved)) or [*self.native.collisions(), *self._prove(moved)]
        reports, changes = [], []
        for file in self.given if not (errors and survey.carry_out) else ():
            units = [(unit, decided[unit]) for unit in self.loader.units.get(file, ()) if unit in decided]
            try:
                result = outcome(survey, file, units, moved.get(file.name))
            except SourceError as error:
                errors.append(FileError(file.path, str(error), error.line))
                continue
            reports += [result.report] if result.report.findings or result.change else []
            changes += [result.change] if result.change else []
        checked = sum(file.language is not Language.DATA for file in self.given)
        if errors and survey.carry_out:
            return RenamePlan([], [], errors, ["The rename was stopped, and nothing was renamed."], checked)
        return RenamePlan(reports, changes, errors, list(self._notes(decided, moved)), checked)

    def _is_own(self, package: str) -> bool:
        return package in self.survey.packages or self.meanings.modules.is_own(package)

    def _load(self, file: File) -> list[Unit]:
        """The units of a file, if it has an old name."""
        document = self.loader.document(file)
        if document is None:
            return []
        if file.language is Language.NOTEBOOK or self.loader.has_old_name(document.text):
            units = self.loader.load(file, document)
            text = units[0].text if units else ""
        else:
            units, text = [], document.text
        if file.language in _PYTHON:
            self.outline.add(text)
        return [unit for unit in units if self.loader.has_old_name(unit.text)]

    def _others(
        self, languages: Sequence[Language], has_name: re.Pattern[str] | None = None
    ) -> Iterator[File]:
        """Files beyond the given paths that have an old name, or else any files that match `has_name`."""
        for file in self.files.values():
            if file.language in languages and self.survey.carry_out and (has_name or not file.given):
                document = self.loader.document(file)
                if document and (has_name.search if has_name else self.loader.has_old_name)(document.text):
                    self.loader.load(file, document)
                    yield file

    def _native_units(self) -> list[Unit]:
        """A file beyond the given paths takes part if it includes a given file, or one includes it."""
        units = [unit for unit in self.units if unit.file.language in _NATIVE]
        others = [unit for file in self._others(_NATIVE) for unit in self.loader.units[file]] if units else []
        tree, names = self.survey.tree, {unit.file.name for unit in units}
        needed = {name for unit in units if others for name in _included(tree, unit)}
        return units + [unit for unit in others if unit.file.name in needed or names & _included(tree, unit)]

    def _modules(self, files: Iterator[File]) -> Iterator[Module]:
        """The modules of the files that are given or that import from one that is."""
        packages = {
            part for file in self.given for part in (entry_of(file.name).stem, *folders_of(file.name))
        }
        for file in files:
            module = self.meanings.modules.load(file.name)
            if module and (file.given or any(top.path in packages for top in self._imports(module))):
                yield module

    def _imports(self, module: Module) -> Iterator[Package]:
        for node in module.nodes:
            if isinstance(node, ast.ImportFrom):
                targets = self.meanings.from_module(module, node)[-1:]
            elif isinstance(node, ast.Import):
                targets = [self.meanings.imported(module, alias.name.split("."))[-1] for alias in node.names]
            else:
                continue
            yield from (target for target in targets if isinstance(target, Package))

    def _read(self) -> None:
        survey, python = self.survey, self.python
        moves.read_names(survey)
        code = [
            u.file for u in self.units if u.file.language in _PYTHON and u is self.loader.units[u.file][0]
        ]
        modules = list(self._modules(iter([*code, *self._others(_PYTHON)])))
        for module in modules:
            python.read(module)
        for rule in survey.types if modules else ():
            from codemods.renaming.python.annotations import replace_annotations  # It loads libcst.

            replace_annotations(self.meanings, [m for m in modules if survey.applies(rule, m.name)], rule)
        self.native.read()
        for unit in self.units:
            match unit.file.language:
                case Language.BUILD:
                    read_build_file(survey, unit)
                case Language.SETTINGS | Language.LISTING:
                    read_settings(survey, python.strings, unit)
                case Language.NOTEBOOK if unit is self.loader.units[unit.file][2]:
                    python.read_magics(unit)
                case Language.PROSE | Language.NOTEBOOK if unit.code is None:
                    unit.prose.append((0, len(unit.text)))
        python.finish(self.native.protobuf_names())
        for unit, site in [(each, site) for each in self.units for site in each.sites]:
            if not isinstance(site.symbol, Data) and is_ignored(unit, site.start, site.respelling.rule):
                survey.ledger.ignore(site.symbol)
        prose = ProseReader(
            survey, self.units, self.outline, self.vocabulary, python.names.foreign, self._is_own
        )
        for unit in self.units:
            prose.read(unit)

    def _prove(self, moved: Mapping[str, str]) -> Iterator[FileError]:
        """Type replacements are left out: they change annotations alone, and check their own imports."""
        texts: dict[Unit, str] = {}
        renamed: dict[Unit, dict[int, str]] = {}
        names = {
            part.partition(".")[0] for pair in moved.items() for path in pair for part in _changed(path, pair)
        }
        for module, reading in self.python.readings.items():
            items = [item for item in decide(self.survey, module.unit, types=False) if item.edits]
            renamed[module.unit] = {item.start: item.new for item in items}
            for reference, start in reading.names.items():
                if new := renamed[module.unit].get(start):
                    names |= {reference.name, new}
            if items:
                texts[module.unit] = apply_edits(module.unit.text, (e for item in items for e in item.edits))
        if not names and not texts:
            return
        proof = Proof(self.meanings, texts, moved)
        pattern = re.compile(rf"\b(?:{'|'.join(map(re.escape, sorted(names))) or '(?!)'})\b")
        read = {module.unit.file for module in self.python.readings}
        unread = (file for file in self._others(_PYTHON, pattern) if file not in read)
        for module in [*self.python.readings, *self._modules(unread)]:
            reading = self.python.readings.get(module, Reading())
            yield from _once(proof.faults(module, reading, renamed.get(module.unit, {}), names))

    def _notes(self, decided: Mapping[Unit, list[Replacement]], moved: dict[str, str]) -> Iterator[str]:
        ledger = self.survey.ledger
        sites = [site for unit in decided for site in unit.sites if ledger.is_key(site.symbol)]
        keys = {
            (s.respelling.old, fate.respell(s.respelling).new)
            for s in sites
            if (fate := ledger.fate(s.symbol)).renamed
        }
        if keys and self.survey.carry_out:
            pairs = ", ".join(f"{old} -> {new}" for old, new in sorted(keys))
            yield f"These keys changed, so update the checkpoints and data that have them: {pairs}"
        if left := moves.left_behind(self.survey, moved):
            yield f"Links and files that Git ignores were not moved with their folders: {', '.join(left)}"


def _included(tree: Tree, unit: Unit) -> set[str | None]:
    return {tree.find(found[2].lstrip("./"), unit.file) for found in INCLUDE.finditer(unit.text)}


def _changed(path: str, pair: tuple[str, str]) -> list[str]:
    """The parts of one path of a move that the other does not have."""
    return [
        part for part, *both in zip(*(p.split("/") for p in (path, *pair)), strict=True) if both[0] != both[1]
    ]


def _once(errors: Iterator[FileError]) -> Iterator[FileError]:
    """One error for each clash in a file, however many uses it has."""
    seen = set()
    for error in errors:
        if (clash := error.message.partition(" means ")[2] or error.message) not in seen:
            seen.add(clash)
            yield error
