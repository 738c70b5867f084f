"""trtdoc as it is installed from a wheel, with its knowledge and the packages that it needs, in one zip."""

import io
import sqlite3
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import closing
from importlib import util
from pathlib import Path

from trtdoc import paths
from trtdoc.knowledge.base import KnowledgeBase

DEPENDENCIES = ("lark", "rapidfuzz")
"""Without its compiled modules, rapidfuzz uses its pure-Python ones."""
_SOURCES = (".py", ".lark")


def python_archive(kb: KnowledgeBase) -> bytes:
    """The same code and knowledge give the same bytes."""
    files = {"trtdoc/data/kb.sqlite": _database(kb)}
    files.update(_sources(paths.GRAMMARS, "trtdoc/data/grammars"))
    files.update(_sources(paths.PACKAGE, "trtdoc"))
    for name in DEPENDENCIES:
        spec = util.find_spec(name)
        assert spec and spec.origin, f"trtdoc depends on {name}"
        files.update(_sources(Path(spec.origin).parent, name))
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in sorted(files.items()):
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _sources(folder: Path, name: str) -> Iterator[tuple[str, bytes]]:
    for path in folder.rglob("*"):
        if path.suffix in _SOURCES:
            yield f"{name}/{path.relative_to(folder).as_posix()}", path.read_bytes()


def _database(kb: KnowledgeBase) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "kb.sqlite"
        with closing(sqlite3.connect(path)) as copy:
            kb.db.backup(copy)
            # The header counts the writes to the file that this one was copied from, and free pages hold old bytes.
            copy.execute("vacuum")
        return path.read_bytes()
