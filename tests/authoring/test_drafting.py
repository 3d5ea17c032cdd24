from codemods.authoring.drafting import Drafter, draft_toml
from codemods.libraries.snapshots import load_snapshot
from codemods.rulebook.loading import read_rules

OLD = """
    import os
    real = float
    LIMIT = RETRIES = 3
    def add(a, b): ...
    plus = add
    def total(x, dim=0): ...
    def mean(x, keep_dims=False, out=None): ...
    def normalise(x, eps=0.1): ...
    def join(axis, values, check=True): ...
    def pad(x, mode="zero"): ...
    grow = pad
    def ancient(): ...
"""
NEW = """
    RETRIES = 3
    def add(a, b): ...
    def total(x, axis=0): ...
    def mean(x, keepdims=False, out=None, where=None): ...
    def normalize(x, eps=0.1): ...
    def join(values, axis, name=True): ...
    def pad(x, mode="edge"): ...
"""


def test_draft_of_any_package(record, tmp_path):
    old, new = record("1.0", {"__init__.py": OLD}), record("2.0", {"__init__.py": NEW})
    draft = Drafter(old, new).draft()
    assert draft.moves == {"shop.plus": "shop.add", "shop.real": "builtins.float"}
    assert draft.guesses == {"shop.normalise": "shop.normalize"}
    assert draft.removed == ["shop.LIMIT", "shop.ancient"]
    assert [line.partition(":")[0] for line in draft.changes] == [
        "shop.grow -> shop.pad",
        "shop.join",
        "shop.pad",
    ]
    path = tmp_path / "shop.toml"
    path.write_text(draft_toml(draft, old, new, None, part=False))
    assert {rule.old: rule.keywords for rule in read_rules(path).all_rules()} == {
        ("shop.mean",): (("keep_dims", "keepdims"),),
        ("shop.total",): (("dim", "axis"),),
        ("shop.LIMIT", "shop.ancient"): (),
        ("shop.plus",): (),
        ("shop.real",): (),
    }


def test_only_a_native_name_for_the_same_object_is_a_move():
    old, new = (load_snapshot("tensorflow", version) for version in ("1.15", "2.22"))
    draft = Drafter(old, new, "tensorflow.compat.v1").draft(lambda name: name.count(".") == 1)
    assert draft.moves["tensorflow.log"] == "tensorflow.math.log"
    assert not {"tensorflow.Session", "tensorflow.assert_near"} & {*draft.moves, *draft.removed}
    assert not [name for name in draft.moves.values() if ".compat." in name or ".python." in name]


def test_changed_methods_are_left_to_the_author(record):
    box = "class Box:\n    def put(self, {}): ...\n    def size(self): ...\n    def {}(self): ...\n"
    old = record("1.0", {"__init__.py": box.format("key, value", "fetch_all")})
    new = record("2.0", {"__init__.py": box.format("value, key", "fetch")})
    assert sorted(Drafter(old, new).draft().changes) == [
        "shop.Box.fetch_all: it is gone",
        "shop.Box.put: the order was (self, key, value) and is (self, value, key)",
    ]
