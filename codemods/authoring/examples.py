"""Turn a rule's examples into programs, migrate them, and check the outcome. No library is needed."""

import ast
import builtins
from collections.abc import Iterator
from dataclasses import dataclass

from codemods.authoring.trials import USUAL_IMPORTS, Tensor, Trial, bound_names, parse_input
from codemods.errors import SourceError, UsageError
from codemods.libraries.snapshots import load_snapshot
from codemods.matching.options import Options
from codemods.pipeline.program import migrate_program
from codemods.pipeline.results import ProgramResult
from codemods.rulebook.rules import Example, Library, Rule, RuleFile, api_of

_DEFAULT_INPUT = Tensor((2, 3), "float32")
_IMPORTS = (ast.Import, ast.ImportFrom)


@dataclass(frozen=True, slots=True)
class Program:
    """An example with its imports and setup in front. The example itself starts at offset `start`."""

    text: str
    start: int
    inputs: dict[str, object]

    def trial(self, migrated: str | None = None) -> Trial:
        """The program, or what it was migrated to, as something to run."""
        last = ast.parse(self.text).body[-1]
        assigned = bound_names(last) if isinstance(last, ast.Assign | ast.AugAssign | ast.AnnAssign) else ()
        observed = sorted(name for name in assigned if not name.startswith("_"))
        return Trial(migrated or self.text, self.inputs, observed=tuple(observed))


def library_of(file: RuleFile, rule: Rule) -> Library | None:
    return file.library_of(api_of(rule.old[0]) or file.library or "")


def example_program(file: RuleFile, rule: Rule, example: Example) -> Program:
    setup = example.setup.strip("\n")
    try:
        tree = ast.parse(f"{setup}\n{example.before}")
        ast.parse(example.after or "")
        inputs = {name: parse_input(text) for name, text in example.inputs}
    except (SyntaxError, ValueError) as error:
        raise UsageError(
            f"{file.path}: rule {rule.id!r}: example {example.before!r}: {error.args[0]}"
        ) from None
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    head = []
    for name in sorted(used.difference(bound_names(tree), inputs, vars(builtins))):
        if name in USUAL_IMPORTS or name in file.roots:
            head.append(USUAL_IMPORTS.get(name, f"import {name}"))
        else:
            inputs[name] = _DEFAULT_INPUT
    # A method call names no library, and is matched only in a file that imports one.
    if not head and file.library and not any(isinstance(node, _IMPORTS) for node in ast.walk(tree)):
        head.append(f"import {file.library}")
    head += setup.splitlines()
    front = "".join(f"{line}\n" for line in head)
    return Program(front + example.before.strip("\n") + "\n", len(front), inputs)


def migrate_example(file: RuleFile, rule: Rule, example: Example) -> tuple[ProgramResult | None, str | None]:
    """What the engine makes of an example, and what is wrong with it if anything is."""
    program = example_program(file, rule, example)
    try:
        result = migrate_program(program.text, [file], Options(migrate=True))
    except SourceError as error:
        return None, str(error)
    findings = [finding for finding in result.findings if finding.start >= program.start]
    said = "; ".join(
        f"{finding.rule}: "
        + (
            f"{finding.judgement.verdict}, {finding.judgement.reason}"
            if finding.judgement
            else finding.message
        )
        for finding in findings
    )
    got = _body(result.text)[len(_body(example.setup)) :]
    if got != _body(example.after or example.before) or not _imports_fit(example, result.text):
        shown = "; ".join(got) if got != _body(example.after or example.before) else result.text.strip()
        return result, f"gives {shown} ({said or 'no finding'})"
    if example.after is None and not example.held:
        return result, f"is reported ({said})" if findings else None
    if not any(finding.rule == f"{file.name}/{rule.id}" for finding in findings):
        return result, f"is not matched by this rule ({said or 'no finding'})"
    if result.text != program.text:
        again = migrate_program(result.text, [file], Options(migrate=True)).text
        if again != result.text:
            return result, f"is changed again by a second run, to {'; '.join(_body(again))}"
    return result, None


def _body(text: str) -> list[str]:
    return [ast.unparse(node) for node in ast.parse(text).body if not isinstance(node, _IMPORTS)]


def _imports(text: str) -> set[str]:
    return {ast.unparse(node) for node in ast.parse(text).body if isinstance(node, _IMPORTS)}


def _imports_fit(example: Example, migrated: str) -> bool:
    """Imports are compared only as far as the example spells them out."""
    wanted, got = _imports(example.after or example.before), _imports(migrated)
    return wanted <= got and not (wanted and (_imports(example.before) - wanted) & got)


def snapshot_faults(file: RuleFile, rule: Rule) -> Iterator[str]:
    """What the new version's snapshot refutes in a move or a keyword rename, which need no examples."""
    library = library_of(file, rule)
    snapshot = load_snapshot(library.name, library.new_version) if library else None
    if snapshot is None or not (rule.is_move or rule.keywords):
        return
    for old in filter(None, map(api_of, rule.old)):
        for new in [
            replacement.text.replace("$name", old.rpartition(".")[2]) for replacement in rule.new
        ] or [old]:
            if rule.is_move and snapshot.has(new) is False:
                yield f"{snapshot.library} {snapshot.version} has no {new}"
            for _, keyword in rule.keywords if len(rule.old) == 1 else ():
                if snapshot.binds(new, 0, [keyword], partial=True) is False:
                    yield f"{new} takes no {keyword}= in {snapshot.library} {snapshot.version}"
