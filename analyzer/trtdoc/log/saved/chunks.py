"""Bytes as they arrive, in chunks."""

import io
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, Any

from trtdoc.errors import TrtdocError

CHUNK = 1 << 17
HEAD = 1 << 16
"""How much is looked at to learn what holds a log, and whether its lines are wrapped."""


class NotALog(TrtdocError):
    def __init__(self, name: str, what: str) -> None:
        super().__init__(f"{name}: this is {what}, not a log; give the text that the build printed")


def chunks_from(stream: IO[bytes]) -> Iterator[bytes]:
    """Whatever has arrived, without waiting for more."""
    read = getattr(stream, "read1", stream.read)
    while chunk := read(CHUNK):
        yield chunk


def peek(chunks: Iterable[bytes], size: int = HEAD) -> tuple[bytes, Iterator[bytes]]:
    """The first bytes, the same however the stream was split, and the whole stream."""
    rest = iter(chunks)
    taken, length = [], 0
    for chunk in rest:
        taken.append(chunk)
        length += len(chunk)
        if length >= size:
            break
    head = b"".join(taken)
    return head[:size], chain([head], rest)


class ChunkFile(io.RawIOBase):
    """Chunks as the file that a decompressor wants."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._left = memoryview(b"")
        self.taken = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._left = self._left or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._left))
        buffer[:size], self._left = self._left[:size], self._left[size:]
        self.taken += size
        return size
