"""Whole runs of the command, in a project that uses a made-up library and so depends on no pack."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from codemods.commands import main

RULES = """
[[rule]]
id = "product"
old = "acme.product"
new = "acme.prod"

[[rule]]
id = "pi"
old = "acme.PI"
new = "math.pi"

[[rule]]
id = "join"
old = "acme.join(axis, values)"
new = "acme.concat(values, axis)"

[[rule]]
id = "gone"
old = "acme.gone"
message = "It has no successor."
"""


class Project:
    def write(self, files):
        for name, content in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, name):
        return Path(name).read_bytes().decode()

    def files(self):
        return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    def run(self, *words, input=None):
        return CliRunner().invoke(main, words, input=input, catch_exceptions=False)

    def report(self, *words):
        result = self.run(*words, "--format", "json")
        return json.loads(result.stdout) | {"exit": result.exit_code}


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(".git").mkdir()
    project = Project()
    project.write({"acme.toml": RULES, "pyproject.toml": '[tool.codemods]\nrules = ["acme.toml"]\n'})
    return project
