"""Generated programs, saved in every way, come out as the same program written with the new API."""

import json
import random
import shutil
import subprocess

import pytest


def expression(generator, depth):
    """The old and the new spelling of one expression."""
    if not depth:
        leaf = generator.choice(["x", "é", "'😀 acme.product'", "acme.kept", '"\\n"'])
        return leaf, leaf
    old, new = expression(generator, depth - 1)
    shapes = [
        ("acme.product({})", "acme.prod({})"),
        ("acme.join(0, {})", "acme.concat({}, 0)"),
        ("acme.product(  # why: acme.product\n  {}\n)", "acme.prod(  # why: acme.product\n  {}\n)"),
        *((shape, shape) for shape in ["[ {} ,1]", "g(lambda: {})", "f(k = {})"]),
    ]
    old_shape, new_shape = generator.choice(shapes)
    return old_shape.format(old), new_shape.format(new)


def statements(generator):
    pairs = [("import acme", "import acme"), ("acme.product", "acme.prod")]
    for _ in range(5):
        shape = generator.choice(["y = {}  # ñ", "if x:\n\ty={} ; z", "def f():\n  return {}", "\f\n{}"])
        pairs.append(tuple(shape.format(side) for side in expression(generator, generator.randrange(4))))
    return zip(*pairs, strict=True)


def saved(parts, seed):
    """A name and bytes. The seed decides how, so that old and new are saved alike."""
    generator = random.Random(seed)
    kind, text = generator.choice(["py", "py", "pyi", "ipynb", "md"]), "\n".join(parts)
    if kind == "ipynb":
        cells = [
            {"cell_type": "code", "source": ["!ls\n", *(part + "\n" for part in p.split("\n"))]}
            for p in parts
        ]
        text = json.dumps({"cells": cells}, indent=generator.choice([None, 1]), ensure_ascii=seed % 2)
    elif kind == "md":
        text = "- Item\n\n" + "".join(f"  {line}\n" for line in ["```python", *text.split("\n"), "```"])
    ends = generator.choice([["\n"], ["\r\n"], ["\n", "\r\n"]])
    text = "".join(line + generator.choice(ends) for line in text.split("\n"))
    text = text.rstrip() if generator.random() < 0.3 else text
    return f"dossier é/m {seed}.{kind}", text.encode(generator.choice(["utf-8", "utf-8-sig"]))


@pytest.fixture
def expected(project):
    new_files = project.files()
    for seed in range(60):
        old, new = (saved(parts, seed) for parts in statements(random.Random(seed)))
        project.write(dict([old]))
        new_files[new[0]] = new[1]
    return new_files


def test_only_the_sites_change_and_only_once(project, expected):
    report = project.report("migrate", "acme.toml")
    assert (report["errors"], report["exit"]) == ([], 0)
    assert project.files() == expected
    assert project.report("migrate", "acme.toml")["findings"] == []


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_the_patch_gives_the_same_bytes(project, expected):
    patch = project.run("migrate", "acme.toml", "--diff").stdout_bytes
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=patch, check=True)
    assert project.files() == expected
