"""Time and memory of `migrate numpy-2` on one file with 1,000 and with 10,000 sites."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

LAUNCHER = Path(__file__).resolve().parent.parent / "cli.py"
IMPORT = "import numpy as np\n"


def notebook(count):
    sources = [IMPORT, *["np.product(x)"] * count]
    cells = [{"cell_type": "code", "source": [text], "outputs": [{"data": "A" * 10_000}]} for text in sources]
    return json.dumps({"cells": cells}, indent=1)


KINDS = {
    "One function": ("a.py", lambda count: IMPORT + "def f(x):\n" + "    y = np.product(x)\n" * count),
    "One line": ("a.py", lambda count: IMPORT + "y = [" + "np.product(x), " * count + "]\n"),
    "Markdown blocks": ("a.md", lambda count: f"```python\n{IMPORT}np.product(x)\n```\n" * count),
    # Last, since a child's peak memory is at least that of the process that starts it.
    "Notebook, 10 kB a cell": ("a.ipynb", notebook),
}


def measure(name, text):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_text(text)
        command = [sys.executable, LAUNCHER, "migrate", "numpy-2", name, "--format", "json"]
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{name}: not every site was rewritten")
    return f"{usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss // 1024} MB"


if __name__ == "__main__":
    for label, (name, make) in KINDS.items():
        print(f"| {label} | {measure(name, make(1000))} | {measure(name, make(10_000))} |", flush=True)
