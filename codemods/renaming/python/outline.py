"""The little that is needed from every Python file of a project, read without parsing it."""

import re
from dataclasses import dataclass, field

_IMPORT = re.compile(r"^[ \t>.]*(?:from[ \t]+(\w+)[\w.]*[ \t]+)?import[ \t]+(\([^)]*|[^\n#;]*)", re.MULTILINE)
_DEFINITION = re.compile(r"def (\w+)|class (\w+)|self\.(\w+) =")
_SPLAT = re.compile(r"\*\*(?!_?kw|\*)[\w{]")
_CALL_HEAD = re.compile(r"(\w+)\((?:[^()]|\([^()]*\))*,\s*\Z|(\w+)\(\s*\Z")
_COMPUTED_LOOKUP = re.compile(r"getattr\((?!self\b)[\w.]+, *[^\s'\"]|globals\(\)\[[^'\"]|__dict__\[[^'\"]")
_AFFIXES = re.compile(r"""['"](\w*)(?:\{[^{}\n]*\}|%s)(\w*)['"]|['"](\w+)['"] *\+|\+ *['"](\w+)['"]""")
_INDEXED = re.compile(r"([A-Z](?<!\w[A-Z])\w*+)(?:\[|\.__members__)")
_COMPUTED_IMPORT = re.compile(r"(?:import_module|__import__)\((?!\s*['\"][\w.]+['\"]\s*[,)])")


@dataclass(slots=True)
class Outline:
    """`imports` maps each name that an absolute import binds to the top-level packages it comes from."""

    imports: dict[str, set[str]] = field(default_factory=dict)
    callables: set[str] = field(default_factory=set)
    splatted: set[str] = field(default_factory=set)  # What is called with `**mapping`.
    looks_up_by_name: bool = False  # As in `getattr(models, config.model)`.
    imports_by_name: bool = False
    affixes: set[tuple[str, str]] = field(default_factory=set)  # As in `getattr(self, "visit_" + kind)`.
    indexed: set[str] = field(default_factory=set)  # Classes, as in `Kind[name]`.

    def add(self, text: str) -> None:
        self.looks_up_by_name = self.looks_up_by_name or _COMPUTED_LOOKUP.search(text) is not None
        self.imports_by_name = self.imports_by_name or _COMPUTED_IMPORT.search(text) is not None
        if "getattr(" in text or "globals()" in text:
            pairs = ((head or left, tail or right) for head, tail, left, right in _AFFIXES.findall(text))
            self.affixes.update(filter(any, pairs))
        self.indexed.update(_INDEXED.findall(text))
        for name, package in imports_in(text):
            self.imports.setdefault(name, set()).add(package)
        self.callables.update(map("".join, _DEFINITION.findall(text)))
        for found in _SPLAT.finditer(text):
            before = text[max(found.start() - 400, 0) : found.start()]
            if before.rstrip().endswith((",", "(")) and (call := _CALL_HEAD.search(before)):
                self.splatted.add(call[1] or call[2])


def imports_in(text: str) -> list[tuple[str, str]]:
    """The name and the top-level package of each absolute import, also after a doctest's prompt."""
    pairs = []
    for package, clauses in _IMPORT.findall(text) if "import" in text else ():
        for clause in clauses.lstrip("(").split(","):
            if found := re.fullmatch(r"\s*(\w+|\*)[\w.]*(?:\s+as\s+(\w+))?[\s\\]*", clause):
                pairs.append((found[2] or found[1], package or found[1]))
    return pairs
