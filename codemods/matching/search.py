"""Find every site in a program: imports, references, methods, operators and names in strings."""

import ast
import re
from collections.abc import Iterator
from functools import cache, cached_property

from codemods.matching.catalog import MISSING_KEYWORD, Offer
from codemods.matching.guards import Guard
from codemods.matching.intents import is_on_purpose
from codemods.matching.options import names_rule
from codemods.matching.receivers import is_optimizer, recogniser
from codemods.matching.references import Import, Reference
from codemods.matching.sites import Matcher, Site
from codemods.rulebook.rules import Rule, RuleFile, api_of
from codemods.syntax.lexing import ignore_comments
from codemods.syntax.nodes import dotted, full_name, is_under

_TENSOR_CLASSES = frozenset({"ndarray", "Tensor", "Variable", "VarBase", "Array", "DeviceArray"})
_CONTAINERS = frozenset(f"builtins.{name}" for name in ("dict", "list", "set", "str", "tuple"))
_PATCHERS = frozenset({"patch", "setattr", "delattr", "import_module", "getattr", "object"})


def find_sites(matcher: Matcher) -> Iterator[Site]:
    """The sites that the run reports: selected, not ignored, and not in compatibility code."""
    search = _Search(matcher)
    kinds = search.imports, search.references, search.members, search.operators, search.strings
    return (site for kind in kinds for site in kind() if search.is_reported(site))


@cache
def _symbol(operator: type[ast.operator | ast.cmpop]) -> str:
    """How an operator is spelt; the first word of `not in` and `is not`."""
    name, op = ast.Name("a"), operator()
    node = ast.BinOp(name, op, name) if isinstance(op, ast.operator) else ast.Compare(name, [op], [name])
    return ast.unparse(node).split()[1]


