"""`[tool.codemods]` in pyproject.toml, and the command-line options that override it."""

import os
from collections.abc import Container, Sequence
from typing import Any, NamedTuple

from codemods.errors import UsageError

ASSUMPTIONS = ("float",)
_LISTS = ("rules", "target", "assume", "select", "ignore", "exclude")
_KEYS = (*_LISTS, "unsafe-fixes", "jobs")


class Settings(NamedTuple):
    """What one source, the command line or a pyproject.toml, says. Patterns are relative to `root`."""

    rules: tuple[str, ...] = ()
    target: tuple[str, ...] = ()
    assume: tuple[str, ...] = ()
    unsafe_fixes: bool = False
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    jobs: int | None = None
    root: str = "."

    def override(self, options: "Settings") -> "Settings":
        """Lay options over these settings. Targets and excludes are left: each is read with its source."""
        return self._replace(
            rules=options.rules or self.rules,
            assume=self.assume + options.assume,
            unsafe_fixes=self.unsafe_fixes or options.unsafe_fixes,
            select=options.select or self.select,
            ignore=(*(rule for rule in self.ignore if rule not in options.select), *options.ignore),
            jobs=options.jobs or self.jobs,
        )


class SettingsFinder:
    """Gives each folder the settings of the nearest pyproject.toml that has any, within its repository."""

    def __init__(self, bare: Container[str] = ()) -> None:
        """`bare` are folders that are known to have neither that file nor a repository."""
        self._bare = bare
        self._found: dict[str, Settings] = {}

    def for_folder(self, folder: str) -> Settings:
        """`folder` is absolute."""
        if folder not in self._found and folder in self._bare:
            self._found[folder] = self.for_folder(os.path.dirname(folder))
        elif folder not in self._found:
            inside, above = os.path.join(folder, ""), os.path.dirname(folder)
            settings = (
                read_settings(inside + "pyproject.toml") if _exists(inside + "pyproject.toml") else None
            )
            is_last = settings or above == folder or _exists(inside + ".git")
            self._found[folder] = settings or Settings() if is_last else self.for_folder(above)
        return self._found[folder]


def _exists(path: str) -> bool:
    return os.access(path, os.F_OK)  # `os.path.exists` makes an exception for each of a tree's folders.


def read_settings(path: str) -> Settings | None:
    """The settings in one pyproject.toml; None if there is no such file or it has none."""
    if not os.path.isfile(path):
        return None
    try:
        with open(path, "rb") as file:
            data = file.read()
        # Most projects have no settings, and need not pay for a TOML parser.
        if b"codemods" not in data.replace(b"\0", b""):
            return None
        import tomllib

        table = tomllib.loads("\n".join(line.decode("utf-8-sig") for line in data.splitlines()))
    except UnicodeDecodeError as error:
        raise UsageError(f"{path}: TOML must be saved as UTF-8, and this file is not") from error
    except (OSError, ValueError, RecursionError) as error:
        raise UsageError(f"{path}: cannot be read: {error}") from error
    match table:
        case {"tool": {"codemods": dict(settings)}}:
            return _parse(settings, path)
        case {"tool": {"codemods": _}}:
            raise UsageError(f"{path}: tool.codemods must be a table")
    return None


def _parse(table: dict[str, Any], path: str) -> Settings:
    root = os.path.dirname(path)
    values: dict[str, Any] = {}
    for key, value in table.items():
        where = f"{path}: tool.codemods.{key}"
        match key.replace("_", "-"), value:
            case "target", dict():
                if not all(isinstance(version, str) for version in value.values()):
                    raise UsageError(f'{where}: write each version in quotes, as in numpy = "1.26"')
                value = tuple(
                    name + "==" * version[:1].isdigit() + version for name, version in value.items()
                )
            case name, _ if name in _LISTS:
                value = _strings(value, where)
            case "unsafe-fixes", _ if not isinstance(value, bool):
                raise UsageError(f"{where} must be true or false")
            case "jobs", _ if type(value) is not int or value < 1:
                raise UsageError(f"{where} must be a whole number, at least 1")
            case name, _ if name not in _KEYS:
                raise UsageError(f"{where} is not a setting; the settings are {', '.join(_KEYS)}")
        values[key.replace("-", "_")] = value
    settings = Settings(**values, root=root)
    if unknown := set(settings.assume) - set(ASSUMPTIONS):
        raise UsageError(f"{path}: tool.codemods.assume takes {', '.join(ASSUMPTIONS)}, not {min(unknown)!r}")
    return settings._replace(rules=tuple(_beside(root, name) for name in settings.rules))


def _strings(value: object, where: str) -> Sequence[str]:
    match value:
        case str():
            return (value,)
        case list() if all(isinstance(item, str) for item in value):
            return tuple(value)
    raise UsageError(f"{where} must be a string or a list of strings")


def _beside(root: str, rules: str) -> str:
    """A rule file is named relative to the settings; a pack has a bare name."""
    return os.path.join(root, rules) if rules.endswith(".toml") or "/" in rules else rules
