"""The releases that are measured on and the peers that are measured against, from PyPI, each fetched once."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

PEERS = ("ruff==0.17.8", "torchfix==0.7.0", "click")
LIBRARIES = (
    *("tensorflow-cpu==2.22.1", "keras==3.16.0", "torch==2.13.0", "jax==0.10.2"),
    *("paddlepaddle==3.3.1", "numpy==2.4.6"),
)
LARGE_TREE = ("torch", "tensorflow", "keras", "jax", "paddle", "scipy")
RELEASES = {
    "tensor2tensor": "1.9.0",
    "gpytorch": "1.1.1",
    "timm": "0.4.12",
    "patsy": "0.5.3",
    "keras-rl": "0.4.2",
    "optax": "0.0.9",
    "pgl": "1.2.1",
}
# Their source releases have the tests and examples that the wheels lack.
_FROM_SOURCE = ("gpytorch", "keras-rl")


@dataclass(frozen=True)
class Inputs:
    """`peers` and `libraries` are virtual environments that already exist, if there are any."""

    cache: Path
    scratch: Path
    peers: Path | None = None
    libraries: Path | None = None

    def peer(self, name: str) -> Path:
        return (self.peers or self._environment("peers", PEERS)) / "bin" / name

    def library_environment(self) -> Path:
        return self.libraries or self._environment("libraries", LIBRARIES)

    def release(self, name: str) -> Path:
        return self._once(f"{name}-{RELEASES[name]}", lambda folder: _unpack(name, folder))

    def large_tree(self) -> Path:
        def copy(folder: Path) -> None:
            packages = next(self.library_environment().glob("lib/*/site-packages"))
            for path in (path for name in LARGE_TREE for path in (packages / name).rglob("*.py")):
                target = folder / path.relative_to(packages)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, target)

        return self._once("large-tree", copy)

    def folder(self, copy_of: Path | None = None) -> Path:
        """A new folder that a run may write in."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        return shutil.copytree(copy_of, folder, dirs_exist_ok=True) if copy_of else folder

    def _environment(self, name: str, pins: tuple[str, ...]) -> Path:
        def install(folder: Path) -> None:
            subprocess.run([sys.executable, "-m", "venv", folder], check=True)
            subprocess.run([folder / "bin" / "pip", "install", "-q", *pins], check=True, stdout=sys.stderr)

        return self._once(name, install)

    def _once(self, name: str, make: Callable[[Path], None]) -> Path:
        folder, mark = self.cache / name, self.cache / f"{name}.done"
        if not mark.exists():
            print(f"Setting up {folder}", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            make(folder)
            mark.touch()
        return folder


def _unpack(name: str, folder: Path) -> None:
    wheel = ["--only-binary", ":all:", "--python-version", "3.7", "--platform", "manylinux1_x86_64"]
    form = ["--no-binary", name] if name in _FROM_SOURCE else wheel
    with tempfile.TemporaryDirectory() as downloads:
        download = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", downloads, *form]
        subprocess.run([*download, f"{name}=={RELEASES[name]}"], check=True, stdout=sys.stderr)
        [archive] = Path(downloads).iterdir()
        if archive.suffix == ".whl":
            shutil.unpack_archive(archive, folder, "zip")
        else:
            subprocess.run(["tar", "-xzf", archive, "--strip-components=1", "-C", folder], check=True)
