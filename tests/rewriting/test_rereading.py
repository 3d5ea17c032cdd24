import ast
import random
import re

import pytest

from codemods.errors import SourceError
from codemods.findings import Edit
from codemods.rewriting.rereading import check_syntax
from codemods.syntax.source import Source, splice

TEXT = """\
import a.b
x = 1; y = a.b(2)

@first
@second(a.b)
class C(Base):
    "é"
    @staticmethod
    def f(p=a.b):
        if p: return 1
        elif q:
            g(1,
              2)
        elif r:
            pass
        else:
            if s:
                del t
        for i in z:
            continue
        else:
            h()
    def g(self):
        try:
            u = 1
            v = 2
        except E:
            w = 3
        finally:
            k = 4

async def m():
    match n:
        case 1:
            o = 1
        case _:
            with a.b as c:
                o = 2
"""


def parses(text):
    try:
        ast.parse(text)
    except SyntaxError:
        return False
    return True


def test_it_refuses_just_the_edits_that_break_the_whole_program():
    generator, source, tree = random.Random(0), Source(TEXT), ast.parse(TEXT)
    spans = [found.span() for found in re.finditer(r"a\.b|\w+|(?m:^.*\n)|(?m:^)|(?m:$)", TEXT)]
    spans += [found.span() for found in re.finditer(r"(?m)^.*\n", TEXT)]
    texts = ["", "c.d", "(", "1", "f(x)", "\n", "\nz = 1", "\n        z = 1", "import e\n", "    pass\n"]
    answers = []
    for _ in range(1500):
        edits = [Edit(*generator.choice(spans), generator.choice(texts))]
        answers.append(parses(splice(TEXT, edits)))
        if answers[-1]:
            check_syntax(source, tree, edits)
        else:
            with pytest.raises(SourceError, match="the rewritten code would be not valid Python"):
                check_syntax(source, tree, edits)
    assert 200 < sum(answers) < 1200
