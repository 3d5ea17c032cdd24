"""Files and folders whose names are in a family."""

import os
import posixpath
from collections.abc import Iterator

from codemods.findings import FileError
from codemods.renaming.families import Respelling
from codemods.renaming.survey import Survey
from codemods.renaming.tree import File, entry_of, folders_of


def _stem(name: str) -> str:
    return posixpath.basename(entry_of(name).stem)


def named_parts(survey: Survey, file: File) -> list[tuple[str, Respelling]]:
    """The file itself and those of its folders whose own name is in a family."""
    names = [*([file.name] if file.language.moves else []), *folders_of(file.name)]
    return [(name, respelling) for name in names if (respelling := survey.families.rename(_stem(name)))]


def read_names(survey: Survey) -> None:
    """A folder moves if it holds code. One that holds only data is found by a name that is data."""
    tree, ledger = survey.tree, survey.ledger
    with_code = {
        folder for file in tree.files.values() if file.language.moves for folder in folders_of(file.name)
    }
    fixed = [os.path.join(folder, "") for folder in (tree.common, os.path.realpath(os.curdir))]
    for file in tree.files.values():
        for name, respelling in named_parts(survey, file):
            entry = entry_of(name)
            if name != file.name and name not in with_code:
                ledger.pin(entry, f"the data folder {name}")
            elif file.language.moves or not file.given:
                survey.define(entry, respelling.old, file)
            if any(folder.startswith(os.path.join(tree.root, name, "")) for folder in fixed):
                ledger.hold(entry, f"names the folder {name}; to move it, run from above and give its parent")


def destination(survey: Survey, file: File) -> str:
    """The name that a file will have."""
    parts = file.name.split("/")
    for name, respelling in named_parts(survey, file):
        if (fate := survey.ledger.fate(entry_of(name))).renamed:
            index = name.count("/")
            parts[index] = fate.respell(respelling).new + parts[index][len(respelling.old) :]
    return "/".join(parts)


def collisions(survey: Survey, moved: dict[str, str]) -> Iterator[FileError]:
    """Two files that would get one name. A folder may not be merged into another either."""
    tree = survey.tree
    taken: dict[str, str] = {}
    imported: dict[str, str] = {}
    for name, file in tree.files.items():
        new = moved.get(name, name)
        for old_path, new_path in zip((name, *folders_of(name)), (new, *folders_of(new)), strict=True):
            other = taken.setdefault(new_path, old_path)
            is_hidden = new_path not in tree.files and new_path not in tree.folders and old_path == name
            if is_hidden and os.path.lexists(os.path.join(tree.root, new_path)):
                other = new_path
            module = new_path.removesuffix(".py")  # Python would import the package, and never the module.
            if other == old_path and (module != new_path or f"{old_path}/__init__.py" in tree.files):
                rival = imported.setdefault(module, old_path)
                other = rival if rival.removesuffix(".py") != old_path.removesuffix(".py") else other
            if other != old_path:
                yield FileError(file.path, f"{other} and {old_path} would both be {new_path}")
                return


def left_behind(survey: Survey, moved: dict[str, str]) -> list[str]:
    """What Git ignores, and links, in the folders that move. They stay where they are."""
    tree = survey.tree
    before = {folder for name in moved for folder in folders_of(name)}
    after = {folder for name in tree.files for folder in folders_of(moved.get(name, name))}
    names = (f"{folder}/{name}" for folder in before - after for name in os.listdir(f"{tree.root}/{folder}"))
    return sorted(
        n for n in names if n not in tree.files and n not in tree.folders and "__pycache__" not in n
    )
