import pytest

from codemods.errors import UsageError
from codemods.rulebook.renames import RenameKind, parse_renames

RULE = {"id": "trial", "old": "Stack", "new": "Pack"}


def test_the_kind_follows_from_the_old_name():
    tables = [RULE, {"id": "type", "old": "const Shape*", "new": "ShapeHandle"}]
    assert [rename.kind for rename in parse_renames(tables, "my.toml")] == [
        RenameKind.FAMILY,
        RenameKind.TYPE,
    ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"new": "Stack"}, "the same"),
        ({"new": "a.b"}, "a word or phrase"),
        ({"old": 3}, "`old` must be a string"),
        ({"kep": []}, "unknown key 'kep'"),
        ({"keep": "Stack"}, "list of strings"),
        ({"except": {"StackOp": "1"}}, "not a name"),
        ({"kind": "word"}, "'family' or 'type'"),
        ({"kind": "type", "keep": []}, "not for a type"),
    ],
)
def test_an_error_names_the_file_the_rule_and_the_cause(change, cause):
    with pytest.raises(UsageError, match=f"my.toml: rename 'trial': .*{cause}"):
        parse_renames([RULE | change], "my.toml")


def test_ids_are_unique():
    with pytest.raises(UsageError, match="another rename has this id"):
        parse_renames([RULE, RULE], "my.toml")
