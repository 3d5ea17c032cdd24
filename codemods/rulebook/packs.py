"""Where the built-in packs are. A run over clean files reads nothing else of them, so this stays light."""

import os

_PACKAGE = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
_INSTALLED = os.path.join(_PACKAGE, "packs")
FOLDER = _INSTALLED if os.path.isdir(_INSTALLED) else os.path.join(os.path.dirname(_PACKAGE), "rules")
MAIN_FILE = "pack.toml"


def pack_names() -> list[str]:
    return sorted(
        name.removesuffix(".toml")
        for name in os.listdir(FOLDER)
        if name.endswith(".toml") or os.path.isfile(os.path.join(FOLDER, name, MAIN_FILE))
    )


def pack_files(name: str) -> list[str]:
    path = os.path.join(FOLDER, name)
    if not os.path.isdir(path):
        return [f"{path}.toml"]
    return [os.path.join(path, part) for part in sorted(os.listdir(path)) if part.endswith(".toml")]
