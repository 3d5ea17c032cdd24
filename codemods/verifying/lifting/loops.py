"""Loops: unrolled over few known items, and otherwise run on values that stand for any iteration."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from codemods.shapes import dimensions, handles
from codemods.shapes.context import Choice, ShapeError, current, require, resolved, truth
from codemods.shapes.terms import Term, reachable, term
from codemods.shapes.values import Many, Tensor, Unknown, Value, term_of
from codemods.verifying.lifting.joins import UNBOUND, generalised, in_common, join_exits
from codemods.verifying.lifting.machine import (
    EFFECTS,
    Box,
    Escaped,
    Exit,
    Frame,
    Left,
    Machine,
    Raised,
    Variables,
)
from codemods.verifying.lifting.operators import forced

MOST_UNROLLED = 16
_BROKE = "broke"


def leave(run: Machine, how: str) -> None:
    """`break` or `continue`."""
    run.frame.loops[-1][how].append(Exit(current().path, how == "break", run.variables))
    run.exit_count += 1
    raise Left


def _until(run: Machine, ways: Sequence[str], body: Callable[[], object]) -> Value:
    """Run the body and join the paths that end it. Returns whether a `break` did."""
    context, frame = current(), run.frame
    outer, returns, count = context.mark(), len(frame.exits), run.exit_count
    exits: list[Exit] = []
    frame.loops.append({**(frame.loops[-1] if frame.loops else {}), **dict.fromkeys(ways, exits)})
    try:
        body()
        exits.append(Exit(context.path, False, run.variables))
        own = len(exits) - 1
    except Left:
        own = len(exits)
    finally:
        frame.loops.pop()
    run.exit_count -= own
    if not exits:
        raise Left
    if own:
        context.restore(outer)
        if len(frame.exits) > returns or run.exit_count > count:
            context.enter(term("after", exits[0].path))
    return join_exits(run, exits)


def unrolled(run: Machine, items: Sequence[Value], body: Callable[[Value], object]) -> bool | Choice[bool]:
    def every_item() -> None:
        for item in items:
            _until(run, ["continue"], partial(body, item))

    broke: bool | Choice[bool] = _until(run, ["break"], every_item)
    return broke


def any_element(run: Machine, samples: Sequence[Value], key: Term) -> Value:
    """An unknown item of a list whose items are like the samples. Their shapes may differ."""
    sample = samples[0]
    if len(samples) == 1 and type(sample) is tuple:
        return tuple(any_element(run, [part], term("item", key, place)) for place, part in enumerate(sample))
    if isinstance(sample, Tensor):
        samples = [*samples, replace(sample, shape=handles.unknown_shape(key, sample.rank))]
    element = generalised(run, key, samples)
    return Unknown(key) if isinstance(element, Box) else element


class _Loop:
    def __init__(self, run: Machine, key: Term, body: Callable[[], object]) -> None:
        self.run, self.key, self.body = run, key, body
        self.entry = run.variables
        self.outer = current().mark()
        self.exits = False

    def once(self, label: Hashable, start: Variables) -> Variables | None:
        """The state after one iteration, or None if it always returns or raises."""
        run, context = self.run, current()
        run.variables, count = dict(start), run.exit_count
        try:
            context.enter(term("iteration", self.key, label))
            broke = _until(run, ["break", "continue"], self.body)
            end = run.variables
            applied = {name: forced(run, end[name]) for name in self.changed(start, end)}
            return end | applied | {_BROKE: broke}
        except (Left, Raised) as end:
            run.effect(type(end).__name__)
            return None
        finally:
            self.exits |= run.exit_count > count
            context.restore(self.outer)

    def changed(self, start: Variables, end: Variables) -> list[Hashable]:
        return [
            name
            for name, value in end.items()
            if value is not start.get(name, UNBOUND) and name != _BROKE and self._outlives(name)
        ]

    def _outlives(self, name: Hashable) -> bool:
        if isinstance(name, tuple) and isinstance(name[0], Frame):
            return name in self.entry or name[0] is self.run.frame or name[0] is self.run.frame.parent
        return name in self.entry

    def term_in(self, variables: Variables, name: Hashable) -> Term:
        self.run.variables = variables
        value = variables.get(name, UNBOUND)
        return value.term if isinstance(value, Escaped) else self.run.identify(value)

    def state(self, keys: dict[Hashable, Term], samples: dict[Hashable, list[Value]]) -> Variables:
        state = self.run.variables = dict(self.entry)
        for name, key in keys.items():
            if isinstance(name, Box):
                is_plain = name.is_list and not any(isinstance(s, Escaped) for s in samples[name])
                state[name] = Many(key) if is_plain else Escaped(key)
                continue
            state[name] = generalised(self.run, key, samples[name])
            for box in samples[name]:  # the variable may stand for any of these
                if isinstance(box, Box) and box in self.entry and box not in keys:
                    state[box] = Escaped(term("reached by", key))
        return state


def repeated(run: Machine, key: Term, body: Callable[[], object]) -> bool | Choice[bool]:
    """Run a body any number of times. Returns whether a `break` ended the loop.

    The first iteration runs on the real values, since they may be Python numbers that later become tensors.
    The later ones run on unknowns that keep whatever every iteration so far has kept.
    """
    loop = _Loop(run, key, body)
    entry = loop.entry
    line, is_empty = current().line, truth(term("never runs", key))
    if resolved(is_empty) is True:
        return False
    try:
        first = loop.once("first", entry)
        run.arms[line, True] = True
    except ShapeError as failure:
        run.arms.setdefault((line, True), False)
        run.variables = entry
        require(is_empty, str(failure))
        return False
    if first is None:
        run.variables = dict(entry)
        run.effect("loop", key)
        current().enter(term("after", key))
        return False
    keys: dict[Hashable, Term] = {}
    samples: dict[Hashable, list[Value]] = {}

    def carry(names: list[Hashable]) -> None:
        for name in names:
            start = term("carried", key, loop.term_in(entry, name), loop.term_in(first, name))
            keys[name] = term("numbered", start, sum(other.args[0] is start for other in keys.values()))
            samples[name] = [first.get(name, UNBOUND)]

    carry(loop.changed(entry, first))
    last, attempt = first, 0
    while True:
        start = loop.state(keys, samples)
        attempt += 1
        end = None
        with suppress(ShapeError):  # code that fails on its second iteration may still succeed on one
            end = loop.once(attempt, start)
        if end is None:
            require(truth(term("runs at most once", key)), "the loop fails")
            last = start | {_BROKE: term("ends")}
            break
        last, traits = end, [in_common(values) for values in samples.values()]
        carry([name for name in loop.changed(start, end) if name not in keys])
        for name, values in samples.items():
            values.append(end[name])
        if traits == [in_common(values) for values in samples.values()]:
            break
    return _finish(loop, keys, samples, first, last)


def _finish(
    loop: _Loop,
    keys: dict[Hashable, Term],
    samples: dict[Hashable, list[Value]],
    first: Variables,
    last: Variables,
) -> bool | Choice[bool]:
    run = loop.run
    steps = {name: loop.term_in(last, name) for name in keys}
    broke = (term_of(first[_BROKE]), term_of(last[_BROKE]))
    carried = [(keys[name], steps[name]) for name in keys]
    if run.visits is None and not loop.exits:
        # A temporary is no part of what the loop computes, unless the loop can return it.
        used = reachable(*steps.values(), *broke, *(exit.path for exit in run.frame.exits))
        run.spend(len(used) // 16)
        carried = [pair for pair in carried if pair[0] in used]
    whole = term("loop", loop.key, broke, *sorted(carried, key=lambda pair: pair[0].serial))
    for name, values in samples.items():
        if name in loop.entry:
            values.append(loop.entry[name])
    results = {name: term("after", whole, keys[name], steps[name]) for name in keys}
    run.variables = loop.state(results, samples)
    if loop.exits:
        run.effect(whole)
        current().enter(term("after", loop.key))
    return False if first[_BROKE] is False and last[_BROKE] is False else truth(term("broke", whole))


def iterate(
    run: Machine, items: Sequence[Value] | Many, body: Callable[[Value], object]
) -> bool | Choice[bool]:
    """Run the body for each item. Returns whether a `break` ended the loop."""
    if not isinstance(items, Many) and len(items) <= MOST_UNROLLED:
        return unrolled(run, items, body)
    # Each loop has an element of its own: nested loops over one list see different items.
    key = current().draw(term("over", run.identify(items), run.variables[EFFECTS]))
    if isinstance(items, Many) and items.pick:
        element = items.pick(dimensions.natural(key))
    else:
        element = any_element(
            run, [items.element] if isinstance(items, Many) else items, term("element", key)
        )
    return repeated(run, key, partial(body, element))
