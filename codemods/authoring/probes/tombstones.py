"""Functions that a library keeps only to raise an error that says they are gone. Nothing is called."""

import dis
import inspect
import re
import sys
from typing import Any

SAYS_GONE = re.compile(r"\b(removed|deprecated|no longer|(been|was) (moved|renamed))\b", re.IGNORECASE)
_BRANCHES = frozenset(dis.hasjrel + dis.hasjabs)


def is_tombstone(function: Any, depth: int = 2) -> bool:
    """Whether every call raises such an error, itself or through a function that it always calls."""
    if not inspect.isfunction(function):
        return False
    function = inspect.unwrap(function)
    code: Any = getattr(function, "__code__", None)
    if code is None or getattr(code, "co_exceptiontable", None):
        return False
    scope = function.__globals__
    says_gone, calls_tombstone, imported = False, False, None
    for instruction in dis.get_instructions(code):
        operation, argument = instruction.opname, instruction.argval
        if instruction.opcode in _BRANCHES or operation.startswith(("RETURN", "YIELD")):
            return False
        if operation == "RAISE_VARARGS":
            return says_gone
        if operation.startswith("CALL") and calls_tombstone:
            return True
        if operation == "LOAD_CONST" and isinstance(argument, str):
            says_gone = says_gone or bool(SAYS_GONE.search(argument))
        elif operation == "IMPORT_NAME":
            imported = sys.modules.get(argument) or sys.modules.get(f"{scope.get('__package__')}.{argument}")
        elif depth and operation in ("LOAD_GLOBAL", "IMPORT_FROM"):
            names = scope if operation == "LOAD_GLOBAL" else getattr(imported, "__dict__", {})
            calls_tombstone = calls_tombstone or is_tombstone(names.get(argument), depth - 1)
    return False
