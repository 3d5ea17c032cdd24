"""Symbolic integers, as polynomials in normal form, so that `2*n` and `n+n` are one dimension."""

import math
from collections.abc import Iterable
from typing import TypeAlias

from codemods.shapes.context import Choice, ShapeError, Undetermined, current, require, resolved, truth
from codemods.shapes.terms import Term, gathered, ordered, term

_Polynomial: TypeAlias = dict[tuple[Term, ...], int]
_SIZE = "size"  # the op of an atom that is at least 1: the claim covers non-empty tensors
_MOST_MONOMIALS = 32


class DimensionHandle:
    """An integer that is not a constant. Comparing it gives the right answer or raises `Undetermined`."""

    __slots__ = ("_term", "compared", "polynomial", "unknowns")

    def __init__(self, polynomial: _Polynomial) -> None:
        self.polynomial = polynomial
        self.unknowns: tuple[Term, ...] = sum(polynomial, ())
        self._term: Term | None = None
        self.compared: dict[Term | int, tuple[bool | Choice[bool], Dim]] = {}  # See `equal`.

    @property
    def term(self) -> Term:
        if self._term is None:
            monomials = sorted(self.polynomial.items(), key=lambda item: [atom.serial for atom in item[0]])
            self._term = term("polynomial", *monomials)
        return self._term

    def __add__(self, other: "Dim") -> "Dim":
        return _made(_sum(_expanded(self), _expanded(other)))

    def __mul__(self, other: "Dim") -> "Dim":
        return _made(_product(_expanded(self), _expanded(other)))

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> "Dim":
        return _made(_sum({}, _expanded(self), -1))

    def __sub__(self, other: "Dim") -> "Dim":
        return _made(_sum(_expanded(self), _expanded(other), -1))

    def __rsub__(self, other: "Dim") -> "Dim":
        return _made(_sum(_expanded(other), _expanded(self), -1))

    def __floordiv__(self, other: "Dim") -> "Dim":
        return divide(self, other)

    def __rfloordiv__(self, other: "Dim") -> "Dim":
        return divide(other, self)

    def __mod__(self, other: "Dim") -> "Dim":
        return self - divide(self, other) * other

    def __rmod__(self, other: "Dim") -> "Dim":
        return other - divide(other, self) * self

    def __eq__(self, other: object) -> bool:
        if isinstance(other, int | DimensionHandle):
            return bool(equal(self, other))
        if other is None or isinstance(other, str | tuple | list):
            return False
        raise Undetermined

    def __ge__(self, other: "Dim") -> bool:
        return bool(at_least(self, other))

    def __le__(self, other: "Dim") -> bool:
        return bool(at_least(other, self))

    def __gt__(self, other: "Dim") -> bool:
        return not self <= other

    def __lt__(self, other: "Dim") -> bool:
        return not self >= other

    def __bool__(self) -> bool:
        return self != 0

    def __index__(self) -> int:
        value = simplified(self)
        if isinstance(value, int):
            return value
        raise Undetermined

    def __hash__(self) -> int:
        return hash(self.__index__())


Dim: TypeAlias = int | DimensionHandle


def size(*key: Term | str | int) -> Dim:
    """The unknown size, at least 1, that the key stands for."""
    return simplified(atom_size(*key))


def atom_size(*key: Term | str | int) -> DimensionHandle:
    """The same without what the context knows about it, so that it may be kept for another."""
    return DimensionHandle({(term(_SIZE, *key),): 1})


def integer(key: Term) -> Dim:
    """The unknown integer, of any sign, that the key stands for."""
    return simplified(DimensionHandle({(term("integer", key),): 1}))


def natural(key: Term) -> Dim:
    """The unknown count, at least 0, that the key stands for."""
    return simplified(DimensionHandle({(term("natural", key),): 1}))


def simplified(dim: Dim) -> Dim:
    """The dimension, with all that the context knows about its atoms put in."""
    if isinstance(dim, int) or current().known.keys().isdisjoint(dim.unknowns):
        return dim
    return _made(_expanded(dim))


def key(dim: Dim) -> Term:
    dim = simplified(dim)
    return term("literal", repr(int(dim))) if isinstance(dim, int) else dim.term


def atoms(dim: Dim) -> list[DimensionHandle]:
    """The unknowns that the dimension still depends on."""
    return [DimensionHandle({(atom,): 1}) for atom in ordered({a for m in _expanded(dim) for a in m})]


