"""Joining what several paths have computed."""

from collections.abc import Sequence

from codemods.libraries.arguments import note_role
from codemods.shapes import dimensions, handles
from codemods.shapes.context import Choice, current, derive, truth
from codemods.shapes.dimensions import DimensionHandle
from codemods.shapes.terms import Term, term
from codemods.shapes.values import Fields, Many, Real, Tensor, Unknown, Value, unknown_dtype
from codemods.verifying.lifting.machine import Box, Escaped, Exit, Machine, Variables

UNBOUND = term("unbound")


def _pick(condition: bool, yes: Value, no: Value) -> Value:
    return yes if condition else no


def _is_integer(value: Value) -> bool:
    return isinstance(value, int | DimensionHandle) and not isinstance(value, bool)


class _Join:
    """Joins the states of the two arms of one condition."""

    def __init__(self, run: Machine, condition: Choice[bool], yes: Variables, no: Variables) -> None:
        self.run, self.condition, self.yes, self.no = run, condition, yes, no
        self.shared: dict[Box, Escaped] = {}

    def variables(self) -> Variables:
        joined = self.no | self.yes
        self.run.spend(len(joined) // 16)
        for key in joined:
            yes, no = self.yes.get(key, UNBOUND), self.no.get(key, UNBOUND)
            if yes is not no and not (isinstance(key, Box) and (yes is UNBOUND or no is UNBOUND)):
                joined[key] = self._content(key, yes, no) if isinstance(key, Box) else self.value(yes, no)
        return joined

    def _key(self, yes: Value, no: Value) -> Term | None:
        """The term of the joined value, or None if the two are the same."""
        terms = []
        for variables, value in ((self.yes, yes), (self.no, no)):
            self.run.variables = variables
            terms.append(value.term if isinstance(value, Escaped) else self.run.identify(value))
        if terms[0] is terms[1]:
            return None
        key = term("select", self.condition.term, *terms)
        current().doubt(key, self.condition)
        return key

    def _content(self, box: Box, yes: Value, no: Value) -> Value:
        if isinstance(yes, list) and isinstance(no, list) and len(yes) == len(no):
            return list(map(self.value, yes, no))
        if isinstance(yes, dict) and isinstance(no, dict) and list(yes) == list(no):
            return {key: self.value(yes[key], no[key]) for key in yes}
        key = self._key(yes, no)
        is_escaped = isinstance(yes, Escaped) or isinstance(no, Escaped)
        if key is None and not is_escaped:
            return yes
        key = key or (yes if isinstance(yes, Escaped) else no).term
        return Many(key) if box.is_list and not is_escaped else Escaped(key)

    def value(self, yes: Value, no: Value) -> Value:
        if yes is no:
            return yes
        if type(yes) is tuple and type(no) is tuple and len(yes) == len(no):
            return tuple(map(self.value, yes, no))
        if isinstance(yes, Fields) and isinstance(no, Fields) and yes.names == no.names:
            return Fields(**dict(zip(yes.names, map(self.value, yes, no), strict=True)))
        key = self._key(yes, no)
        if isinstance(yes, Box) or isinstance(no, Box):
            return self._either_box(
                term("either", self.condition.term, key or self.run.identify(no)), yes, no
            )
        if key is None:
            return yes
        if isinstance(yes, Term) and isinstance(no, Term):
            return key
        for side in (yes, no):
            if isinstance(side, Unknown) and side.operation is None:
                note_role(side, "operand")
        yes, no = (no if yes is UNBOUND else yes), (yes if no is UNBOUND else no)
        if isinstance(yes, Tensor) and isinstance(no, Tensor):
            return self._tensor(key, yes, no)
        if isinstance(yes, bool) and isinstance(no, bool) and yes != no:
            return derive(_pick, self.condition, yes, no)
        if _is_integer(yes) and _is_integer(no):
            return dimensions.integer(key)
        return Real(key) if isinstance(yes, float | Real) and isinstance(no, float | Real) else Unknown(key)

    def _either_box(self, key: Term, yes: Value, no: Value) -> Value:
        """Writing to the joined value changes one of two boxes, so both are from now on out of sight."""
        boxes = [value for value in (yes, no) if isinstance(value, Box)]
        for box in boxes:
            if box in self.yes and box in self.no:
                self.shared[box] = Escaped(term("joined", key, box is yes))
        if all(box.is_list for box in boxes) and (len(boxes) == 2 or yes is UNBOUND or no is UNBOUND):
            made = Box(is_list=True)
            self.shared[made] = Escaped(key)
            return made
        return Unknown(key)

    def _tensor(self, key: Term, yes: Tensor, no: Tensor) -> Tensor:
        rank = derive(_pick, self.condition, yes.rank, no.rank)
        left, right = handles.known_dims(yes.shape), handles.known_dims(no.shape)
        if handles.shape_key(yes.shape) is handles.shape_key(no.shape):
            shape = yes.shape
        elif left is not None and right is not None and len(left) == len(right):
            pairs = enumerate(zip(left, right, strict=True))
            shape = handles.make_shape(
                a if dimensions.same(a, b) else dimensions.size(key, i) for i, (a, b) in pairs
            )
        else:
            shape = handles.unknown_shape(key, rank)
        dtype = derive(_pick, self.condition, yes.dtype, no.dtype)
        storage = term("either memory", self.condition.term, yes.storage, no.storage)
        assumed = yes.assumed or no.assumed
        return Tensor(
            key, shape, dtype, "Select", (yes, no), storage=storage, assumed=assumed, line=current().line
        )


def join(run: Machine, condition: Choice[bool], yes: Exit, no: Exit) -> Value:
    """Make the state that of `yes` where the condition holds, and of `no` elsewhere. Returns the value."""
    joining = _Join(run, condition, yes.variables, no.variables)
    value, variables = joining.value(yes.value, no.value), joining.variables()
    variables.update(joining.shared.items())
    run.variables = variables
    return value


def join_exits(run: Machine, exits: Sequence[Exit]) -> Value:
    """Join ways out of a function or loop. The first whose path is taken counts."""
    *earlier, last = exits
    value, run.variables = last.value, last.variables
    for taken in reversed(earlier):
        value = join(run, truth(taken.path), taken, Exit(last.path, value, run.variables))
    return value


def _kind(value: Value) -> tuple[object, ...]:
    match value:
        case Tensor():
            dtype = value.dtype
            rank = value.rank
            return (
                Tensor,
                dtype.term if isinstance(dtype, Choice) else dtype,
                rank.term if isinstance(rank, Choice) else rank,
                handles.shape_key(value.shape),
                value.assumed,
            )
        case Box():
            return (Box, value.is_list)
        case Term():
            return (Term,)
    return (int,) if _is_integer(value) else (float,) if isinstance(value, float | Real) else (Unknown,)


def generalised(run: Machine, key: Term, samples: Sequence[Value]) -> Value:
    """An unknown value that has whatever the samples have in common: type, dtype, rank and shape."""
    agree, sample = in_common(samples), samples[0]
    if not agree[0]:
        return Unknown(key)
    if isinstance(sample, Tensor):
        dtype = sample.dtype if agree[1] else unknown_dtype(key)
        shape = sample.shape if agree[3] else handles.unknown_shape(key, sample.rank if agree[2] else None)
        return Tensor(key, shape, dtype, "Loop", storage=key, assumed=any(x.assumed for x in samples))
    if isinstance(sample, Box) and sample.is_list and agree[1]:
        made = Box(is_list=True)
        run.variables[made] = Escaped(key)
        return made
    if isinstance(sample, Term):
        return key
    if _is_integer(sample):
        return dimensions.integer(key)
    return Real(key) if isinstance(sample, float | Real) else Unknown(key)


def in_common(samples: Sequence[Value]) -> tuple[bool, ...]:
    """Which of the traits that `generalised` keeps the samples agree on."""
    first, *others = map(_kind, samples)
    return tuple(all(other[i : i + 1] == first[i : i + 1] for other in others) for i in range(len(first)))
