"""Test a rule file: its examples against the engine, and its rewrites on the real old and new library."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

from codemods.authoring.cases import Case, Planner, parts_of
from codemods.authoring.examples import example_program, library_of, snapshot_faults
from codemods.authoring.extras import Extras, read_extras
from codemods.authoring.identities import fallback_pairs, identities, may_be_identical
from codemods.authoring.interpreters import Interpreters
from codemods.authoring.trials import Result, Trial, difference, run_trials
from codemods.reporting.console import Line, one_line
from codemods.rulebook.rules import Rule, RuleFile
from codemods.syntax.nodes import is_under

# What a count says of a run that shows less than a comparison of both sides does.
_NEW_SIDE = " on the new side only"
_HELD = " only as a held suggestion"
_NO_VALUES = "with no values to compare"


@dataclass(frozen=True, slots=True)
class Failure:
    rule: str
    subject: str
    cause: str


@dataclass(slots=True)
class Tally:
    """`counts` maps a description such as "examples passed" to how often it holds.

    `gaps` are the parts of rules that nothing exercises.
    """

    counts: Counter[str] = field(default_factory=Counter)
    failures: list[Failure] = field(default_factory=list)
    gaps: list[Failure] = field(default_factory=list)

    def lines(self, name: str) -> Iterator[Line]:
        for word, style, faults in (("FAIL ", "bold red", self.failures), ("GAP  ", "yellow", self.gaps)):
            for fault in faults:
                yield [(word, style), (f"{name}/{fault.rule}", "bold"), (f": {one_line(fault.subject)}", "")]
                yield [(f"     {one_line(fault.cause)}", "")]
        yield [(name, "bold")]
        totals = (("gaps", len(self.gaps)), ("failures", len(self.failures)))
        for label, count in (*self.counts.items(), *totals):
            yield [(f"  {label}: {count}", "")]


def check_rules(
    file: RuleFile, rules: Iterable[Rule], interpreters: Interpreters | None = None, fallback: bool = True
) -> Tally:
    """With `fallback`, the file's fallback is checked too, name by name."""
    tally, extras, rules = Tally(), read_extras(file), list(rules)
    cases: list[Case] = []
    for rule in rules:
        tally.counts["moves" if rule.is_move else "rules"] += 1
        tally.failures += [Failure(rule.id, rule.old[0], cause) for cause in snapshot_faults(file, rule)]
        planner = Planner(file, rule, extras.examples, thorough=interpreters is not None)
        cases += planner.cases()
        tally.counts["examples passed"] += planner.passed
        tally.failures += [Failure(rule.id, example.before, cause) for example, cause in planner.faults]
    ran = _run_cases(file, cases, extras, interpreters, tally) if interpreters else [(c, "") for c in cases]
    by_rule: dict[Rule, list[tuple[Case, str]]] = defaultdict(list)
    for case, how in ran:
        by_rule[case.rule].append((case, how))
    verb = "run" if interpreters else "with an example"
    for rule in (rule for rule in rules if not rule.is_move):
        for kind, text in parts_of(rule):
            if ways := [how for case, how in by_rule[rule] if (kind, text) in case.parts]:
                tally.counts[f"{kind}s in rules {verb}{min(ways)}"] += 1
            else:
                tally.gaps.append(Failure(rule.id, text, f"no example exercises this {kind}"))
    moves = {rule: by_rule[rule] for rule in rules if rule.is_move}
    if interpreters:
        _count_moves(file, moves, extras, interpreters, tally)
        if fallback:
            _count_fallback(file, extras, interpreters, tally)
    else:
        bare = (rule for rule, runs in moves.items() if not (runs or may_be_identical(file, rule, extras)))
        tally.gaps += [_unshown(rule, rule.old[0]) for rule in bare]
    tally.failures = list(dict.fromkeys(tally.failures))
    return tally


def _unshown(rule: Rule, name: str) -> Failure:
    return Failure(rule.id, name, "this is not shown to be the object that it moves to, and has no example")


class _Queue:
    """Trials to run, each once, and all of one interpreter and library in one process."""

    def __init__(self) -> None:
        self._batches: dict[tuple[Path, str | None], dict[str, Trial]] = defaultdict(dict)

    def add(self, python: Path, library: str | None, trial: Trial) -> str:
        """The key of the trial's result."""
        key = repr((python, library, trial, trial.reached))
        self._batches[python, library][key] = trial
        return key

    def run(self) -> dict[str, Result]:
        with ThreadPoolExecutor(2) as pool:
            pending = [
                (trials, pool.submit(run_trials, python, library, list(trials.values())))
                for (python, library), trials in self._batches.items()
            ]
        return {key: each for keys, run in pending for key, each in zip(keys, run.result(), strict=True)}


