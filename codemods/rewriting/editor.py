"""The way to the edits in `layout`, which loads libcst only in the process that makes one."""

from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Literal

from codemods.matching.options import Options


def lay_out(
    options: Options, function: Literal["rename", "reshape", "edit_import"], *arguments: object
) -> str:
    return options.run_editor(partial(_edit, function, *arguments))


def load_editor() -> ModuleType:
    return import_module("codemods.rewriting.layout")


def _edit(function: str, *arguments: object) -> str:
    return str(getattr(load_editor(), function)(*arguments))
