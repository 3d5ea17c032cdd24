import gzip
import importlib.util
import warnings

import pytest

from codemods.errors import UsageError
from codemods.libraries.snapshots import encode_snapshot, load_snapshot, read_snapshot, version_has


@pytest.mark.parametrize(
    ("version", "name", "expected"),
    [
        ("1.19", "numpy.ndarray.ptp", True),
        ("2.4", "numpy.ndarray.ptp", False),
        ("2.4", "numpy.core.numeric.asarray", True),
        ("1.0", "tensorflow.contrib.rnn.LSTMCell", True),
        ("2.22", "tensorflow.keras.layers.Dense", True),
        ("2.22", "tensorflow.compat.v1.layers.dense", False),
        ("2.22", "tensorflow.python.ops.math_ops", None),
        ("1.7", "torch.fft.rfft", True),
        ("2.13", "torch.solve", False),
        ("2.13", "torch.Tensor.symeig", False),
        ("2.13", "torch._six", False),
        ("2.13", "torch.ops.aten.add", None),
        ("0.29", "torchvision.models.alexnet.AlexNet", True),
        ("0.10", "jax.tree_map", False),
        ("3.3", "paddle.fluid.layers", False),
        ("1.26", "numpy.sum", True),
        ("1.26", "numpy.trapezoid", None),
        ("1.10", "numpy.sum", None),
    ],
)
def test_names(version, name, expected):
    assert version_has(name.partition(".")[0], version, name) is expected


def test_keywords_that_c_code_takes_are_never_refused():
    assert load_snapshot("torch", "2.13").binds("torch.cat", 1, ["axis"]) is None
    assert load_snapshot("paddle", "3.3").binds("paddle.sum", 1, ["dim"]) is None
    assert load_snapshot("tensorflow", "2.22").binds("tensorflow.reduce_sum", 1, ["keep_dims"]) is False


def test_the_snapshot_that_stands_for_a_version():
    found = [load_snapshot("numpy", version) for version in ("1.19.2", "2.4.0rc1", "3", None, "2", "1.2")]
    assert [each and each.version for each in found] == ["1.19.5", "2.4.6", "2.4.6", "2.4.6", None, None]
    assert load_snapshot("unheard", "1.0") is None


def test_the_numpy_snapshot_agrees_with_numpy():
    old, new = load_snapshot("numpy", "1.19"), load_snapshot("numpy", "2.4")
    with warnings.catch_warnings(action="ignore"):
        for module in ("numpy", "numpy.linalg", "numpy.fft", "numpy.random", "numpy.ma", "numpy.char"):
            real = importlib.import_module(module)
            for word in {*old.members(module), *new.members(module)}:
                name = f"{module}.{word}"
                is_there = hasattr(real, word) or bool(importlib.util.find_spec(name))
                assert new.has(name) is is_there, name


@pytest.mark.parametrize("content", [None, b"", b"text"])
def test_a_bad_file_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / "bad.gz").write_bytes(content)
    with pytest.raises(UsageError, match=r"bad\.gz"):
        read_snapshot(tmp_path / "bad.gz")


@pytest.mark.parametrize("rest", [b"", b"{\n", b"3\n", b'{"kind": "module", "members": {"f": 7}}\n'])
def test_a_damaged_line_is_named_when_it_is_needed(tmp_path, rest):
    header = encode_snapshot("lib", "1", [])
    (tmp_path / "bad.gz").write_bytes(gzip.compress(gzip.decompress(header) + rest))
    with pytest.raises(UsageError, match=r"bad\.gz: line \d is missing or damaged"):
        read_snapshot(tmp_path / "bad.gz").has("lib.f")
