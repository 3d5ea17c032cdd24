"""Test a rule file: its examples against the engine, and its rewrites on the real old and new library."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from codemods.authoring.examples import example_program, library_of, migrate_example, snapshot_faults
from codemods.authoring.trials import Result, Trial, difference, run_trials
from codemods.libraries.snapshots import load_snapshot
from codemods.reporting.console import Line, one_line
from codemods.rulebook.rules import Example, Rule, RuleFile, api_of

_SAME = "(lambda a, b: a is b or (type(a) is type(b) and (a == b) is True))({}, {})"


@dataclass(frozen=True, slots=True)
class Interpreters:
    """Where the real libraries are. Without `old`, only the new side is run."""

    old: Path | None
    new: Path


@dataclass(frozen=True, slots=True)
class Failure:
    rule: str
    subject: str
    cause: str


@dataclass(slots=True)
class Tally:
    """`counts` maps a description such as "examples passed" to how often it holds."""

    counts: Counter[str] = field(default_factory=Counter)
    failures: list[Failure] = field(default_factory=list)

    def lines(self, name: str) -> Iterator[Line]:
        for failure in self.failures:
            yield [
                ("FAIL ", "bold red"),
                (f"{name}/{failure.rule}", "bold"),
                (f": {one_line(failure.subject)}", ""),
            ]
            yield [(f"     {one_line(failure.cause)}", "")]
        yield [(name, "bold")]
        for label, count in (*self.counts.items(), ("failures", len(self.failures))):
            yield [(f"  {label}: {count}", "")]


@dataclass(frozen=True, slots=True)
class _Rewrite:
    rule: Rule
    example: Example
    old: Trial
    new: Trial


def needs_example(rule: Rule) -> bool:
    """Whether the rule rewrites in a way that only an example can test."""
    return not rule.is_move and bool(rule.results or (rule.new and not rule.keywords))


def check_rules(file: RuleFile, rules: Iterable[Rule], interpreters: Interpreters | None = None) -> Tally:
    tally = Tally()
    rewrites: dict[str | None, list[_Rewrite]] = defaultdict(list)
    moves = []
    for rule in rules:
        tally.counts["moves" if rule.is_move else "rules"] += 1
        tally.failures += [Failure(rule.id, rule.old[0], cause) for cause in snapshot_faults(file, rule)]
        moves += [rule] * rule.is_move
        if needs_example(rule) and not any(example.after for example in rule.examples):
            tally.counts["rules with no example of a rewrite"] += 1
        for example in rule.examples:
            migrated, fault = migrate_example(file, rule, example)
            if fault:
                tally.failures.append(Failure(rule.id, example.before, fault))
                continue
            tally.counts["examples passed"] += 1
            if example.after and interpreters:
                program, library = example_program(file, rule, example), library_of(file, rule)
                rewrite = _Rewrite(rule, example, program.trial(), program.trial(migrated))
                rewrites[library.name if library else None].append(rewrite)
    if interpreters:
        for name, group in rewrites.items():
            _run_rewrites(file, name, group, interpreters, tally)
        _run_moves(file, moves, interpreters, tally)
    return tally


def run_both(
    interpreters: Interpreters, library: str | None, old: Sequence[Trial], new: Sequence[Trial]
) -> tuple[list[Result], list[Result]]:
    """Run each side in its own interpreter, at the same time."""
    with ThreadPoolExecutor() as pool:
        pending = pool.submit(run_trials, interpreters.new, library, new)
        absent = [Result("the old version was not run")] * len(old)
        return run_trials(interpreters.old, library, old) if interpreters.old else absent, pending.result()


def _predates_old_version(file: RuleFile, rule: Rule) -> bool:
    """Whether the rule is about a name that was already gone in the file's old version."""
    library = library_of(file, rule)
    snapshot = load_snapshot(library.name, library.old_version) if library else None
    return snapshot is not None and any(snapshot.has(api_of(old) or "") is False for old in rule.old)


def _run_rewrites(
    file: RuleFile, library: str | None, rewrites: list[_Rewrite], interpreters: Interpreters, tally: Tally
) -> None:
    sides = run_both(interpreters, library, [each.old for each in rewrites], [each.new for each in rewrites])
    for rewrite, old, new in zip(rewrites, *sides, strict=True):
        cause: str | None
        if not old.error:
            cause = difference(old, new)
            is_compared = not old.is_random and any(leaf.values is not None for leaf in old.leaves)
            passed = "rewrites with equal values" if is_compared else "rewrites with no values to compare"
        elif interpreters.old is None or _predates_old_version(file, rewrite.rule):
            cause, passed = (
                new.error and f"the new code raises {new.error}",
                "rewrites run on the new side only",
            )
        else:
            cause, passed = f"the old code raises {old.error}", ""
        if cause:
            tally.failures.append(Failure(rewrite.rule.id, rewrite.example.before, cause))
        else:
            tally.counts[passed] += 1


def _reference(name: str) -> str:
    """Trials import the roots of dotted names only, and a move may lead to a whole module."""
    return f"__import__({name!r})" if name in sys.stdlib_module_names else name


def _run_moves(file: RuleFile, moves: list[Rule], interpreters: Interpreters, tally: Tally) -> None:
    pairs = [(rule, rule.old[0], _reference(new.text)) for rule in moves for new in rule.new]

    def new_side(old: str, new: str) -> Iterator[Trial]:
        kept = f"{file.fallback}.{old.partition('.')[2]}" if file.fallback else old
        yield Trial(f"{new} is None")
        yield Trial(_SAME.format(kept, new))

    before, after = run_both(
        interpreters,
        None,
        [Trial(_SAME.format(old, new)) for _, old, new in pairs],
        [trial for _, old, new in pairs for trial in new_side(old, new)],
    )
    identical = set()
    for (rule, _, new), in_old, found, in_new in zip(pairs, before, after[::2], after[1::2], strict=True):
        if found.error:
            tally.failures.append(Failure(rule.id, new, found.error))
        elif any(result.leaves and result.leaves[0].values == [1, 0] for result in (in_old, in_new)):
            identical.add(rule.id)
    failed = {failure.rule for failure in tally.failures}
    for rule in (rule for rule in moves if rule.id not in failed):
        tally.counts["moves to the same object" if rule.id in identical else "moves to another object"] += 1
