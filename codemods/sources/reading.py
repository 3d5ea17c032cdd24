"""A file's bytes, within the limits on size."""

import os

from codemods.errors import SourceError
from codemods.sources.discovery import NOTEBOOK_SUFFIXES

MEGABYTE = 1_000_000
MAX_SOURCE_BYTES = 20 * MEGABYTE
MAX_NOTEBOOK_BYTES = 500 * MEGABYTE


def size_limit(path: str) -> int:
    return MAX_NOTEBOOK_BYTES if path.lower().endswith(NOTEBOOK_SUFFIXES) else MAX_SOURCE_BYTES


def check_size(path: str, size: int) -> None:
    if size > MAX_SOURCE_BYTES and size > (limit := size_limit(path)):
        raise SourceError(f"larger than the limit of {limit // MEGABYTE} MB; exclude it or split it")


def read_bytes(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            check_size(path, os.fstat(file.fileno()).st_size)
            return file.readall()
    except OSError as error:
        raise SourceError(f"cannot be read: {error.strerror}") from error