def _expanded(dim: Dim) -> _Polynomial:
    if isinstance(dim, int):
        return {(): int(dim)} if dim else {}
    if not isinstance(dim, DimensionHandle):
        raise Undetermined(dim if isinstance(dim, Choice) else None)
    known = current().known
    if known.keys().isdisjoint(dim.unknowns):
        return dim.polynomial
    total: _Polynomial = {}
    for monomial, coefficient in dim.polynomial.items():
        part = {tuple(atom for atom in monomial if atom not in known): coefficient}
        for atom in monomial:
            if atom in known:
                part = _product(part, _expanded(known[atom]))
        total = _sum(total, part)
    return total


def _sum(first: _Polynomial, second: _Polynomial, scale: int = 1) -> _Polynomial:
    """`first + scale * second`"""
    total = first.copy()
    for monomial, coefficient in second.items():
        if combined := total.get(monomial, 0) + scale * coefficient:
            total[monomial] = combined
        else:
            total.pop(monomial, None)
    return total


def _product(first: _Polynomial, second: _Polynomial) -> _Polynomial:
    if (
        len(first) * len(second) > _MOST_MONOMIALS
        or max(map(len, (*first, *second)), default=0) > _MOST_MONOMIALS
    ):
        raise Undetermined
    total: _Polynomial = {}
    for left, a in first.items():
        total = _sum(total, {tuple(ordered(left + right)): a * b for right, b in second.items()})
    return total


def _made(polynomial: _Polynomial) -> Dim:
    return DimensionHandle(polynomial) if any(polynomial) else polynomial.get((), 0)


def _least(dim: Dim, sign: int = 1) -> float:
    """A lower bound of `sign * dim`."""
    total = 0
    for monomial, coefficient in _expanded(dim).items():
        least = sign * coefficient
        for atom in monomial:
            if sign * coefficient < 0 or atom.op == "integer":
                return -math.inf
            if atom.op == "natural":
                least = 0
        total += least
    return total


def same(first: Dim, second: Dim) -> bool:
    """Whether the two are known to be equal."""
    return resolved(equal(first, second)) is True


def equal(first: Dim, second: Dim) -> bool | Choice[bool]:
    """Equal, different, or unknown. Two unknowns are not equal."""
    if first is second and isinstance(first, DimensionHandle):
        return True
    if isinstance(first, int) and isinstance(second, DimensionHandle):
        first, second = second, first
    if not (isinstance(first, DimensionHandle) and isinstance(second, (int, DimensionHandle))):
        return simplified(first - second) == 0
    first, second = simplified(first), simplified(second)
    if isinstance(first, int):
        return equal(second, first)
    # The context knows nothing about the atoms that are left, so the question is the same in any other.
    if (other := second if isinstance(second, int) else second.term) not in first.compared:
        first.compared[other] = _is_zero(difference := first - second), difference
    question, difference = first.compared[other]
    answer: bool | Choice[bool] = resolved(question)
    if answer is True and question is not True:
        with current().given():
            _solve(difference)
    return answer


def _is_zero(dim: Dim) -> bool | Choice[bool]:
    if isinstance(dim, int):
        return dim == 0
    if _least(dim) > 0 or _least(dim, -1) > 0:
        return False
    return truth(gathered("zero", key(dim), key(-dim)))


def at_least(first: Dim, second: Dim) -> bool | Choice[bool]:
    difference = simplified(first - second)
    if _least(difference) >= 0:
        return True
    if _least(difference, -1) > 0:
        return False
    return resolved(truth(term("non-negative", key(difference))))


def merge_dims(first: Dim, second: Dim) -> Dim:
    """The code raises unless the two are equal. Returns their common value."""
    answer = equal(first, second)
    if answer is False:
        raise ShapeError(f"dimensions {show(first)} and {show(second)} must be equal")
    if answer is not True and not _solve(first - second):
        require(answer, "dimensions must be equal")
    return simplified(second if isinstance(simplified(second), int) else first)


