"""Calls that are valid in both versions and mean different things."""

import pytest

from tests.engine import held, rewritten, run

RULES = """
library = "tensorflow"
from = "0.12"
to = "1.0"

[[rule]]
id = "concat"
old = "tensorflow.concat(concat_dim, values)"
new = ["tensorflow.concat(values, concat_dim)", "tensorflow.concat(values, axis=concat_dim)"]
changed = true
unless = "is_list(concat_dim) or is_int(values)"
surely_old = "is_int(concat_dim) or is_list(values)"

[[rule]]
id = "quotient"
old = "a // b"
new = "tensorflow.truncatediv(a, b)"
"""


def program(code):
    return f"import tensorflow as tf\ndef f(n, x, xs):\n    return {code}\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("tf.concat(1, xs), tf.concat(xs, 0)", "tf.concat(xs, 1), tf.concat(xs, 0)"),
        ("tf.concat(n, xs)", "tf.concat(xs, axis=n)"),
        ("tf.concat(1, xs), tf.concat(xs, axis=n)", "tf.concat(xs, 1), tf.concat(xs, axis=n)"),
        ("tf.to_int32(x) // 2, n // 2", "tf.truncatediv(tf.to_int32(x), 2), n // 2"),
    ],
)
def test_migrate(before, after):
    assert rewritten(RULES, program(before)) == program(after)


def test_a_file_that_shows_the_new_version_is_held():
    assert "seems migrated already" in held(RULES, program("tf.concat(n, xs), tf.concat(xs, axis=n)"))


def test_a_call_that_fits_only_the_new_signature_shows_the_new_version():
    source = program("tf.concat([x, x], 1), tf.concat(xs, n), tf.concat(0, xs)")
    result = run(RULES, source)
    assert result.text == source.replace("(0, xs)", "(xs, 0)")
    assert "seems migrated already" in result.findings[0].judgement.reason


def test_a_keyword_that_the_oldest_version_may_lack_is_not_written():
    rules = 'library = "tensorflow"\nfrom = "1.15"\nto = "2.22"\n[[rule]]\nid = "keep"\n'
    rules += 'old = "tensorflow.reduce_sum"\nkeywords = { keep_dims = "keepdims" }'
    source = program("tf.reduce_sum(x, keep_dims=True)")
    assert "may need tensorflow 1.15" in held(rules, source, migrate=False, floors={"tensorflow": "1.4"})
    assert "keepdims" in rewritten(rules, source, migrate=False, floors={"tensorflow": "1.15"})


def test_fix_takes_only_what_is_surely_old():
    source = program("tf.concat(1, xs), tf.concat(n, xs), tf.range(n) // 2")
    result = run(RULES, source, migrate=False)
    assert len(result.findings) == 1
    assert result.text == source.replace("(1, xs)", "(xs, 1)")


def test_a_rule_for_migrate_only_is_silent_in_check():
    rules = 'rule = [{ id = "alias", old = "lib.alias", new = "lib.name", migrate_only = true }]'
    assert rewritten(rules, "import lib\nlib.alias()") == "import lib\nlib.name()"
    assert not run(rules, "import lib\nlib.alias()", migrate=False).findings


@pytest.mark.parametrize("facts", ["true", "false"])
def test_without_facts_only_the_call_itself_can_show_that_it_is_unchanged(facts):
    rules = f"""
    library = "tensorflow"
    from = "1.15"
    to = "2.22"

    [[rule]]
    id = "dropout"
    old = "tensorflow.nn.dropout(x, keep_prob)"
    new = "tensorflow.nn.dropout(x, rate=1 - keep_prob)"
    changed = true
    facts = {facts}
    """
    text = "import tensorflow as tf\ndef f(x):\n  p = 0.5\n  tf.nn.dropout(x, p), tf.nn.dropout(x, 0.5)\n"
    assert rewritten(rules, text) == (text if facts == "true" else text.replace("x, p", "x, rate=1 - p"))
