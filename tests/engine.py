"""Runs the engine on a text, and checks on every run what must hold for any rewrite."""

import tempfile
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path
from textwrap import dedent

from codemods.matching.options import Options
from codemods.pipeline.program import migrate_program
from codemods.rulebook.loading import read_rules
from codemods.syntax.lexing import comments
from codemods.syntax.parsing import parse
from codemods.syntax.source import splice


@cache
def rules(text, name="mine", builtin=False):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{name}.toml")
        path.write_text(dedent(text), encoding="utf-8")
        return replace(read_rules(path), builtin=builtin)


def run(files, text, **options):
    files = [rules(files)] if isinstance(files, str) else files
    text = dedent(text).lstrip("\n")
    options = Options(**{"migrate": True, **options})
    result = migrate_program(text, files, options)
    assert not Counter(comments(text)) - Counter(comments(result.text)), "a comment was lost"
    assert splice(text, result.edits) == result.text
    assert all(first.end <= second.start for first, second in pairwise(result.edits)), "edits overlap"
    assert migrate_program(result.text, files, options).text == result.text, "a second run changed it"
    for finding in result.findings:
        parse(splice(text, finding.edits))
        if not options.unsafe:
            assert bool(finding.edits) == bool(finding.judgement and finding.judgement.verdict.is_written)
    unedited = migrate_program(text, files, replace(options, edits=False))
    assert [(f.start, f.rule) for f in unedited.findings] == [(f.start, f.rule) for f in result.findings]
    return result


def rewritten(files, text, **options):
    return run(files, text, **options).text


def held(files, text, **options):
    """The reason why the one site of a text is left alone."""
    result = run(files, text, **options)
    assert not result.edits
    (finding,) = result.findings
    return finding.judgement.reason if finding.judgement else finding.message
