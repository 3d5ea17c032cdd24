"""The interpreter's state: variables, containers, side effects and the work that is left."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from codemods.libraries.calling import Caller
from codemods.libraries.registry import Api
from codemods.shapes.context import START, ShapeError, current
from codemods.shapes.terms import Term, term
from codemods.shapes.values import Fields, Many, Tensor, Unknown, Value, term_of
from codemods.verifying.lifting.module import FunctionNode, Module
from codemods.verifying.versions import Versions

Variables = dict[Hashable, Value]
EFFECTS = "effects"  # the variable that holds the chain of side effects so far


class OutOfBudget(Exception):
    pass


class Absent(ShapeError):
    """The version lacks a name, or does not take the arguments: this fails on any input."""


class Left(Exception):
    """This path has returned, or has left a loop's body; the exit is on record."""


class Raised(Exception):
    """This path runs a `raise` statement."""


class Exit(NamedTuple):
    path: Term
    value: Value
    variables: Variables


@dataclass(eq=False)
class Frame:
    """One run of a function, a comprehension, a class body or the module."""

    node: ast.AST | None
    parent: "Frame | None" = None
    exits: list[Exit] = field(default_factory=list)
    loops: list[dict[str, list[Exit]]] = field(default_factory=list)
    has_closures: bool = False
    watched: set[str] = field(default_factory=set)  # variables that an escaped closure reads


class Box:
    """A list or a dict. Its content is a variable, so that each path has its own."""

    __slots__ = ("is_list",)

    def __init__(self, is_list: bool) -> None:
        self.is_list = is_list


@dataclass(slots=True, eq=False)
class Escaped:
    """The content of a box that unknown code can reach, and so may change at any call."""

    term: Term


@dataclass(slots=True, eq=False)
class Function:
    node: FunctionNode | ast.Lambda
    frame: Frame | None
    defaults: Mapping[str, Value] | None = None
    receiver: tuple[Value, ...] = ()


@dataclass(slots=True, eq=False)
class Member:
    """`receiver.name`, about to be called."""

    receiver: Value
    name: str
    is_temporary: bool = False  # nothing else has the receiver's memory


@dataclass(frozen=True, eq=False)
class Instance:
    """`self`. `members` are the attributes that `__init__` sets and nothing changes.

    An object that the code itself has made has all its attributes in `state` instead.
    """

    term: Term
    owner: ast.ClassDef
    members: dict[str, Value] = field(default_factory=dict)
    state: Box | None = None


_HOLDERS = (Box, list, tuple, dict, Function, Member, Instance)


class Visit(NamedTuple):
    """An expression's value at one of its evaluations, with what is known on that path."""

    value: Value
    known: dict[Term, Value]
    epoch: Term


