"""Turns a file or a pipe, however it was saved, into blocks of whole UTF-8 lines."""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from os import PathLike

from trtdoc.errors import TrtdocError
from trtdoc.log import limits
from trtdoc.log.places import Place
from trtdoc.log.saved import compressed, notebook
from trtdoc.log.saved.chunks import CHUNK, HEAD, NotALog, chunks_from, peek

__all__ = ["CHUNK", "HEAD", "Source", "checked_encoding", "chunks_from", "chunks_of", "peek", "plain", "sources_in"]

CUT = b" [...] "
_ESCAPES = re.compile(rb"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|[(][0-~])")
_PLAIN_LINE = re.compile(rb"(?:\n\0|\0\n(?!\0))([ -~\r\n]{24})")
_ERROR = re.compile(rb"\[[EF!]\]|ERROR|Error\b")
_MARKS = (b"[E] ", b"[F] ", b"[!] ", b"ERROR: ", b"Error Code ")
_CONTROLS = re.compile(rb"[\x01-\x06\x0e-\x1a]")
_NOT_LOGS = (
    (re.compile(rb"\x08[\x01-\x10](\x12[\x00-\x7f]|\x3a|\x28|\x42)"), "an ONNX model"),
    (re.compile(rb"ftrt|ptrt|(?s:..)\x00\x00\{\"description\""), "a TensorRT engine"),
    (re.compile(rb"PK\x03\x04"), "a zip archive inside another file"),
    (re.compile(rb"\x7fELF|\x89PNG|\xff\xd8\xff|%PDF-|\x93NUMPY|\xfd7zXZ|\x28\xb5\x2f\xfd|BZh\d1AY"), "a binary file"),
)


def chunks_of(path: str | PathLike[str]) -> Iterator[bytes]:
    try:
        with open(path, "rb", buffering=0) as file:
            yield from chunks_from(file)
    except OSError as error:
        reason = "is a directory, not a log" if isinstance(error, IsADirectoryError) else error.strerror or str(error)
        raise TrtdocError(f"{path}: {reason[0].lower()}{reason[1:]}") from None


def checked_encoding(encoding: str | None) -> str | None:
    """Python's own name for a text encoding."""
    if encoding is None:
        return None
    try:
        b"\0\0\0\0".decode(encoding, "replace")
    except (LookupError, ValueError):
        raise TrtdocError(f"no encoding has the name {encoding!r}; try gbk, cp1252 or utf-16-le") from None
    return codecs.lookup(encoding).name


def sources_in(chunks: Iterable[bytes], name: str, encoding: str | None, notes: list[str]) -> Iterator["Source"]:
    """The one log in a file, or each of those in a zip."""
    head, stream = peek(chunks)
    if not head.startswith(compressed.ZIP):
        yield Source(stream, name, encoding, notes)
        return
    found = False
    for member, content in compressed.zip_members(stream, name):
        try:
            source = Source(content, f"{name}: {member}", encoding, notes)
        except NotALog:
            continue
        source.member, found = member, True
        yield source
    if not found:
        raise NotALog(name, "a zip archive with no text in it")


