"""`verify`: pairing the files of an old and a new tree, and comparing each pair."""

import ast
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from codemods.errors import SourceError, UsageError
from codemods.findings import FileError, VerifyReport
from codemods.libraries.registry import has_models, load_library
from codemods.matching.catalog import release
from codemods.pipeline.examiner import internal_error
from codemods.pipeline.workers import available_cores, few_collections, map_items
from codemods.reporting.progress import progress
from codemods.rulebook.rules import Library, RuleFile
from codemods.shapes.context import InferenceContext
from codemods.shapes.handles import shape_from_string
from codemods.shapes.terms import term
from codemods.sources.discovery import discover
from codemods.sources.documents import Document, Kind, read_document
from codemods.sources.notebooks import notebook_program
from codemods.sources.programs import Program, python_program
from codemods.syntax.parsing import parse
from codemods.verdicts import FunctionResult
from codemods.verifying.functions import verify_modules

_FILES_A_WORKER = 4


@dataclass(frozen=True)
class Comparison:
    library: Library
    assume_float: bool = False
    shapes: Mapping[str, str] = field(default_factory=dict)
    keep_graphs: bool = True
    edited_only: bool = False

    def __post_init__(self) -> None:
        for name, sizes in self.shapes.items():
            try:
                with InferenceContext().active():
                    shape_from_string(sizes, term(name))
            except ValueError as error:
                raise UsageError(f"--shape {name}={sizes}: {error}") from error

    def of_trees(self, old: ast.Module, new: ast.Module, path: str) -> list[FunctionResult]:
        library = self.library
        results = verify_modules(
            old,
            new,
            path,
            library.name,
            library.old_version,
            library.new_version,
            self.assume_float,
            self.shapes,
            self.edited_only,
        )
        return [result if self.keep_graphs else _without_idle_graphs(result) for result in results]


def _without_idle_graphs(result: FunctionResult) -> FunctionResult:
    """A report shows where differing graphs part even when it does not draw them."""
    is_idle = result.judgement.verdict.is_written
    return result._replace(judgement=result.judgement._replace(graphs=None)) if is_idle else result


def library_of(files: Sequence[RuleFile]) -> Library:
    """The library to verify with. Packs chain, from the first one's old version to the last one's new."""
    if not files:
        raise UsageError("verifying needs a pack or a rule file that names the library")
    for file in files:
        if not file.libraries:
            raise UsageError(f"{file.path}: verifying needs `library`, `from` and `to`")
        if not has_models(file.library):
            raise UsageError(f"{file.path}: there are no models of {file.library} to verify with")
    if len({file.library for file in files}) > 1:
        raise UsageError("verify one library at a time")
    starts = [release(file.libraries[0].old_version) for file in files]
    if starts != sorted(starts):
        raise UsageError("give the packs in the order of their versions, the oldest first")
    return replace(files[0].libraries[0], new_version=files[-1].libraries[0].new_version)


def code_of(document: Document) -> Program:
    return notebook_program(document) if document.kind is Kind.NOTEBOOK else python_program(document)


@dataclass(frozen=True)
class Tree:
    """A file or a folder. `label` is how reports call it."""

    path: str
    label: str

    def files(self, exclude: Sequence[str], errors: list[FileError]) -> dict[str, str]:
        """Paths by their place in the tree."""
        found, unreadable = discover([self.path], exclude=exclude, root=self.path)
        errors += unreadable
        return {os.path.relpath(path, self.path): path for path in found}

    def name(self, place: str) -> str:
        return (
            self.label + place
            if self.label[-1:] in ("", ":")
            else os.path.normpath(os.path.join(self.label, place))
        )


def verify_trees(
    old: Tree, new: Tree, comparison: Comparison, exclude: Sequence[str], jobs: int | None
) -> VerifyReport:
    if os.path.isdir(old.path) != os.path.isdir(new.path):
        raise UsageError(f"{old.label} and {new.label} must both be files, or both folders")
    report = VerifyReport()
    files = [tree.files(exclude, report.errors) for tree in (old, new)]

    def compare(place: str) -> list[FunctionResult] | FileError:
        trees, parsed = [], cache(parse)  # most files of a tree are the same on both sides
        for tree, paths in zip((old, new), files, strict=True):
            try:  # a file that only one side has is compared with an empty one
                trees.append(parsed(code_of(read_document(paths[place])).text if place in paths else ""))
            except SourceError as error:
                return FileError(tree.name(place), str(error), error.line)
        try:
            return comparison.of_trees(trees[0], trees[1], new.name(place))
        except Exception as error:
            return internal_error(new.name(place), error)

    load_library(comparison.library.name)  # once, before the workers fork
    places = sorted(files[0].keys() | files[1].keys())
    workers = jobs or min(available_cores(), len(places) // _FILES_A_WORKER)
    largest_first = sorted(places, key=lambda at: -os.path.getsize(files[1].get(at) or files[0][at]))
    outcomes = {}
    with few_collections(), progress(len(places), "Verifying") as advance:
        for place, outcome in map_items(
            compare,
            largest_first,
            workers,
            lambda at, cause: FileError(new.name(at), cause),
            [1] * len(largest_first),
        ):
            outcomes[place] = outcome
            advance(1)
    for outcome in map(outcomes.__getitem__, places):
        if isinstance(outcome, FileError):
            report.errors.append(outcome)
        else:
            report.results += outcome
    return report
