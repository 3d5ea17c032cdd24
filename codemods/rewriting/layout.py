"""The libcst edits. Arguments are holes here, so the texts are tiny, repeat often and are worked on once."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

import libcst as cst

from codemods.rewriting.drafts import HOLE
from codemods.syntax.lexing import comments

_MODULE = cst.Module([])


@dataclass(slots=True)
class _Gap:
    """The white space after an opening bracket or a comma. `indent` is None if the line goes on."""

    space: str = " "
    trailing: str = ""
    own_lines: list[str] = field(default_factory=list)
    indent: str | None = None

    @staticmethod
    def of(whitespace: cst.BaseParenthesizableWhitespace) -> "_Gap":
        first, *lines = _MODULE.code_for_node(whitespace).replace("\\\n", "").split("\n")
        return _Gap("", first, lines[:-1], lines[-1]) if lines else _Gap(first)

    def node(self, indent: str) -> cst.BaseParenthesizableWhitespace:
        if self.indent is None and not (self.trailing or self.own_lines):
            return cst.SimpleWhitespace(self.space)
        first, *others = (_split_comment(line) for line in (self.trailing, *self.own_lines))
        return cst.ParenthesizedWhitespace(
            cst.TrailingWhitespace(*first),
            [cst.EmptyLine(False, *line) for line in others],
            last_line=cst.SimpleWhitespace(indent if self.indent is None else self.indent),
        )


def _split_comment(line: str) -> tuple[cst.SimpleWhitespace, cst.Comment | None]:
    space, mark, comment = line.partition("#")
    return cst.SimpleWhitespace(space), cst.Comment(mark + comment) if mark else None


@cache
def rename(old: str, new: str, indent: str) -> str:
    """A dotted name in place of another, which may have been spread over lines with comments."""
    return _with_comments(_MODULE.code_for_node(cst.parse_expression(new)), old, indent)


@cache
def reshape(old: str, new: str, indent: str) -> str:
    """`new`, laid out as the call in `old` is, and with all of its comments."""
    tree = cst.parse_expression(new)
    source = next(_calls(cst.parse_expression(f"({old}\n)")), None)
    if source and source.args:
        wanted = set(HOLE.findall(_MODULE.code_for_node(source.with_changes(func=cst.Name("f")))))
        calls = [call for call in _calls(tree) if call.args]
        if target := max(calls, key=lambda call: _likeness(call, wanted), default=None):
            replaced = tree.deep_replace(target, _lay_out(target, source, indent))
            assert isinstance(replaced, cst.BaseExpression)
            tree = replaced
    return _with_comments(_MODULE.code_for_node(tree), old, indent)


def _calls(node: cst.CSTNode) -> Iterator[cst.Call]:
    if isinstance(node, cst.Call):
        yield node
    for child in node.children:
        yield from _calls(child)


def _likeness(call: cst.Call, holes: set[str]) -> tuple[int, int]:
    """How many of the old arguments a call takes: as they are, and in any way."""
    texts = [_MODULE.code_for_node(arg.value) for arg in call.args]
    exact = [found[1] for text in texts if (found := HOLE.fullmatch(text.strip("()")))]
    return len(holes.intersection(exact)), len(holes.intersection(HOLE.findall(" ".join(texts))))


def _origins(new: Sequence[cst.Arg], old: Sequence[cst.Arg]) -> list[int | None]:
    """For each new argument, the old one that it stems from: by its holes, else the next that has none."""
    holes = [set(HOLE.findall(_MODULE.code_for_node(arg.value))) for arg in old]
    origins: list[int | None] = []
    for arg in new:
        own = set(HOLE.findall(_MODULE.code_for_node(arg.value)))
        free = (
            i for i, theirs in enumerate(holes) if i not in origins and (own & theirs or not (own or theirs))
        )
        origins.append(next(free, None))
    return origins


def _lay_out(target: cst.Call, source: cst.Call, indent: str) -> cst.Call:
    """Comments go with their arguments. So do line breaks, unless the order of the arguments changes."""
    gaps = [_Gap.of(source.whitespace_before_args)]
    for arg in source.args:
        gaps.append(
            _Gap.of(
                arg.comma.whitespace_after if isinstance(arg.comma, cst.Comma) else arg.whitespace_after_arg
            )
        )
        if isinstance(arg.comma, cst.Comma) and arg is source.args[-1]:
            closing = _Gap.of(arg.whitespace_after_arg)
            gaps[-1] = closing if gaps[-1].indent is None and closing.indent is not None else gaps[-1]
    first, *between, last = gaps
    is_exploded = all(
        gap.indent is not None for gap in (first, *between) if between or last.indent is not None
    )
    is_exploded = is_exploded and (bool(between) or isinstance(source.args[-1].comma, cst.Comma))
    usual = next((gap.indent for gap in gaps[:-1] if gap.indent is not None), indent + "    ")
    origins = _origins(target.args, source.args)
    new = [_Gap(first.space, first.trailing, [], first.indent)]
    kept = [origin for origin in origins if origin is not None]
    for slot in origins[1:] if kept == sorted(kept) else range(1, len(origins)):
        if slot and slot <= len(between):
            new.append(_Gap(gaps[slot].space, indent=gaps[slot].indent))
        else:
            new.append(_Gap(indent=usual if is_exploded and first.indent is not None else None))
    new.append(_Gap(last.space, "", list(last.own_lines), last.indent))
    for index, origin in enumerate(origins):
        if origin is not None:
            new[index].own_lines[:0] = gaps[origin].own_lines
            new[index + 1].trailing = gaps[origin + 1].trailing
    for origin in reversed([origin for origin in range(len(source.args)) if origin not in origins]):
        lines = [*gaps[origin].own_lines, usual + gaps[origin + 1].trailing.strip()]
        new[-1].own_lines[:0] = [line for line in lines if line.strip()]
    has_comma = isinstance(source.args[-1].comma, cst.Comma)
    args = []
    for index, (arg, origin) in enumerate(zip(target.args, origins, strict=True)):
        if origin is not None and arg.keyword and source.args[origin].keyword:
            arg = arg.with_changes(equal=source.args[origin].equal)
        is_last = index == len(origins) - 1
        after = new[index + 1].node(indent if is_last else usual)
        if is_last and not has_comma:
            args.append(arg.with_changes(comma=cst.MaybeSentinel.DEFAULT, whitespace_after_arg=after))
        else:
            args.append(arg.with_changes(comma=cst.Comma(whitespace_after=after)))
    return target.with_changes(args=args, whitespace_before_args=new[0].node(usual))


def _lost_comments(new: str, old: str) -> list[str]:
    return list((Counter(comments(old)) - Counter(comments(new))).elements())


def _with_comments(new: str, old: str, indent: str) -> str:
    """Comments that found no place in the new expression go above it, inside brackets."""
    if not (lost := _lost_comments(new, old)):
        return new
    return "(\n" + "".join(f"{indent}    {line}\n" for line in (*lost, new)) + f"{indent})"


def edit_import(
    statement: str, changes: Sequence[Sequence[str] | None], module: str | None, indent: str
) -> str:
    """An import statement with each name kept (None) or replaced by the given ones. One must remain."""
    line = cst.parse_statement(statement + "\n")
    assert isinstance(line, cst.SimpleStatementLine)
    (node,) = line.body
    assert isinstance(node, cst.Import | cst.ImportFrom)
    if module is not None:
        name = module.lstrip(".")
        dots = [cst.Dot()] * (len(module) - len(name))
        node = node.with_changes(module=cst.parse_expression(name) if name else None, relative=dots)
    if not isinstance(node.names, cst.ImportStar):
        names: list[cst.ImportAlias] = []
        for alias, texts in zip(node.names, changes, strict=True):
            if texts is None:
                names.append(alias)
            elif texts:
                names += [_alias(text) for text in texts[:-1]] + [
                    _alias(texts[-1]).with_changes(comma=alias.comma)
                ]
            elif names and "#" not in _code(names[-1].comma) and "\n" in _code(alias.comma):
                names[-1] = names[-1].with_changes(comma=alias.comma)
        if "#" not in _code(names[-1].comma):
            names[-1] = names[-1].with_changes(comma=node.names[-1].comma)
        node = node.with_changes(names=names)
    text = _MODULE.code_for_node(node)
    return "".join(f"{comment}\n{indent}" for comment in _lost_comments(text, statement)) + text


def _alias(text: str) -> cst.ImportAlias:
    name, _, local = text.partition(" as ")
    imported = cst.parse_expression(name)
    assert isinstance(imported, cst.Name | cst.Attribute)
    return cst.ImportAlias(imported, cst.AsName(cst.Name(local)) if local else None)


def _code(comma: cst.Comma | cst.MaybeSentinel) -> str:
    return _MODULE.code_for_node(comma) if isinstance(comma, cst.Comma) else ""
