"""The parts of a rule that must each run, and the examples that exercise them. No library is needed."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from codemods.authoring.examples import Program, example_program, migrate_example
from codemods.authoring.extras import Extra
from codemods.errors import SourceError
from codemods.matching.options import Options
from codemods.pipeline.program import migrate_program
from codemods.pipeline.results import ProgramFinding, ProgramResult
from codemods.rulebook.rules import Example, Replacement, Rule, RuleFile, api_of, is_method
from codemods.syntax.nodes import is_under
from codemods.verdicts import Verdict

# A kind of part (name, replacement or keyword), and its text.
Part = tuple[str, str]
Slot = tuple[str | None, Replacement]


@dataclass(frozen=True, slots=True)
class Case:
    """An example and its rewrite. `names` are the old names that the rule rewrote in it.

    The old code of a borrowed case was written for another name of the rule, so it need not run.
    """

    rule: Rule
    example: Example
    program: Program
    migrated: str
    names: tuple[str, ...]
    parts: frozenset[Part]
    is_borrowed: bool = False
    was: str | None = None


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


def _slot_part(slot: Slot) -> Part:
    field, replacement = slot
    conditions = (field and f"for {field}", replacement.when and f"when {replacement.when}")
    return "replacement", " ".join(filter(None, (replacement.text, *conditions)))


def parts_of(rule: Rule) -> list[Part]:
    keywords = [("keyword", word) for word in (*dict(rule.keywords), *rule.drop)]
    if not (keywords or slots_of(rule)):
        return []
    names = [("name", api_of(old) or old) for old in rule.old]
    return list(dict.fromkeys([*names, *map(_slot_part, slots_of(rule)), *keywords]))


class Planner:
    """Finds cases for one rule at a time. `faults` collects the examples that do not give what they say."""

    def __init__(self, file: RuleFile, rule: Rule, extras: Sequence[Extra], thorough: bool) -> None:
        self._file, self._rule, self._thorough = file, rule, thorough
        self._names = [api_of(old) or old for old in rule.old]
        self._extras = [each for each in extras if any(is_under(each.name, name) for name in self._names)]
        self.faults: list[tuple[Example, str]] = []
        self.passed = 0

    def cases(self) -> list[Case]:
        """The examples, then what they give for the other replacements and names.

        Unless `thorough`, the search stops at one case for each part.
        """
        cases = list(self._written())
        if len(slots := slots_of(self._rule)) > 1:
            cases += [each for slot in slots for each in self._alone(slot, cases, slots[0])]
        done = {part for case in cases for part in case.parts}
        for old in self._rule.old:
            if ("name", name := api_of(old) or old) not in done and api_of(old):
                cases += self._borrowed(name, is_method(old) or self._rule.attribute, cases)
        return cases

    def _written(self) -> Iterator[Case]:
        for example in self._rule.examples:
            result, fault = migrate_example(self._file, self._rule, example)
            self.passed += not fault
            if fault:
                self.faults.append((example, fault))
            elif example.after and result:
                yield self._case(example, result)
        for extra in self._extras:
            result = self._migrate(self._file, extra.example)
            uses = [each for each in result.findings if _overlap(each.api, extra.name)] if result else []
            if result and any(each.edits and each.rule == self._id for each in uses):
                self.passed += 1
                yield replace(self._case(extra.example, result), names=(extra.name,), was=extra.was)
            elif not any(each.edits for each in uses):
                said = "; ".join(each.judgement.reason if each.judgement else each.message for each in uses)
                self.faults.append((extra.example, f"is not rewritten ({said or 'no finding'})"))

    def _alone(self, slot: Slot, written: list[Case], first: Slot) -> Iterator[Case]:
        """What one replacement makes of the examples when it is the only one.

        Without a proof, a later replacement may rely on an earlier one's having been passed over. So it
        is judged where it wins, if it wins anywhere.
        """
        file, losers = with_rule(self._file, cut_down(self._rule, *slot)), []
        has_won = False
        for case in written if slot is first else written[::-1]:
            result = self._migrate(file, case.example)
            findings = self._findings(result, case.program) if result else []
            if not (result and findings and all(each.edits for each in findings)):
                continue
            alone = replace(case, migrated=result.text, parts=frozenset([_slot_part(slot)]))
            has_won |= result.text == case.migrated
            is_proved = all(e.judgement and e.judgement.verdict is Verdict.EQUIVALENT for e in findings)
            if result.text == case.migrated or is_proved:
                yield alone
                if not self._thorough:
                    return
            else:
                losers.append(alone)
        yield from () if has_won else losers

    def _borrowed(self, name: str, is_member: bool, cases: list[Case]) -> list[Case]:
        """The examples, with this name in place of the one that they were written for."""
        found: dict[str, Case] = {}
        for case in cases:
            if case.is_borrowed or not case.names:
                continue
            last = re.escape(case.names[0].rpartition(".")[2])
            pattern, new = rf"(?<![\w.)\]])[\w.]+\.{last}\b", name
            if is_member:
                pattern, new = rf"(?<=\.){last}\b", name.rpartition(".")[2]
            example = replace(case.example, before=re.sub(pattern, new, case.example.before), after=None)
            if example.before not in found and (result := self._migrate(self._file, example)):
                borrowed = self._case(example, result)
                if ("name", name) in borrowed.parts:
                    parts = frozenset([("name", name)])
                    found[example.before] = replace(borrowed, names=(name,), parts=parts, is_borrowed=True)
                    if not self._thorough:
                        break
        return list(found.values())

    @property
    def _id(self) -> str:
        return f"{self._file.name}/{self._rule.id}"

    def _migrate(self, file: RuleFile, example: Example) -> ProgramResult | None:
        try:
            text = example_program(self._file, self._rule, example).text
            return migrate_program(text, [file], Options(migrate=True))
        except SourceError:
            return None

    def _findings(self, result: ProgramResult, program: Program) -> list[ProgramFinding]:
        return [each for each in result.findings if each.rule == self._id and each.start >= program.start]

    def _case(self, example: Example, result: ProgramResult) -> Case:
        program = example_program(self._file, self._rule, example)
        written = [each for each in self._findings(result, program) if each.edits]
        own = [each.api for each in written if not self._is_fallback(each)]
        parts = {("name", name) for name in self._names if any(is_under(api, name) for api in own)}
        if own and len(slots := slots_of(self._rule)) == 1:
            parts.add(_slot_part(slots[0]))
        before, after = _keywords(program.text), _keywords(result.text)
        parts.update(("keyword", word) for word in before if own and after.count(word) < before.count(word))
        names = tuple(dict.fromkeys(each.api for each in written))
        return Case(self._rule, example, program, result.text, names, frozenset(parts))

    def _is_fallback(self, finding: ProgramFinding) -> bool:
        """Whether the file's fallback was written, and so nothing of the rule itself."""
        if not self._file.fallback or any(self._file.fallback in each.text for each in self._rule.new):
            return False
        return f".{self._file.fallback.partition('.')[2]}." in (finding.replacement or "")


def _overlap(first: str, second: str) -> bool:
    return is_under(first, second) or is_under(second, first)


def _keywords(text: str) -> list[str]:
    return [node.arg for node in ast.walk(ast.parse(text)) if isinstance(node, ast.keyword) and node.arg]
