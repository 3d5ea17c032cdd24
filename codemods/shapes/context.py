"""The inference context: what is known so far about ranks, dtypes, dimensions and conditions.

Code that runs in a context *learns* what it needs in order to succeed. For old code those are facts. New code
is safe exactly when running it after the old learns nothing more.
"""

import operator
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from itertools import product, repeat
from typing import Any, Generic, NamedTuple, TypeVar, overload

from codemods.shapes.terms import Term, ordered, term

T = TypeVar("T")
_Row = tuple[Any, ...]


class ShapeError(Exception):
    """The code raises, whatever is still unknown."""


class Undetermined(Exception):
    """The answer depends on something unknown. Deciding `question`, if there is one, helps."""

    def __init__(self, question: "Choice[Any] | None" = None) -> None:
        self.question = question


class Choice(Generic[T]):
    """An unknown with few possible values: a rank, a dtype, a truth value.

    A derived choice is a table over the values of its `sources`. Comparing a choice, or using it as a key or
    an index, gives the right answer or raises `Undetermined`; it never guesses.
    """

    __slots__ = ("sources", "table", "term", "universe")

    def __init__(
        self,
        key: Term,
        universe: frozenset[T],
        sources: "tuple[Choice[Any], ...]" = (),
        table: "_Table | None" = None,
    ) -> None:
        self.term = key
        self.universe = universe
        self.sources = sources
        self.table = _NO_TABLE if table is None else table

    def __bool__(self) -> bool:
        answer: bool | Choice[bool] = derive(operator.truth, self)
        return decided(answer)

    def __hash__(self) -> int:
        value: object = decided(self)
        return hash(value)

    def __index__(self) -> int:
        return operator.index(decided(self))  # type: ignore[arg-type]

    def __eq__(self, other: object) -> bool:
        return bool(derive(operator.eq, self, other))

    def __lt__(self, other: Any) -> bool:
        return bool(derive(operator.lt, self, other))

    def __le__(self, other: Any) -> bool:
        return bool(derive(operator.le, self, other))

    def __gt__(self, other: Any) -> bool:
        return not self <= other

    def __ge__(self, other: Any) -> bool:
        return not self < other


class Doubt(NamedTuple):
    """`subject` stayed symbolic because `question` is open."""

    subject: Term
    question: Choice[Any]


class Mark(NamedTuple):
    """A path through the code, with what is known on it."""

    path: Term
    known: dict[Term, Any]


_Question = Callable[[], object]  # gives the choice whose value says whether a fact holds

START = term("start")
_FAILS = term("fails")
_BOOLEANS = frozenset({False, True})


class InferenceContext:
    def __init__(
        self, dtypes: frozenset[str] = frozenset(), input_dtypes: frozenset[str] | None = None
    ) -> None:
        self.dtypes = dtypes
        self.input_dtypes = input_dtypes or dtypes
        self.known: dict[Term, Any] = {}
        self.path = START
        self.epoch = START  # changes whenever tensors may have been written to
        self.line: int | None = None
        self.learned: list[_Question] = []
        self.doubts: list[Doubt] = []
        self.roles: dict[Term, frozenset[str]] = {}  # how each unknown has been used
        self.guessing = False  # a search for valid inputs takes sizes that broadcast to be equal
        self.built: list[Any] = []  # the tensors made so far, to show how far failing code got
        self.arguments: set[Term] = set()  # the parameters of a function that is compared as a whole
        self.witnessing = False  # the inputs are a witness's, so their values may be chosen
        self._lessons: dict[Term, tuple[Callable[[], object], ...]] = {}
        self._draws: dict[Term, int] = {}
        self._options: dict[Term, frozenset[Any]] = {}
        self._replaying = False

    def rerun(self) -> "InferenceContext":
        """A context for another run from the start, which knows all that this one has learned."""
        other = InferenceContext(self.dtypes, self.input_dtypes)
        other.known, other._lessons = dict(self.known), dict(self._lessons)
        other.roles, other.guessing, other.witnessing = dict(self.roles), self.guessing, self.witnessing
        return other

    @contextmanager
    def active(self) -> "Iterator[InferenceContext]":
        token = _current.set(self)
        try:
            yield self
        finally:
            _current.reset(token)

    def mark(self) -> Mark:
        return Mark(self.path, self.known)

    def restore(self, mark: Mark) -> None:
        self.path, self.known = mark
        self._options = {}

    def enter(self, key: Term, condition: Choice[bool] | None = None, holds: bool = True) -> None:
        """Go on along a path that only some inputs take. What is learned there stays there."""
        self.restore(Mark(term("path", self.path, key, holds), dict(self.known)))
        with self.given():
            if condition is not None:
                narrow(condition, {holds})
            for lesson in self._lessons.get(self.path, ()):
                lesson()

    @contextmanager
    def given(self) -> Iterator[None]:
        """State facts that are granted, and so not learned."""
        before, self._replaying = self._replaying, True
        try:
            yield
        finally:
            self._replaying = before

    def learn(
        self, key: Term, value: object, lesson: Callable[[], object], question: _Question = lambda: None
    ) -> None:
        """Record a fact. `lesson` teaches it again when a later run takes this path."""
        self.known[key] = value
        self._options = {}
        if not self._replaying:
            self.learned.append(question)
            if self.path is not START:
                self._lessons[self.path] = (*self._lessons.get(self.path, ()), lesson)

    def draw(self, key: Term) -> Term:
        """A term for something that differs each time it is made, such as random numbers."""
        self._draws[key] = number = self._draws.get(key, 0) + 1
        return term("draw", key, number)

    def doubt(self, subject: Term, question: object) -> None:
        if isinstance(question, Choice):
            self.doubts.append(Doubt(subject, question))

    def representative(self, choice: Choice[T]) -> Choice[T]:
        while isinstance(other := self.known.get(choice.term), Choice):
            choice = other
        return choice

    def options(self, choice: Choice[T]) -> frozenset[T]:
        allowed: frozenset[T] | Choice[T] = self.known.get(choice.term, choice.universe)
        if isinstance(allowed, Choice):
            return self.options(allowed)
        if not choice.sources:
            return allowed
        if choice.term not in self._options:
            self._options[choice.term] = allowed.intersection(map(choice.table.get, self.rows(choice)))
        return self._options[choice.term]

    def rows(self, choice: Choice[Any]) -> Iterator[tuple[Any, ...]]:
        """The combinations of its sources' values that are still possible."""
        possible = [self.options(source) & source.universe for source in choice.sources]
        if len(possible) > 1 and len({self.representative(each).term for each in choice.sources}) == 1:
            return (row for row in product(*possible) if len(set(row)) == 1)
        return product(*possible)


