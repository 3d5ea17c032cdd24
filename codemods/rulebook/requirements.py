"""The requirements that a project declares, read from its packaging files without running any of them."""

import ast
import configparser
import os
import re
import tomllib
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from codemods.errors import SourceError
from codemods.sources.documents import LINE_END, Kind, read_document

# Distributions that install a library under another name, besides builds such as tensorflow-gpu.
_LIBRARIES = {"paddlepaddle": "paddle", "pytorch": "torch", "tf-nightly": "tensorflow"}
_BUILD = re.compile(r"-(?:cpu|gpu|macos|intel|rocm|aarch64)$")


@dataclass(frozen=True, slots=True)
class Pin:
    """One requirement as it is declared in `path`. `text` is its spelling in the syntax of pip."""

    path: str
    library: str
    clauses: tuple[tuple[str, tuple[int, ...]], ...]  # Operators and releases; `==*` is for `==1.2.*`.
    text: str


def library_of(distribution: str) -> str:
    name = _BUILD.sub("", canonicalize_name(distribution))
    return _LIBRARIES.get(name, name).replace("-", "_")


def parse_pin(text: str, path: str) -> Pin | None:
    """None for text that is no requirement, such as an option of pip, a path or prose."""
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        return None
    clauses = []
    for clause in requirement.specifier:
        with suppress(InvalidVersion):
            release = Version(clause.version.removesuffix(".*")).release
            clauses.append((clause.operator + "*" * clause.version.endswith(".*"), release))
    return Pin(path, library_of(requirement.name), tuple(clauses), text)


def read_pins(path: str) -> list[Pin]:
    try:
        return [pin for text in _requirements(path) if (pin := parse_pin(text, path))]
    except (SyntaxError, ValueError, RecursionError, configparser.Error) as error:
        raise SourceError(str(error)) from error


def _requirements(path: str) -> Iterator[str]:
    name = os.path.basename(path)
    if name == "setup.py":
        return _setup_script(read_document(path).text)
    # JSON's rule for encodings covers what pip reads: `pip freeze >` writes UTF-16 in PowerShell.
    text = read_document(path, Kind.NOTEBOOK if name.endswith(".txt") else Kind.TEXT).text
    text = LINE_END.sub("\n", text)
    if name in ("pyproject.toml", "Pipfile"):
        return _toml(tomllib.loads(text))
    if name == "setup.cfg":
        return _setup_config(text)
    return _conda(text) if name.endswith((".yml", ".yaml")) else _lines(text)


def _lines(text: str) -> Iterator[str]:
    return (re.split(r"#|\s--|\\", line)[0].strip() for line in text.splitlines())


def _conda(text: str) -> Iterator[str]:
    for name, version in re.findall(r"""^\s*-\s*["']?(?:[\w-]+::)?([\w.-]+)([^#"'\r\n]*)""", text, re.M):
        series = re.match(r"(?:\s*=\s*|\s+)(\d+(?:\.\d+)*)", version)
        yield f"{name}=={series[1]}.*" if series else name + version.strip()


def _setup_config(text: str) -> Iterator[str]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    yield from _lines(parser.get("options", "install_requires", fallback=""))
    if parser.has_section("options.extras_require"):
        yield from _lines("\n".join(parser["options.extras_require"].values()))


def _setup_script(text: str) -> Iterator[str]:
    """Any string with a version bound may be a requirement, however the script passes it on."""
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(text)
    for node in ast.walk(tree):
        match node:
            case ast.Constant(value=str(value)) if re.search(r"[<>=~]=?\s*\d", value):
                yield from _lines(value)


def _toml(document: dict[str, Any]) -> Iterator[str]:
    lists = [_table(document, "project").get("dependencies")]
    lists += _table(document, "project", "optional-dependencies").values()
    lists += _table(document, "dependency-groups").values()
    yield from (item for items in lists if isinstance(items, list) for item in items if isinstance(item, str))
    for table in _table(document, "tool", "poetry", "dependencies"), _table(document, "packages"):
        for name, value in table.items():
            for entry in value if isinstance(value, list) else [value]:
                version = entry.get("version") if isinstance(entry, dict) else entry
                if isinstance(version, str):
                    yield from (name + _poetry(option.strip()) for option in version.split("||"))


def _table(document: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, dict) else {}


def _poetry(constraint: str) -> str:
    """Spell Poetry's `^1.2`, `~1.2`, `1.2` and `*` as pip does."""
    if not (short := re.fullmatch(r"([\^~])\s*(\d+(?:\.\d+)*)", constraint)):
        return "==" + constraint if constraint[:1].isdigit() else constraint.removeprefix("*")
    numbers = short[2].split(".")
    fixed = 1 if short[1] == "^" and numbers[0] != "0" else 2
    return f">={short[2]},=={'.'.join(numbers[:fixed])}.*"
