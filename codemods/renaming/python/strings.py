"""Names inside Python's strings: prose, references to definitions, or data."""

import ast
import re
from collections.abc import Sequence

from codemods.renaming.ledger import Site
from codemods.renaming.python.calls import parameter_for
from codemods.renaming.python.flows import Flows, Purpose, Role
from codemods.renaming.python.meanings import Class, Foreign, Target, Variable, last_name
from codemods.renaming.python.modules import Module, Package
from codemods.renaming.python.names import Keyword, Member, NameReader, Use
from codemods.renaming.survey import Data, is_sentence
from codemods.renaming.tree import entry_of

_CHAIN_HEAD = re.compile(r"(?:\.*(?:\w+[.:])+|\.*)\Z")
_FIELD_HEAD = re.compile(r"(?<!\{)(?:\{\{)*\{((?:\w*\.)*)\Z|%\(\Z")
_EXPRESSION = re.compile(r"""(?!.*\.\*)[\w .,=+~:*%{}'"()\[\]-]*\w\([\w .,=+~:*%{}'"()\[\]-]*""")
_NAMING = (
    *(Purpose.ATTRIBUTE, Purpose.VARIABLE, Purpose.TYPE, Purpose.FIELDS),
    *(Purpose.KEYWORD, Purpose.READS_KEYWORD, Purpose.MODULE, Purpose.CODE),
)


