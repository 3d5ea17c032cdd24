"""Writes that leave each file whole, old or new, whatever happens meanwhile.

New bytes go to a temporary file beside the old ones and take their place in one rename. A change of several
files also keeps a journal and copies of the old bytes, so that this run or the next can undo it.
"""

from __future__ import annotations

import hashlib
import json
import os
import signal
import stat
import sys
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, NamedTuple

from codemods.errors import SourceError, UsageError
from codemods.sources.discovery import ENVIRONMENT_MARKS, TOOL_FOLDERS, common_folder
from codemods.sources.reading import MEGABYTE

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

JOURNAL = ".codemods-journal"
_SUFFIX = ".codemods-tmp"
_PREFIX_LENGTH = 14
_FLUSHES_AT_ONCE = 4
_FILES_IN_A_BATCH = 32


class Change(NamedTuple):
    """Replace `old`, the bytes that were read from `path`, with `new`, perhaps under another name."""

    path: str
    old: bytes
    new: bytes
    moved_to: str | None = None


class WriteError(SourceError):
    """`path` could not be written, and no file has changed."""

    def __init__(self, path: str, cause: str | OSError) -> None:
        super().__init__(f"not written: {cause.strerror if isinstance(cause, OSError) else cause}")
        self.path = path


class _Staged(NamedTuple):
    real: str
    old_digest: str
    copy: str


