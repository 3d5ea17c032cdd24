"""What the engine loads on first need, loaded once before workers are forked instead of once in each."""

from collections.abc import Collection, Sequence
from importlib import import_module

from codemods.libraries.registry import has_models
from codemods.libraries.snapshots import load_snapshot
from codemods.rulebook.rules import RuleFile
from codemods.verifying.versions import load_versions


def warm_up(files: Sequence[RuleFile], roots: Collection[str]) -> None:
    import_module("codemods.pipeline.examiner")
    for library in (library for file in files for library in file.libraries if library.name in roots):
        for version in library.old_version, library.new_version:
            load_snapshot(library.name, version)
        if has_models(library.name):
            import_module("codemods.verifying.sites")
            load_versions(library.name, library.old_version, library.new_version)
