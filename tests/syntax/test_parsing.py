import ast

import pytest

from codemods.errors import SourceError
from codemods.syntax.lexing import comments
from codemods.syntax.parsing import parse
from codemods.syntax.source import Source
from tests.engine import rewritten

RULES = "[moves]\n'lib.old' = 'lib.fresh'"


@pytest.mark.parametrize(
    "code",
    [
        'print "é:", lib.old(1)',
        'if a: print"x", lib.old',
        "print >>f, lib.old\nexec code in lib.old",
        "try: pass\nexcept lib.old, error: print error",
        "type Row = list[lib.old]",
        "type Row[T: lib.old, *Ts, **P = lib.old] = lib.old",
        "def f[\n    É: (int, lib.old),  # bound\n](x: lib.old): return lib.old",
        "class A[T](lib.old): type B = lib.old",
        'x = f"é{lib.old(d["é"])!r:>{lib.old}} {{lib.keep}}" "a" f"{lib.old}", lib.old',
        'x = f"{f"{lib.old}"}{\n  lib.old  # note\n}", lib.old',
        "x = f'{'\\n'.join(lib.old)}'",
        'x = t"{lib.old}"',
    ],
)
def test_code_of_any_age_is_rewritten_in_place(code):
    source = f"import lib\n{code}\n"
    assert rewritten(RULES, source) == source.replace("lib.old", "lib.fresh")


@pytest.mark.parametrize(
    ("code", "message", "line"),
    [
        ("print 1\nx = `y`", "looks like Python 2", 2),
        ("x = (", "never closed", 1),
        ("def f[", "not valid Python", 1),
        ("x = 1\nf'{a b}'", "not valid Python", 2),
        ("x = '\0'", "null bytes", None),
        ("x = " + "-" * 20000 + "1", "nested too deeply", None),
    ],
    ids=lambda value: str(value)[:12],
)
def test_errors(code, message, line):
    with pytest.raises(SourceError, match=message) as error:
        parse(code)
    assert error.value.line == line


def test_spans_count_code_points():
    source = Source("é = 'ü'; name\n")
    assert source.segment(ast.parse(source.text).body[1]) == "name"


def test_comments_are_told_from_strings():
    assert comments('a = "#" f"{b:#x}" r"\\"#"  # one\n\'\'\'\n# no\'\'\' # two') == ["# one", "# two"]
