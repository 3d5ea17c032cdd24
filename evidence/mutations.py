"""Break the packs' replacements on purpose, and check that whatever is still proved is still right.

Each replacement, and each mutant of it, becomes the only one of its rule. The engine migrates the rule's
examples with it. What the verifier lets through runs on both real libraries, on several inputs.
"""

import ast
import copy
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise

from codemods.authoring.cases import cut_down, slots_of, with_rule
from codemods.authoring.examples import Program, example_program
from codemods.authoring.trials import Result, Tensor, Trial, difference
from codemods.errors import UsageError
from codemods.libraries.snapshots import Snapshot, load_snapshot
from codemods.matching.options import Options
from codemods.pipeline.program import migrate_program
from codemods.rulebook.patterns import check_rule
from codemods.rulebook.rules import Library, Rule, RuleFile, api_of
from codemods.verdicts import Verdict
from evidence.differential import NO_KERNEL
from evidence.inputs import input_variants, is_rounding, literal_variants, nudged, widened

_FAMILIES = (
    "add subtract multiply divide",
    "maximum minimum",
    "sum prod mean",
    "max min",
    "amax amin",
    "argmax argmin",
    "all any",
    "reduce_sum reduce_prod reduce_mean reduce_max reduce_min",
    "reduce_all reduce_any",
    "cumsum cumprod",
    "stack concat concatenate cat",
    "vstack hstack",
    "floor ceil round trunc",
    "floordiv truncatediv floormod truncatemod",
    "floor_divide true_divide remainder fmod",
    "greater greater_equal less less_equal",
    "equal not_equal",
    "exp log sqrt negative abs",
    "sigmoid tanh relu",
    "softmax log_softmax",
    "squeeze unsqueeze expand_dims",
    "zeros ones",
    "zeros_like ones_like",
    "fft ifft rfft",
    "fftn ifftn rfftn",
    "triu tril",
    "eigvalsh eigvals svdvals",
    "inv pinv",
    "tile expand broadcast_to",
    "T mT mH",
    "float32 float64",
    "int32 int64",
)
_SIBLINGS = {
    word: [other for other in family.split() if other != word]
    for family in _FAMILIES
    for word in family.split()
}
_OPERATORS: dict[type[ast.AST], type[ast.operator]] = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Div,
    ast.Div: ast.FloorDiv,
    ast.FloorDiv: ast.Div,
}
_AXES = frozenset({"axis", "dim", "concat_dim", "split_dim", "dimension"})
_BAD_INDEX = re.compile(r"The index is out of bounds|The element of Index must be less than")
_UNDECLARED_SHAPE = re.compile(
    r"when calling Functional\.call\(\).*Invalid input shape|of layer 'functional\w*' is incompatible"
)
_EMPTY = "runs with an empty result"

Runner = Callable[[str, str, Sequence[Trial]], list[Result]]


@dataclass(frozen=True, slots=True)
class Proved:
    """A rewrite of an example that the verifier called equivalent."""

    rule: Rule
    replacement: str
    is_mutant: bool
    program: Program
    migrated: str


@dataclass(frozen=True, slots=True)
class _Difference:
    proved: Proved
    trial: Trial
    old: Result
    new: Result
    cause: str


@dataclass(slots=True)
class Outcome:
    counts: Counter[str] = field(default_factory=Counter)
    contradictions: list[tuple[Proved, Trial, str]] = field(default_factory=list)
    roundings: list[tuple[Proved, Trial, str]] = field(default_factory=list)