def _solve(zero: Dim) -> bool:
    """Bind an atom that the equation gives, preferring one whose value is plainly positive."""
    polynomial = _expanded(zero)
    solutions: list[tuple[Term, Dim]] = []
    for atom in ordered({a for monomial in polynomial for a in monomial}):
        rest = {monomial: c for monomial, c in polynomial.items() if monomial != (atom,)}
        scale = polynomial.get((atom,))
        if not scale or any(atom in monomial for monomial in rest):
            continue
        if not any(c % scale for c in rest.values()):
            solutions.append((atom, _made({monomial: -c // scale for monomial, c in rest.items()})))
        elif not any(rest):
            raise ShapeError("the sizes do not divide evenly")
    if not solutions:
        return False
    atom, value = max(solutions, key=lambda s: (s[0].op != _SIZE, _least(s[1]) > 0, s[0].serial))
    if atom.op == _SIZE and _least(-value) >= 0:
        raise ShapeError("a dimension would be empty")
    current().learn(atom, value, lambda: merge_dims(zero, 0))
    return True


def divide(dividend: Dim, divisor: Dim, evenly: bool = False) -> Dim:
    """Floor division. With `evenly`, the code raises unless nothing remains."""
    dividend, divisor = simplified(dividend), simplified(divisor)
    if isinstance(divisor, int) and divisor == 0:
        raise ShapeError("division by zero")
    if isinstance(dividend, int) and isinstance(divisor, int):
        require(not evenly or dividend % divisor == 0, f"{dividend} is not divisible by {divisor}")
        return dividend // divisor
    quotient, remainder = _long_division(_expanded(dividend), _expanded(divisor))
    if not remainder:
        return _made(quotient)
    if isinstance(divisor, int) and not any(remainder):
        return _made(quotient) + divide(_made(remainder), divisor, evenly)
    if evenly and _least(dividend) > 0 and _least(divisor) > 0:
        result = size("quotient", key(dividend), key(divisor))
    else:
        unknown = natural if min(_least(dividend), _least(divisor)) >= 0 else integer
        result = unknown(term("quotient", key(dividend), key(divisor)))
    if evenly:
        merge_dims(dividend, result * divisor)
    return simplified(result)


def _long_division(dividend: _Polynomial, divisor: _Polynomial) -> tuple[_Polynomial, _Polynomial]:
    if dividend == divisor:
        return {(): 1}, {}
    if len(divisor) > 1:
        return {}, dividend
    ((factors, scale),) = divisor.items()
    quotient, remainder = {}, {}
    for monomial, coefficient in dividend.items():
        if coefficient % scale == 0 and all(monomial.count(a) >= factors.count(a) for a in factors):
            rest = list(monomial)
            for factor in factors:
                rest.remove(factor)
            quotient[tuple(rest)] = coefficient // scale
        else:
            remainder[monomial] = coefficient
    return quotient, remainder


def _extreme(name: str, first: Dim, second: Dim, smaller: bool) -> Dim:
    for low, high in ((first, second), (second, first)):
        if at_least(high, low) is True:
            return simplified(low if smaller else high)
    both = gathered(name, key(first), key(second))
    least = (min if smaller else max)(_least(first), _least(second))
    return size(both) if least > 0 else natural(both) if least == 0 else integer(both)


def minimum(first: Dim, second: Dim) -> Dim:
    return _extreme("min", first, second, smaller=True)


def maximum(first: Dim, second: Dim) -> Dim:
    return _extreme("max", first, second, smaller=False)


def product(dims: Iterable[Dim]) -> Dim:
    total: Dim = 1
    for dim in dims:
        total = total * dim
    return total


def broadcast_dims(first: Dim, second: Dim) -> Dim:
    first, second = simplified(first), simplified(second)
    if same(first, 1) or same(first, second):
        return second
    if same(second, 1):
        return first
    if current().guessing or (equal(first, 1) is False and equal(second, 1) is False):
        return merge_dims(first, second)
    both = gathered("broadcast", *(_broadcast_key(dim) for dim in (first, second)))
    require(truth(both), "dimensions must broadcast")
    return next((dim for dim in (first, second) if equal(dim, 1) is False), size(both))


def _broadcast_key(dim: Dim) -> Term:
    match list(_expanded(dim).items()):
        case [((Term(op="size", args=(Term(op="broadcast") as inner,)),), 1)]:
            return inner
    return key(dim)


def show(dim: Dim) -> str:
    """The dimension as text: named sizes by their names, anything else as `?`."""
    parts = []
    for monomial, coefficient in _expanded(dim).items():
        names = [atom.args[0] for atom in monomial if len(atom.args) == 1 and isinstance(atom.args[0], str)]
        if len(names) < len(monomial):
            return "?"
        parts.append("*".join(([str(coefficient)] if coefficient != 1 or not names else []) + names))
    return "+".join(parts).replace("+-", "-") or "0"