class Machine(ABC):
    """One run over one function, in the current inference context.

    With `visits`, the run only gathers facts: it records values, and a call that fails is noted in `failed`.
    """

    def __init__(self, module: Module, versions: Versions, api: Api, budget: int) -> None:
        self.module = module
        self.versions = versions
        self.api = api
        self.caller = Caller(api, versions.new)
        self.budget = budget
        self.frame = Frame(None)
        self.stack: list[ast.AST] = []
        self._variables: Variables = {EFFECTS: START}
        self.given: Mapping[ast.AST, Value] = {}
        self.inputs: Mapping[str, Value] = {}
        self.parameters: dict[str, Value] = {}
        self.visits: dict[ast.AST, list[Visit]] | None = None
        self.failed: set[ast.AST] = set()
        self.writes: list[tuple[Hashable, Value]] = []
        self.guarded = 0  # the depth of `try` blocks
        self.exit_count = 0
        self.constants: dict[ast.AST, Value] = {}
        self.stored: dict[tuple[Term, str, Term], Value] = {}
        self.labels: dict[Term, str] = {}
        self.unmodelled: list[str] = []
        self.is_unprovable = False  # it made a call that may differ between the versions
        self.may_reject_inputs = False  # a call without a model was given something that depends on them
        self._written: dict[Term | None, Term] = {}
        self.relied_on: set[str] = set()
        self.postponed: list[Term] = []
        self.escaped: list[Tensor] = []
        self.newest: Tensor | None = None  # the last call's result, if a model gave it memory of its own
        self.arms: dict[tuple[int | None, bool], bool] = {}  # whether each branch was seen to succeed

    @abstractmethod
    def evaluate(self, node: ast.expr) -> Value: ...

    @abstractmethod
    def execute(self, block: Sequence[ast.stmt]) -> None: ...

    @abstractmethod
    def assign(self, target: ast.expr, value: Value) -> None: ...

    @abstractmethod
    def call(self, callee: Value, arguments: Sequence[Value], keywords: Mapping[str, Value]) -> Value: ...

    @abstractmethod
    def escape(self, value: Value) -> Term:
        """Hand a value to unknown code, and return all that such code can see of it."""

    @property
    def variables(self) -> Variables:
        return self._variables

    @variables.setter
    def variables(self, variables: Variables) -> None:
        self._variables = variables
        current().epoch = variables[EFFECTS]

    def spend(self, steps: int = 1) -> None:
        self.budget -= steps
        if self.budget < 0:
            raise OutOfBudget

    def write(self, key: Hashable, value: Value) -> None:
        self._variables[key] = value
        self.writes.append((key, value))

    def effect(self, *what: Hashable) -> Term:
        chain = current().epoch = term("effect", self._variables[EFFECTS], *what)
        self.write(EFFECTS, chain)
        return chain

    def opaque(self, label: str, *what: Hashable) -> Unknown:
        """A side effect with an unknown result."""
        result = term("opaque", self.effect(*what))
        self.labels[result] = label
        return Unknown(result)

    def read(self, label: str, *what: Hashable) -> Unknown:
        """An unknown that stays the same until the next side effect."""
        result = term("read", *what, self._variables[EFFECTS])
        self.labels[result] = label
        return Unknown(result)

    def box(self, content: list[Value] | dict[Value, Value] | Many) -> Box:
        made = Box(is_list=not isinstance(content, dict))
        self._variables[made] = content
        return made

    def exposed(self, tensor: Tensor | Unknown) -> Term:
        """Note that a tensor's memory may be written to, and return a name for that memory."""

        def named(storage: Hashable) -> Hashable:
            if not isinstance(storage, Term) or storage.op not in ("memory", "either memory"):
                return storage
            if storage not in self._written:
                self._written[storage] = current().draw(
                    term("stored", tensor.term, *map(named, storage.args))
                )
            return self._written[storage]

        return term("in", named(tensor.storage))

    def content(self, value: Value) -> Value:
        """What a box holds now, or a tensor that may have been written to; any other value as it is."""
        if isinstance(value, Tensor) and value.storage in self._written and value.term.op != "written":
            key = term("written", value.term, self._written[value.storage])
            return replace(value, term=key, op="Input" if value.op == "Const" else value.op, value=None)
        if isinstance(value, Unknown) and value.operation and value.storage in self._written:
            return Unknown(
                term(
                    "written",
                    self._written[value.storage],
                    value.operation[0] == "__getitem__" and value.term,
                )
            )
        if not isinstance(value, Box):
            return value
        content = self._variables.get(value, Escaped(term("lost")))
        if not isinstance(content, Escaped):
            return content
        now = self.read("a list that other code can change", content.term)
        return Many(now.term) if value.is_list else now

    def frozen(self, value: Value) -> Value:
        """The value with plain lists and dicts for boxes, as models take it."""
        if not isinstance(value, _HOLDERS) and not (self._written and isinstance(value, Tensor | Unknown)):
            return value
        value = self.content(value)
        match value:
            case Fields():
                return value
            case list() | tuple():
                self.spend(len(value) // 8)
                return type(value)(map(self.frozen, value))
            case dict():
                return {key: self.frozen(item) for key, item in value.items()}
            case Function() | Member() | Instance():
                return Unknown(self.escape(value))
        return value

    def thawed(self, value: Value) -> Value:
        """The reverse of `frozen`."""
        if isinstance(value, list):
            return self.box([self.thawed(item) for item in value])
        return self.box(value) if isinstance(value, Many | dict) else value

    def identify(self, value: Value) -> Term:
        return term_of(self.frozen(value))
