from pathlib import Path

import pytest

from codemods.authoring.reference import reference_pages
from codemods.authoring.testing import check_rules
from codemods.rulebook.loading import load_rules, pack_names, read_rules


@pytest.mark.parametrize("name", pack_names())
def test_the_examples_of_a_pack_pass_and_exercise_every_rewrite(name):
    file = read_rules(load_rules(name).path)
    tally = check_rules(file, file.all_rules())
    assert tally.failures == []
    assert tally.gaps == [], "add examples: see docs/authoring-tools.md"


def test_the_rule_reference_is_current():
    written = {path.name: path.read_text() for path in Path(__file__).parents[2].glob("docs/rules/*.md")}
    pages = reference_pages([load_rules(name) for name in pack_names()])
    stale = sorted(name for name in written | pages if written.get(name) != pages.get(name))
    assert not stale, "run `codemods rules docs -o docs/rules`"
