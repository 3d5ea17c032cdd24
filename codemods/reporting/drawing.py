"""Op graphs drawn in characters: an op a row, and a rail from each value to the ops that use it."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from codemods.reporting.console import Line, Span, cells
from codemods.reporting.summary import parting
from codemods.verdicts import Graphs, Step

_GAP = 4
_PIPED_WIDTH = 160


def graph_lines(graphs: Graphs, width: int | None) -> Iterator[Line]:
    """Both graphs, side by side if they fit in `width`."""
    old, new = _drawn("old", graphs.old, "red"), _drawn("new", graphs.new, "green")
    left = max(map(_cells, old)) + _GAP
    if left + max(map(_cells, new)) > (width or _PIPED_WIDTH):
        yield from (*old, [], *new)
        return
    blank: list[Span] = []
    for one, other in zip_longest(old, new, fillvalue=blank):
        yield [*one, (" " * (left - _cells(one)), ""), *other] if other else one


def _cells(line: Line) -> int:
    return sum(cells(text) for text, _ in line)


def _drawn(title: str, steps: Sequence[Step], colour: str) -> list[list[Span]]:
    rails = list(_rails(steps))
    calls = [f"%{index} {_call(step)}" for index, step in enumerate(steps)]
    rail_width = max(map(len, rails), default=0) + 1
    call_width = max(map(cells, calls), default=0) + 2
    first = parting(steps)
    lines = [[(title, f"bold {colour}")]]
    for step, rail, call in zip(steps, rails, calls, strict=True):
        style = "" if step.shared else colour
        lines.append(
            [
                ("≠ " if step is first else "  ", f"bold {colour}"),
                (rail.ljust(rail_width), "dim"),
                (call + " " * (call_width - cells(call)), style),
                (step.result, style or "cyan"),
                (f"  line {step.line}" if step.line and not step.shared else "", "dim"),
            ]
        )
    return lines


def _call(step: Step) -> str:
    """A label is an op's name and then its attributes. The inputs go between them."""
    name, space, attributes = step.label.partition(" ")
    inputs = f"({', '.join(f'%{index}' for index in step.inputs)})" if step.inputs else ""
    return name + inputs + space + attributes


def _rails(steps: Sequence[Step]) -> Iterator[str]:
    last_use = {source: index for index, step in enumerate(steps) for source in step.inputs}
    lanes: dict[int, int] = {}
    for index, step in enumerate(steps):
        used = {lane for lane, value in lanes.items() if value in step.inputs}
        lanes = {lane: value for lane, value in lanes.items() if last_use[value] > index}
        own = min(used - lanes.keys() or set(range(len(lanes) + 1)) - lanes.keys())
        low, high = min(used | {own}), max(used | {own})
        row = []
        for lane in range(max([high, *lanes]) + 1):
            if lane == own:
                mark = "●"
            elif lane in used:
                left, middle, right = "├┼┤" if lane in lanes else "╰┴╯"
                mark = left if lane == low else right if lane == high else middle
            else:
                mark = "│" if lane in lanes else "─" if low < lane < high else " "
            row.append(mark + ("─" if low <= lane < high else " "))
        if index in last_use:
            lanes[own] = index
        yield "".join(row).rstrip()
