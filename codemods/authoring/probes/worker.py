"""Run pieces of code on a real library and describe what they give. `authoring.trials` is the other end."""

import ast
import contextlib
import importlib
import signal
import sys
import warnings
from collections.abc import Iterator
from typing import Any

from .backends import Eager, backend_for

_SECONDS_PER_CASE = 120


def _array(tensor: "dict[str, Any]", random: Any) -> Any:
    """Seeded values that every NumPy version draws alike. None is zero, so that any can be a divisor."""
    numpy = importlib.import_module("numpy")
    shape, dtype, fill = tuple(tensor["shape"]), numpy.dtype(tensor["dtype"]), tensor["fill"]
    if fill.isdigit() or dtype.kind == "b":
        return numpy.array(random.randint(0, int(fill) if fill.isdigit() else 2, shape), dtype)
    if fill == "unit" and dtype.kind in "fc":
        return numpy.array(random.uniform(0.05, 0.95, shape), dtype)
    values = random.randint(1, 8, shape) if dtype.kind in "iu" else random.uniform(0.25, 3, shape)
    if fill not in ("positive", "unit") and dtype.kind != "u":
        values = values * (2 * random.randint(0, 2, shape) - 1)
    if dtype.kind == "c":
        values = values + 1j * random.uniform(-3, 3, shape)
    if fill == "sorted" and shape:
        values = numpy.sort(values)
    if fill == "definite" and len(shape) >= 2 and shape[-1] == shape[-2]:
        values = numpy.matmul(values, values.conj().swapaxes(-1, -2)) + 4 * numpy.eye(shape[-1])
    return numpy.array(values, dtype)


class _Computation:
    """One case, as a function of the way to make a tensor. `arrays` lists the inputs in order of use."""

    def __init__(self, case: "dict[str, Any]") -> None:
        self.case = case
        self.arrays: list[Any] = []
        self._random: Any = None
        for _, value in case["inputs"]:
            self._build(value, self._draw)

    def _draw(self, tensor: "dict[str, Any]") -> None:
        self._random = self._random or importlib.import_module("numpy").random.RandomState(self.case["seed"])
        self.arrays.append(_array(tensor, self._random))

    def _build(self, value: "dict[str, Any]", make: Any) -> Any:
        if "literal" in value:
            return ast.literal_eval(value["literal"])
        if "items" in value:
            items = [self._build(item, make) for item in value["items"]]
            return tuple(items) if value["tuple"] else items
        return make(value)

    def __call__(self, tensor: Any) -> Any:
        arrays = iter(self.arrays)
        scope = {"__name__": "example"}
        for name in self.case["names"]:
            reach(name, scope)
        for name, value in self.case["inputs"]:
            scope[name] = self._build(value, lambda _: tensor(next(arrays).copy()))
        exec(self.case["statements"], scope)
        return eval(self.case["result"], scope)


def reach(name: str, scope: "dict[str, Any]") -> None:
    """Import what a dotted name needs. If that fails, the code itself raises the error."""
    parts = name.split(".")
    with contextlib.suppress(ImportError):
        found: Any = importlib.import_module(parts[0])
        scope[parts[0]] = found
        for length in range(2, len(parts) + 1):
            if not hasattr(found, parts[length - 1]):
                importlib.import_module(".".join(parts[:length]))
            found = getattr(found, parts[length - 1], None)


def _describe(leaf: Any, wants_values: bool) -> "dict[str, Any]":
    if isinstance(leaf, type) or not (
        hasattr(leaf, "dtype") and isinstance(getattr(leaf, "shape", 0), tuple)
    ):
        if isinstance(leaf, (bool, int, float, complex)):
            return {"kind": type(leaf).__name__, "values": [leaf.real, leaf.imag]}
        return {"kind": repr(leaf) if leaf is None or isinstance(leaf, (str, bytes)) else "object"}
    described = {"kind": "tensor", "shape": list(leaf.shape), "dtype": str(leaf.dtype).rpartition(".")[2]}
    if wants_values:
        with contextlib.suppress(TypeError, ValueError):  # strings, objects, and dtypes that NumPy lacks
            flat = importlib.import_module("numpy").array(leaf, "complex128").ravel()
            described["values"] = flat.view("float64").tolist()
    return described


def _run(backend: Eager, case: "dict[str, Any]", wants_values: bool) -> "dict[str, Any]":
    def attempt() -> "list[dict[str, Any]]":
        return [_describe(leaf, wants_values) for leaf in backend.evaluate(_Computation(case), wants_values)]

    try:
        found = attempt()
        # Values that change from run to run cannot be compared between versions.
        again = attempt() if wants_values else found
        return {"leaves": found} if repr(found) == repr(again) else {"leaves": found, "again": again}
    except (Exception, SystemExit) as error:
        # Paddle puts the cause after a native stack trace.
        message = " ".join(str(error).rpartition("Error Message Summary:")[2].strip("-\n").split())
        return {"error": f"{type(error).__name__}: {message[:500]}"}


def main(request: "dict[str, Any]") -> "Iterator[dict[str, Any]]":
    warnings.simplefilter("ignore")
    backend = backend_for(request["library"])
    yield {"version": getattr(sys.modules.get(request["library"]), "__version__", None)}
    # Importing a submodule can replace a function (torch.fft in 1.7), which the next case may call.
    attributes = dict(getattr(backend.library, "__dict__", {}))
    for case in request["cases"]:
        if hasattr(signal, "alarm"):
            signal.alarm(_SECONDS_PER_CASE)
        yield _run(backend, case, request["values"])
        for name, value in attributes.items():
            if callable(value):
                vars(backend.library)[name] = value
