"""Whatever goes wrong, each file is whole, the others go on, and a second run finishes the job."""

import errno
import os
import signal

import pytest

from codemods.pipeline import files
from codemods.sources import reading

OLD, NEW = "import acme\nacme.product(x)\n", "import acme\nacme.prod(x)\n"
MARK = "# the victim\n"


@pytest.fixture
def finished(project):
    """Three files to fix; gives the project's files as they should end up."""
    project.write({"a.py": NEW, "b.py": NEW + MARK, "c.py": NEW})
    expected = project.files()
    project.write({"a.py": OLD, "b.py": OLD + MARK, "c.py": OLD})
    return expected


def while_examining(patch, act):
    real = files.migrate_program
    patch.setattr(
        files, "migrate_program", lambda text, *rest: (MARK in text and act(), real(text, *rest))[1]
    )


def while_writing(patch, act):
    real = os.replace
    patch.setattr(os, "replace", lambda old, new: (new.endswith("b.py") and act(), real(old, new)))


def raising(error):
    def act():
        raise error

    return act


def die():
    os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.parametrize(
    ("moment", "act", "cause"),
    [
        (while_examining, raising(KeyError("oops")), "internal error"),
        (while_examining, raising(MemoryError()), "out of memory"),
        (while_examining, die, "worker process died"),
        (while_writing, raising(OSError(errno.ENOSPC, "No space left on device")), "No space left"),
    ],
)
def test_one_file_fails_and_the_others_go_on(project, finished, moment, act, cause):
    with pytest.MonkeyPatch.context() as patch:
        moment(patch, act)
        report = project.report("fix", "--jobs", "2")
    [error] = report["errors"]
    assert (report["exit"], error["path"], cause in error["message"]) == (2, "b.py", True)
    assert [each["path"] for each in report["findings"] if each["applied"]] == ["a.py", "c.py"]
    assert project.files() == finished | {"b.py": (OLD + MARK).encode()}
    assert (project.report("fix")["exit"], project.files()) == (0, finished)


def test_an_edit_made_during_the_run_is_not_overwritten(project, finished, monkeypatch):
    while_examining(monkeypatch, lambda: project.write({"b.py": "mine"}))
    assert "changed since it was read" in project.report("fix")["errors"][0]["message"]
    assert project.files() == finished | {"b.py": b"mine"}


def test_ctrl_c(project, finished):
    with pytest.MonkeyPatch.context() as patch:
        while_writing(patch, raising(KeyboardInterrupt()))
        assert project.run("fix", "--jobs", "2").exit_code == 130
    assert (project.files().keys(), project.read("b.py")) == (finished.keys(), OLD + MARK)
    assert (project.report("fix")["exit"], project.files()) == (0, finished)


@pytest.mark.parametrize("renames", ["", '[[rename]]\nid = "r"\nold = "Merger"\nnew = "Joiner"\n'])
def test_a_kill(project, finished, renames):
    project.write({"acme.toml": project.read("acme.toml") + renames})
    finished["acme.toml"] += renames.encode()
    if not (pid := os.fork()):
        try:
            while_writing(pytest.MonkeyPatch(), die)
            project.run("migrate", "acme.toml")
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGKILL
    assert len(project.files()) > len(finished)
    assert (project.report("migrate", "acme.toml")["exit"], project.files()) == (0, finished)


def test_output_that_is_not_what_was_verified_is_not_written(project, finished, monkeypatch):
    monkeypatch.setattr("codemods.sources.documents.Document.apply", lambda self, edits: self.text + "(")
    before = project.files()
    assert all("does not parse" in error["message"] for error in project.report("fix")["errors"])
    assert project.files() == before


def test_a_file_over_the_limit_is_refused_unread(project, finished):
    os.truncate("b.py", reading.MAX_SOURCE_BYTES + 1)
    [error] = project.report("fix")["errors"]
    assert (error["path"], "limit of 20 MB" in error["message"]) == ("b.py", True)


def test_nothing_that_is_read_is_run(project):
    trap = "import acme\nopen('ran', 'w')\nacme.product\n"
    rules = 'library = "acme"\nfrom = "1"\nto = "2"\n' + project.read("acme.toml")
    project.write({"setup.py": trap + "'acme>=1'", "conftest.py": trap, "acme.toml": rules})
    project.write({"user.py": "from conftest import acme\nacme.product"})
    assert project.report("migrate", "acme.toml")["exit"] == 0
    assert "ran" not in project.files()
