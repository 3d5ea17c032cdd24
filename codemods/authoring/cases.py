"""The parts of a rule that must each run, and the examples that exercise them. No library is needed."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from codemods.authoring.examples import Program, example_program, migrate_example
from codemods.authoring.extras import Extra
from codemods.errors import SourceError
from codemods.matching.options import Options
from codemods.pipeline.program import migrate_program
from codemods.pipeline.results import ProgramFinding, ProgramResult
from codemods.rulebook.rules import Example, Replacement, Rule, RuleFile, api_of, is_method
from codemods.syntax.nodes import is_under

# A kind of part (name, replacement or keyword), and its text.
Part = tuple[str, str]
Slot = tuple[str | None, Replacement]


@dataclass(frozen=True, slots=True)
class Case:
    """An example and its rewrite. `names` are the old names that the rule rewrote in it.

    The old code of a borrowed case was written for another name of the rule, so it need not run. A
    held case is only a suggestion, which `--unsafe-fixes` writes.
    """

    rule: Rule
    example: Example
    program: Program
    migrated: str
    names: tuple[str, ...]
    parts: frozenset[Part]
    is_borrowed: bool = False
    is_held: bool = False
    extra: Extra | None = None


def slots_of(rule: Rule) -> list[Slot]:
    """Each replacement, with the field of the result that it is for."""
    return [(None, each) for each in rule.new] + [
        (name, each) for name, several in rule.results for each in several
    ]


def cut_down(rule: Rule, field: str | None, replacement: Replacement) -> Rule:
    """The rule with this as its only replacement."""
    only = (replacement,)
    return replace(rule, new=() if field else only, results=((field, only),) if field else (), fallback=False)


def with_rule(file: RuleFile, rule: Rule) -> RuleFile:
    """The file with this in place of the rule or move of the same id."""
    if rule.is_move:
        name, new = rule.old[0], [each.text for each in rule.new]
        moves = (replace(m, table={**m.table, name: new}) if name in m.table else m for m in file.moves)
        return replace(file, moves=tuple(moves))
    return replace(file, rules=tuple(rule if each.id == rule.id else each for each in file.rules))


def part_of(replacement: Replacement) -> Part:
    return "replacement", replacement.text + (f" when {replacement.when}" if replacement.when else "")


def parts_of(rule: Rule) -> list[Part]:
    keywords = [("keyword", word) for word in (*dict(rule.keywords), *rule.drop)]
    if not (keywords or slots_of(rule)):
        return []
    names = [("name", api_of(old) or old) for old in rule.old]
    return list(dict.fromkeys([*names, *(part_of(each) for _, each in slots_of(rule)), *keywords]))


class Planner:
    """Finds cases for one rule at a time. `faults` collects the examples that do not give what they say."""

    def __init__(self, file: RuleFile, rule: Rule, extras: Sequence[Extra], thorough: bool) -> None:
        self._file, self._rule, self._thorough = file, rule, thorough
        self._names = [api_of(old) or old for old in rule.old]
        self._extras = [each for each in extras if any(is_under(each.name, name) for name in self._names)]
        self.faults: list[tuple[Example, str]] = []
        self.passed = 0

    def cases(self) -> list[Case]:
        """The examples, then what they give for the replacements and names that they leave out.

        Unless `thorough`, the search stops at one case for each part.
        """
        written = list(self._inline())
        done = {part for case in written for part in case.parts}
        for extra in self._extras:
            if (self._thorough or self._may_add(extra, done)) and (case := self._further(extra)):
                written.append(case)
                done |= case.parts
        searches = [
            self._alone(*slot, written) for slot in slots_of(self._rule) if part_of(slot[1]) not in done
        ]
        for old, name in zip(self._rule.old, self._names, strict=True):
            if ("name", name) not in done and api_of(old):
                searches.append(self._borrowed(name, is_method(old) or self._rule.attribute, written))
        return written + [case for each in searches for case in islice(each, None if self._thorough else 1)]

    def _inline(self) -> Iterator[Case]:
        for example in self._rule.examples:
            result, fault = migrate_example(self._file, self._rule, example)
            self.passed += not fault
            if fault:
                self.faults.append((example, fault))
            elif example.after and result:
                yield self._case(example, result)

    def _may_add(self, extra: Extra, done: set[Part]) -> bool:
        missing = set(parts_of(self._rule)) - done
        return any(kind != "name" or is_under(extra.name, text) for kind, text in missing)

    def _further(self, extra: Extra) -> Case | None:
        result = self._migrate(self._unrivalled if extra.unsafe else self._file, extra.example, extra.unsafe)
        start = example_program(self._file, self._rule, extra.example).start
        findings = result.findings if result else ()
        uses = [each for each in findings if each.start >= start and _overlap(each.api, extra.name)]
        if result and any(each.edits and each.rule == self._id for each in uses):
            self.passed += 1
            return replace(self._case(extra.example, result), names=(extra.name,), extra=extra)
        if not (extra.unsafe or any(each.edits for each in uses)):
            said = "; ".join(each.judgement.reason if each.judgement else each.message for each in uses)
            self.faults.append((extra.example, f"is not rewritten ({said or 'no finding'})"))
        return None

    @cached_property
    def _unrivalled(self) -> RuleFile:
        """The file without what would win over a rule that is not proved: the fallback, and earlier rules."""
        rivals = {rule for name in self._names for rule, _ in self._file.rules_for(name)} - {self._rule}
        file = replace(self._file, rules=tuple(rule for rule in self._file.rules if rule not in rivals))
        return with_rule(file, replace(self._rule, fallback=False))

    def _alone(self, field: str | None, replacement: Replacement, written: list[Case]) -> Iterator[Case]:
        """What a replacement that never wins makes of the examples when it is the only one."""
        file = with_rule(self._file, cut_down(self._rule, field, replacement))
        is_proved = False
        for case in sorted(written, key=_is_unsafe):
            result = self._migrate(file, case.example, _is_unsafe(case) and not is_proved)
            findings = self._findings(result, case.program) if result else []
            if result and findings and all(each.edits for each in findings):
                parts, is_held = frozenset([part_of(replacement)]), _any_held(findings)
                is_proved |= not is_held
                yield replace(case, migrated=result.text, parts=parts, is_held=is_held)

    def _borrowed(self, name: str, is_member: bool, written: list[Case]) -> Iterator[Case]:
        """The examples, with this name in place of the one that they were written for."""
        seen = set()
        for case in (case for case in written if case.names):
            last = re.escape(case.names[0].rpartition(".")[2])
            pattern, new = rf"(?<![\w.)\]])[\w.]+\.{last}\b", name
            if is_member:
                pattern, new = rf"(?<=\.){last}\b", name.rpartition(".")[2]
            example = replace(case.example, before=re.sub(pattern, new, case.example.before), after=None)
            if example not in seen and (result := self._migrate(self._file, example)):
                seen.add(example)
                if ("name", name) in (borrowed := self._case(example, result)).parts:
                    yield replace(borrowed, names=(name,), is_borrowed=True)

    @property
    def _id(self) -> str:
        return f"{self._file.name}/{self._rule.id}"

    def _migrate(self, file: RuleFile, example: Example, unsafe: bool = False) -> ProgramResult | None:
        try:
            text = example_program(self._file, self._rule, example).text
            return migrate_program(text, [file], Options(migrate=True, unsafe=unsafe))
        except SourceError:
            return None

    def _findings(self, result: ProgramResult, program: Program) -> list[ProgramFinding]:
        return [each for each in result.findings if each.rule == self._id and each.start >= program.start]

    def _case(self, example: Example, result: ProgramResult) -> Case:
        program = example_program(self._file, self._rule, example)
        written = [each for each in self._findings(result, program) if each.edits]
        own = [each for each in written if each.sources]
        parts = {("name", name) for name in self._names if any(is_under(each.api, name) for each in own)}
        parts.update(part_of(source) for each in own for source in each.sources)
        before, after = _keywords(program.text), _keywords(result.text)
        parts.update(("keyword", word) for word in before if own and after.count(word) < before.count(word))
        names = tuple(dict.fromkeys(each.api for each in written))
        return Case(
            self._rule, example, program, result.text, names, frozenset(parts), is_held=_any_held(written)
        )


def _is_unsafe(case: Case) -> bool:
    return bool(case.extra and case.extra.unsafe)


def _any_held(findings: list[ProgramFinding]) -> bool:
    return any(each.judgement and not each.judgement.verdict.is_written for each in findings)


def _overlap(first: str, second: str) -> bool:
    return is_under(first, second) or is_under(second, first)


def _keywords(text: str) -> list[str]:
    return [node.arg for node in ast.walk(ast.parse(text)) if isinstance(node, ast.keyword) and node.arg]