class Writer:
    """Writes files in place, each on its own. A link stays a link: the file that it points to is replaced.

    The new bytes go to the disk in the background, but replace nothing before `finish`. So whatever a run
    reads of a project is from before the run, in whichever order its files are done.
    """

    def __init__(self) -> None:
        self._pool: Executor | None = None
        self._waiting: list[Change] = []
        self._batches: list[Future[None]] = []
        self._staged: dict[str, _Staged | OSError] = {}
        self._handlers = ExitStack()

    def add(self, change: Change) -> None:
        """After the first, changes are staged in batches: waking a thread costs more than writing a file."""
        self._waiting.append(change)
        if not self._batches or len(self._waiting) == _FILES_IN_A_BATCH or len(change.new) > MEGABYTE:
            self._submit(self._waiting)
            self._waiting = []

    def _submit(self, changes: Sequence[Change]) -> None:
        from concurrent.futures import ThreadPoolExecutor

        if not self._pool:
            self._exit_on_signals()
            self._pool = ThreadPoolExecutor(_FLUSHES_AT_ONCE)
        self._batches.append(self._pool.submit(self._stage_all, changes))

    def _stage_all(self, changes: Sequence[Change]) -> None:
        for path, old, new, _ in changes:
            try:
                real = os.path.realpath(path)
                self._staged[path] = _Staged(real, _digest(old), _stage(real, new, os.stat(real)))
            except OSError as error:
                self._staged[path] = error

    def _exit_on_signals(self) -> None:
        """A time limit or a closed terminal would otherwise leave a copy beside each changed file."""
        for number in (each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")):
            if signal.getsignal(number) is signal.SIG_DFL:
                with suppress(ValueError):  # Only the main thread may.
                    signal.signal(number, lambda caught, _: sys.exit(128 + caught))
                    self._handlers.callback(signal.signal, number, signal.SIG_DFL)

    def finish(self) -> list[WriteError]:
        """Returns an error for each file that is left as it was."""
        for start in range(min(_FLUSHES_AT_ONCE, len(self._waiting))):
            self._submit(self._waiting[start::_FLUSHES_AT_ONCE])
        for batch in self._batches:
            batch.result()
        errors = []
        for path, staged in list(self._staged.items()):
            try:
                if isinstance(staged, OSError):
                    raise staged
                _refuse_unless_writable(path, staged.old_digest)
                if not os.path.exists(staged.copy):
                    raise WriteError(path, "another run was at work in this folder; run the command again")
                os.chmod(staged.copy, stat.S_IMODE(os.stat(staged.real).st_mode))  # It may have changed.
                os.replace(staged.copy, staged.real)
                del self._staged[path]
            except (OSError, WriteError) as error:
                errors.append(WriteError(path, error) if isinstance(error, OSError) else error)
        return errors

    def close(self) -> None:
        with self._handlers:
            if self._pool:
                self._pool.shutdown(cancel_futures=True)
            for staged in self._staged.values():
                if isinstance(staged, _Staged):
                    _remove(staged.copy)


def write_all(changes: Sequence[Change], paths: Sequence[str] = (".",)) -> None:
    """Write every change or none. The journal is kept above `paths`, those that the run was given."""
    folder = _journal_folder(paths)
    journal, entries, path = os.path.join(folder, JOURNAL), [], folder
    temporary: list[str] = []
    leaving = {os.path.realpath(change.path) for change in changes if change.moved_to}
    try:
        for change in changes:
            path, source = change.path, os.path.realpath(change.path)
            target = os.path.realpath(change.moved_to or source)
            if target != source and target not in leaving and os.path.lexists(target):
                raise WriteError(path, f"{change.moved_to} already exists")
            for data in (change.old, change.new):
                temporary.append(_stage(source, data, os.stat(source)))
            entries.append(_Entry(source, target, temporary[-2], _digest(change.new)))
        for change in changes:
            path = change.path
            _refuse_unless_writable(path, _digest(change.old))
        path, staged = journal, temporary[1::2]
        record = json.dumps([entry.relative_to(folder) for entry in entries])
        temporary.append(_stage(journal, record.encode(), None))
        try:
            os.replace(temporary[-1], journal)
            for change, entry, new in zip(changes, entries, staged, strict=True):
                path = change.path
                os.makedirs(os.path.dirname(entry.target), exist_ok=True)
                os.replace(new, entry.target)
            vacated = leaving - {entry.target for entry in entries}
            for path in vacated:
                os.remove(path)
            os.remove(journal)
        except BaseException:
            # If the undoing fails too, the journal and the copies stay for the next run.
            kept, temporary = temporary, []
            _undo(entries)
            _remove(journal)
            temporary = kept
            raise
    except OSError as error:
        raise WriteError(path, error) from error
    finally:
        for name in temporary:
            _remove(name)
    _prune(vacated)


def recover(paths: Sequence[str]) -> bool:
    """Undo a change of several files that a killed run left half made. Return whether there was one."""
    folder = _journal_folder(paths)
    journal = os.path.join(folder, JOURNAL)
    if not os.path.isfile(journal):
        return False
    try:
        with open(journal, "rb") as file:
            _undo([_Entry.inside(folder, *row) for row in json.load(file)])
        os.remove(journal)
    except (OSError, ValueError, TypeError) as error:
        raise UsageError(f"{journal}: an interrupted run cannot be undone: {error}") from error
    return True


def remove_leftovers(paths: Iterable[str]) -> None:
    """Remove what a killed run left under these folders or beside these files.

    What lies beside other files stays, since a hook may run on several lists of files at once.
    """
    beside: dict[str, set[str]] = {}
    for path in map(os.path.realpath, paths):
        if os.path.isdir(path):
            for folder, below, names in os.walk(path):
                below[:] = [] if not ENVIRONMENT_MARKS.isdisjoint(names) else set(below) - TOOL_FOLDERS
                _remove_staged(folder, names)
        else:
            beside.setdefault(os.path.dirname(path), {_prefix(JOURNAL)}).add(_prefix(path))
    for folder, prefixes in beside.items():
        with suppress(OSError):
            _remove_staged(folder, (name for name in os.listdir(folder) if name[:_PREFIX_LENGTH] in prefixes))


def _remove_staged(folder: str, names: Iterable[str]) -> None:
    for name in names:
        if name.endswith(_SUFFIX) and name.startswith("."):
            with suppress(OSError):
                os.remove(os.path.join(folder, name))


class _Entry(NamedTuple):
    source: str
    target: str
    backup: str
    new_digest: str

    def relative_to(self, folder: str) -> list[str]:
        return [
            *(os.path.relpath(p, folder) for p in (self.source, self.target, self.backup)),
            self.new_digest,
        ]

    @classmethod
    def inside(cls, folder: str, source: str, target: str, backup: str, new_digest: str) -> _Entry:
        """A journal may have come with a repository, so it has no say over files elsewhere."""
        paths = [os.path.realpath(os.path.join(folder, path)) for path in (source, target, backup)]
        if os.path.commonpath([folder, *paths]) != folder or not backup.endswith(_SUFFIX):
            raise ValueError(f"it names {source}, which is not one of the run's files")
        return cls(paths[0], paths[1], paths[2], new_digest)


def _undo(entries: Sequence[_Entry]) -> None:
    """Put the old bytes back, except in a file that someone has edited since. It can be repeated."""
    pending = [entry for entry in entries if os.path.exists(entry.backup)]
    written = {entry.target for entry in entries if _holds(entry.target, entry.new_digest)}
    for entry in pending:
        if entry.source in written or not os.path.lexists(entry.source):
            os.makedirs(os.path.dirname(entry.source), exist_ok=True)
            os.replace(entry.backup, entry.source)
    added = written - {entry.source for entry in entries}
    for path in added:
        os.remove(path)
    _prune(added)


def _refuse_unless_writable(path: str, old_digest: str) -> None:
    # The mode is asked as well, because root may write anything and a rename needs only the folder.
    if not os.stat(path).st_mode & 0o222 or not os.access(path, os.W_OK):
        raise WriteError(path, "the file is read-only")
    if not _holds(path, old_digest):
        raise WriteError(path, "the file has changed since it was read; run the command again")


def _stage(path: str, data: bytes, like: os.stat_result | None) -> str:
    """Put the bytes on disk beside `path`, with its mode and, where that is allowed, its owner."""
    descriptor, name = tempfile.mkstemp(_SUFFIX, _prefix(path), os.path.dirname(path))
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        if like:
            if hasattr(os, "chown"):
                with suppress(PermissionError):
                    os.chown(name, like.st_uid, like.st_gid)
            os.chmod(name, stat.S_IMODE(like.st_mode))
    except BaseException:
        _remove(name)
        raise
    return name


def _prefix(path: str) -> str:
    """A digest stands for the name, which may already be as long as a name can be."""
    return f".{_digest(os.fsencode(os.path.basename(path)))[: _PREFIX_LENGTH - 2]}-"


def _journal_folder(paths: Sequence[str]) -> str:
    return common_folder([os.path.realpath(path) for path in paths])


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _holds(path: str, digest: str) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return _digest(file.read()) == digest


def _remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.remove(path)


def _prune(removed: Iterable[str]) -> None:
    """Remove the folders that the removal of these files has emptied."""
    for folder in {os.path.dirname(path) for path in removed}:
        with suppress(OSError):
            os.removedirs(folder)