_current: ContextVar[InferenceContext] = ContextVar("inference context")
current = _current.get


@overload
def options(value: Choice[T]) -> frozenset[T]: ...
@overload
def options(value: T | Choice[T]) -> frozenset[T]: ...
def options(value: T | Choice[T]) -> frozenset[T]:
    """The values that are still possible."""
    return current().options(value) if isinstance(value, Choice) else frozenset({value})


@overload
def resolved(value: Choice[T]) -> T | Choice[T]: ...
@overload
def resolved(value: T | Choice[T]) -> T | Choice[T]: ...
def resolved(value: T | Choice[T]) -> T | Choice[T]:
    """The value itself, if only one is possible."""
    if not isinstance(value, Choice):
        return value
    context = current()
    possible = context.known.get(value.term, value.universe)
    if value.sources or type(possible) is Choice:
        possible = context.options(value)
    elif len(possible) > 1:
        return value
    if not possible:
        raise ShapeError("no input meets all the requirements")
    only: T = next(iter(possible))
    return only if len(possible) == 1 else context.representative(value)


@overload
def decided(value: Choice[T]) -> T: ...
@overload
def decided(value: T | Choice[T]) -> T: ...
def decided(value: T | Choice[T]) -> T:
    """The value; raises `Undetermined` if several are possible."""
    value = resolved(value)
    if isinstance(value, Choice):
        raise Undetermined(value)
    return value


def among(value: T | Choice[T], allowed: Collection[T]) -> bool:
    return bool(derive(operator.contains, frozenset(allowed), value))


def truth(key: Term) -> Choice[bool]:
    """The unknown truth value of the proposition that `key` stands for."""
    return Choice(term("truth", key), _BOOLEANS)


def require(condition: bool | Choice[bool], message: str) -> None:
    """The code raises unless the condition holds."""
    narrow(condition, {True}, message)


def narrow(value: T | Choice[T], allowed: Collection[T], message: str = "") -> None:
    """The code raises unless the value is one of those allowed."""
    if not isinstance(value, Choice) and value in allowed:
        return
    possible = current().options(value) if isinstance(value, Choice) else frozenset({value})
    left = possible.intersection(allowed)
    if not left:
        found = " or ".join(sorted(map(str, possible - {True, False, _FAILS})))
        raise ShapeError(message or f"{found or 'the operand'} is not supported")
    if not isinstance(value, Choice) or left == possible:
        return
    context = current()
    choice = context.representative(value)
    context.learn(
        choice.term, left, lambda: narrow(choice, left), lambda: derive(operator.contains, left, choice)
    )
    rows = [row for row in context.rows(choice) if choice.table[row] in left] if choice.sources else []
    for index, source in enumerate(choice.sources):
        narrow(source, {row[index] for row in rows}, message)


def unify(first: T | Choice[T], second: T | Choice[T], message: str) -> T | Choice[T]:
    """The code raises unless the two are equal. Returns their common value."""
    first, second = resolved(first), resolved(second)
    if isinstance(first, Choice) and isinstance(second, Choice):
        if first.term is second.term:
            return first
        if not first.sources and not second.sources:
            kept, merged = sorted((first, second), key=lambda choice: choice.term.serial)
            narrow(kept, options(merged), message)
            current().learn(
                merged.term,
                kept,
                lambda: unify(kept, merged, message),
                lambda: derive(operator.eq, kept, merged),
            )
            return resolved(kept)
    require(derive(operator.eq, first, second), message)
    common: T | Choice[T] = second if isinstance(first, Choice) and first.sources else first
    return resolved(common)