class StringReader:
    def __init__(self, names: NameReader) -> None:
        self.names = names
        self.survey = names.survey
        self.meanings = names.meanings
        self._flows = Flows(names.meanings)
        self._expressions: list[Use] = []
        self._fragments: list[Use] = []

    def read(self, node: ast.Constant | ast.JoinedStr, uses: Sequence[Use]) -> list[Use]:
        """Deal with the names in one string, and return those that are prose."""
        module, text = uses[0].module, _literal_text(node)
        roles = set(self._flows.roles(module, node))
        purposes = {role.purpose for role in roles}
        naming = sorted(
            (role for role in roles if role.purpose in _NAMING), key=lambda role: role.purpose.value
        )
        is_shown = Purpose.MESSAGE in purposes
        is_message = purposes == {Purpose.MESSAGE} or (is_shown and _labels_value(module, node))
        may_be_prose = not naming and purposes.isdisjoint((Purpose.KEY, Purpose.SPLATTED_KEY))
        is_docstring = isinstance(module.scopes.parent(node), ast.Expr)
        prose = []
        for use in uses:
            if not is_docstring and self._read_field(use, node):
                continue
            # A block of data may have a sentence in it, so each line is judged by itself.
            lines = [line for line in text.split("\n") if use.name in line] or [text]
            if is_message or (may_be_prose and all(_is_prose(line, is_shown) for line in lines)):
                prose.append(use)
            elif naming:
                self._read_reference(use, node, text, naming[0])
            elif not (self.survey.add_path(module.unit, use.start, use.respelling) or self.read_dotted(use)):
                self._read_data(use, text, purposes)
                if text == use.name:
                    self._tie_to_files(use, _is_path_part(module, node))
        return prose

    def read_dotted(self, use: Use, whole: bool = False) -> bool:
        """`package.module.Name` follows its definition. With `whole`, a lone name is a module too."""
        text, (dots, parts) = use.module.unit.text, _chain(use)
        following = re.compile(r"\.(\w+)").match(text, use.start + len(use.name))
        if (dots and not whole) or not (whole or len(parts) > 1 or following):
            return False
        first = self.meanings.imported(use.module, [*parts, following[1] if following else ""][:2], dots)[0]
        if isinstance(first, Foreign):
            is_library = whole or first.library in self.names.outline.imports.get(first.library, ())
            return is_library and len(parts) > 1 and self._follow(use, first, parts)
        # `stack.size` may be a key, though there is a stack.py.
        owner = self.meanings.value_of(first)
        is_key = following and len(parts) == 1 and not self.meanings.attribute(owner, following[1])
        return not is_key and self._follow(use, first, parts)

    def read_setting(self, use: Use) -> None:
        """A word in a settings file is data, and code that looks names up may find a definition by it."""
        self.survey.data_keys.add(use.name)
        self.survey.add_data(use.module.unit, use.start, use.name, "a setting")
        self._tie_to_files(use, False)
        if self.names.outline.looks_up_by_name:
            for symbol in self.names.globals.get(use.name, ()):
                self.survey.ledger.link(Data(use.name), symbol)

    def finish(self) -> None:
        for use in self._expressions:
            if use.name in self.names.callables or use.name in self.names.globals:
                use.module.unit.mentions.append(Site(use.start, use.respelling))
            else:
                self.survey.add_data(use.module.unit, use.start, use.name)
        for use in self._fragments:  # `getattr(self, f"stack_{i}")` may mean any name that has this part.
            tables = (self.names.members, self.names.globals)
            for symbol in (s for table in tables for name in table if use.name in name for s in table[name]):
                self.survey.ledger.link(symbol, use)
            self.names.record(use, use)

    def _tie_to_files(self, use: Use, is_path_part: bool) -> None:
        """A file or folder stays while a string that is held may be how the code finds it."""
        found = self.survey.tree.find(use.name, use.module.unit.file)
        if found and (is_path_part or self.names.outline.imports_by_name):
            self.survey.ledger.link(Data(use.name), entry_of(found))

    def _follow(self, use: Use, target: Target, parts: Sequence[str]) -> bool:
        """Walk from what the first part names to the last, which is the use."""
        owner = None
        for count, part in enumerate(parts[1:], 2):
            owner = self.meanings.value_of(target)
            # In a path such as a patch's target, a submodule comes before a function of the same name.
            is_inner = count < len(parts) or use.module.unit.text.startswith(".", use.start + len(use.name))
            child = (
                self.meanings.modules.child(owner, part) if isinstance(owner, Package) and is_inner else None
            )
            target = child or self.meanings.attribute(owner, part)
        if target:
            self.names.add(use, target)
        elif isinstance(owner, Class):
            self.names.add_attribute(use, owner)
        return target is not None or isinstance(owner, Class)

    def _read_reference(self, use: Use, node: ast.expr, text: str, role: Role) -> None:
        module, names = use.module, self.names
        match role:
            case Role(Purpose.ATTRIBUTE) if use.name not in text.split(".") or _is_built(module, node):
                self._fragments.append(use)
            case Role(Purpose.ATTRIBUTE, Module() as home, ast.AST() as receiver):
                names.probed.add(use.name)
                names.add_attribute(use, self.meanings.value(home, receiver), last_name(receiver))
            case Role(Purpose.ATTRIBUTE):
                names.add_attribute(use, None)
            case Role(Purpose.VARIABLE | Purpose.TYPE):
                self._read_variable(use, node)
            case Role(Purpose.FIELDS):
                names.define(use, Member(use.name))
            case Role(Purpose.READS_KEYWORD) if not names.vocabulary.with_keyword(use.name):
                names.define(use, Keyword(use.name))
            case Role(Purpose.KEYWORD, Module() as home, ast.Call() as call):
                target = parameter_for(self.meanings, home, call, use.name)
                names.add(use, target) if target else names.add_keyword(use, call)
            case Role(Purpose.KEYWORD):
                names.add_keyword(use)
            case Role(Purpose.CODE):
                module.unit.mentions.append(Site(use.start, use.respelling))
            case Role(Purpose.MODULE) if self.read_dotted(use, whole=True):
                pass
            case Role(Purpose.READS_KEYWORD):
                self._read_data(use, text, {Purpose.SPLATTED_KEY})
            case _:
                self._read_data(use, text, {Purpose.KEY})

    def _read_variable(self, use: Use, node: ast.expr) -> None:
        module, parts = use.module, _chain(use)[1]
        first = self.meanings.variable(module, parts[0], module.scopes.scope_of(node))
        # `__all__` of a package may list submodules that it does not import.
        if not self._follow(use, first or self.meanings.attribute(module.package, parts[0]), parts):
            self.names.add_unbound(use) if len(parts) == 1 else self.names.add_attribute(use, None)

    def _read_data(self, use: Use, text: str, purposes: set[Purpose]) -> None:
        key = text.strip("-").replace("-", "_")
        if Purpose.OPTION in purposes:
            self.names.options.add(key)
        if Purpose.SPLATTED_KEY in purposes:
            self.names.splatted.add(key)
        if purposes & {Purpose.OPTION, Purpose.KEY}:
            self.survey.data_keys.add(key)
        is_called = use.module.unit.text.startswith("(", use.start + len(use.name))
        if _EXPRESSION.fullmatch(text) and (is_called or not use.name.isalpha() or not use.name.islower()):
            self._expressions.append(use)
        else:
            self.survey.add_data(use.module.unit, use.start, use.name)

    def _read_field(self, use: Use, node: ast.expr) -> bool:
        """A field of a template changes with whatever fills it. False if the name is not in a field."""
        module, text = use.module, use.module.unit.text
        head = _FIELD_HEAD.search(text, max(use.start - 80, 0), use.start)
        if not head or isinstance(node, ast.JoinedStr) or text[use.start + len(use.name)] not in "}!:.[)":
            return False
        filler = module.scopes.parent(node)
        filler = module.scopes.parent(filler) if isinstance(filler, ast.Attribute) else filler
        filled = ast.unparse(filler) if isinstance(filler, ast.Call | ast.BinOp) else ""
        keyword = next((k for k in getattr(filler, "keywords", ()) if k.arg == use.name), None)
        variable = self.meanings.variable(module, use.name, module.scopes.scope_of(node))
        if head[1]:
            self.names.add_attribute(use, None)
        elif keyword and isinstance(filler, ast.Call) and last_name(filler.func) == "format":
            self.survey.define(keyword, use.name, module.unit.file)
            self.names.record(use, keyword)
        elif isinstance(variable, Variable) and re.search(r"\b(?:locals|globals|vars)\(\)", filled):
            self.names.add(use, variable)
        elif re.search(r"__dict__|\bvars\(\w", filled):
            self.names.add_attribute(use, None)
        else:
            self.survey.add_data(module.unit, use.start, use.name, "a field of a template")
        return True


