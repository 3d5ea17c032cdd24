"""Type replacements in C, C++ and CUDA: a sequence of tokens, however it is spaced."""

from collections.abc import Iterator, Sequence

from codemods.findings import Edit
from codemods.renaming.lexing import Token, split_tokens
from codemods.renaming.survey import Replacement, Survey, Unit
from codemods.rulebook.renames import Rename

_NOT_A_USE = frozenset({"class", "struct", "union", "enum", "new", "define", "using", "~", ".", "->", "::"})


def replace_tokens(survey: Survey, unit: Unit, tokens: Sequence[Token]) -> None:
    rules = [rule for rule in survey.types if unit.file.given and survey.applies(rule, unit.file.name)]
    patterns = [(rule, pattern) for rule in rules for pattern in _spellings(rule.old)]
    patterns.sort(key=lambda pair: -len(pair[1]))
    texts, done = [token.text for token in tokens], 0
    own = {rule: set(_definition(texts, rule.new)) for rule in rules}
    for index, text in enumerate(texts):
        for rule, pattern in patterns:
            is_free = index >= done and text == pattern[0] and index not in own[rule]
            if is_free and (found := _match(texts, index, pattern)):
                done, qualifier = found
                unit.replacements.append(_replacement(unit, rule, tokens, index, done, qualifier))


def _definition(texts: Sequence[str], new: str) -> Iterator[int]:
    """The tokens that define the new type and its methods. A handle is made of what it replaces."""
    for index in (index for index, text in enumerate(texts) if text == new):
        first = last = index
        while first and texts[first - 1] not in (";", "{", "}"):
            first -= 1
        head, after = texts[first:index], texts[index + 1 : index + 2]
        if head[-1:] in (["class"], ["struct"], ["using"]) or after == ["::"] or "typedef" in head:
            depth = 0
            while last < len(texts) and (depth or texts[last] != ";"):
                depth += (texts[last] == "{") - (texts[last] == "}")
                last += 1
                if depth <= 0 and texts[last - 1] == "}":
                    break
            yield from range(first, last)


def _spellings(old: str) -> list[list[str]]:
    """`const Shape*` is also written `Shape const*`."""
    match pattern := [token.text for token in split_tokens(old)]:
        case ["const", name, *rest] if rest[:1] in (["*"], ["&"]):
            return [pattern, [name, "const", *rest]]
    return [pattern]


def _match(texts: Sequence[str], index: int, pattern: list[str]) -> tuple[int, str] | None:
    """Where the type ends, and the namespaces that stand between its `const` and its name."""
    head = 1 if pattern[0] == "const" and "::" not in pattern else 0
    rest = index + head
    while head and texts[rest + 1 : rest + 2] == ["::"]:
        rest += 2
    end = rest + len(pattern) - head
    before, after = texts[index - 1] if index else "", texts[end] if end < len(texts) else ""
    is_bare_name = pattern[-1] not in "*&>"
    if (
        texts[rest:end] != pattern[head:]
        or before in _NOT_A_USE
        or (is_bare_name and after in ("(", "{", "::"))
    ):
        return None
    # For a rule about `Shape*`, `const Shape*` is another type.
    return None if before == "const" and pattern[-1] == "*" else (end, "".join(texts[index + head : rest]))


def _replacement(
    unit: Unit, rule: Rename, tokens: Sequence[Token], first: int, last: int, qualifier: str
) -> Replacement:
    text, start, end = unit.text, tokens[first].start, tokens[last - 1].end
    new, reason = qualifier + rule.new, None
    if "".join(text[start:end].split()) != "".join(token.text for token in tokens[first:last]):
        reason = "has a comment inside it"
    elif qualifier and not rule.new.isidentifier():
        reason = f"is qualified by {qualifier}"
    elif tokens[last - 1].text in "*&" and _declares_several(tokens, last):
        reason = "declares several variables, and its `*` or `&` belongs to the first alone"
    # In `const Shape *s`, the only space before the name is inside the type.
    following, is_spaced = text[end : end + 1], text[tokens[last - 1].start - 1 :][:1] == " "
    gap = " " if following.isidentifier() or (is_spaced and following in ("*", "&")) else ""
    return Replacement(start, end, new, rule, () if reason else (Edit(start, end, new + gap),), reason)


def _declares_several(tokens: Sequence[Token], last: int) -> bool:
    """Whether the statement has a further declarator, as in `const Shape *a, b;`."""
    depth, has_comma = 0, False
    for number in range(last, len(tokens)):
        text = tokens[number].text
        depth += (text in ("(", "[", "{")) - (text in (")", "]", "}"))
        is_body = text == "{" and tokens[number - 1].text in (")", "const")
        if depth < 0 or is_body or (not depth and text in ("<", ">", ":")):
            return False
        if not depth and text == ";":
            return has_comma and tokens[last].text != ","
        has_comma |= not depth and text == ","
    return False
