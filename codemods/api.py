"""Migrate and verify source text from Python. Nothing here reads a project's settings or writes a file."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from codemods.errors import SourceError, UsageError
from codemods.findings import Finding
from codemods.matching.options import Options
from codemods.pipeline.files import process_document
from codemods.pipeline.plan import as_written
from codemods.rulebook.loading import load_rules
from codemods.rulebook.packs import pack_names
from codemods.rulebook.rules import RuleFile
from codemods.rulebook.targets import parse_targets
from codemods.sources.documents import LINE_END, Document, kind_of
from codemods.syntax.parsing import parse
from codemods.verdicts import FunctionResult, Verdict

__all__ = [
    "Finding",
    "FunctionResult",
    "Migration",
    "SourceError",
    "UsageError",
    "Verdict",
    "fix",
    "migrate",
    "verify",
]

RulesName = str | os.PathLike[str]


@dataclass(frozen=True, slots=True)
class Migration:
    """`source` has every finding that is `applied`. Positions are those of the text that was given."""

    source: str
    findings: tuple[Finding, ...]

    @property
    def remaining(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if not finding.applied)


def migrate(
    source: str,
    rules: RulesName | Sequence[RulesName],
    *,
    filename: str = "source.py",
    assume_float: bool = False,
    unsafe: bool = False,
) -> Migration:
    """As `codemods migrate`, less renames, which need a project. The suffix of `filename` gives the kind."""
    return _rewrite(
        source, filename, _load(rules), Options(migrate=True, assume_float=assume_float, unsafe=unsafe)
    )


def fix(
    source: str,
    rules: RulesName | Sequence[RulesName] = (),
    *,
    filename: str = "source.py",
    targets: Iterable[str] = (),
    assume_float: bool = False,
    unsafe: bool = False,
) -> Migration:
    """As `codemods fix`. With no `rules`, every pack applies. `targets` are written as for `--target`."""
    given = parse_targets(targets, "targets").values()
    options = Options(
        floors={target.library: target.floor for target in given if target.floor},
        ceilings={target.library: target.ceiling for target in given if target.ceiling},
        assume_float=assume_float,
        unsafe=unsafe,
    )
    return _rewrite(source, filename, _load(rules or pack_names()), options)


def verify(
    old: str,
    new: str,
    rules: RulesName | Sequence[RulesName],
    *,
    assume_float: bool = False,
    shapes: Mapping[str, str] | None = None,
) -> list[FunctionResult]:
    """Compare two modules function by function: `old` under the rules' old version, `new` under the new."""
    from codemods.pipeline.pairs import Comparison, library_of

    old_tree, new_tree = (parse(LINE_END.sub("\n", text.removeprefix("\ufeff"))) for text in (old, new))
    return Comparison(library_of(_load(rules)), assume_float, shapes or {}).of_trees(
        old_tree, new_tree, "source.py"
    )


def _load(rules: RulesName | Sequence[RulesName]) -> list[RuleFile]:
    return [load_rules(name) for name in ([rules] if isinstance(rules, str | os.PathLike) else rules)]


def _rewrite(source: str, filename: str, files: list[RuleFile], options: Options) -> Migration:
    text = source.removeprefix("\ufeff")
    document = Document(filename, kind_of(filename), text.encode(), text, "utf-8")
    outcome = process_document(document, files, options, keep_graphs=True)
    if outcome.errors:
        raise SourceError(outcome.errors[0].message, outcome.errors[0].line)
    if outcome.report is None:
        return Migration(source, ())
    after = text if outcome.report.after is None else outcome.report.after
    return Migration(source[: len(source) - len(text)] + after, as_written(outcome.report).findings)