def _changes(node: ast.AST, snapshot: Snapshot | None) -> Iterator[ast.AST]:
    """Faulty versions of one node."""
    match node:
        case ast.Call(function, arguments, keywords):
            values = [*arguments, *(keyword.value for keyword in keywords if keyword.arg)]
            for left, right in pairwise(values):
                swap = {id(left): right, id(right): left}
                if not isinstance(left, ast.Starred) and not isinstance(right, ast.Starred):
                    swapped = [
                        ast.keyword(each.arg, swap.get(id(each.value), each.value)) for each in keywords
                    ]
                    yield ast.Call(function, [swap.get(id(each), each) for each in arguments], swapped)
            for dropped in keywords:
                yield ast.Call(function, arguments, [each for each in keywords if each is not dropped])
            if isinstance(function, ast.Attribute) and not arguments and not keywords:
                yield function.value
        case ast.Attribute(owner, word):
            for sibling in _SIBLINGS.get(word, ()):
                if snapshot is None or snapshot.has(f"{ast.unparse(owner)}.{sibling}") is not False:
                    yield ast.Attribute(owner, sibling)
        case ast.BinOp(left, operator, right):
            yield ast.BinOp(right, operator, left)
            if type(operator) in _OPERATORS:
                yield ast.BinOp(left, _OPERATORS[type(operator)](), right)
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value) | float(value)):
            yield ast.Constant(value + 1)
        case ast.Name(name) if name in _AXES:
            yield ast.BinOp(node, ast.Sub(), ast.Constant(1))
        case ast.IfExp(test, body, otherwise):
            yield ast.IfExp(test, otherwise, body)


def mutants(text: str, snapshot: Snapshot | None = None) -> list[str]:
    """Each expression that one fault makes of a replacement."""
    tree = ast.parse(text.strip().replace("$name", "_dollar_name"), mode="eval")
    # Copying with a node already in the memo puts the change in its place.
    trees = [
        copy.deepcopy(tree, {id(node): changed})
        for node in ast.walk(tree)
        for changed in _changes(node, snapshot)
    ]
    texts = dict.fromkeys(ast.unparse(each) for each in trees)
    return [each.replace("_dollar_name", "$name") for each in texts if each != ast.unparse(tree)]


def _versions(rule: Rule, snapshot: Snapshot | None) -> Iterator[tuple[Rule, str, bool]]:
    """The rule cut down to each of its replacements, and to each of their mutants."""
    for name, replacement in slots_of(rule):
        for text in [replacement.text, *mutants(replacement.text, snapshot)]:
            changed = cut_down(rule, name, replace(replacement, text=text))
            # The engine's own functions, such as `always(axis)`, take nothing but a parameter.
            with suppress(UsageError):
                check_rule(changed)
                yield changed, text, text != replacement.text


def _programs(file: RuleFile, rule: Rule) -> list[Program]:
    return [
        example_program(file, rule, example) for example in rule.examples if example.after or example.held
    ]


def prove(file: RuleFile, rule: Rule, library: Library, outcome: Outcome) -> Iterator[Proved]:
    programs = _programs(file, rule)
    options = Options(migrate=True, select=(f"{file.name}/{rule.id}",))
    seen = set()
    for changed, text, is_mutant in _versions(rule, load_snapshot(library.name, library.new_version)):
        mutated = with_rule(file, changed)
        outcome.counts["mutants" if is_mutant else "replacements"] += 1
        for program in programs:
            result = migrate_program(program.text, [mutated], options)
            verdicts = {each.judgement and each.judgement.verdict for each in result.findings if each.edits}
            if verdicts == {Verdict.EQUIVALENT} and (program.text, result.text) not in seen:
                seen.add((program.text, result.text))
                # The setup and the calls around the site must run on the new version too.
                others = Options(migrate=True, ignore=options.select)
                yield Proved(
                    rule, text, is_mutant, program, migrate_program(result.text, [file], others).text
                )


def prove_variants(file: RuleFile, rule: Rule) -> Iterator[Proved]:
    """The rule as it stands, on its examples with other literals."""
    functions = {(api_of(pattern) or "").rpartition(".")[2] for pattern in rule.old}
    for program in _programs(file, rule):
        for text in dict.fromkeys(literal_variants(program.text, functions)):
            result = migrate_program(text, [file], Options(migrate=True))
            verdicts = {each.judgement and each.judgement.verdict for each in result.findings}
            if Verdict.EQUIVALENT in verdicts and all(each.edits for each in result.findings):
                yield Proved(rule, "with other literals", False, replace(program, text=text), result.text)


def is_claimed(old: Result) -> bool:
    """A verdict covers the inputs on which the old code succeeds and no tensor is empty."""
    return not old.error and not any(0 in (leaf.shape or ()) for leaf in old.leaves)


