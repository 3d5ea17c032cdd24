"""Findings' edits, regrouped so that another tool can apply any of them in any order."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from codemods.findings import Edit, Finding

T = TypeVar("T")


def connected(items: Sequence[T], keys: Callable[[T], Iterable[Hashable]]) -> list[list[T]]:
    """`items` in groups, in order, such that any two with a key in common are in one group."""
    owned = [set(keys(item)) for item in items]
    holders = defaultdict(list)
    for index, item_keys in enumerate(owned):
        for key in item_keys:
            holders[key].append(index)
    groups = []
    seen: set[int] = set()
    for first in range(len(items)):
        members, waiting = [], [first]
        while waiting:
            if (index := waiting.pop()) not in seen:
                seen.add(index)
                members.append(index)
                waiting += [other for key in owned[index] for other in holders.pop(key, ())]
        if members:
            groups.append([items[index] for index in sorted(members)])
    return groups


def written_together(findings: Sequence[Finding]) -> list[list[Finding]]:
    """Findings by the tuple of edits that they share. It may be as long as the file, so it is read once."""
    return connected(findings, lambda finding: [id(finding.edits)] if finding.edits else [])


def edits_of(findings: Iterable[Finding]) -> list[Edit]:
    """The findings' edits in order, each once, with neighbours joined so that their order cannot matter."""
    joined: list[Edit] = []
    distinct = {id(finding.edits): finding.edits for finding in findings}
    for edit in sorted(set().union(*distinct.values())):
        if joined and joined[-1].end == edit.start:
            joined[-1] = Edit(joined[-1].start, edit.end, joined[-1].text + edit.text)
        else:
            joined.append(edit)
    return joined


def with_fixes(findings: Sequence[Finding]) -> list[tuple[Finding, list[Edit]]]:
    """Each finding of a file with the edits to offer for it.

    Findings that share an edit, such as an import, stand or fall together, so the first of them carries the
    edits of all and the others none. Then each fix is right alone, and no two overlap.
    """
    groups = connected(
        written_together(findings),
        lambda part: [at for edit in part[0].edits for at in (edit.start, edit.end)],
    )
    edits = {id(group[0][0]): edits_of(part[0] for part in group) for group in groups}
    return [(finding, edits.get(id(finding), [])) for finding in findings]
