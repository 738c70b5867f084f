"""Takes a zip or a tar apart into its files, as they stream by. None is written to disk."""

import io
import os
import tarfile
from collections import deque
from collections.abc import Iterator
from itertools import chain
from typing import Any

from trtdoc.errors import TrtdocError
from trtdoc.log.saved import compressed
from trtdoc.log.saved.chunks import ChunkFile, chunks_from, peek

Members = Iterator[tuple[str, Iterator[bytes]]]
"""Each file's name and content. The content can be read only until the next is asked for."""
_TAR_MAGIC = slice(257, 262)


def members_of(chunks: Iterator[bytes], name: str, path: str | None = None) -> tuple[Members | None, Iterator[bytes]]:
    """The files of an archive; or, for anything else, None and the same bytes again. `path` is where the bytes are."""
    head, stream = peek(chunks)
    if head.startswith(compressed.ZIP):
        return _zip_file(path) if path and os.path.isfile(path) else compressed.zip_members(stream, name), stream
    how = compressed.compression_of(head)
    if how is None:
        return _tar(stream, name, []) if head[_TAR_MAGIC] == b"ustar" else None, stream
    taken: list[bytes] = []
    start, _ = peek(compressed.decompressed(_noted(stream, taken), how, name, []), tarfile.BLOCKSIZE)
    whole = chain(taken, stream)
    if start[_TAR_MAGIC] != b"ustar":
        return None, whole
    notes: list[str] = []
    return _tar(compressed.decompressed(whole, how, name, notes, many_logs=True), name, notes), whole


def _noted(chunks: Iterator[bytes], taken: list[bytes]) -> Iterator[bytes]:
    for chunk in chunks:
        taken.append(chunk)
        yield chunk


def _zip_file(path: str) -> Members:
    with open(path, "rb") as file:
        yield from compressed.members_of_zip(file, path, many_logs=True)


class _StrictHeader(tarfile.TarInfo):
    """`tarfile` takes a damaged or missing header for the end of the archive, which would hide the files after it."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Any:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if isinstance(error, tarfile.EOFHeaderError):  # type: ignore[attr-defined]
                raise
            raise tarfile.ReadError(str(error)) from None


def _tar(chunks: Iterator[bytes], name: str, notes: list[str]) -> Members:
    """`notes` is where the decompressor says that its data ended early."""

    def damaged(reason: object) -> TrtdocError:
        return TrtdocError(f"{name}: the tar archive is damaged or cut short ({reason})")

    def content(member: tarfile.TarInfo) -> Iterator[bytes]:
        try:
            yield from chunks_from(archive.extractfile(member) or io.BytesIO())
        except tarfile.TarError as error:
            raise damaged(error) from None

    try:
        with tarfile.open(mode="r|", fileobj=io.BufferedReader(ChunkFile(chunks)), tarinfo=_StrictHeader) as archive:
            while member := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]  # it would keep every header
                if member.isfile():
                    yield member.name, content(member)
    except tarfile.TarError as error:
        raise damaged(error) from None
    deque(chunks, maxlen=0)  # the checksum comes last
    if notes:
        raise damaged("its end is missing")
