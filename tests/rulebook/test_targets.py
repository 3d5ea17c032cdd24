from pathlib import Path

import pytest

from codemods.errors import UsageError
from codemods.rulebook.targets import (
    Declarations,
    choose_target,
    companion_target,
    parse_targets,
    pins_to_raise,
)


@pytest.fixture
def pins(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(".git").mkdir()

    def declare(files, library="numpy", folder="."):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return Declarations().pins(folder, library)

    return declare


@pytest.mark.parametrize(
    ("name", "text", "floor", "ceiling"),
    [
        ("pyproject.toml", '[project]\ndependencies = ["NumPy >= 1.26", "numpy-stl==3"]', "1.26", None),
        ("pyproject.toml", '[project.optional-dependencies]\nx = ["numpy~=1.21"]', "1.21", "1.999"),
        ("pyproject.toml", '[tool.poetry.dependencies]\nnumpy = "^1.22"', "1.22", "1.999"),
        ("pyproject.toml", '[tool.poetry.dependencies]\nnumpy = {version = "~1.22"}', "1.22", "1.22.999"),
        ("pyproject.toml", '[project]\rdependencies = ["numpy>=1.22"]\r', "1.22", None),
        ("setup.cfg", "[options]\ninstall_requires =\n  numpy>=1.20,<2.1\n", "1.20", "2.0.999"),
        ("setup.py", "raise SystemExit\nNEEDS = ['numpy>=1.17']", "1.17", None),
        ("requirements.txt", "-r x.txt\r\nnumpy==1.19.5 \\\r\n --hash=sha256:0\r\n", "1.19.5", "1.19.5"),
        ("requirements.txt", "numpy<2  # why".encode("utf-16"), "1.999", "1.999"),
        ("requirements/a.txt", "numpy>=1.21; python_version<'3.12'\nnumpy>=1.26", "1.21", None),
        ("environment.yml", "dependencies:\n  - conda-forge::numpy=1.23=py39\n", "1.23", "1.23.999"),
        ("Pipfile", '[packages]\nnumpy = "*"', None, None),
    ],
)
def test_declared_bounds(pins, name, text, floor, ceiling):
    target = choose_target("numpy", pins({name: text}))
    assert (target.floor, target.ceiling) == (floor, ceiling)


def test_a_build_stands_for_its_library(pins):
    found = pins({"requirements.txt": "paddlepaddle-gpu==1.8.*"}, "paddle")
    assert choose_target("paddle", found).describe() == "Target: paddle 1.8 to 1.8.x, from requirements.txt."


def test_a_package_in_a_monorepo_has_its_own_pins(pins):
    files = {"requirements.txt": "numpy>=1.19", "a/setup.py": "'numpy>=2'", "b/setup.py": "'six>=1'"}
    assert choose_target("numpy", pins(files, folder="a")).floor == "2.0"
    assert choose_target("numpy", pins(files, folder="b")).floor == "1.19"


def test_an_option_sets_the_floor_and_keeps_a_declared_ceiling_above_it(pins):
    found = pins({"requirements.txt": "numpy>=1.19,<2"})
    for text, expected in [("numpy==1.26", ("1.26", "1.999")), ("numpy==2.1", ("2.1", None))]:
        target = choose_target("numpy", found, parse_targets([text], "--target")["numpy"])
        assert (target.floor, target.ceiling, target.source) == (*expected, "--target")


@pytest.mark.parametrize("text", ["numpy", "2.3", "numpy=2", "numpy>=3,<2"])
def test_a_bad_target_is_refused(text):
    with pytest.raises(UsageError, match="is not a target"):
        parse_targets([text], "--target")


@pytest.mark.parametrize(
    ("library", "host", "expected"),
    [
        ("keras", "tensorflow>=2.13,<2.14", ("2.13", "2.13.999")),
        ("keras", "tensorflow>=1.15,<3", ("2.2", None)),
        ("keras", "tensorflow==2.18", ("3.0", None)),
        ("torchvision", "torch>=1.7,<2", ("0.8", "0.14.999")),
        ("torchvision", "torch>=2.1,<3", ("0.16", None)),
    ],
)
def test_a_companion_follows_its_host(library, host, expected):
    [given] = parse_targets([host], "--target").values()
    assert companion_target(library, given)[1:3] == expected


def test_pins_to_raise(pins):
    found = pins({"requirements.txt": "numpy>=1.19", "requirements-dev.txt": "numpy>=2.0.0"})
    assert pins_to_raise(found, "2.0") == ["Raise `numpy>=1.19` in requirements.txt to >=2.0."]


def test_an_unreadable_file_is_noted(pins):
    pins({"pyproject.toml": "[numpy"})
    declarations = Declarations()
    assert declarations.pins(".", "numpy") == []
    assert "pyproject.toml could not be read" in declarations.notes[0]
