"""TOML tables to rules. An error here gives the cause; the loader adds the file."""

import re
from collections.abc import Mapping
from typing import Any

from codemods.errors import UsageError
from codemods.rulebook.rules import Change, Example, Moves, Replacement, Rule, api_of

_ID = re.compile(r"[\w.\-]+")
_VERSION = re.compile(r"\d+(\.\d+)*")
_RULE_KEYS = (
    *("id", "old", "new", "message", "link", "keywords", "drop", "fields", "results", "when", "unless"),
    *(
        "surely_old",
        "changed",
        "facts",
        "attribute",
        "distinctive",
        "unmodelled",
        "fallback",
        "since",
        "deprecated",
    ),
    *("removed", "migrate_only", "starred", "setup", "examples"),
)


class Table:
    """A TOML table that checks the type of each value as it is read."""

    def __init__(self, values: object, keys: tuple[str, ...], what: str) -> None:
        if not isinstance(values, dict):
            raise UsageError(f"{what} must be a table")
        if unknown := sorted(values.keys() - keys):
            raise UsageError(f"unknown key {unknown[0]!r} in {what}; the keys are {', '.join(keys)}")
        self.values: dict[str, Any] = values

    def text(self, key: str) -> str | None:
        value = self.values.get(key)
        if value is not None and not (isinstance(value, str) and value.strip()):
            raise UsageError(f"`{key}` must be a string with text in it")
        return value

    def required(self, key: str) -> str:
        if (value := self.text(key)) is None:
            raise UsageError(f"`{key}` is missing")
        return value

    def version(self, key: str) -> str | None:
        value = self.values.get(key)
        if value is not None and not (isinstance(value, str) and _VERSION.fullmatch(value)):
            raise UsageError(f'`{key}` must be a version in quotes, such as "2.0"')
        return value

    def flag(self, key: str, default: bool = False) -> bool:
        value = self.values.get(key, default)
        if not isinstance(value, bool):
            raise UsageError(f"`{key}` must be true or false")
        return value

    def items(self, key: str) -> list[Any]:
        """A list; a single value stands for a list of one."""
        value = self.values.get(key, [])
        return value if isinstance(value, list) else [value]

    def texts(self, key: str) -> tuple[str, ...]:
        if not all(isinstance(item, str) and item.strip() for item in self.items(key)):
            raise UsageError(f"`{key}` must be a string or a list of strings")
        return tuple(item.strip() for item in self.items(key))

    def mapping(self, key: str) -> dict[str, Any]:
        value = self.values.get(key, {})
        if not isinstance(value, dict):
            raise UsageError(f"`{key}` must be a table")
        return value

    def pairs(self, key: str) -> tuple[tuple[str, str], ...]:
        if not all(isinstance(value, str) for value in self.mapping(key).values()):
            raise UsageError(f"the values in `{key}` must be strings; put a key with dots in quotes")
        return tuple(self.mapping(key).items())


def parse_rule(values: object, file: Table) -> Rule:
    """One `[[rule]]`. `file` gives the defaults for `link`, `since`, `unmodelled` and `setup`."""
    table = Table(values, _RULE_KEYS, "a rule")
    if not _ID.fullmatch(name := table.required("id")):
        raise UsageError("`id` may have only letters, digits, dots, hyphens and underscores")
    if not (old := table.texts("old")):
        raise UsageError("`old` is missing")
    keywords, fields = table.pairs("keywords"), table.texts("fields")
    for word in (*(word for pair in keywords for word in pair), *fields, *table.texts("drop")):
        if not word.isidentifier():
            raise UsageError(f"{word!r} is not a name")
    results = Table(table.mapping("results"), fields, "`results`, which takes the names in `fields`")
    changed = table.values.get("changed", False)
    if not isinstance(changed, bool) and changed not in ("proved", "certain"):
        raise UsageError('`changed` must be true, false, "proved" or "certain"')
    if not all(map(api_of, old)):
        changed = changed if isinstance(changed, str) else "proved"
    if table.text("surely_old") and not changed:
        raise UsageError("`surely_old` is for rules with `changed`")
    setup = "".join(text.rstrip("\n") + "\n" for text in (file.text("setup"), table.text("setup")) if text)
    since = table.version("since")
    return Rule(
        id=name,
        old=old,
        new=_replacements(table, "new", since),
        message=table.text("message"),
        link=table.text("link") or file.text("link"),
        keywords=keywords,
        drop=table.texts("drop"),
        fields=fields,
        results=tuple((field, _replacements(results, field, since)) for field in results.values),
        when=table.text("when"),
        unless=table.text("unless"),
        surely_old=table.text("surely_old"),
        changed=Change(changed) if isinstance(changed, str) else Change.ALWAYS if changed else None,
        migrate_only=table.flag("migrate_only"),
        starred=table.flag("starred"),
        attribute=table.flag("attribute"),
        distinctive=table.flag("distinctive"),
        facts=table.flag("facts", True),
        unmodelled=table.flag("unmodelled", file.flag("unmodelled")),
        fallback=table.flag("fallback", True),
        since=file.version("since"),
        deprecated=table.version("deprecated"),
        removed=table.version("removed"),
        examples=tuple(_example(example, setup) for example in table.items("examples")),
    )


def _replacements(table: Table, key: str, since: str | None) -> tuple[Replacement, ...]:
    replacements = []
    for item in table.items(key):
        entry = Table(
            {"use": item} if isinstance(item, str) else item, ("use", "since", "when", "then"), f"`{key}`"
        )
        text = entry.required("use").strip()
        replacements.append(
            Replacement(text, entry.version("since") or since, entry.text("when"), entry.pairs("then"))
        )
    return tuple(replacements)


def _example(values: object, setup: str) -> Example:
    table = Table(values, ("before", "after", "unchanged", "held", "inputs"), "an example")
    given = table.values.keys() - {"inputs"}
    if given not in ({"before", "after"}, {"unchanged"}, {"held"}):
        raise UsageError("an example has `before` and `after`, or `unchanged`, or `held`")
    before = table.text("before") or table.text("unchanged") or table.required("held")
    return Example(before, table.text("after"), "held" in given, setup, table.pairs("inputs"))


def parse_moves(file: Table, check: bool) -> Moves:
    table: Mapping[str, Any] = file.mapping("moves")
    for old, new in table.items() if check else ():
        if isinstance(new, dict):
            raise UsageError(f"move {old!r}: put the old name in quotes")
        for name in (old, *(new if isinstance(new, list) else [new])):
            if not isinstance(name, str) or api_of(name) != name:
                raise UsageError(f"move {old!r}: {name!r} is not a dotted name; use a [[rule]] for more")
        if new == old:
            raise UsageError(f"move {old!r}: the new name is the same")
    return Moves(table, file.flag("unmodelled"), file.version("since"), file.text("link"))
