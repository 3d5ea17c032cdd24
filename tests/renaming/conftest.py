"""Projects for rename tests. `«stack»` marks text that must be renamed, and `«old|new»` spells both out."""

import re
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

import pytest

from codemods.renaming.project import RenamePlan, plan_renames
from codemods.rulebook.renames import parse_rename
from codemods.sources.writing import write_all

_MARK = re.compile("«([^»|]*)(?:\\|([^»]*))?»")


def _before(text):
    return _MARK.sub(lambda mark: mark[1], text)


def _after(text):
    def new(mark):
        plain = mark[1].replace("stack", "pack").replace("Stack", "Pack").replace("STACK", "PACK")
        return plain if mark[2] is None else mark[2]

    return _MARK.sub(new, text)


@dataclass
class Project:
    folder: Path

    def write(self, files):
        for name, text in files.items():
            path = self.folder / _before(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else _before(dedent(text)).encode())

    def read(self):
        paths = (path for path in self.folder.rglob("*") if path.is_file())
        return {
            path.relative_to(self.folder).as_posix(): path.read_bytes().decode("latin-1") for path in paths
        }

    def run(self, rule=None, paths=(".",), **options) -> RenamePlan:
        tables = rule if isinstance(rule, list) else [rule or {}]
        renames = [parse_rename({"id": "trial", "old": "Stack", "new": "Pack"} | table) for table in tables]
        plan = plan_renames(renames, paths, **options)
        write_all(plan.changes)
        return plan

    def expect(self, files, rule=None, held=(), **options):
        """Rename, and check every byte, what was held, and that a second run changes nothing."""
        files = {"model.py": files} if isinstance(files, str) else files
        self.write(files)
        plan = self.run(rule, **options)
        assert plan.errors == []
        wanted = {
            _after(name): _after(dedent(text)).encode().decode("latin-1") for name, text in files.items()
        }
        assert self.read().keys() == wanted.keys()
        for name, text in self.read().items():
            assert text == wanted[name]
        left = [finding for file in plan.files for finding in file.findings if not finding.edits]
        assert sorted({finding.api for finding in left}) == sorted(held), [
            finding.message for finding in left
        ]
        assert all(finding.verdict == "undecided" for finding in left)
        assert self.run(rule, **options).changes == []
        return plan

    def expect_stop(self, files, *places, rule=None):
        self.write({"model.py": files} if isinstance(files, str) else files)
        before, plan = self.read(), self.run(rule)
        assert (plan.changes, plan.files, self.read()) == ([], [], before)
        assert all(place in plan.errors[0].message for place in places), plan.errors


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path)
