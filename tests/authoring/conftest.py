import sys
import textwrap

import pytest

from codemods.authoring.recording import record_snapshot
from codemods.libraries.snapshots import read_snapshot


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Write one version of a package `shop`, and give an interpreter that has it."""

    def install(version, files):
        folder = tmp_path / version
        files = files | {
            "__init__.py": f"__version__ = {version!r}\n" + textwrap.dedent(files["__init__.py"])
        }
        for name, text in files.items():
            path = folder / "shop" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(textwrap.dedent(text))
        python = folder / "python"
        python.write_text(f'#!/bin/sh\nPYTHONPATH="{folder}" exec "{sys.executable}" "$@"\n')
        python.chmod(0o755)
        return python

    return install


@pytest.fixture
def record(install, tmp_path):
    def record(version, files, **options):
        path = tmp_path / f"{version}.jsonl.gz"
        path.write_bytes(record_snapshot("shop", install(version, files), **options)[1])
        return read_snapshot(path)

    return record
