"""Names in comments, docstrings, messages and documents. They follow what became of the names in code."""

import re
import sys
from collections.abc import Callable, Iterable
from dataclasses import replace

from codemods.findings import Edit
from codemods.renaming.families import Respelling
from codemods.renaming.ledger import Site
from codemods.renaming.python.outline import Outline, imports_in
from codemods.renaming.survey import WELL_KNOWN, Data, Survey, Unit
from codemods.renaming.vocabulary import Vocabulary
from codemods.renaming.words import article_for, split_words

_ADDRESS = re.compile(r"(?:\w+://|\bwww\.|codemods: *ignore|#\s*include\s*<)\S*\Z")
_QUALIFIER = re.compile(r"(\w+)(?:\(\))?(?:\.|::)(?:\w+(?:\.|::))*\Z")
_ARTICLE = re.compile(r"\b([aA]n?)( +(?::\w+:)?[`*~]*)\Z")


class ProseReader:
    """`foreign` has the names that the code uses as a library's. `is_own` knows the project's packages."""

    def __init__(
        self,
        survey: Survey,
        units: Iterable[Unit],
        outline: Outline,
        vocabulary: Vocabulary,
        foreign: set[str],
        is_own: Callable[[str], bool],
    ) -> None:
        self.survey = survey
        self.vocabulary = vocabulary
        self.is_own = is_own
        self.imports = outline.imports
        self.renamed: dict[str, Respelling] = {}
        self.left = set(foreign)
        self.data: set[str] = set()
        for site in (site for unit in units for site in unit.sites):
            fate, name = survey.ledger.fate(site.symbol), site.respelling.old
            if fate.renamed:
                self.renamed[name] = fate.respell(site.respelling)
            else:
                (self.data if isinstance(site.symbol, Data) else self.left).add(name)
        self.own = {name for name, packages in outline.imports.items() if any(map(is_own, packages))}
        self.libraries = {name for name in outline.imports.keys() - self.own | WELL_KNOWN if not is_own(name)}

    def read(self, unit: Unit) -> None:
        for site in unit.mentions:
            if respelling := self.renamed.get(site.respelling.old):
                unit.sites.append(Site(site.start, respelling))
            else:
                self.survey.add_data(unit, site.start, site.respelling.old)
        for start, end in unit.prose:
            if hits := list(self.survey.hits(unit.text, start, end)):
                imported = {
                    name for name, package in imports_in(unit.text[start:end]) if not self.is_own(package)
                }
                for offset, respelling in hits:
                    if offset not in unit.settled:
                        self._read_name(unit, offset, respelling, start, imported)

    def _read_name(self, unit: Unit, start: int, found: Respelling, first: int, imported: set[str]) -> None:
        text, name = unit.text, found.old
        before = text[max(start - 200, first) : start].rpartition("\n")[2]
        after = text[start + len(name) : start + len(name) + 3]
        if self.survey.add_path(unit, start, found) or _ADDRESS.search(before):
            return
        qualifier = _QUALIFIER.search(before)
        is_word = name.isalpha() and len(split_words(name)) == 1
        is_code = name.isidentifier() and (not is_word or bool(qualifier) or _looks_like_code(before, after))
        if (
            qualifier
            and (qualifier[1] in self.libraries or qualifier[1] in imported)
            and not self._is_slip(qualifier[1], name)
        ):
            return
        if qualifier and not self._is_own_qualifier(qualifier[1]) and self.vocabulary.with_attribute(name):
            return
        if name in imported and (is_code or "import " in before):
            return
        if before.endswith(("'", '"')) and after[:1] == before[-1] and start - 1 > first + 3:
            is_argument = before[:-1].endswith(("(", "[", "=", "{")) and name not in self.renamed
            if name in self.data or is_argument:
                return
        if is_code and name in self.renamed:
            respelling: Respelling | None = self.renamed[name]
        elif is_code and (name in self.left or name in self.data or self.vocabulary.with_attribute(name)):
            return
        else:
            families = self.survey.families_in(unit.file.name)
            respelling = families.rename(name) if is_code else families.respell(name, " ")
        if respelling:
            unit.sites.append(_with_article(Site(start, respelling), before))

    def _is_slip(self, qualifier: str, name: str) -> bool:
        """`mul.lazy_tensor` is not about `operator.mul`, which is known to have no such attribute."""
        is_standard = self.imports.get(qualifier, {""}) <= sys.stdlib_module_names
        return is_standard and name in self.renamed and not self.vocabulary.with_attribute(name)

    def _is_own_qualifier(self, name: str) -> bool:
        return name in ("self", "cls") or name in self.own or name in self.renamed or self.is_own(name)


def _looks_like_code(before: str, after: str) -> bool:
    """`name`, name(...), name=..., a parameter's entry in a docstring, or a line of a doctest."""
    is_entry = not before.strip(" #*") and after.startswith((":", " :", " (")) and "  " in before
    is_marked = before.endswith(("`", ":param ", ":type ", "@param ", "import "))
    return (
        is_entry
        or is_marked
        or after.startswith(("(", "=", " = "))
        or before.lstrip().startswith((">>>", "..."))
    )


def _with_article(site: Site, before: str) -> Site:
    """`a Merger` becomes `an Origin`. The site keeps its place; the article is edited with it."""
    old, new = (article_for(name) for name in (site.respelling.old, site.respelling.new))
    found = _ARTICLE.search(before)
    if not (found and new and found[1].lower() == old != new):
        return site
    return replace(site, article=Edit(site.start - len(found[0]) + 1, site.start - len(found[2]), new[1:]))
