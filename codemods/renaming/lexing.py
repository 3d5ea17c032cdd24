"""The tokens of C, C++, CUDA and protobuf, from Pygments' lexers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, String, is_token_subtype

from codemods.syntax.alignment import mask

_TOKEN = re.compile(r'"+|\w+|::|->|&&|\S')
_DIRECTIVE = re.compile(r"^[ \t]*#", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Token:
    start: int
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@dataclass(frozen=True, slots=True)
class Lexed:
    """`code` is masked as by `alignment.mask`, and `tokens` are its own."""

    code: str
    comments: list[tuple[int, int]]
    strings: list[tuple[int, int]]
    tokens: list[Token]


def lex(text: str, *, protobuf: bool = False) -> Lexed:
    # Without its `#`, a directive is lexed as code: macro bodies have strings, and `#if 0` hides nothing.
    plain = _DIRECTIVE.sub(lambda found: " " * len(found[0]), text) + "\n"
    comments: list[tuple[int, int]] = []
    strings: list[tuple[int, int]] = []
    for start, end, is_comment in _spans(get_lexer_by_name("protobuf" if protobuf else "cpp"), plain):
        spans, end = comments if is_comment else strings, min(end, len(text))
        if spans and spans[-1][1] == start:
            start = spans.pop()[0]
        spans.append((start, end))
    code = mask(text, comments, strings)
    return Lexed(code, comments, strings, split_tokens(code))


def split_tokens(code: str) -> list[Token]:
    return [Token(found.start(), found[0]) for found in _TOKEN.finditer(code)]


def _spans(lexer: Lexer, text: str) -> Iterator[tuple[int, int, bool]]:
    for start, kind, value in lexer.get_tokens_unprocessed(text):
        is_comment = is_token_subtype(kind, Comment) and not is_token_subtype(kind, Comment.Preproc)
        if value and (is_comment or is_token_subtype(kind, String)):
            yield start, start + len(value), is_comment
