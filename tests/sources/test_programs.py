"""An edit of a program's plain text must come out in the document's own spelling."""

import json
import random

import pytest

from codemods.errors import SourceError
from codemods.findings import Edit, Position
from codemods.sources.documents import apply_edits, decode_document
from codemods.sources.examples import example_programs
from codemods.sources.magics import as_python
from codemods.sources.notebooks import notebook_program
from codemods.sources.programs import python_program


def edited(program, old, new):
    start = program.text.index(old)
    return program.document.apply(program.translate([Edit(start, start + len(old), new)]).values())


def inserted(program, offset, new):
    return program.document.apply(program.translate([Edit(offset, offset, new)]).values())


def notebook(*sources, **options):
    cells = [{"cell_type": "code", "outputs": [{"source": ["x"]}], "source": source} for source in sources]
    return notebook_program(decode_document("n.ipynb", json.dumps({"cells": cells}, **options).encode()))


def sources(text):
    return [cell["source"] for cell in json.loads(text)["cells"]]


def examples(name, text):
    return example_programs(decode_document(name, text.encode()))


@pytest.mark.parametrize(
    "data",
    [
        "\ufeffs = 'é'\r\nold\r\n".encode(),
        "# coding: latin-1\ns = 'é'\nold".encode("latin-1"),
        "#!/bin/x\r# coding: cp1251\rs = 'я'\rold\r".encode("cp1251"),
        "a = 1\r\n\f\nb = '\u2028😀'\r\tif x:\told\n".encode(),
    ],
)
def test_other_bytes_are_kept(data):
    program = python_program(decode_document("a.py", data))
    assert "\r" not in program.text
    assert program.document.encode(edited(program, "old", "new")) == data.replace(b"old", b"new")


def test_line_ends_inside_an_edit_are_kept_and_new_ones_follow_the_file():
    program = python_program(decode_document("a.py", b"x\r\nf(a,\n  b)\r\n"))
    assert edited(program, "f(a,\n  b)", "g(a,\n  b,\n  c)") == "x\r\ng(a,\n  b,\r\n  c)\r\n"
    assert program.position(program.text.index("b")) == Position(3, 3)


@pytest.mark.parametrize(
    ("data", "cause", "line"),
    [
        (b"a\nb\nc = '\xe9'\n", "0xe9 is not valid utf-8", 3),
        (b"# coding: nonesuch\n", "unknown encoding", 1),
        (b"# coding: hex\n", "not a text encoding", 1),
        ("x".encode("utf-16"), "UTF-16", 1),
    ],
)
def test_undecodable_bytes_are_refused(data, cause, line):
    with pytest.raises(SourceError, match=cause) as raised:
        decode_document("a.py", data)
    assert raised.value.line == line


def test_an_encoding_that_does_not_give_the_bytes_back_is_not_written():
    document = decode_document("a.py", b"# coding: cp932\ns = '\x87\x90'\n")
    with pytest.raises(SourceError, match="would change other bytes"):
        document.encode(document.text)


@pytest.mark.parametrize("seed", range(30))
def test_any_edit_of_a_cell_reads_back_from_the_json(seed):
    generator = random.Random(seed)

    def text():
        return "".join(generator.choices(["a", "é", "😀", '"', "\\", "\t", "\n", "\n"], k=12))

    cells = ["x" + text() for _ in range(3)]
    shape = generator.choice([str, lambda cell: cell.splitlines(True), list])
    options = {"indent": generator.choice([None, 1, "\t"]), "ensure_ascii": generator.random() < 0.5}
    program = notebook(*map(shape, cells), **options)
    start, end = sorted(generator.choices(range(len(cells[1]) + 1), k=2))
    shift, new = len(cells[0]) + 2, text()
    after = program.document.apply(program.translate([Edit(start + shift, end + shift, new)]).values())
    cells[1] = apply_edits(cells[1], [Edit(start, end, new)])
    assert ["".join(source) for source in sources(after)] == cells


def test_new_lines_are_laid_out_as_jupyter_does():
    program = notebook(["import a"], ["%%time\n", "f()"], indent=1)
    expected = notebook(["import a\n", "import b"], ["%%time\n", "f()"], indent=1)
    assert inserted(program, len("import a\n"), "import b\n") == expected.document.text
    after = inserted(program, program.text.index("f()"), "import b\n")
    assert sources(after)[1] == ["%%time\n", "import b\n", "f()"]