def _run_cases(
    file: RuleFile, cases: Sequence[Case], extras: Extras, interpreters: Interpreters, tally: Tally
) -> list[tuple[Case, str]]:
    """The cases that pass and give something to compare, each with a remark if it shows less than most."""
    queue, tickets = _Queue(), []
    for case in cases:
        library = getattr(library_of(file, case.rule), "name", None)
        versions = [version for name in case.names for version in extras.versions_of(name)] or [None]
        if case.extra and case.extra.version:
            versions = [case.extra.version]
        old = replace(case.program.trial(), reached=case.names)
        olds = [queue.add(python, library, old) for python in interpreters.for_old(versions)]
        trials = [case.program.trial(case.migrated)]
        if was := case.extra and case.extra.was:
            trials.append(example_program(file, case.rule, replace(case.example, before=was)).trial())
        tickets.append((olds, [queue.add(interpreters.new, library, trial) for trial in trials]))
    results = queue.run()
    passed, counted = [], set()
    for case, (olds, (new, *stand_ins)) in zip(cases, tickets, strict=True):
        is_excused = not olds or any(map(extras.is_unavailable, case.names))
        stand_in = results[stand_ins[0]] if stand_ins else None
        outcome = _judge([results[each] for each in olds], stand_in, results[new], is_excused)
        if outcome.cause and not (case.is_borrowed and outcome.is_unfit):
            tally.failures.append(Failure(case.rule.id, case.example.before, outcome.cause))
        elif not outcome.cause:
            if outcome.label != _NO_VALUES:
                passed.append((case, outcome.remark or _HELD * case.is_held))
            tally.counts[f"rewrites {outcome.label}"] += (case.program.text, new) not in counted
            counted.add((case.program.text, new))
    return passed


@dataclass(frozen=True, slots=True)
class _Outcome:
    """`is_unfit` says that the old code itself fails, so that `cause` is no fault of the rewrite."""

    cause: str | None
    label: str = ""
    remark: str = ""
    is_unfit: bool = False


def _judge(olds: Sequence[Result], stand_in: Result | None, new: Result, is_excused: bool) -> _Outcome:
    if ran := [old for old in olds if not old.error]:
        cause = next(filter(None, (difference(old, new) for old in ran)), None)
        if ran[0].is_random:
            return _Outcome(cause, "with equal shapes and random values")
        if all(leaf.kind in ("object", "None") for leaf in ran[0].leaves):
            return _Outcome(cause, _NO_VALUES)
        return _Outcome(cause, "with equal values")
    if not is_excused:
        return _Outcome(f"the old code raises {olds[-1].error}", is_unfit=True)
    if stand_in:
        cause = f"`was` raises {stand_in.error}" if stand_in.error else difference(stand_in, new)
        return _Outcome(cause, "equal to what the old source computes", _NEW_SIDE)
    return _Outcome(new.error and f"the new code raises {new.error}", f"run{_NEW_SIDE}", _NEW_SIDE)


def _count_moves(
    file: RuleFile,
    moves: dict[Rule, list[tuple[Case, str]]],
    extras: Extras,
    interpreters: Interpreters,
    tally: Tally,
) -> None:
    slots = [(rule, new.text) for rule in moves for new in rule.new]
    found = identities(file, [(rule.old[0], new) for rule, new in slots], extras, interpreters)
    for (rule, new), identity in zip(slots, found, strict=True):
        runs = [run for run in moves[rule] if ("replacement", new) in run[0].parts]
        ways = {
            name: [how for case, how in runs if any(is_under(each, name) for each in case.names)]
            for name in identity.differing
        }
        if not identity.has_new:
            tally.failures.append(Failure(rule.id, new, "the new version lacks this name"))
        elif not ways:
            tally.counts["moves to the same object"] += 1
        elif all(ways.values()):
            tally.counts[f"moves run{max(map(min, ways.values()))}"] += 1
        else:
            tally.gaps += [_unshown(rule, name) for name, hows in ways.items() if not hows]


def _count_fallback(file: RuleFile, extras: Extras, interpreters: Interpreters, tally: Tally) -> None:
    pairs = fallback_pairs(file)
    for (old, new), identity in zip(pairs, identities(file, pairs, extras, interpreters), strict=True):
        if not identity.has_new:
            tally.failures.append(Failure("fallback", new, "the new version lacks this name"))
        elif not identity.differing:
            tally.counts["names that fall back to the same object"] += 1
        elif interpreters.old:
            tally.failures.append(Failure("fallback", old, f"this is not {new} in the old version"))
