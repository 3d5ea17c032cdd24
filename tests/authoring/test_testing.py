from dataclasses import replace

import pytest

from codemods.authoring.interpreters import Interpreters
from codemods.authoring.testing import check_rules
from codemods.errors import UsageError
from codemods.rulebook.loading import load_rules, read_rules

OLD = {
    "__init__.py": """
        from shop import tools
        def price(n, tax=2): return n * tax
        def fee(n, tax=2): return n * tax
        def cost(n): return n + 1
        charge = cost
        def low(n): return n - 1
        def high(n): return n + 1
    """,
    "tools.py": "def weigh(n): return n\ndef pack(n): return [n]",
    "early.py": "from shop.tools import weigh\ndef pack(n): return [n, n]\ndef retired(): pass",
}
NEW = {
    "__init__.py": """
        from shop import tools
        def total(n, tax=3): return n * tax
        def charge(n): return n + 1
        def new_low(n): return n - 1
        def new_high(n): return n + 2
    """,
    "tools.py": OLD["tools.py"],
}


@pytest.fixture
def check(tmp_path, install):
    def check(rules, examples="", **others):
        (tmp_path / "mine.toml").write_text(rules)
        (tmp_path / "mine.examples.toml").write_text(examples)
        file = read_rules(tmp_path / "mine.toml")
        others = {version: install(version, files) for version, files in others.items()}
        return check_rules(file, file.all_rules(), Interpreters(install("1", OLD), install("2", NEW), others))

    return check


def subjects(faults):
    return [each.subject for each in faults]


def test_a_move_needs_an_identity_or_a_run(check):
    moves = "[moves]\n'shop.cost' = 'shop.charge'\n'shop.price' = 'shop.total'\n'shop.fee' = 'shop.total'"
    assert subjects(check(moves).gaps) == ["shop.price", "shop.fee"]
    tally = check(moves, "example = { names = 'shop.*e', code = '$name(5, 4)' }")
    assert not tally.gaps and (tally.counts["moves to the same object"], tally.counts["moves run"]) == (1, 2)
    tally = check(moves, "example = { names = 'shop.fee', code = '$name(5$tax)', vary.tax = ['', ', 4'] }")
    assert [(each.subject, each.cause[-16:]) for each in tally.failures] == [
        ("shop.fee(5)", "was 10 and is 15")
    ]


def test_a_run_that_gives_nothing_to_compare_is_no_evidence(check):
    tally = check("[moves]\n'shop.fee' = 'shop.total'", "example = { names = 'shop.fee', code = '$name' }")
    assert subjects(tally.gaps) == ["shop.fee"]


def test_a_module_is_checked_name_by_name(check):
    move = "[moves]\n'shop.early' = 'shop.tools'\n"
    assert subjects(check(move).gaps) == ["shop.early.pack"]
    assert check(move, "example = { names = 'shop.early.pack', code = '$name(1)' }").failures
    tally = check(move + "[[rule]]\nid = 'pack'\nold = 'shop.early.pack'")
    assert not tally.gaps and tally.counts["moves to the same object"] == 1


def test_a_later_replacement_is_run(check):
    rule = """
    [[rule]]
    id = "price"
    old = "shop.price(n)"
    new = ["shop.total(n, 2)", "shop.total(n)", { use = "n * 2", when = "n == 0" }]
    examples = [{ before = "shop.price(5)", after = "shop.total(5, 2)" }]
    """
    tally = check(rule)
    assert "was 10 and is 15" in tally.failures[0].cause
    assert subjects(tally.gaps) == ["shop.total(n)", "n * 2 when n == 0"]


def test_further_names_borrow_the_examples_and_keywords_need_their_own(check):
    rule = """
    [[rule]]
    id = "prefix"
    old = ["shop.low", "shop.high", "shop.absent"]
    new = "shop.new_$name"
    keywords = { count = "n" }
    examples = [{ before = "shop.low(5)", after = "shop.new_low(5)" }]
    """
    tally = check(rule)
    assert subjects(tally.failures) == ["shop.high(5)"]
    assert subjects(tally.gaps) == ["shop.high", "shop.absent", "count"]


def test_the_old_side_of_a_name_that_the_old_version_lacks(check):
    move, example = (
        "[moves]\n'shop.levy' = 'shop.charge'",
        "example = { names = 'shop.levy', code = '$name(1)'%s }",
    )
    assert "the old code raises" in check(move, example % "").failures[0].cause
    unavailable = "unavailable = ['shop.levy']\n" + example
    assert check(move, unavailable % ", was = '2'").counts["moves run on the new side only"] == 1
    assert "was 3 and is 2" in check(move, unavailable % ", was = '3'").failures[0].cause
    right, wrong = ({"__init__.py": f"def levy(n): return n + {step}"} for step in (1, 2))
    listed = "versions = { a = 'shop.levy', b = 'shop.l*' }\n" + example % ""
    assert check(move, listed, a=right, b=OLD).counts["moves run"] == 1
    assert "was 3 and is 2" in check(move, listed, a=right, b=wrong).failures[0].cause


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("example = { names = 'shop.other', code = '1' }", "no rule or move is about shop.other"),
        ("example = { code = '1' }", "`names` is missing"),
        ("example = { names = 'shop.fee', code = '$n', vary.n = [1] }", "must be a list of strings"),
        ("examples = []", "unknown key 'examples'"),
        ("[[example", "not valid TOML"),
    ],
)
def test_a_bad_file_of_examples_is_named(check, text, cause):
    with pytest.raises(UsageError, match=f"mine.examples.toml: .*{cause}"):
        check("[moves]\n'shop.fee' = 'shop.total'", text)


def test_the_snapshots_show_which_moves_need_an_example(tmp_path):
    file = replace(load_rules("numpy-2"), path=tmp_path)
    moves = [file.rules_for(name)[-1][0] for name in ("numpy.float_", "numpy.core.product")]
    assert subjects(check_rules(file, moves).gaps) == ["numpy.core.product"]
