"""Opens gzip, xz, bzip2, zstd and zip with Python's own modules, within the limits on size."""

import importlib
import io
import re
import sys
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple

from trtdoc.errors import TrtdocError
from trtdoc.log import limits
from trtdoc.log.saved.chunks import ChunkFile, NotALog, chunks_from

ZIP = b"PK\x03\x04"


class Compression(NamedTuple):
    name: str
    magic: bytes
    module: str
    program: str


_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
_COMPRESSIONS = (
    Compression("gzip", b"\x1f\x8b", "gzip", "zcat"),
    Compression("xz", b"\xfd7zXZ\0", "lzma", "xzcat"),
    Compression("zstd", b"\x28\xb5\x2f\xfd", _ZSTD, "zstdcat"),
    Compression("bzip2", b"BZh", "bz2", "bzcat"),
)
_ZIPPED = Compression("zip", ZIP, "zipfile", "unzip -p")


def compression_of(head: bytes) -> Compression | None:
    return next((known for known in _COMPRESSIONS if head.startswith(known.magic)), None)


def decompressed(
    chunks: Iterable[bytes], how: Compression, name: str, notes: list[str], many_logs: bool = False
) -> Iterator[bytes]:
    try:
        module = importlib.import_module(how.module)
    except ImportError:
        raise TrtdocError(f"{name}: this Python has no {how.module}; pipe the log through {how.program}") from None
    packed, given = ChunkFile(chunks), 0
    try:
        with module.open(io.BufferedReader(packed, 1024)) as file:
            for chunk in chunks_from(file):
                given += len(chunk)
                _check_growth(packed.taken, given, how, name, many_logs)
                yield chunk
    except EOFError:
        notes.append(f"The {how.name} data ends early; the log was read as far as it goes.")
    except (TrtdocError, MemoryError, BrokenPipeError):
        raise
    except Exception as error:  # each module has errors of its own
        raise TrtdocError(f"{name}: the {how.name} data is damaged ({error})") from None


def _check_growth(taken: int, given: int, how: Compression, name: str, many_logs: bool) -> None:
    ratio_from = limits.ARCHIVE_RATIO_FROM if many_logs else limits.RATIO_FROM
    if given > limits.DECOMPRESSED_BYTES:
        limit = f"is over the limit of {limits.DECOMPRESSED_BYTES >> 30} GiB"
    elif given > ratio_from and given > taken * limits.COMPRESSION_RATIO:
        limit = f"grows past the limit of {limits.COMPRESSION_RATIO} to 1"
    else:
        return
    raise TrtdocError(f"{name}: the {how.name} data {limit}; if it is a log, pipe it through {how.program}")


def zip_members(chunks: Iterable[bytes], name: str) -> Iterator[tuple[str, Iterator[bytes]]]:
    """Each file's name and content. A zip is read from its end, so it is first copied to where one can seek."""
    import tempfile

    with tempfile.TemporaryFile() as copy:
        copy.writelines(chunks)
        yield from members_of_zip(copy, name)


def members_of_zip(packed: IO[bytes], name: str, many_logs: bool = False) -> Iterator[tuple[str, Iterator[bytes]]]:
    """Each file's name and content, from a zip in which one can seek."""
    import zipfile

    def content(member: zipfile.ZipInfo) -> Iterator[bytes]:
        try:
            with archive.open(member) as file:
                yield from chunks_from(file)
        except Exception as error:  # a password, an unknown method, or any decompressor's own error
            raise TrtdocError(f"{name}: {member.filename} cannot be read ({error})") from None

    size = packed.seek(0, io.SEEK_END)
    try:
        archive = zipfile.ZipFile(packed)
    except (zipfile.BadZipFile, ValueError, NotImplementedError, OSError) as error:
        raise TrtdocError(f"{name}: the zip archive is damaged or cut short ({error})") from None
    members = [member for member in archive.infolist() if member.filename and not member.is_dir()]
    if any(member.filename.endswith("data.pkl") for member in members):
        raise NotALog(name, "a PyTorch checkpoint")
    if len(members) > limits.ZIP_FILES:
        raise TrtdocError(f"{name}: the zip archive is over the limit of {limits.ZIP_FILES:,} files")
    _check_growth(size, sum(member.file_size for member in members), _ZIPPED, name, many_logs)
    # GitHub Actions stores a job whole, as 0_job.txt, and again step by step in the folder job/.
    jobs = {found[1] for member in members if (found := re.fullmatch(r"-?\d+_([^/]+)\.txt", member.filename))}
    for member in members:
        if member.filename.rpartition("/")[0] not in jobs:
            yield member.filename, content(member)