def _is_prose(line: str, is_shown: bool) -> bool:
    return is_sentence(line) or (is_shown and " " in line.strip())


def _chain(use: Use) -> tuple[int, list[str]]:
    """The leading dots, and the parts up to the use, of the dotted name that it stands in."""
    head = _CHAIN_HEAD.search(use.module.unit.text, max(use.start - 200, 0), use.start)
    chain = (head[0] if head else "") + use.name
    return len(chain) - len(chain.lstrip(".")), re.split("[.:]", chain.lstrip("."))


def _literal_text(node: ast.Constant | ast.JoinedStr) -> str:
    if isinstance(node, ast.JoinedStr):
        return "".join(str(part.value) if isinstance(part, ast.Constant) else "{}" for part in node.values)
    return node.value.decode("latin-1") if isinstance(node.value, bytes) else str(node.value)


def _is_path_part(module: Module, node: ast.expr) -> bool:
    match module.scopes.parent(node):
        case ast.BinOp(op=ast.Div()):
            return True
        case ast.Call(function):
            return last_name(function) in ("join", "joinpath", "Path", "files", "resource_filename")
    return False


def _is_built(module: Module, node: ast.expr) -> bool:
    return isinstance(node, ast.JoinedStr) or isinstance(
        module.scopes.parent(node), ast.BinOp | ast.Attribute
    )


def _labels_value(module: Module, node: ast.expr) -> bool:
    """`("axis", self.axis)`, on its way into a message."""
    match module.scopes.parent(node), node:
        case ast.Tuple([_, value]), ast.Constant(label):
            return label == last_name(value)
    return False
