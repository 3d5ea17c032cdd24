"""The real libraries that the evidence is gathered on, and how to install them."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from codemods.errors import UsageError

# Each environment's Python version and packages.
ENVIRONMENTS = {
    "numpy-1.19": ("3.9", "numpy==1.19.5 scipy==1.6.3"),
    "tensorflow-0.12": ("3.6", "tensorflow==0.12.1 numpy==1.16.6 protobuf==3.6.1 wheel==0.37.1"),
    "tensorflow-1.0": ("3.6", "tensorflow==1.0.1 numpy==1.16.6 protobuf==3.6.1 wheel==0.37.1"),
    "tensorflow-1.15": ("3.7", "tensorflow==1.15.5 protobuf==3.20.3"),
    "keras-2.13": ("3.10", "tensorflow-cpu==2.13.1 jax==0.4.13 jaxlib==0.4.13 scipy==1.11.4"),
    "torch-1.7": ("3.8", "torch==1.7.1 torchvision==0.8.2 numpy==1.21.6 scipy"),
    "keras-2.2": ("3.7", "keras==2.2.4 tensorflow==1.15.5 protobuf==3.20.3 h5py==2.10.0"),
    "keras-2.3": ("3.7", "keras==2.3.1 tensorflow==1.15.5 protobuf==3.20.3 h5py==2.10.0"),
    "keras-2.6": ("3.9", "keras==2.6.0 tensorflow-cpu==2.6.5"),
    "keras-2.11": ("3.9", "tensorflow-cpu==2.11.1 numpy==1.23.5 scipy==1.11.4 pillow==10.4.0"),
    "torch-1.13": ("3.9", "torch==1.13.1 torchvision==0.14.1 numpy==1.23.5"),
    "paddle-1.8": ("3.7", "paddlepaddle==1.8.5 protobuf==3.20.3"),
    "current": (
        "3.11",
        "numpy==2.4.6 tensorflow-cpu==2.22.1 keras==3.16.0 torch==2.13.0 jax==0.10.2 paddlepaddle==3.3.1",
    ),
    "torchvision": ("3.11", "torchvision==0.29.1 torch==2.14.1"),
}
# The environment of each version of each library, oldest first.
VERSIONS = {
    "numpy": {"1.19": "numpy-1.19", "2.4": "current"},
    "tensorflow": {
        "0.12": "tensorflow-0.12",
        "1.0": "tensorflow-1.0",
        "1.15": "tensorflow-1.15",
        "2.22": "current",
    },
    "torch": {"1.7": "torch-1.7", "2.13": "current"},
    "torchvision": {"0.8": "torch-1.7", "0.29": "torchvision"},
    "keras": {"2.13": "keras-2.13", "3.16": "current"},
    "jax": {"0.4.13": "keras-2.13", "0.10": "current"},
    "paddle": {"1.8": "paddle-1.8", "3.3": "current"},
}
# Further versions, which have no snapshot or models. Rules run on them if their old names are only there.
OTHER_VERSIONS = {
    "keras": {"2.2": "keras-2.2", "2.3": "keras-2.3", "2.6": "keras-2.6", "2.11": "keras-2.11"},
    "torch": {"1.13": "torch-1.13"},
    "torchvision": {"0.14": "torch-1.13"},
    "functorch": {"1.13": "torch-1.13", "2.13": "current"},
}
# Private modules and folders of headers, which snapshots do not enter.
NOT_RECORDED = ("tensorflow.python", "tensorflow.include", "torch.include", "paddle.include", "paddle.libs")


def versions_of(library: str) -> dict[str, str]:
    return VERSIONS.get(library, {}) | OTHER_VERSIONS.get(library, {})


@dataclass(frozen=True, slots=True)
class Environments:
    """A folder of virtual environments, laid out as `NAME/bin/python`."""

    folder: Path

    def python(self, library: str, version: str) -> Path:
        if not (name := versions_of(library).get(version)):
            raise UsageError(f"evidence/environments.py has no environment for {library} {version}")
        python = self.folder / name / "bin" / "python"
        if not python.exists():
            raise UsageError(f"{python} is missing; run `python -m evidence environments {name}`")
        return python

    def build(self, name: str) -> bool:
        """Install an environment, and say whether that was needed."""
        version, packages = ENVIRONMENTS[name]
        folder, unfinished = self.folder / name, self.folder / f"{name}.unfinished"
        if (folder / "bin" / "python").exists() and not unfinished.exists():
            return False
        base = _base_python(version)
        self.folder.mkdir(parents=True, exist_ok=True)
        unfinished.touch()
        install = [folder / "bin" / "python", "-m", "pip", "install", "--quiet", "--prefer-binary"]
        for command in ([base, "-m", "venv", folder], [*install, *packages.split()]):
            if subprocess.run(list(map(str, command)), stdout=sys.stderr).returncode:
                raise UsageError(f"{folder}: the installation failed; run the command again to resume")
        unfinished.unlink()
        return True


def _base_python(version: str) -> str:
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    found = next(pyenv.glob(f"versions/{version}.*/bin/python"), None) or shutil.which(f"python{version}")
    if found is None:
        raise UsageError(
            f"Python {version} is needed: put python{version} on PATH, or `pyenv install {version}`"
        )
    return str(found)