def derive(function: Callable[..., T], *arguments: Any) -> T | Choice[T]:
    """Apply a function to values or choices without deciding them. The function may raise `ShapeError`.

    Tables are cached by function, so pass a module-level one and give it its constants as arguments.
    """
    if Choice not in map(type, arguments):
        return function(*arguments)
    values = [resolved(each) if type(each) is Choice else each for each in arguments]
    choices = [value for value in values if isinstance(value, Choice)]
    if not choices:
        return function(*values)
    sources = {source.term: source for choice in choices for source in choice.sources or (choice,)}
    if len(sources) > 2:
        sources = {choice.term: choice for choice in choices}
    keys = ordered(sources)
    operands = tuple([_operand(value, keys) for value in values])
    inputs = tuple([sources[key] for key in keys])
    table = _tabulate(function, tuple([(each.universe, each.table) for each in inputs]), operands)
    made = Choice(term("derived", *keys, table.term), table.universe, inputs, table)
    if _FAILS in made.universe:
        narrow(made, made.universe - {_FAILS})
    result: T | Choice[T] = resolved(made)
    if isinstance(result, Choice):
        for choice in (*choices, *sources.values()):
            if made.universe.isdisjoint(choice.universe):
                continue
            if table.rows_unlike(_column(choice, keys)).isdisjoint(current().rows(made)):
                return choice
    return result


class _Column(NamedTuple):
    """How a choice's value follows from a row: it is at one of `places`, or `table` has it for those."""

    places: tuple[int, ...]
    table: "_Table | None"

    def over(self, rows: Collection[_Row]) -> Iterator[Any]:
        picked = [map(operator.itemgetter(place), rows) for place in self.places]
        return map(self.table.__getitem__, zip(*picked, strict=True)) if self.table else picked[0]


class _Table(dict[_Row, Any]):
    """A value for each combination of some sources' values. As a cache key, it equals only itself."""

    __hash__, __eq__ = object.__hash__, object.__eq__  # type: ignore[assignment]
    universe: frozenset[Any]
    term: Term

    def __init__(self) -> None:
        self._unlike: dict[_Column, frozenset[_Row]] = {}

    def rows_unlike(self, column: _Column) -> frozenset[_Row]:
        if column not in self._unlike:
            triples = zip(self, self.values(), column.over(self), strict=True)
            rows = [row for row, a, b in triples if a is not _FAILS and (type(a) is not type(b) or a != b)]
            self._unlike[column] = frozenset(rows)
        return self._unlike[column]


_NO_TABLE = _Table()


def _column(choice: Choice[Any], keys: list[Term]) -> _Column:
    if choice.term in keys:
        return _Column((keys.index(choice.term),), None)
    return _Column(tuple([keys.index(source.term) for source in choice.sources]), choice.table)


def _operand(value: object, keys: list[Term]) -> tuple[Any, Any]:
    """With its type, a constant is a cache key in which 1, 1.0 and True differ."""
    return _column(value, keys) if isinstance(value, Choice) else (type(value), value)


@lru_cache(maxsize=2048)
def _tabulate(
    function: Callable[..., Any],
    sources: tuple[tuple[frozenset[Any], _Table], ...],
    operands: tuple[tuple[Any, Any], ...],
) -> _Table:
    """Tabulate over whole universes, so that the result depends on neither the choices nor what is known.

    A source's own table is in the key since {0, 1} equals {False, True}.
    """
    table, universes = _Table(), [universe for universe, _ in sources]
    rows = list(product(*(sorted(universe, key=str) for universe in universes)))
    columns = [each.over(rows) if isinstance(each, _Column) else repeat(each[1]) for each in operands]
    for row, values in zip(rows, zip(*columns, strict=False), strict=True):
        try:
            table[row] = _FAILS if _FAILS in values else function(*values)
        except ShapeError:
            table[row] = _FAILS
    table.universe = frozenset(table.values())
    table.term = term("table", *universes, *map(repr, table.values()))
    return table


def cases(question: Choice[Any]) -> tuple[Choice[Any], list[frozenset[Any]]] | None:
    """An underived choice, and a partition of its values that brings the question closer to an answer."""
    context = current()
    question = context.representative(question)
    if len(context.options(question)) < 2:
        return None
    if not question.sources:
        return question, [frozenset({value}) for value in sorted(context.options(question), key=str)]
    open_sources = [index for index, source in enumerate(question.sources) if len(options(source)) > 1]
    index = open_sources[0]
    source = context.representative(question.sources[index])
    if source.sources:
        return cases(source)
    answers: dict[Any, list[Any]] = {}
    for row in sorted(context.rows(question), key=str):
        answers.setdefault(row[index], []).append(question.table[row])
    groups: dict[tuple[Any, ...], set[Any]] = {}
    for value in sorted(context.options(source), key=str):
        groups.setdefault(tuple(answers.get(value, ())), set()).add(value)
    if len(groups) == 1:
        return cases(question.sources[open_sources[-1]])
    return source, [frozenset(group) for group in groups.values()]
