"""What ten times the input costs."""

import json
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.inputs import Inputs
from benchmarks.measuring import CODEMODS, Command, Row, measure

HEADER = ("Input", "Once", "Ten times", "Ratio of times")
_SITES = 1000
_IMPORT = "import numpy as np\n"
_ONE_FILE = {
    "One function": ("a.py", _IMPORT + "def f(x):\n", "    y = np.product(x)\n", ""),
    "Methods that need their facts": (
        "a.py",
        _IMPORT + "class A:\n",
        "    def f(self, x):\n        return np.in1d(np.arange(3), x)\n",
        "",
    ),
    "One line": ("a.py", _IMPORT + "y = [", "np.product(x), ", "]\n"),
    "Markdown blocks": ("a.md", "", f"```python\n{_IMPORT}np.product(x)\n```\n", ""),
    "Notebook cells of 10 kB": (
        "a.ipynb",
        '{"cells": [' + json.dumps({"cell_type": "code", "source": _IMPORT}),
        ",\n" + json.dumps({"cell_type": "code", "source": "np.product(x)", "outputs": ["A" * 10_000]}),
        "]}",
    ),
}


def rows(inputs: Inputs) -> Iterator[Row]:
    def row(label: str, make: Callable[[int], Path], words: Command, exit_codes: tuple[int, ...]) -> Row:
        small, large = (measure([CODEMODS, *words, "--format", "json"], make(n), exit_codes) for n in (1, 10))
        return label, str(small), str(large), f"{large.seconds / small.seconds:.1f}"

    def copies(count: int) -> Path:
        folder = inputs.folder()
        for number in range(count):
            shutil.copytree(inputs.release("patsy"), folder / f"copy{number}")
        return folder

    def model(times: int) -> Path:
        layers = "x = tf.reduce_sum(keras.layers.Dense(3)(x), axis=0)\n" * (_SITES * times)
        path = inputs.folder() / "a.py"
        path.write_text(f"import keras\nimport tensorflow as tf\nx = keras.Input((3,))\n{layers}")
        return path.parent

    for label, parts in _ONE_FILE.items():

        def one_file(times: int, parts: tuple[str, str, str, str] = parts) -> Path:
            name, head, site, tail = parts
            # Written in pieces, since a child's peak memory is at least that of the process that starts it.
            with (inputs.folder() / name).open("w") as file:
                file.writelines([head, *[site] * (_SITES * times), tail])
            return Path(file.name).parent

        yield row(f"{label}, {_SITES:,} sites: `migrate`", one_file, ["migrate", "numpy-2"], (0,))
        if label == "Methods that need their facts":
            yield row("The same: `migrate --diff`", one_file, ["migrate", "numpy-2", "--diff"], (1,))
    yield row(f"A Keras model, {_SITES:,} TensorFlow calls: `check`", model, ["check"], (0, 1))
    yield row("Copies of patsy: `check`", copies, ["check"], (0, 1))
