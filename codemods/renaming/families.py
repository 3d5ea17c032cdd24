"""Finding a family's word in any case style, and spelling the new word in the same style."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

from codemods.findings import Edit
from codemods.renaming.words import GERUND, PAST, PLAIN, PLURAL, inflect, is_boundary, split_words
from codemods.rulebook.renames import Rename
from codemods.sources.documents import apply_edits

_SEPARATOR = r"([_-]|[ \t]*\n[ \t]*| |)"
_WORD_TAIL = re.compile(r"\w*")


@dataclass(frozen=True, slots=True)
class Respelling:
    """A whole name or phrase, what it becomes, and the first rule that says so."""

    old: str
    new: str
    rule: Rename


class _Phrase:
    """Some words in every case style, with the last one inflected."""

    def __init__(self, phrase: str, forms: Sequence[str] = ()) -> None:
        self.words = split_words(phrase)
        *first, last = (word.lower() for word in self.words)
        self.endings = {form: end for end in (GERUND, PAST, PLURAL, PLAIN) for form in inflect(last, end)}
        tails = "|".join(map(re.escape, sorted({*self.endings, *forms}, key=len, reverse=True)))
        groups = [*(f"({re.escape(word)})" for word in first), f"({tails})"]
        self.pattern = re.compile(_SEPARATOR.join(groups), re.IGNORECASE)

    def find(self, text: str) -> Iterator[re.Match[str]]:
        position = 0
        while found := self.pattern.search(text, position):
            position, start, end = found.start() + 1, found.start(), found.end()
            # `StackSize` first matches as `StackS`, so shorter forms are tried too.
            while found and not self._is_whole(found):
                end -= 1
                found = self.pattern.match(text, start, end)
            if found:
                position = found.end()
                yield found

    @staticmethod
    def _is_whole(found: re.Match[str]) -> bool:
        bounded = is_boundary(found.string, found.start()) and is_boundary(found.string, found.end())
        return bounded and all(len(split_words(word)) == 1 for word in found.groups()[::2])


class _Family:
    def __init__(self, rule: Rename) -> None:
        self.rule = rule
        self.forms = {old.lower(): new.lower() for old, new in rule.forms}
        self.old = _Phrase(rule.old, tuple(self.forms))
        self.new = [word.capitalize() if rule.new.isupper() else word for word in split_words(rule.new)]
        self.exceptions = dict(rule.exceptions)
        self.kept_names = [entry for entry in rule.keep if " " not in entry]
        self.kept_phrases = [_Phrase(entry) for entry in rule.keep if " " in entry and split_words(entry)]
        # With Shape to ShapeHandle, a second run must not make ShapeHandleHandle.
        if any(found[0] != rule.new for found in self.old.find(rule.new)):
            self.kept_phrases.append(_Phrase(rule.new))

    def find(self, text: str) -> Iterator[re.Match[str]]:
        kept = None
        for found in self.old.find(text):
            if kept is None:
                kept = [match.span() for phrase in self.kept_phrases for match in phrase.find(text)]
            if not any(start <= found.start() and found.end() <= end for start, end in kept):
                yield found

    def keeps(self, name: str) -> bool:
        is_result = name in self.exceptions.values()
        return is_result or any(fnmatchcase(name, pattern) for pattern in self.kept_names)

    def exception(self, name: str) -> str | None:
        if name.endswith("s") and name not in self.exceptions and name[:-1] in self.exceptions:
            return self.exceptions[name[:-1]] + "s"
        return self.exceptions.get(name)

    def spell(self, found: re.Match[str], name: str, joiner: str) -> str:
        """The new words in the style of the old. `joiner` joins them where nothing shows a style."""
        old, separators = found.groups()[::2], list(found.groups()[1::2])
        words = [*self.new[:-1], self._last_word(old[-1].lower())]
        # An acronym of the rule, as in NAAction, is upper case in every style and so shows none.
        telling = [word for word in old if not (word.isupper() and word in self.old.words)]
        shouts = found[0].isupper() and (bool(telling) or ("_" in name and name.isupper()))
        is_camel = found.string[found.end() : found.end() + 1].isupper() and not shouts
        is_lower = bool(telling) and telling[-1].islower() and not (is_camel and not any(separators))
        if shouts:
            words = [word.upper() for word in words]
        else:
            words = [word.lower() if is_lower else word[0].upper() + word[1:] for word in words]
            if old[0] in telling:
                words[0] = words[0].lower() if old[0].islower() else words[0][0].upper() + words[0][1:]
        if len(old) > 1 and old[0].lower() == words[0].lower():
            words[0] = old[0]
        if not separators:
            separators = [joiner if is_lower or shouts else ""]
        gaps = len(words) - 1
        padded = [*separators, *[" " if "\n" in separators[-1] else separators[-1]] * gaps][:gaps]
        line_breaks = "".join(separator for separator in separators[gaps:] if "\n" in separator)
        return "".join(word + gap for word, gap in zip(words, [*padded, line_breaks], strict=True))

    def _last_word(self, form: str) -> str:
        last = self.new[-1]
        inflected = self.forms.get(form) or inflect(last.lower(), self.old.endings[form])[0]
        return last + inflected[len(last) :] if inflected.startswith(last.lower()) else inflected


class Families:
    """Several families, applied at once, so that two names can trade places."""

    def __init__(self, rules: Sequence[Rename]) -> None:
        self.rules = tuple(rules)
        self._families = sorted(map(_Family, rules), key=lambda family: -len(family.old.words))
        self._names: dict[str, Respelling | None] = {}

    @cached_property
    def _screen(self) -> re.Pattern[str]:
        patterns = [family.old.pattern.pattern for family in self._families]
        patterns += [re.escape(name.lower()) for family in self._families for name in family.exceptions]
        return re.compile("|".join(patterns) or "(?!)")

    def may_be_in(self, text: str) -> bool:
        return self._screen.search(text.lower()) is not None

    def rename(self, name: str) -> Respelling | None:
        """What an identifier or file name becomes, if it is in a family."""
        if name not in self._names:
            self._names[name] = self.respell(name, "_") if self.may_be_in(name) else None
        return self._names[name]

    def respell(self, name: str, joiner: str) -> Respelling | None:
        edits: list[Edit] = []
        rule = None
        for family in self._families:
            if exception := family.exception(name):
                return Respelling(name, exception, family.rule) if exception != name else None
            for found in () if family.keeps(name) else family.find(name):
                if all(found.end() <= edit.start or edit.end <= found.start() for edit in edits):
                    edits.append(Edit(*found.span(), family.spell(found, name, joiner)))
                    rule = rule or family.rule
        new = apply_edits(name, edits)
        return Respelling(name, new, rule) if rule and new != name else None

    def find(self, text: str, *, phrases: bool = False) -> list[tuple[int, Respelling]]:
        """The whole names in a text that change, by offset. With `phrases`, `lazy tensor` counts as one."""
        if not self.may_be_in(text):
            return []
        spans: dict[int, int] = {}
        for family in self._families:
            for found in family.find(text):
                start, end = _widen(text, *found.span())
                if phrases or text[start:end].replace("_", "a").isalnum():
                    spans[start] = max(end, spans.get(start, 0))
            for name in family.exceptions:
                for found in re.finditer(rf"\b{name}s?\b", text):
                    spans.setdefault(*found.span())
        results, done = [], 0
        for start, end in sorted(spans.items()):
            if start >= done and (respelling := self.rename(text[start:end])):
                results.append((start, respelling))
                done = end
        return results


def _widen(text: str, start: int, end: int) -> tuple[int, int]:
    while start and (text[start - 1].isalnum() or text[start - 1] == "_"):
        start -= 1
    tail = _WORD_TAIL.match(text, end)
    return start, tail.end() if tail else end
