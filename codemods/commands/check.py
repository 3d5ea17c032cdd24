"""`codemods check`."""

from typing import Any

import click

from codemods.commands import options
from codemods.commands.running import run_command, shared_options


@click.command()
@options.paths
@options.rules
@shared_options
def command(paths: tuple[str, ...], **given: Any) -> None:
    """Report uses of old APIs; never write.

    PATHS are files and folders, by default the current one, or - for standard input.
    """
    run_command("check", paths, **given)
