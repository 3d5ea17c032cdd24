from tests.engine import held, rewritten, rules, run

RULES = """
rule = [
    { id = "first", old = "lib.a(x)", new = "lib.b(x, 1)" },
    { id = "second", old = "lib.b(x, n)", new = "lib.c(x) * n" },
    { id = "ping", old = "lib.ping", new = "lib.pong" },
    { id = "pong", old = "lib.pong", new = "lib.ping" },
    { id = "swap", old = "lib.swap(a, b)", new = "lib.swap(b, a)" },
    { id = "named", old = "lib.flip(a, b)", new = ["lib.flip(b, a)", "lib.flip(b, axis=a)"] },
    { id = "moved", old = "lib.old_home", new = "lib.home" },
    { id = "scale", old = "lib.home.scale(x, p)", new = "lib.home.scale(x, rate=1 - p)", changed = true },
    { id = "same", old = "lib.f(a, k=1)", new = "lib.f(a, key=k)" },
    { id = "wrap", old = "lib.wrap(x)", new = "x" },
    { id = "square", old = "lib.square(x)", new = "x * x" },
]
"""


def body(code, files=RULES, **options):
    return rewritten(files, f"import lib\nlib.used\n{code}\n", **options).split("\n")[-2]


def test_a_replacement_is_rewritten_in_turn():
    assert body("-lib.a(y)") == "-(lib.c(y) * 1)"


def test_rule_files_chain():
    files = [rules("[moves]\n'lib.b' = 'lib.c'", "later"), rules("[moves]\n'lib.a' = 'lib.b'", "earlier")]
    assert body("lib.a", files) == "lib.c"


def test_rules_that_undo_each_other_are_named():
    assert "mine/ping, mine/pong undo each other" in held(RULES, "import lib\nlib.ping\n")


def test_a_replacement_that_would_match_again_is_skipped():
    assert "a second run" in held(RULES, "import lib\nlib.swap(a, b)\n")
    assert body("lib.flip(a, b)") == "lib.flip(b, axis=a)"


def test_a_moved_name_gets_the_rule_of_its_new_home():
    assert body("lib.old_home.scale(x, 0.8)") == "lib.home.scale(x, rate=1 - 0.8)"


def test_a_move_does_not_hide_what_its_new_home_reports():
    text = """
    moves = { "lib.old_home" = "lib.home" }
    rule = [
        { id = "decay", old = "lib.home.step(x, *, decay)", message = "It is ignored." },
        { id = "gates", old = "lib.home.cell(x)", changed = true, message = "The gates changed." },
        { id = "rate", old = "lib.home.walk", keywords = { lr = "rate" } },
    ]
    """
    assert body("lib.old_home.step(x)", text) == "lib.home.step(x)"
    assert "It is ignored" in held(text, "import lib\nlib.old_home.step(x, decay=1)\n")
    assert "The gates changed" in held(text, "import lib\nlib.old_home.cell(x)\n")
    assert "mine/rate" in held(text, "import lib\nlib.old_home.walk(lr=1, **more)\n")


def test_a_changed_meaning_is_for_migrate_only():
    assert body("lib.home.scale(x, p)", migrate=False) == "lib.home.scale(x, p)"


def test_a_call_that_needs_nothing_is_no_finding():
    assert body("lib.f(a), lib.f(a, 2)") == "lib.f(a), lib.f(a, key=2)"


def test_an_inner_rewrite_frees_the_outer_site():
    assert body("lib.square(lib.square(lib.wrap(2))[0]), lib.square(lib.wrap(y))").endswith(", y * y")


def test_a_report_about_a_keyword_needs_the_keyword():
    report = "[[rule]]\nid = 'r'\nold = 'lib.f(x, fast=False, **options)'\nwhen = 'passed(fast)'"
    assert len(run(report, "import lib\nlib.f(x, **more), lib.f(x, fast=True, **more)\n").findings) == 1


def test_a_name_that_survives_under_an_alias():
    kept = "aliases = { 'host.lib' = 'lib' }\n[moves]\n'lib.legacy' = 'host.lib.legacy'"
    assert body("lib.legacy()", kept) == "host.lib.legacy()"
