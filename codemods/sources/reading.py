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
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
        try:
            size = os.fstat(descriptor).st_size
            check_size(path, size)
            # A file object costs as much again as the reading, over thousands of small files.
            data = os.read(descriptor, size + 1)
            return data if len(data) == size else data + open(descriptor, "rb", closefd=False).read()
        finally:
            os.close(descriptor)
    except OSError as error:
        raise SourceError(f"cannot be read: {error.strerror}") from error
