"""What the README promises of `make demo`."""

import json
from pathlib import Path

from click.testing import CliRunner

from codemods.commands import main

SAMPLE = Path(__file__).parents[1] / "fixtures" / "sample"


def test_two_rewrites_are_proved_one_is_refused_and_the_sample_stays():
    before = (SAMPLE / "metrics.py").read_bytes()
    result = CliRunner().invoke(main, ["migrate", "numpy-2", str(SAMPLE), "--dry-run", "--format", "json"])
    verdicts = [finding["verdict"] for finding in json.loads(result.stdout)["findings"]]
    assert (result.exit_code, verdicts) == (1, ["equivalent", "equivalent", "different"])
    assert (SAMPLE / "metrics.py").read_bytes() == before
