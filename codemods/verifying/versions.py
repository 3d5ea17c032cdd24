"""An old and a new version of a library, and which of their names are one thing."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from codemods.libraries.registry import Api, load_api
from codemods.libraries.snapshots import load_snapshot
from codemods.shapes.context import InferenceContext
from codemods.shapes.dtypes import FLOATS
from codemods.shapes.terms import Term, term


@dataclass(frozen=True, eq=False)
class Versions:
    old: Api
    new: Api
    assume_float: bool

    def context(self) -> InferenceContext:
        dtypes = self.old.library.dtypes
        return InferenceContext(dtypes, dtypes & FLOATS if self.assume_float else None)

    def _kept(self, api: Api, name: str) -> int | str | None:
        """The object of the new version that a name means, where that version keeps the old API whole."""
        if self.new.legacy is None or self.new.legacy[1].tested != self.old.tested:
            return None
        if api.guest(name):
            return None
        prefix = self.new.legacy[0]
        if api is self.old and not name.startswith(prefix.rpartition(".")[0] + "."):
            name = prefix + name.removeprefix(api.library.name)
        return self.new.identity(name) if self.new.has(name) else None

    @cache  # noqa: B019 (instances are cached too)
    def object_term(self, api: Api, name: str, called: bool = False) -> Term:
        """Equal for an old and a new name only if they behave alike. Functions may change unannounced."""
        if model := api.model(name):
            return term("model", self.new.core(model))
        if not api.owns(name) or api.snapshot is None:
            return term("name", name)
        if (kept := self._kept(api, name)) is not None:
            return term("kept", kept)
        if (called or api.snapshot.kind(name) == "function") and self.old.tested != self.new.tested:
            return term("unmodelled", name, api.tested)
        return term("object", self.old.identity(name) or name)

    @cache  # noqa: B019
    def is_move(self, old: str, new: str) -> bool:
        """Whether the new name means in the new version just what the old name meant in the old."""
        if self.old.has(old) is False or (self.new.owns(new) and self.new.has(new) is False):
            return False
        before, after = self.old.model(old), self.new.model(new)
        if before and after:
            return after in (before, self.new.core(before))
        if (kept := self._kept(self.old, old)) is not None:
            return kept == self.new.identity(new)
        if old == new or self.old.snapshot is None or self.new.snapshot is None:
            return False
        is_alias = self.old.snapshot.same_object(old, new) or self.new.snapshot.same_object(old, new)
        return is_alias and self._keeps_signature(old, new)

    @cache  # noqa: B019
    def shifts(self, old: str, new: str, count: int) -> bool:
        """Whether one of so many positional arguments now fills another parameter, even in the kept API."""
        if not (count and self.new.legacy and self.old.snapshot and self.new.snapshot):
            return False
        before, after = self.old.snapshot.signature(old), self.new.snapshot.signature(new)
        if before is None or after is None:
            return False
        pairs = zip(list(before.parameters.values())[:count], after.parameters, strict=False)
        return any(
            was.kind is was.POSITIONAL_OR_KEYWORD and was.name != now and was.name in after.parameters
            for was, now in pairs
        )

    def may_refuse_iterators(self, arguments: Sequence[ast.expr]) -> bool:
        """Whether a call is given an iterator. Libraries stop taking them, and the models take only lists."""
        return self.new.legacy is None and self.old is not self.new and any(map(_is_iterator, arguments))

    def _keeps_signature(self, old: str, new: str) -> bool:
        assert self.old.snapshot and self.new.snapshot
        before, after = self.old.snapshot.signature(old), self.new.snapshot.signature(new)
        if before is None or after is None or not self.new.owns(new):
            return True
        pairs = zip(before.parameters.values(), after.parameters.values(), strict=False)
        return all(
            (a.name == b.name and (a.default == b.default or ... in (a.default, b.default)))
            or a.kind in (a.VAR_POSITIONAL, a.VAR_KEYWORD, a.KEYWORD_ONLY, a.POSITIONAL_ONLY)
            for a, b in pairs
        )


def _is_iterator(node: ast.expr) -> bool:
    match node:
        case ast.GeneratorExp() | ast.Call(ast.Name("map" | "filter" | "zip" | "reversed")):
            return True
        case ast.Call(ast.Attribute(_, "keys" | "values" | "items"), [], []):
            return True
    return False


@cache
def load_versions(library: str, old: str | None, new: str | None, assume_float: bool = False) -> Versions:
    newest = load_api(library, new)
    return Versions(load_api(library, old or newest.library.versions[0]), newest, assume_float)


@cache
def refuses(api: Api, name: str, positional: int, keywords: tuple[str, ...]) -> bool:
    """Whether the call certainly does not bind."""
    snapshot = load_snapshot(api.library.name, api.version)
    return snapshot is not None and snapshot.binds(name, positional, keywords) is False
