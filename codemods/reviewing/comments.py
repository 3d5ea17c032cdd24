"""Findings as review comments, with suggestions that are each safe to accept alone."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from codemods.findings import Edit, FileReport, Finding
from codemods.reporting.fingerprints import fingerprints
from codemods.reporting.fixes import connected, edits_of, written_together
from codemods.reporting.markup import code, explanation, fence
from codemods.reporting.patch import readable_patch
from codemods.reporting.paths import repository_path
from codemods.reporting.places import Lines
from codemods.sources.documents import apply_edits

# A longer suggestion would bury its change among lines that stay as they are.
_SUGGESTION_LINES = 20
# Parts of a comment are cut to this many characters; GitHub refuses a body of over 65,536.
_PART_LENGTH = 20_000
_MARKER = re.compile(r"<!-- codemods ([0-9a-f ]*) -->\s*\Z")


@dataclass(frozen=True, slots=True)
class Comment:
    """What to say about findings that belong together.

    `inline` is the text for the lines `lines`, which are None if the diff shows none of the findings.
    `listed` is the text for the review's body, where a suggestion would not work.
    """

    path: str
    lines: range | None
    inline: str
    listed: str
    fingerprints: frozenset[str]


def marked(text: str, prints: Iterable[str]) -> str:
    """`text` with a hidden mark by which a later run knows these findings."""
    return f"{text}\n\n<!-- codemods {' '.join(sorted(prints))} -->"


def marks(body: str) -> list[str]:
    marker = _MARKER.search(body)
    return marker[1].split() if marker else []


def comments(file: FileReport, hunks: Sequence[range]) -> Iterator[Comment]:
    """The comments on a file, of which the pull request's diff shows the lines `hunks`."""
    lines = Lines(file.before or "")
    path = repository_path(file.path)
    prints = {id(finding): mark for finding, mark in zip(file.findings, fingerprints(file), strict=True)}

    def site(finding: Finding) -> range:
        return lines.of(finding.start, finding.end)

    def touched(group: list[Finding]) -> set[int]:
        edited = (lines.covering(edit.start, edit.end) for edit in edits_of(group))
        return set().union(*map(site, group), *edited)

    def suggestible(group: list[Finding]) -> range | None:
        """The lines that a suggestion would replace, if one can hold all of the group's edits."""
        numbers = touched(group)
        span = range(min(numbers), max(numbers) + 1)
        fits = len(span) <= _SUGGESTION_LINES and any(span[0] in hunk and span[-1] in hunk for hunk in hunks)
        return span if fits and edits_of(group) and _survives_github(file, lines, span) else None

    # Suggestions replace whole lines, so any that would overlap have to be one.
    sharing_lines = _merged(written_together(file.findings), touched)
    for group in _merged(sharing_lines, lambda group: suggestible(group) or ()):
        edits, span = edits_of(group), suggestible(group)
        listed = inline = _explanations(group)
        if edits:
            inline = listed = f"{listed}\n\n{_patch(file, edits)}"
        if span and len(suggestion := _suggestion(lines, span, edits)) <= _PART_LENGTH:
            inline = f"{_explanations(group)}\n\n{suggestion}"
        else:
            shown = (
                line for finding in group for line in site(finding) if any(line in hunk for hunk in hunks)
            )
            span = next((range(line, line + 1) for line in shown), None)
        heading = f"#### {code(f'{path}:{site(group[0])[0]}')}"
        yield Comment(
            path, span, inline, f"{heading}\n\n{listed}", frozenset(prints[id(one)] for one in group)
        )


def _merged(
    groups: list[list[Finding]], lines: Callable[[list[Finding]], Iterable[int]]
) -> list[list[Finding]]:
    return [sorted(chain(*parts), key=lambda finding: finding.start) for parts in connected(groups, lines)]


def _survives_github(file: FileReport, lines: Lines, span: range) -> bool:
    """A suggestion is UTF-8 text, which can carry neither a byte order mark nor a lone CR."""
    start, end = lines.span(span[0], span[-1])
    is_utf8 = file.encoding == "utf-8" or (file.encoding == "utf-8-sig" and start > 0)
    return is_utf8 and not re.search("\r(?!\n)", lines.text[start:end])


def _explanations(group: list[Finding]) -> str:
    kept: list[str] = []
    for text in dict.fromkeys(map(explanation, group)):
        if sum(map(len, kept)) + len(text) > _PART_LENGTH:
            return "\n\n".join([*kept, "Run `codemods check` on this file for the rest."])
        kept.append(text)
    return "\n\n".join(kept)


def _suggestion(lines: Lines, span: range, edits: list[Edit]) -> str:
    start, end = lines.span(span[0], span[-1])
    moved = (Edit(edit.start - start, edit.end - start, edit.text) for edit in edits)
    text = apply_edits(lines.text[start:end], moved).replace("\r\n", "\n")
    return fence(text.removesuffix("\n") + "\n", "suggestion")


def _patch(file: FileReport, edits: list[Edit]) -> str:
    patch = readable_patch(file._replace(after=apply_edits(file.before or "", edits)))
    if len(patch) > _PART_LENGTH:
        return "Run `codemods fix` on this file; the patch is too long to show."
    return f"Apply this patch, or run `codemods fix`:\n\n{fence(patch, 'diff')}"
