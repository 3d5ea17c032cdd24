"""The command line: options in, one call, exit code out."""

import gc
import os
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

import click

from codemods.errors import UsageError

# Command X is `codemods.commands.X.command`, imported when it is asked for.
_COMMANDS = ("check", "fix", "migrate", "rename", "verify", "review", "rules")
_INTERRUPTED = 130
_NEW_OBJECTS_A_COLLECTION = 500_000


class _Failure(click.ClickException):
    exit_code = 2


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name}").command
        command.name = cmd_name
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UsageError as error:
            # The message may quote a file, whose control characters must not reach the terminal.
            shown = (c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in str(error))
            raise _Failure("".join(shown)) from error
        except KeyboardInterrupt:
            click.echo("\nInterrupted. Each file is whole; run the command again to finish.", err=True)
            sys.exit(_INTERRUPTED)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ml-codemods", prog_name="codemods")
def main() -> None:
    """Migrate code between versions of ML libraries, verifying each rewrite before it is written."""


def launch() -> None:
    """Run `main` as a process of its own, whose objects need be neither swept for cycles nor freed."""
    gc.set_threshold(_NEW_OBJECTS_A_COLLECTION)
    try:
        main()
    except SystemExit as end:
        with suppress(OSError):  # Python reports a failure to write when it exits in the usual way.
            sys.stdout.flush()
            sys.stderr.flush()
            if isinstance(end.code, int):
                os._exit(end.code)
        raise
