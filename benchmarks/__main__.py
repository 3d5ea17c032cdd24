"""Print the tables of docs/performance.md."""

import compileall
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

import click

import codemods
from benchmarks import commands, peers, scaling, shortcuts
from benchmarks.inputs import Inputs
from benchmarks.measuring import print_table
from codemods.pipeline.workers import available_cores

TABLES = {"peers": peers, "commands": commands, "scaling": scaling, "shortcuts": shortcuts}
FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)


@click.command()
@click.argument("tables", nargs=-1, type=click.Choice(list(TABLES)))
@click.option(
    "--cache", type=FOLDER, default=Path.home() / ".cache" / "codemods-benchmarks", help="For inputs."
)
@click.option("--peers", "tools", type=FOLDER, help="An environment that has ruff, TorchFix and click.")
@click.option("--libraries", type=FOLDER, help="An environment that has the libraries of the large tree.")
def main(tables: tuple[str, ...], cache: Path, tools: Path | None, libraries: Path | None) -> None:
    """Measure, and print TABLES as Markdown; by default all of them."""
    # A checkout is brought to the state of an installed package.
    subprocess.run([sys.executable, "-m", "codemods.matching.screen_rules"], check=True, stdout=sys.stderr)
    compileall.compile_dir(Path(codemods.__file__).parent, quiet=1)
    machine = f"{platform.system()} on {platform.machine()}, {available_cores()} cores"
    print(f"{machine}, Python {platform.python_version()}.")
    with tempfile.TemporaryDirectory() as scratch:
        inputs = Inputs(cache, Path(scratch), tools, libraries)
        for name in tables or TABLES:
            print_table(name.capitalize(), TABLES[name].HEADER, TABLES[name].rows(inputs))


if __name__ == "__main__":
    main()
