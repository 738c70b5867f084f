"""The compiled knowledge base, read with plain `sqlite3` because sqlite-utils is slow to import."""

import contextlib
import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trtdoc import paths
from trtdoc.cache import cached_file
from trtdoc.errors import TrtdocError
from trtdoc.knowledge.matcher import Matcher
from trtdoc.knowledge.model import Entry, Table, entry_from

if TYPE_CHECKING:
    from trtdoc.knowledge.search.index import Index


class KnowledgeBase:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self._entries: dict[str, Entry] = {}
        self._tables: dict[str, Table] = {}

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(self.db, self.entry)

    @cached_property
    def suspects(self) -> list[Entry]:
        """The entries that have a condition in place of a message."""
        query = "select id from entries except select entry from signatures"
        return [self.entry(row[0]) for row in self.db.execute(query).fetchall()]

    def entry(self, name: str) -> Entry:
        """The entry with this id or alias. An unknown one is an error that names the nearest."""
        if name not in self._entries:
            query = "select body from entries where id in (?1, (select entry from aliases where alias = ?1))"
            key = name.encode(errors="replace").decode()
            row = self.db.execute(query + " order by id != ?1", [key]).fetchone()
            if row is None:
                raise TrtdocError(f"no entry has the id {name!r}{self._suggestion(name)}")
            self._entries[name] = entry_from(json.loads(row[0]))
        return self._entries[name]

    def _suggestion(self, name: str) -> str:
        from rapidfuzz import fuzz, process

        ids = self.ids()
        near = process.extract(name.lower(), ids, scorer=fuzz.ratio, limit=3, score_cutoff=70)
        near = near or process.extract(name.lower(), ids, limit=3, score_cutoff=70)
        return f"; did you mean {' or '.join(id for id, _, _ in near)}?" if near else "; try `trtdoc search WORDS`"

    def ids(self) -> list[str]:
        return [row[0] for row in self.db.execute("select id from entries order by id")]

    def entries(self) -> list[Entry]:
        return [self.entry(name) for name in self.ids()]

    def table_names(self) -> list[str]:
        return [row[0] for row in self.db.execute("select name from reference_tables order by name")]

    def table(self, name: str) -> Table:
        if name not in self._tables:
            row = self.db.execute("select body from reference_tables where name = ?", [name]).fetchone()
            body: Any = json.loads(row[0]) if row else {"title": name, "note": "", "sources": [], "rows": []}
            self._tables[name] = Table(name, body["title"], body["note"], tuple(body["sources"]), body["rows"])
        return self._tables[name]

    def rows(self, name: str) -> list[dict[str, Any]]:
        return self.table(name).rows

    @cached_property
    def index(self) -> "Index":
        from trtdoc.knowledge.search.documents import documents, small_words
        from trtdoc.knowledge.search.index import Index

        return Index(documents(self.entries(), self.rows), small_words(self.rows))

    def search(self, words: str, limit: int = 10) -> list[Entry]:
        """The entries that fit some typed words, the best first. Slips of spelling are forgiven."""
        return [self.entry(hit.id) for hit in self.index.search(words).hits[:limit]]


def open_knowledge(folders: Sequence[Path] = ()) -> KnowledgeBase:
    """The shipped knowledge, with a team's folders over it. Whatever has changed is compiled again."""
    sources = [paths.SHIPPED, *folders]
    if paths.INSTALLED and not folders:
        return KnowledgeBase(_connect(paths.SHIPPED))

    def compile_to(path: Path) -> None:
        from trtdoc.knowledge.compiler import write_database

        write_database(path, sources)

    stamps = [stamp for source in (*sources, Path(__file__).parent) for stamp in _stamps(os.path.abspath(source))]
    if path := cached_file("kb", "\n".join(stamps), compile_to):
        with contextlib.suppress(sqlite3.Error):
            return KnowledgeBase(_connect(path))
    from trtdoc.knowledge.compiler import checked, in_memory

    return KnowledgeBase(in_memory(checked(sources)))


def _connect(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True, check_same_thread=False)


def _stamps(source: str) -> Iterator[str]:
    """A line for each file that the database is made from, which changes when the file does."""
    yield source
    try:
        with os.scandir(source) as listing:
            items = sorted(listing, key=attrgetter("name"))
    except OSError:
        with contextlib.suppress(OSError):
            yield _stamp("", os.stat(source))
        return
    for item in items:
        try:
            if item.name.lower().endswith((".toml", ".json", ".py")):
                yield _stamp(item.name, item.stat())
            elif not item.name.startswith((".", "__")) and item.is_dir(follow_symlinks=False):
                yield from _stamps(item.path)
        except OSError:  # removed meanwhile, or a dead link
            continue


def _stamp(name: str, status: os.stat_result) -> str:
    return f"{name} {status.st_ctime_ns + status.st_mtime_ns + status.st_size}"