class _Search:
    def __init__(self, matcher: Matcher) -> None:
        self.matcher = matcher
        self.program = matcher.program
        self.catalog = matcher.program.catalog
        self.scopes = matcher.program.scopes
        self.options = matcher.options
        self._wanted: dict[str, bool] = {}

    def is_reported(self, site: Site) -> bool:
        rule = site.offer.id
        if rule not in self._wanted:
            self._wanted[rule] = self.options.wants(rule)
        if not self._wanted[rule]:
            return False
        self.scopes.parent(site.node)
        if not (self.options.migrate or site.offer.gone) and is_on_purpose(
            site.node, bool(site.offer.rule.deprecated), self.scopes
        ):
            return False
        name = site.reference.name if site.reference else site.offer.name
        guard = self.matcher.guards.of(site.node, name, site.offer.rule is MISSING_KEYWORD)
        if guard is Guard.UNKNOWN and self.options.migrate:
            site.hold = "it stands under a test of the library, and may be meant for old versions only"
        elif guard is not Guard.NONE or self._comes_from_guarded_import(site):
            return False
        return not (self._ignored and self._is_ignored(site))

    def imports(self) -> Iterator[Site]:
        for each in self.program.imports:
            entry = self.catalog.entry(each.name)
            if entry is None:
                continue
            site = self.matcher.select(entry, [full_name(each.name)], None, each.alias)
            if site and not (site.offer.gone or self._is_plain(site.offer)):
                site = None
            if site is None and entry.private and (self.options.migrate or entry.private.gone):
                site = Site(entry.private, each.alias, each.alias, each.alias)
            if site:
                site.node, site.head, site.imported = each.alias, each.alias, each
                yield site

    def references(self) -> Iterator[Site]:
        parents = self.scopes.parents
        for reference in self.program.references:
            entry = self.catalog.entry(reference.name)
            site = entry and self.matcher.select(entry, reference.chain, parents[reference.chain[-1]])
            if site and not self._is_mended_at_its_alias(site, reference):
                site.reference = reference
                if reference.is_ambiguous:
                    site.hold = f"`{reference.root.id}` is also bound to something else"
                    if not site.offer.gone:
                        continue
                if not reference.bindings and (rival := self._rival_star(reference)):
                    site.doubt = f"the name may come from `from {rival} import *` instead"
                yield site

    def members(self) -> Iterator[Site]:
        files = [file for file in self.catalog.files if file.members and self.program.uses(file)]
        words = frozenset().union(*(file.members for file in files))
        lines = self.program.source.lines_with_attribute(words) if words else []
        for node in list(self.scopes.read(lines).attributes) if lines else ():
            if (
                node.attr in words
                and (isinstance(node.ctx, ast.Load) or is_optimizer(node.value, self.scopes) is not False)
                and not self._names_an_import(node.value)
            ):
                rules = ((file, *entry) for file in files for entry in file.members.get(node.attr, ()))
                if site := next(filter(None, (self._member(node, *rule) for rule in rules)), None):
                    yield site

    def operators(self) -> Iterator[Site]:
        if self.options.migrate and (offers := self.matcher.operator_offers):
            lines = self.program.source.lines_with(map(_symbol, offers))
            nodes = list(self.scopes.read(lines).operations) if lines else []
            yield from filter(None, map(self.matcher.at_operator, nodes, nodes))

    def strings(self) -> Iterator[Site]:
        for string, name in self._names_in_strings():
            entry = self.catalog.entry(name) if api_of(name) == name else None
            site = entry and self.matcher.select(entry, [full_name(name)], None, string)
            if site and (site.offer.gone or self._is_plain(site.offer)):
                site.node = site.head = string
                site.hold = "the name is in a string, which must agree with the code that uses it"
                yield site

    def _names_in_strings(self) -> Iterator[tuple[ast.Constant, str]]:
        """`patch("numpy.product")`, `getattr(np, "product")`, and a star-imported name in `__all__`."""
        lines = self.program.source.lines_with(_PATCHERS - {"object"})
        for node in list(self.scopes.read(lines).calls) if lines else ():
            function = getattr(node.func, "attr", None) or getattr(node.func, "id", None)
            if function not in _PATCHERS or not dotted(node.func):
                continue
            if any(each.arg in ("create", "raising") for each in node.keywords):
                continue
            match node.args:
                case [ast.Constant(str(name)) as string, *_] if function != "object":
                    yield string, self.program.origin(name)
                case [owner, ast.Constant(str(attr)) as string, *others]:
                    is_deliberate = others and isinstance(node.func, ast.Name)  # a default, or a shim
                    if not is_deliberate and (module := self.scopes.qualified(owner)):
                        yield string, f"{module}.{attr}"
        for string in self.program.listed_in_all if self.scopes.stars else ():
            if not self.scopes.lookup(name := str(string.value), self.scopes.module):
                yield string, self.scopes.meaning(name, ()) or ""

    def _member(self, node: ast.Attribute, file: RuleFile, rule: Rule, old: str) -> Site | None:
        name = api_of(old) or old
        stage, parent = self.catalog.stage(file, name), self.scopes.parents[node]
        if not stage.reaches(rule) or (rule.migrate_only and not self.options.migrate):
            return None
        site = Site(
            Offer(stage, rule, old, name, name, gone=stage.lacks(name)), node, node, node, receiver=node.value
        )
        if not isinstance(node.ctx, ast.Load):
            site.hold = "the attribute is assigned here, which now has no effect"
        if not rule.attribute and isinstance(parent, ast.Call) and parent.func is node:
            site.node, site.place, site.call = parent, parent, parent
        # Asking about the receiver may lift the whole function, so it comes last where it can.
        if not site.offer.gone and not self.matcher.matches(site):
            return None
        owner = name.rpartition(".")[0]
        is_instance = self._is_instance(site, node.value, owner)
        if is_instance is False:
            return None
        is_likely = bool(is_instance)
        if not is_instance and (recognise := recogniser(owner)):
            answer = recognise(node.value, self.scopes)
            is_instance = answer or None
            is_likely = answer or (answer is None and (self.options.migrate or rule.attribute))
            if not (is_likely or rule.distinctive):
                return None
        if not is_instance:
            if not is_likely and (
                node.attr in self._own_members
                or not (rule.distinctive or site.offer.gone or not stage.library)
            ):
                return None
            if rule.distinctive:
                site.remark = f"This assumes that the receiver is a {owner}."
            else:
                site.doubt = f"the receiver is not shown to be a {owner}"
        if site.offer.gone and not self.matcher.matches(site):
            if not (is_instance or rule.distinctive) or (site.bound and rule.when):
                return None
            site.bound, site.misfit = None, f"this is not a call that fits the rule, which is for {old}"
        if not self.matcher.needs_change(site):
            return None
        if not is_instance and (node.attr in self._own_members or self.options.project.defines(node.attr)):
            site.remark, site.doubt = "", f"the receiver is not shown to be a {owner}"
            return site if is_likely else None
        return site

    def _is_instance(self, site: Site, receiver: ast.expr, owner: str) -> bool | None:
        made, qualified = receiver, self.scopes.qualified
        if isinstance(receiver, ast.Name):
            made = self.scopes.only_value(receiver) or receiver
            match [binding.node for binding in self.scopes.bindings(receiver)[:2]]:
                case [ast.arg(annotation=ast.expr() as annotation)] if qualified(annotation) == owner:
                    return True
        match made:
            case ast.Call(function) if qualified(function) == owner:
                return True
            case ast.Attribute(attr="dtype") | ast.Call(ast.Attribute(attr="dtype")):
                return False
            case ast.Call(function) if qualified(function) in _CONTAINERS:
                return False
            case ast.Constant() | ast.JoinedStr() | ast.Dict() | ast.List() | ast.Set():
                return False
        if owner.rpartition(".")[2] not in _TENSOR_CLASSES:
            return None
        is_worth_lifting = site.offer.gone or self.matcher.may_be_tensor(site.offer.stage, receiver)
        return self.matcher.is_tensor(site.offer.stage, receiver) if is_worth_lifting else None

    def _names_an_import(self, node: ast.expr) -> bool:
        """Whether a receiver is a module, class or function, or anything else that is reached by name."""
        return self.scopes.qualified(node) is not None

    @cached_property
    def _own_members(self) -> set[str]:
        found = re.findall(r"\bdef +(\w+)|\bself\.(\w+) *=[^=]", self.program.source.text)
        return {method or attribute for method, attribute in found}

    def _is_plain(self, offer: Offer) -> bool:
        """Whether a rule is about a name as such, and not about some of its calls."""
        return not offer.rule.changed and ("(" not in offer.old or offer.stage.library is None)

    def _is_mended_at_its_alias(self, site: Site, reference: Reference) -> bool:
        """For `log = tf.log`, here or in another module, the site is there and not at `log(x)`."""
        if reference.is_ambiguous:
            return False
        meaning = self.program.absolute(self.scopes.meaning(reference.root.id, reference.bindings) or "")
        is_direct = not any(
            isinstance(each.node, ast.Assign) and dotted(each.node.value) for each in reference.bindings
        )
        if is_direct and self.catalog.entry(meaning):
            return False
        name = self.program.origin(meaning)
        entry = self.catalog.entry(name)
        there = entry and self.matcher.select(entry, [full_name(name)], None, site.place)
        if not there or (there.offer.rule.changed and not self.options.migrate):
            return False
        return is_under(self.catalog.unaliased(name), site.offer.matched)

    def _rival_star(self, reference: Reference) -> str | None:
        meaning = self.scopes.meaning(reference.root.id, ()) or ""
        stars = (module for module in self.scopes.stars if not is_under(meaning, module.rstrip(".")))
        return next((m for m in stars if self.catalog.provides(m, reference.root.id) is not False), None)

    def _comes_from_guarded_import(self, site: Site) -> bool:
        """Whether the old name is in a fallback import, which its uses depend on."""
        for binding in site.reference.bindings if site.reference else ():
            if binding.imported and is_under(self.catalog.unaliased(binding.imported), site.offer.matched):
                return self.matcher.guards.of(binding.target, binding.imported) is not Guard.NONE
        return False

    @cached_property
    def _ignored(self) -> dict[int, tuple[str, ...]]:
        source = self.program.source
        return {source.line_of(offset): patterns for offset, patterns in ignore_comments(source.text)}

    def _is_ignored(self, site: Site) -> bool:
        """A comment counts on the first or last line of the site, or on the line of its name."""
        imported: Import | None = site.imported
        nodes = [site.node, site.head, *([imported.statement] if imported else [])]
        lines = {getattr(node, end) for node in nodes for end in ("lineno", "end_lineno")}
        return any(names_rule(self._ignored.get(line, ()), site.offer.id) for line in lines)