def test_the_last_line_of_a_cell_can_be_removed():
    assert sources(edited(notebook(["a\n", "b"], ["c"]), "b\n", "")) == [["a"], ["c"]]


def test_a_position_names_the_cell_and_its_line():
    program = notebook(["a"], ["%%bash\n", "ls"], ["%%time\n", "b\n", "%time c = 1"], indent=1)
    offset = program.text.index("c")
    position = program.position(offset)
    assert (position.cell, position.cell_line) == (3, 3)
    assert program.document.text.splitlines()[position.line - 1][position.column - 1 :] == 'c = 1"'
    assert program.excerpt(*map(program.position, (offset, offset + 1))) == "%time c = 1"


@pytest.mark.parametrize(
    ("cell", "python"),
    [
        ("%matplotlib inline\nx = 1", "_\nx = 1"),
        ("if x:\n    !echo it's \\\n  on\ny", "if x:\n _\n\ny"),
        ("files = !ls", "files = _"),
        ("np.sum?\n??np.sum", "_\n_"),
        ("pip install numpy\ncd ..", "_\n_"),
        ("%timeit -n 10 f(x)", "_; f(x)"),
        ("y = %time f(x)", "y = f(x)"),
        *(
            (code, code)
            for code in ["x = (a\n % b\n != c)", "s = '''\n%d?\n'''", "run = 1", "a %= 2", "f() # why?"]
        ),
    ],
)
def test_magics_get_stand_ins_of_their_own_length(cell, python):
    _, text = as_python(cell)
    assert len(text) == len(cell)
    assert [line.split() for line in text.split("\n")] == [line.split() for line in python.split("\n")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"cells": [', "JSON is broken"),
        ("[]", "an object"),
        ("{}", "no `cells`"),
        ('{"cells": 1}', "a list"),
    ],
)
def test_what_is_no_notebook_is_refused(text, cause):
    with pytest.raises(SourceError, match=cause):
        notebook_program(decode_document("n.ipynb", text.encode()))


def test_a_notebook_in_another_language_has_no_python():
    data = {"cells": [{"cell_type": "code", "source": "x"}], "metadata": {"kernelspec": {"language": "R"}}}
    assert notebook_program(decode_document("n.ipynb", json.dumps(data).encode())).text == ""


def test_markdown_blocks():
    page = "old\n\n```sh\nold\n```\n\n> 1. ~~~python\n>    a = old\n>    ~~~\n\n```pycon\n>>> b\nout\n```\n"
    [program] = examples("a.md", page)
    assert program.text.split() == ["a", "=", "old", "b"]
    assert edited(program, "old", "f(\n1)") == page.replace("a = old", "a = f(\n>    1)")


def test_rest_blocks():
    page = (
        ".. code-block:: bash\n\n   no\n\n.. note::\n\n   Prose.\n\n   .. code:: python\n      :linenos:\n\n"
        "      if a:\n          b\n\n   Prose.\n\n* It::\n\n      c\n\n  Text.\n\n>>> d(\n... 1)\nout\n"
    )
    [program] = examples("a.rst", page)
    assert [block.text for block in program.blocks] == ["if a:\n    b", "c", "d(\n1)"]


@pytest.mark.parametrize(
    "head",
    [
        "import os; f((1), 2); import numpy as np",
        "import os\ndef f():\n  raise X \\\nfrom e\nimport numpy as np",
        "import os\ndef f():\n  x = (yield\nfrom y)\nimport numpy \\\n  as np",
    ],
)
def test_a_doctest_sees_each_import_and_nothing_that_looks_like_one(head):
    (program,) = examples("a.py", f"{head}\n'''\n>>> np.NaN\n'''\n")
    assert program.prelude == "import os\nimport numpy as np\n\n"


def test_a_doctest_sees_its_modules_imports_and_gets_new_ones_at_a_prompt():
    module = 'import a\ndata = """\n>>> no\n"""\ndef f():\n    """Doc.\n\n    >>> a.b(1)"""\n'
    [program] = examples("m.py", module)
    assert program.text.split() == ["import", "a", "a.b(1)"]
    assert inserted(program, len("import a\n"), "import c\n") == module.replace(
        ">>> a", ">>> import c\n    >>> a"
    )
    assert edited(program, "1", "\n  1") == module.replace("(1", "(\n    ...   1")
    assert list(program.translate([Edit(0, 9, "")]).values()) == [None]
