"""Join the results of two passes over a program into one result about the original text."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate

from codemods.findings import Edit
from codemods.pipeline.results import ProgramResult
from codemods.syntax.source import splice
from codemods.verdicts import Judgement, Verdict


def is_refuted(judgement: Judgement | None) -> bool:
    return judgement is not None and judgement.verdict is Verdict.DIFFERENT


def join(first: ProgramResult, second: ProgramResult) -> ProgramResult:
    """`second` is about `first.text`. What it writes is tied to all that the first pass wrote nearby."""
    shifts = [0, *accumulate(len(edit.text) - (edit.end - edit.start) for edit in first.edits)]
    images = [(e.start + shifts[i], e.end + shifts[i + 1]) for i, e in enumerate(first.edits)]
    starts, ends = [start for start, _ in images], [end for _, end in images]

    def back(start: int, end: int) -> tuple[int, int]:
        """A span of the middle text in the original one. An end inside an edit moves to the edge of it."""
        before, after = bisect_right(ends, start), bisect_left(starts, end)
        is_inside = before < len(starts) and starts[before] < start
        begin = first.edits[before].start if is_inside else start - shifts[before]
        return begin, first.edits[after - 1].end if after and end < ends[after - 1] else end - shifts[after]

    merged: dict[Edit, Edit] = {}
    later = []
    for start, end, old, new in _clusters(first.edits, images, second.edits):
        low = bisect_left(first.edits, old[0]) if old else bisect_right(ends, start)
        edit = Edit(start - shifts[low], end - shifts[low + len(old)], splice(first.text, new, start, end))
        merged.update(dict.fromkeys(old, edit))
        later.append(edit)
    tied = {id(f.edits): f.edits for f in first.findings}
    tied = {key: edits for key, edits in tied.items() if not merged.keys().isdisjoint(edits)}
    shared = tuple(sorted({*later, *(merged.get(edit, edit) for edits in tied.values() for edit in edits)}))
    findings = [each._replace(edits=shared) if id(each.edits) in tied else each for each in first.findings]
    places, added = [finding.start for finding in findings], []
    for finding in second.findings:
        start, end = back(finding.start, finding.end)
        near = range(bisect_left(places, start), bisect_left(places, end))
        held = next((i for i in near if findings[i].rule == finding.rule and not findings[i].edits), None)
        if not finding.edits:
            # The first pass may have refuted the site for an inner name that it went on to rewrite.
            if held is not None and findings[held].start == start and is_refuted(findings[held].judgement):
                findings[held] = finding._replace(start=start, end=findings[held].end)
        elif held is None:
            added.append(finding._replace(start=start, end=end, edits=shared))
        else:
            findings[held] = finding._replace(
                start=findings[held].start, end=findings[held].end, edits=shared
            )
    ordered = sorted(findings + added, key=lambda finding: (finding.start, -finding.end))
    edits = sorted({*later, *(edit for edit in first.edits if edit not in merged)})
    return ProgramResult(second.text, tuple(ordered), tuple(edits), first.notes)


def _clusters(
    first: tuple[Edit, ...], images: list[tuple[int, int]], second: tuple[Edit, ...]
) -> Iterator[tuple[int, int, list[Edit], list[Edit]]]:
    """The spans of the middle text where edits of both passes touch, with at least one of the second."""
    spans = [(*image, 0, edit) for image, edit in zip(images, first, strict=True)]
    spans += [(edit.start, edit.end, 1, edit) for edit in second]
    clusters: list[tuple[int, int, list[Edit], list[Edit]]] = []
    for start, end, number, edit in sorted(spans):
        begin, reach, old, new = (
            clusters.pop() if clusters and start <= clusters[-1][1] else (start, end, [], [])
        )
        (new if number else old).append(edit)
        clusters.append((begin, max(reach, end), old, new))
    return (cluster for cluster in clusters if cluster[3])
