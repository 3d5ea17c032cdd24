"""The words of an identifier, and English inflections."""

import re

_VOWELS = "aeiou"
_IRREGULAR_PLURALS = {
    "axis": "axes",
    "basis": "bases",
    "child": "children",
    "criterion": "criteria",
    "index": "indices",
    "leaf": "leaves",
    "matrix": "matrices",
    "vertex": "vertices",
}
_SHORT_SYLLABLE = re.compile(r"[^aeiou]*[aeiou][^aeiouwxy]")
_DOUBLING_VERBS = ("concat", "embed", "emit", "format", "infer", "transfer", "unmap", "unpad", "unwrap")
_SIBILANT = re.compile(r".*(?:s|x|z|ch|sh)")

PLAIN, PLURAL, PAST, GERUND = "", "s", "ed", "ing"


def is_boundary(text: str, index: int) -> bool:
    """Whether a word may end before `text[index]`, or start there."""
    before, here, after = text[index - 1 : index], text[index : index + 1], text[index + 1 : index + 2]
    if not (before.isalnum() and here.isalnum()) or before.isdigit() != here.isdigit():
        return True
    return here.isupper() and (before.islower() or after.islower())


def split_words(name: str) -> list[str]:
    """`HTTPServer2D_pool` has the words HTTP, Server2D and pool: digits stay with the word before them."""
    words: list[str] = []
    for part in re.findall(r"[^\W_]+", name):
        start = 0
        for index in range(1, len(part)):
            if part[index].isupper() and (part[index - 1].islower() or part[index + 1 : index + 2].islower()):
                words.append(part[start:index])
                start = index
        words.append(part[start:])
    return words


def inflect(word: str, ending: str) -> list[str]:
    """The spellings of a lower-case word with an ending, the usual one first."""
    ends_in_y = word.endswith("y") and word[-2:-1] not in _VOWELS
    if ending == PLAIN:
        return [word]
    if ending == PLURAL:
        regular = word[:-1] + "ies" if ends_in_y else word + ("es" if _SIBILANT.fullmatch(word) else "s")
        return [_IRREGULAR_PLURALS.get(word, regular), regular, word + "s"]
    if ends_in_y and ending == PAST:
        return [word[:-1] + "ied"]
    if word.endswith("e"):
        return [word + ending if word.endswith("ee") and ending == GERUND else word[:-1] + ending]
    # Without the doubled letter, `padded` would be `paded`, and `taped` would count as a form of `tap`.
    doubles = _SHORT_SYLLABLE.fullmatch(word) or word in _DOUBLING_VERBS
    return [word + word[-1] + ending if doubles else word + ending]


def article_for(word: str) -> str | None:
    """`a` or `an`, or None where the spelling does not tell the sound."""
    if not word[:1].isalpha() or word[:2].isupper() or word.lower().startswith(("u", "h", "eu", "one")):
        return None
    return "an" if word[0].lower() in _VOWELS else "a"
