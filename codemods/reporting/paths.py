"""Paths as git and code hosts name them."""

from pathlib import Path


def repository_path(path: str) -> str:
    """`path` from the root of its repository, with forward slashes and no symbolic links.

    Outside a repository it is from the working directory, or failing that from the root of the file system.
    """
    file, here = Path(path).resolve(), Path.cwd().resolve()
    root = _repository(here) or here
    if not file.is_relative_to(root):
        root = _repository(file.parent) or Path(file.anchor)
    return file.relative_to(root).as_posix()


def _repository(folder: Path) -> Path | None:
    return next((parent for parent in (folder, *folder.parents) if (parent / ".git").exists()), None)