class Source:
    """Iterates over blocks that each end in a newline. Lines keep their numbers."""

    def __init__(
        self, chunks: Iterable[bytes], name: str, encoding: str | None = None, notes: list[str] | None = None
    ) -> None:
        self.name = name
        self.notes = [] if notes is None else notes
        self.member: str | None = None
        """Its name in a zip."""
        self.cells: Sequence[Place] = ()
        """In a notebook, the place of each line."""
        head, stream = peek(chunks)
        if how := compressed.compression_of(head):
            head, stream = peek(compressed.decompressed(stream, how, name, self.notes))
        marked = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        encoding = checked_encoding(encoding) or ("utf-16" if marked else "utf-8")
        self.utf16 = encoding.startswith("utf-16")
        if not self.utf16:
            _refuse_binary(head, name)
        head, stream = peek(stream if encoding == "utf-8" else self._as_utf8(stream, encoding))
        head, stream = peek(chain([next(stream).removeprefix(codecs.BOM_UTF8)], stream))
        self.is_notebook = notebook.is_notebook(head)
        if self.is_notebook:
            text, self.cells = notebook.printed(stream, name)
            head, stream = peek([text])
        elif _ends_lines_with_return(head):
            head, stream = peek(chunk.replace(b"\r", b"\n") for chunk in stream)
        self.head, self._stream = head.replace(b"\0", b""), stream

    def __iter__(self) -> Iterator[bytes]:
        partial = b""
        for chunk in _pieces(self._stream):
            if b"\0" in chunk:
                chunk = chunk.replace(b"\0", b"")
            end = chunk.rfind(b"\n") + 1
            if end:
                yield plain(b"".join((partial, memoryview(chunk)[:end])))
                partial = chunk[end:]
                continue
            partial += chunk
            holds_lines = b"\\n" in partial[: limits.LINE_BYTES]
            if len(partial) > (limits.STRING_BYTES if holds_lines else 4 * limits.LINE_BYTES):
                # More than `shorten` will keep of either end, so that the result does not depend on the chunks.
                kept = limits.LINE_BYTES
                middle = _first_error(partial, kept, -kept)
                partial = partial[:kept].replace(b"\\n", b"  ") + middle + partial[-kept:]
        if partial:
            yield plain(partial + b"\n")

    def note(self, number: int, limit: str) -> None:
        """Say of the first line that is over a limit that it is."""
        if not any(limit in note for note in self.notes):
            self.notes.append(
                f"Line {number}{f' of {self.member}' if self.member else ''} is over the limit of {limit}."
            )

    def shorten(self, line: bytes, number: int) -> bytes:
        from trtdoc.log.grammar import shape_of  # commands that parse nothing import this module too

        half = limits.LINE_BYTES // 2
        ends = line[:half] + CUT + line[-half:]
        error = b"" if _first_error(line, 0, half) else _first_error(line, half, -half)
        is_verbose = shape_of(line[:1000].decode(errors="replace")).settled
        if error or not is_verbose:  # other verbose lines are skipped unseen, with no note
            self.note(number, f"{limits.LINE_BYTES >> 10} KiB; only its ends and its first error are read")
        return error + CUT + ends if error else ends

    def _as_utf8(self, chunks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
        appended: list[bytes] = []
        encoded = _until_plain_bytes(chunks, appended) if self.utf16 else chunks
        try:
            for text in codecs.iterdecode(encoded, encoding, "replace"):
                yield text.encode(errors="replace")
        except UnicodeError as error:
            raise TrtdocError(f"{self.name}: this is not {encoding} ({error})") from None
        yield from chain(appended, chunks)


def _until_plain_bytes(chunks: Iterator[bytes], appended: list[bytes]) -> Iterator[bytes]:
    """PowerShell starts a file in UTF-16, and the errors that another program adds to it must not be lost."""
    held = b""
    for chunk in chunks:
        held += chunk
        if found := _PLAIN_LINE.search(held):
            appended.append(held[found.start(1) :])
            held = held[: found.start(1)]
            break
        yield held[:-32]
        held = held[-32:]
    yield held


def _refuse_binary(head: bytes, name: str) -> None:
    for magic, what in _NOT_LOGS:
        if magic.match(head) and re.search(rb"[\x00-\x08\x0e-\x1a]", head[:512]):
            raise NotALog(name, what)
    if len(_CONTROLS.findall(head[:4096])) > max(16, len(head[:4096]) // 20):
        raise NotALog(name, "a binary file")


def _ends_lines_with_return(head: bytes) -> bool:
    """A progress bar writes returns too, but starts with one or draws a bar."""
    text = head.rstrip(b"\r\n\0")
    return b"\r" in text and b"\n" not in text and not text.startswith(b"\r") and b"%|" not in text


def _first_error(line: bytes, start: int, end: int) -> bytes:
    """The first error that starts in this part of a line, so that cutting the part out loses no failure."""
    found = [at for mark in _MARKS if (at := line.find(mark, start, end + len(mark))) >= 0]
    return line[min(found) : min(found) + 2000] if found else b""


def _pieces(chunks: Iterable[bytes]) -> Iterator[bytes]:
    for chunk in chunks:
        if len(chunk) <= CHUNK:
            yield chunk
        else:
            yield from (chunk[at : at + CHUNK] for at in range(0, len(chunk), CHUNK))


def plain(block: bytes) -> bytes:
    """The block without colour codes, and without what a progress bar wrote and then overwrote."""
    if b"\x1b" in block:
        block = _ESCAPES.sub(b"", block)
    if b"\r" in block:
        block = block.replace(b"\r\n", b"\n")
        if b"\r" in block:
            block = b"\n".join(_rewritten(line) if b"\r" in line else line for line in block.split(b"\n"))
    return block


def _rewritten(line: bytes) -> bytes:
    """The last writing of a line, unless that overwrote an error."""
    writings = line.rstrip(b"\r ").split(b"\r")
    return b" ".join(writing for writing in writings if _ERROR.search(writing)) or writings[-1]
