import pytest

from codemods.errors import UsageError
from codemods.rulebook.loading import PACKS, load_rules, pack_names, read_rules

RULE = '[[rule]]\nid = "r"\n'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("rule = [", "not valid TOML"),
        ("", "there is no [[rule]]"),
        ("libary = 'x'", "unknown key 'libary'"),
        ("library = 'x'\nfrom = 1.2", "`from` must be a version in quotes"),
        ("to = '2'", "need `library`"),
        ("[rule]\nid = 'r'", "two brackets"),
        ("[[rule]]\nold = 'a.b'", "rule 1: `id` is missing"),
        (RULE, "rule 'r': `old` is missing"),
        (RULE + "old = 'a.b'\nneu = 'a.c'", "rule 'r': unknown key 'neu'"),
        (RULE + "old = 'a.b'\n" + RULE + "old = 'a.c'", "rule 'r': it is given twice"),
        (RULE + "old = 'a.b(x, x'", "not a valid signature"),
        (RULE + "old = 'a.b(x, x)'", "not a valid signature"),
        (RULE + "old = 'a-b-c'", "not a dotted name"),
        (RULE + "old = 'a.b(x)'\nnew = 'a.c(y)'", "'y', which is not a parameter"),
        (RULE + "old = 'a.b(x)'\nnew = 'np.c(x)'", "write the full name"),
        (RULE + "old = 'a.b(x)'\nnew = 'a.c(x'", "not a Python expression"),
        (RULE + "old = 'a.b(**k)'\nnew = 'a.c(k)'", "as **k"),
        (RULE + "old = 'a.b(x)'\nnew = 3", "`new` must be a table"),
        (RULE + "old = 'a.b(x)'\nwhen = 'open(x)'", "calls 'open'"),
        (
            RULE + "old = 'a.b(x)'\nwhen = 'made_by(x, numpy) or made_by(x)'",
            "takes a parameter of `old` and a",
        ),
        (RULE + "old = 'a.b(x)'\nwhen = 'x + 1'", "uses BinOp"),
        (RULE + "old = 'a.b'\nwhen = 'passed(x)'", "need a signature"),
        (RULE + "old = 'a.b(x)'\nresults = { u = 'x' }", "unknown key 'u'"),
        (RULE + "old = 'a.b(x)'\ndistinctive = true", "for methods"),
        (RULE + "old = 'a.b'\nexamples = [{ before = 'x' }]", "an example has"),
        (RULE + "old = 'numpy.sum'\nnew = 'numpy.prod'", 'must give `library = "numpy"`'),
        ("[moves]\na.b = 'a.c'", "put the old name in quotes"),
        ("[moves]\n'a.b' = 'a.c(1)'", "not a dotted name"),
    ],
)
def test_errors_name_the_file_and_the_cause(tmp_path, text, cause):
    path = tmp_path / "mine.toml"
    path.write_text(text)
    with pytest.raises(UsageError) as error:
        load_rules(path)
    assert str(error.value).startswith(f"{path}: ")
    assert cause in str(error.value)


def test_an_unknown_name():
    with pytest.raises(UsageError, match="neither a rule file nor a pack"):
        load_rules("numpy-9")


def test_a_folder_is_one_rule_file(tmp_path):
    (tmp_path / "pack.toml").write_text("\ufeff" + RULE + "old = 'a.b(self)'", encoding="utf-8")
    (tmp_path / "more.toml").write_text("since = '2'\n[moves]\n'c.d' = ['c.e', 'c.f']")
    file = load_rules(tmp_path)
    assert (file.names, file.roots, list(file.members)) == ({"a.b", "c.d"}, {"a", "c"}, ["b"])
    ((move, _),) = file.rules_for("c.d")
    assert (move.id, move.since, [each.text for each in move.new]) == ("d", "2", ["c.e", "c.f"])
    assert not file.builtin


def test_every_pack_passes_the_checks_that_a_run_skips():
    for name in pack_names():
        assert read_rules(PACKS / name if (PACKS / name).is_dir() else PACKS / f"{name}.toml").builtin
