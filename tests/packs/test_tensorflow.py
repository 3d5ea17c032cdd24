import pytest
from click.testing import CliRunner

from codemods.commands import main
from codemods.libraries.snapshots import load_snapshot
from codemods.matching.options import Options
from codemods.pipeline.program import migrate_program
from codemods.rulebook.loading import load_rules
from codemods.verdicts import Verdict
from tests.engine import rewritten, run

MODEL = """
import tensorflow as tf

def model(inputs, targets):
    cell = tf.nn.rnn_cell.MultiRNNCell([tf.nn.rnn_cell.BasicLSTMCell(4), tf.nn.rnn_cell.GRUCell(3)])
    outputs, _ = tf.nn.rnn(cell, tf.unpack(inputs, axis=1), dtype=tf.float32)
    logits = tf.nn.dropout(tf.concat(1, outputs), 0.9)
    loss = tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(logits, targets), keep_dims=True)
    tf.scalar_summary("loss", loss[0])
    return tf.mul(loss, tf.to_float(2))
"""
MIGRATED = """\
import tensorflow as tf
import tensorflow.compat.v1.nn.rnn_cell

def model(inputs, targets):
    cell = CELLS.MultiRNNCell([CELLS.BasicLSTMCell(4), CELLS.GRUCell(3)])
    outputs, _ = tf.compat.v1.nn.static_rnn(cell, tf.unstack(inputs, axis=1), dtype=tf.float32)
    logits = tf.nn.dropout(tf.concat(outputs, 1), rate=1 - 0.9)
    loss = tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(logits=logits, labels=targets), keepdims=True)
    tf.compat.v1.summary.scalar("loss", loss[0])
    return tf.multiply(loss, tf.cast(2, tf.float32))
""".replace("CELLS", "tf.compat.v1.nn.rnn_cell")  # noqa: E501


def test_code_for_0_12_with_rnn_cells_reaches_tensorflow_2():
    halfway = rewritten([load_rules("tensorflow-1")], MODEL)
    assert "tf.contrib.rnn.BasicLSTMCell(4)" in halfway
    assert rewritten([load_rules("tensorflow-2")], halfway) == MIGRATED


def public_names(snapshot, module="tensorflow"):
    """Every route to a name, since code uses them all."""
    for word in snapshot.members(module):
        name = f"{module}.{word}"
        if word.startswith(("compat", "contrib", "keras", "python", "pywrap", "raw_ops")):
            continue
        if snapshot.kind(name) != "module":
            yield name
        elif name.count(".") < 3:
            yield from public_names(snapshot, name)


def test_the_pack_rewrites_over_1230_apis():
    old, pack = load_snapshot("tensorflow", "1.15"), load_rules("tensorflow-2")
    own = {name for name in pack.names if old.has(name) and old.kind(name) != "module"}
    text = "\n".join(["import tensorflow", *sorted(own.union(public_names(old))), ""])
    findings = migrate_program(text, [pack], Options(migrate=True, edits=False)).findings
    references = {f.api for f in findings if f.judgement and f.judgement.verdict.is_written}
    rules = [rule for rule in pack.rules if any(example.after for example in rule.examples)]
    calls = {pattern.partition("(")[0] for rule in rules for pattern in rule.old} & own
    assert len(references | calls) > 1230


@pytest.mark.parametrize(
    ("new", "verdict"),
    [
        ("tensorflow.stack(values)", Verdict.EQUIVALENT),
        ("tensorflow.raw_ops.Stack(elem_type=tensorflow.float32)", Verdict.DIFFERENT),
    ],
)
def test_the_runtime_stack_is_not_pack(new, verdict):
    file = f"""
        library = "tensorflow"
        from = "0.12"
        to = "1.15"
        rule = [{{ id = "pack", old = "tensorflow.pack(values)", new = "{new}" }}]
    """
    (finding,) = run(file, "import tensorflow as tf\ndef f(a, b): return tf.pack([a, b])\n").findings
    assert finding.judgement.verdict is verdict
    assert verdict is Verdict.EQUIVALENT or finding.judgement.witness.new == "string[2]"


DROPOUT = "import tensorflow as tf\ndef block(x, p):\n    return tf.nn.dropout(x, p)\n"
GRAPH = "import tensorflow as tf\nx = tf.placeholder(tf.float32)\n"
TAPE = "from tensorflow import GradientTape\n"


@pytest.mark.parametrize(
    ("files", "is_old"),
    [
        ({}, True),
        ({"requirements.txt": "tensorflow==1.15"}, True),
        ({"requirements.txt": "tensorflow>=2.4"}, False),
        ({"requirements.txt": "tensorflow>=2.4", "model.py": DROPOUT + "tf.Session()\n"}, True),
        ({"train.py": GRAPH}, True),
        ({"train.py": GRAPH * 99, "util.py": TAPE}, True),
        ({"train.py": TAPE}, False),
        ({"train.py": "import tensorflow as tf\ntf.data.AUTOTUNE\n", "util.py": GRAPH}, False),
        ({"train.py": "import tensorflow.compat.v1 as tf\n"}, False),
        ({"model.py": DROPOUT + "block = tf.function(block)\n"}, False),
    ],
)
def test_a_dropout_is_inverted_only_in_code_that_may_be_taken_for_old(files, is_old, tmp_path):
    for name, text in {"model.py": DROPOUT, **files}.items():
        (tmp_path / name).write_text(text)
    result = CliRunner().invoke(main, ["migrate", "tensorflow-2", "--jobs", "1", str(tmp_path)])
    assert ("rate=1 - p" in (tmp_path / "model.py").read_text()) is is_old
    assert ("seems migrated" in " ".join(result.output.split())) is not is_old


def test_an_import_that_a_doctest_needs_gets_a_line_of_its_own(tmp_path):
    module = 'import tensorflow as tf\ndef f():\n    """\n    >>> {}\n    """\n'
    (path := tmp_path / "model.py").write_text(module.format("cell = tf.contrib.rnn.GRUCell(3)"))
    CliRunner().invoke(main, ["migrate", "tensorflow-2", str(path)])
    cells = "compat.v1.nn.rnn_cell"
    assert path.read_text() == module.format(
        f"import tensorflow.{cells}\n    >>> cell = tf.{cells}.GRUCell(3)"
    )


@pytest.mark.parametrize(("operand", "is_written"), [("x", True), ("tf.cast(x, tf.complex64)", False)])
def test_expm1_is_held_for_complex_input_which_it_got_wrong(operand, is_written):
    text = f"import tensorflow as tf\ndef f(x):\n    return tf.expm1({operand})\n"
    assert ("tf.math.expm1" in rewritten([load_rules("tensorflow-2")], text)) is is_written
