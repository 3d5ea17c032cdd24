"""The new text of sites. A site inside another is rewritten within the hole that carries it along."""

import ast
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from codemods.errors import SourceError
from codemods.findings import Edit
from codemods.matching.references import Program
from codemods.rewriting.candidates import Candidate
from codemods.rewriting.choosing import Outcome
from codemods.rewriting.drafts import HOLE, Draft, Drafter, has_layout, is_same, needs_brackets
from codemods.rewriting.editor import lay_out
from codemods.rewriting.spelling import Needs, Speller
from codemods.syntax.lexing import tokens
from codemods.syntax.nodes import children, is_from_source
from codemods.syntax.parsing import parse
from codemods.syntax.source import splice


@dataclass(slots=True, eq=False)
class Rewrite:
    """A site with a candidate, and the span that it replaces."""

    outcome: Outcome
    candidate: Candidate
    node: ast.AST
    start: int
    end: int
    inner: list["Rewrite"] = field(default_factory=list)
    needs: Needs = field(default_factory=Needs)
    text: str = ""
    edits: list[Edit] = field(default_factory=list)

    def family(self) -> Iterator["Rewrite"]:
        stack = [self]
        while stack:
            yield (rewrite := stack.pop())
            stack += rewrite.inner


class Renderer:
    """With `is_final`, libcst lays the text out and keeps the comments. Without, it is only for show."""

    def __init__(self, program: Program, speller: Speller, is_final: bool) -> None:
        self._program = program
        self._source = program.source
        self._speller = speller
        self._is_final = is_final
        self._meant: dict[ast.AST, ast.expr] = {}

    def rewrite(self, outcome: Outcome) -> Rewrite:
        assert outcome.candidate is not None
        node = outcome.site.head if outcome.candidate.rename else outcome.candidate.node
        return Rewrite(outcome, outcome.candidate, node, *self._source.span(node))

    def nest(self, outcomes: Sequence[Outcome]) -> list[Rewrite]:
        """The outermost rewrites, in source order, each with those inside it."""
        outermost: list[Rewrite] = []
        stack: list[Rewrite] = []
        for rewrite in sorted(map(self.rewrite, outcomes), key=lambda each: (each.start, -each.end)):
            while stack and stack[-1].end <= rewrite.start:
                stack.pop()
            (stack[-1].inner if stack else outermost).append(rewrite)
            stack.append(rewrite)
        return outermost

    def render(self, rewrite: Rewrite, is_hole: bool = False) -> None:
        """Fill in the text and the edits. A hole gets its brackets from the expression that holds it."""
        candidate, site = rewrite.candidate, rewrite.outcome.site
        old = self._source.text[rewrite.start : rewrite.end]
        if candidate.rename:
            text = self._speller.spell(candidate.rename, site, rewrite.needs)
            self._meant[rewrite.node] = ast.Name(text)
            if self._is_final and text != old and "#" in old:  # Otherwise there is no layout to keep.
                text = lay_out(self._program.options, "rename", old, text, self._indent(rewrite))
        else:
            text = self._expression(rewrite, is_hole)
        rewrite.text = text
        rewrite.edits = [Edit(rewrite.start, rewrite.end, text)] if text != old else []
        if candidate.keep or candidate.then:
            rewrite.edits += self._statement_edits(rewrite)

    def misread(self, rewrites: Sequence[Rewrite]) -> list[Rewrite]:
        """The outermost rewrites whose text, parsed again in its place, is not the verified candidate."""
        groups: dict[ast.AST, list[Rewrite]] = {}
        wrong = []
        for rewrite in rewrites:
            parent = self._program.scopes.parent(rewrite.node)
            if isinstance(parent, ast.pattern):
                # A pattern takes no expression, and an undotted name in it would capture, not compare.
                is_name = rewrite.candidate.rename and (
                    "." in rewrite.text or isinstance(parent, ast.MatchClass)
                )
                wrong += [] if is_name else [rewrite]
            elif not rewrite.candidate.rename:
                groups.setdefault(self._whole_expression(rewrite.node), []).append(rewrite)
        starts = [rewrite.start for rewrite in rewrites]
        for top, members in groups.items():
            start, end = self._source.span(top)
            inside = rewrites[bisect_left(starts, start) : bisect_left(starts, end)]
            edits = [edit for each in inside for edit in each.edits if start <= edit.start < end]
            try:
                (statement,) = parse(f"({splice(self._source.text, edits, start, end)}\n)").body
                is_right = isinstance(statement, ast.Expr) and is_same(top, statement.value, self._meant)
            except SourceError:
                is_right = False
            wrong += [] if is_right else members
        return wrong

    def _whole_expression(self, node: ast.AST) -> ast.AST:
        for parent in self._program.scopes.ancestors(node):
            if isinstance(parent, ast.FormattedValue | ast.Constant | ast.stmt):
                break
            if isinstance(parent, ast.expr) and not isinstance(parent, ast.Starred | ast.Slice):
                node = parent
        return node

    def _expression(self, rewrite: Rewrite, is_hole: bool) -> str:
        holes = set(_own_nodes(rewrite.candidate.new))
        spans = {hole: self._hole_span(hole) for hole in holes}
        edits = []
        for inner in rewrite.inner:
            if any(start <= inner.start and inner.end <= end for start, end in spans.values()):
                self.render(inner, inner.node in holes)
                edits += inner.edits
        filled = {
            hole: splice(
                self._source.text, [e for e in edits if start <= e.start and e.end <= end], start, end
            )
            for hole, (start, end) in spans.items()
        }
        new = self._draft(rewrite.candidate.new, rewrite, filled)
        self._meant[rewrite.node] = new.tree
        text = new.text
        if self._is_final and has_layout(skeleton := self._skeleton(rewrite, new, spans)):
            indent = self._indent(rewrite) if "\n" in skeleton else ""
            text = lay_out(self._program.options, "reshape", skeleton, text, indent)
        text = HOLE.sub(lambda found: filled[new.holes[int(found[1])]], text)
        parent = self._program.scopes.parent(rewrite.node)
        before = self._source.text[rewrite.start - 1 : rewrite.start]
        after = self._source.text[rewrite.end : rewrite.end + 1]
        if is_hole or before + after == "()":
            return text
        if needs_brackets(self._current(new.tree), parent, rewrite.node) or before == text[0] == "{":
            return f"({text})"
        # A keyword may touch a bracket or a quote, as in `return(a).ptp()`, but not a name.
        return " " * before.isalnum() + text + " " * after.isalnum()

    def _draft(self, new: ast.expr, rewrite: Rewrite, filled: dict[ast.expr, str]) -> Draft:
        return Drafter(
            lambda name: self._speller.spell(name, rewrite.outcome.site, rewrite.needs),
            self._current,
            lambda hole: _is_broken(filled[hole]),
            lambda: self._quote(rewrite),
        ).draft(new)

    def _current(self, node: ast.AST) -> ast.AST:
        while node in self._meant:
            node = self._meant[node]
        return node

    def _hole_span(self, node: ast.expr) -> tuple[int, int]:
        """A generator's brackets may be those of the call, so they are never part of the hole."""
        start, end = self._source.span(node)
        return (start + 1, end - 1) if isinstance(node, ast.GeneratorExp) else (start, end)

    def _skeleton(self, rewrite: Rewrite, new: Draft, spans: dict[ast.expr, tuple[int, int]]) -> str:
        edits: list[Edit] = []
        for hole in sorted(new.holes, key=lambda hole: (spans[hole][0], -spans[hole][1])):
            start, end = spans[hole]
            if rewrite.start <= start and end <= rewrite.end and not (edits and start < edits[-1].end):
                edits.append(
                    Edit(start, end, "*" * isinstance(hole, ast.Starred) + f"_hole{new.holes.index(hole)}_")
                )
        return splice(self._source.text, edits, rewrite.start, rewrite.end)

    def _statement_edits(self, rewrite: Rewrite) -> Iterator[Edit]:
        """The changes to an unpacking: fewer targets, or statements after it that adjust some of them."""
        statement, candidate = self._program.scopes.parent(rewrite.candidate.node), rewrite.candidate
        assert isinstance(statement, ast.Assign)
        if candidate.keep:
            yield Edit(*self._source.span(statement.targets[0]), self._source.segment(candidate.keep))
        if candidate.then:
            indent, _ = self._source.around(statement)
            lines = (
                f"\n{indent}{name.id} = {self._draft(value, rewrite, {}).text}"
                for name, value in candidate.then
            )
            end = self._source.line_end(self._source.span(statement)[1])
            yield Edit(end, end, "".join(lines))

    def _indent(self, rewrite: Rewrite) -> str:
        line = self._source.lines[self._source.line_of(rewrite.start) - 1]
        return line[: len(line) - len(line.lstrip())]

    def _quote(self, rewrite: Rewrite) -> str:
        """The file's usual quote, or inside a string the other one. Empty if both are taken."""
        taken = set()
        for parent in self._program.scopes.ancestors(rewrite.node):
            is_spec = (
                isinstance(spec := self._program.scopes.parent(parent), ast.FormattedValue)
                and spec.format_spec is parent
            )
            if isinstance(parent, ast.JoinedStr | ast.Constant) and not is_spec:
                found = tokens(self._source.text, *self._source.span(parent))
                taken |= {token.quote for token in found if token.start <= rewrite.start < token.end}
        return next((quote for quote in self._quotes if quote not in taken), "")

    @cached_property
    def _quotes(self) -> str:
        text = self._source.text
        return "'\"" if text.count("'") > text.count('"') - 3 * text.count('"""') else "\"'"


def _own_nodes(node: ast.AST) -> Iterator[ast.expr]:
    if isinstance(node, ast.expr) and is_from_source(node):
        yield node
    else:
        for child in children(node):
            yield from _own_nodes(child)


def _is_broken(text: str) -> bool:
    """Whether an expression spans lines only thanks to brackets around it."""
    if "\n" not in text:
        return False
    try:
        return len(parse(text).body) != 1
    except SourceError:
        return True
