"""`codemods fix`."""

from typing import Any

import click

from codemods.commands import options
from codemods.commands.running import run_command, shared_options


@click.command()
@options.paths
@options.rules
@options.dry_run
@shared_options
def command(paths: tuple[str, ...], **given: Any) -> None:
    """Write the proved rewrites, in code of any age.

    PATHS are files and folders, by default the current one, or - for standard input.
    """
    run_command("fix", paths, **given)
