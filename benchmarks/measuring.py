"""Run whole processes, and print what they cost as Markdown."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

CODEMODS = Path(sys.executable).with_name("codemods")
Command = Sequence[str | Path]
Row = Sequence[str]


@dataclass(frozen=True)
class Cost:
    """Wall time, and the peak memory of the largest process."""

    seconds: float
    megabytes: int

    def __str__(self) -> str:
        return f"{self.seconds:.{3 if self.seconds < 0.1 else 2}f} s, {self.megabytes} MB"


def measure(command: Command, folder: Path, exit_codes: Sequence[int] = (0, 1)) -> Cost:
    """A run that fails would give a time that means nothing, so it ends the benchmark."""
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=errors
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        errors.seek(0)
        said = errors.read().decode(errors="replace")
    if os.waitstatus_to_exitcode(status) not in exit_codes or "Traceback (most recent" in said:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{said[-2000:]}")
    return Cost(seconds, usage.ru_maxrss // (1024**2 if sys.platform == "darwin" else 1024))


def median(costs: Sequence[Cost]) -> Cost:
    return Cost(statistics.median(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))


def print_table(title: str, header: Row, rows: Iterable[Row]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
