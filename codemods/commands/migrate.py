"""`codemods migrate`."""

import os
from typing import Any

import click

from codemods.commands import options
from codemods.commands.running import run_command, shared_options


@click.command()
@click.argument("first", metavar="RULES")
@options.paths
@click.option("--rules", multiple=True, metavar="RULES", help="A further pack or rule file; repeatable.")
@options.dry_run
@shared_options
def command(first: str, paths: tuple[str, ...], rules: tuple[str, ...], **given: Any) -> None:
    """Migrate code from the old version of a library to the new.

    RULES is a pack or a rule file, or several with commas: tensorflow-1,tensorflow-2. Beyond `fix`, this
    rewrites calls whose meaning changed and examples in docs, follows re-exports, and carries out renames.
    """
    chain = [first] if os.path.exists(first) else first.split(",")
    run_command("migrate", paths, rules=(*chain, *rules), **given)
