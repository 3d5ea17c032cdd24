"""Errors that are the user's to mend. Any other exception is an internal error."""


class UsageError(Exception):
    """Bad options, settings or rule files. The message names the file and the cause; nothing is run."""


class SourceError(Exception):
    """One file cannot be handled. The message gives the cause; the other files go on."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line