def _exemption(trial: Trial, old: Result, new: Result) -> str | None:
    """Why a run is outside the claim, where only the new library's answer shows it."""
    if new.error and NO_KERNEL.search(new.error):
        return "runs that lack a kernel"
    has_indices = any(
        isinstance(each, Tensor) and each.fill.startswith("below") for each in trial.inputs.values()
    )
    if new.error and has_indices and _BAD_INDEX.search(new.error):
        return "runs with an index out of range"
    if new.error and _UNDECLARED_SHAPE.search(new.error):
        return "runs whose input contradicts its keras.Input"
    # Paddle 1.8 gives None for an empty tensor.
    return _EMPTY if str(old) == "None" and not new.error and not is_claimed(new) else None


def _examine(
    differences: Sequence[_Difference], run_old: Callable[[Sequence[Trial]], list[Result]], outcome: Outcome
) -> None:
    """Where only the values differ, ask the old library whether they meant anything."""
    asked = [
        [widened(each.trial), *nudged(each.trial)] if str(each.old) == str(each.new) else []
        for each in differences
    ]
    answers = iter(run_old([trial for trials in asked for trial in trials]))
    for each, trials in zip(differences, asked, strict=True):
        wide, *near = [next(answers) for _ in trials] or [each.old]
        # For an empty float32 result, TensorFlow's oneDNN convolutions return memory that they never wrote.
        if not wide.error and not is_claimed(wide):
            outcome.counts[_EMPTY] += 1
            continue
        outcome.counts["runs compared"] += 1
        found = outcome.roundings if is_rounding(each.old, each.new, near) else outcome.contradictions
        if not any(each.proved is other for other, _, _ in found):
            found.append((each.proved, each.trial, each.cause))


def check_mutations(file: RuleFile, library: Library, rules: Sequence[Rule], run: Runner) -> Outcome:
    outcome = Outcome()
    proved = [each for rule in rules for each in prove(file, rule, library, outcome)]
    cases = [
        (each, replace(each.program.trial(), inputs=inputs, seed=seed))
        for each in proved
        for seed, inputs in enumerate(input_variants(each.program.inputs, library.name))
    ]
    variants = [each for rule in rules for each in prove_variants(file, rule)]
    cases += [(each, each.program.trial()) for each in variants]
    before = run(library.name, library.old_version, [trial for _, trial in cases])
    valid = [(each, trial, old) for (each, trial), old in zip(cases, before, strict=True) if is_claimed(old)]
    after = run(
        library.name, library.new_version, [replace(trial, code=each.migrated) for each, trial, _ in valid]
    )
    differing = []
    for (each, trial, old), new in zip(valid, after, strict=True):
        exemption = _exemption(trial, old, new)
        if not exemption and (cause := difference(old, new)):
            differing.append(_Difference(each, trial, old, new, cause))
        else:
            outcome.counts[exemption or "runs compared"] += 1
    _examine(differing, partial(run, library.name, library.old_version), outcome)
    outcome.counts["proved rewrites of mutants"] = sum(each.is_mutant for each in proved)
    outcome.counts["proved rewrites of replacements"] = sum(not each.is_mutant for each in proved)
    outcome.counts["proved rewrites with other literals"] = len(variants)
    return outcome


def report(outcome: Outcome, file: RuleFile, library: Library) -> Iterator[str]:
    shown = [(each, "is proved, but wrong") for each in outcome.contradictions]
    shown += [(each, "differs by rounding") for each in outcome.roundings]
    for (proved, trial, cause), finding in shown:
        what = "mutant" if proved.is_mutant else "replacement"
        yield f"{file.name}/{proved.rule.id}: this {what} {finding}: {proved.replacement}"
        yield f"    old: {proved.program.text.strip().splitlines()[-1]}"
        yield f"    new: {proved.migrated.strip().splitlines()[-1]}"
        yield (
            "    "
            + ", ".join(f"{name}: {value!r}" for name, value in trial.inputs.items())
            + f": {cause[:300]}"
        )
    counts = ", ".join(f"{count} {label}" for label, count in outcome.counts.items())
    yield f"{file.name}, {library.name}: {counts}; " + (
        f"{len(outcome.roundings)} differ by rounding; {len(outcome.contradictions)} contradicted"
    )
