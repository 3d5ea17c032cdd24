import errno
import itertools
import json
import os
import signal
import time
from contextlib import closing
from pathlib import Path

import pytest

from codemods.errors import UsageError
from codemods.sources.writing import (
    JOURNAL,
    Change,
    WriteError,
    Writer,
    recover,
    remove_leftovers,
    write_all,
)

OLD = {"a.py": b"old a", "pkg/b.py": b"old b", "c.py": b"old c"}
NEW = {"a.py": b"new a", "lib/b.py": b"new b", "c.py": b"new c"}
CHANGES = [
    Change("a.py", b"old a", b"new a"),
    Change("pkg/b.py", b"old b", b"new b", "lib/b.py"),
    Change("c.py", b"old c", b"new c"),
]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkdir("pkg")
    for name, data in OLD.items():
        Path(name).write_bytes(data)


def write_file(change):
    with closing(Writer()) as writer:
        writer.add(change)
        for error in writer.finish():
            raise error


def files():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def sabotage(patch, step, act):
    """Act in place of the call, counted from 0, that changes the disk."""
    counter = itertools.count()
    for name in ("fsync", "replace", "remove"):
        real = getattr(os, name)
        patch.setattr(os, name, lambda *args, real=real: act() if next(counter) == step else real(*args))


def full_disk():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def interrupt():
    raise KeyboardInterrupt


def killed_at(step, write):
    if not (pid := os.fork()):
        try:
            sabotage(pytest.MonkeyPatch(), step, lambda: os._exit(9))
            write()
        finally:
            os._exit(0)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 9


def test_nothing_is_replaced_before_the_end_and_one_failure_stops_no_other_file():
    os.chmod("a.py", 0o444)
    with closing(Writer()) as writer:
        writer.add(CHANGES[0])
        writer.add(CHANGES[2])
        assert OLD.items() <= files().items()
        assert [error.path for error in writer.finish()] == ["a.py"]
    assert files() == OLD | {"c.py": b"new c"}


def test_many_files_are_all_written_but_for_those_that_cannot_be_staged():
    names = [f"pkg/m{number}.py" for number in range(75)]
    gone = [names[0], names[20], names[-1]]
    for name in set(names) - set(gone):
        Path(name).write_bytes(b"old")
    with closing(Writer()) as writer:
        for name in names:
            writer.add(Change(name, b"old", name.encode()))
        assert sorted(error.path for error in writer.finish()) == gone
    assert files() == OLD | {name: name.encode() for name in names if name not in gone}


def add_and_wait(writer, change):
    writer.add(change)
    while not any(path.stat().st_mode & 0o044 for path in Path().glob(".*-tmp")):
        time.sleep(0.001)


def test_a_mode_that_is_set_during_the_run_is_kept():
    os.chmod("a.py", 0o644)
    with closing(Writer()) as writer:
        add_and_wait(writer, CHANGES[0])
        os.chmod("a.py", 0o700)
        assert writer.finish() == []
    assert (Path("a.py").read_bytes(), os.stat("a.py").st_mode & 0o777) == (b"new a", 0o700)


def test_a_second_run_in_the_folder_is_named_as_the_cause():
    os.chmod("a.py", 0o644)
    with closing(Writer()) as writer:
        add_and_wait(writer, CHANGES[0])
        remove_leftovers(["."])
        assert "another run" in str(writer.finish()[0])
    assert files() == OLD


def test_a_run_that_is_told_to_end_leaves_no_copies():
    os.chmod("a.py", 0o644)
    with pytest.raises(SystemExit, match="143"), closing(Writer()) as writer:
        add_and_wait(writer, CHANGES[0])
        assert signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL
        signal.raise_signal(signal.SIGTERM)
    assert (files(), signal.getsignal(signal.SIGTERM)) == (OLD, signal.SIG_DFL)


def test_mode_and_link_are_kept():
    os.chmod("a.py", 0o751)
    os.symlink("../a.py", "pkg/link.py")
    write_file(Change("pkg/link.py", b"old a", b"new a"))
    assert os.readlink("pkg/link.py") == "../a.py"
    assert (Path("a.py").read_bytes(), os.stat("a.py").st_mode & 0o777) == (b"new a", 0o751)


@pytest.mark.parametrize("write", [lambda: write_file(CHANGES[2]), lambda: write_all(CHANGES)])
def test_a_read_only_or_changed_file_is_refused(write):
    os.chmod("c.py", 0o444)
    with pytest.raises(WriteError, match="read-only"):
        write()
    os.chmod("c.py", 0o644)
    Path("c.py").write_bytes(b"mine")
    with pytest.raises(WriteError, match="changed since it was read") as raised:
        write()
    assert raised.value.path == "c.py"
    assert files() == OLD | {"c.py": b"mine"}


def test_a_move_never_overwrites():
    with pytest.raises(WriteError, match="already exists"):
        write_all([Change("a.py", b"old a", b"new a", "c.py")])
    assert files() == OLD


def test_files_can_swap_names():
    write_all([Change("a.py", b"old a", b"1", "c.py"), Change("c.py", b"old c", b"2", "a.py")])
    assert files() == OLD | {"a.py": b"2", "c.py": b"1"}


@pytest.mark.parametrize(("act", "error"), [(full_disk, WriteError), (interrupt, KeyboardInterrupt)])
@pytest.mark.parametrize(
    ("write", "steps"), [(lambda: write_file(CHANGES[0]), 2), (lambda: write_all(CHANGES), 13)]
)
def test_a_failure_at_any_step_changes_nothing(act, error, write, steps):
    for step in range(steps):
        with pytest.MonkeyPatch.context() as patch, pytest.raises(error):
            sabotage(patch, step, act)
            write()
        assert files() == OLD


@pytest.mark.parametrize("step", range(2))
def test_a_kill_leaves_the_file_whole_and_the_next_run_tidies_up(step):
    assert killed_at(step, lambda: write_file(CHANGES[0]))
    assert len(files()) == len(OLD) + 1
    remove_leftovers(["c.py"])
    assert len(files()) == len(OLD) + 1
    remove_leftovers(["a.py"])
    assert files() == OLD


@pytest.mark.parametrize("step", range(19))
def test_a_kill_among_several_files_is_undone_by_the_next_run(step):
    assert killed_at(step, lambda: write_all(CHANGES))
    recover(["."])
    remove_leftovers(["."])
    assert files() in (OLD, NEW)


def test_undoing_spares_a_file_that_was_edited_since():
    assert killed_at(10, lambda: write_all(CHANGES))
    Path("a.py").write_bytes(b"mine")
    assert recover(["."])
    remove_leftovers(["."])
    assert files() == OLD | {"a.py": b"mine"}


def test_a_move_leaves_no_empty_folder():
    write_all(CHANGES)
    assert files() == NEW
    assert not os.path.exists("pkg")


def test_a_journal_has_no_say_outside_its_folder():
    Path("pkg", JOURNAL).write_text(json.dumps([["../a.py", "../a.py", "x.codemods-tmp", ""]]))
    with pytest.raises(UsageError, match="not one of the run's files"):
        recover(["pkg"])
