"""A SQLite file of nights. Each is written in one transaction, so a reader or an interrupt sees all of it or none."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, NamedTuple

from trtdoc.errors import TrtdocError
from trtdoc.summary.reading import DATABASE, storable
from trtdoc.summary.records import BuildRecord, LogRecord, Problem

APPLICATION = int.from_bytes(b"trtd", "big")
VERSION = 1
WAIT_SECONDS = 120
_PROBLEM = {
    "role": str, "counts": bool, "id": str, "generic": bool, "cause": str, "decided": bool, "operator": str,
    "title": str, "wording": str, "message": str, "line": int,
}  # fmt: skip
_TABLES: dict[str, tuple[dict[str, type], tuple[str, ...]]] = {
    "nights": ({"night": int, "added": str, "paths": str, "places": str, "digest": str, "written": float}, ("night",)),
    "logs": (
        {
            "night": int,
            "log": int,
            "path": str,
            "name": str,
            "source": int,
            "outcome": str,
            "digest": str,
            "error": str,
        },
        ("night", "log"),
    ),
    "builds": (
        {"night": int, "log": int, "build": int, "outcome": str, "model": str, "facts": str, "options": str},
        ("night", "log", "build"),
    ),
    "problems": (
        {"night": int, "log": int, "build": int, "problem": int, **_PROBLEM},
        ("night", "log", "build", "problem"),
    ),
}
"""Each table's columns, and its key."""


class Identity(NamedTuple):
    """What tells a second run on one night from the next night."""

    paths: str
    places: str
    """The same paths, made absolute."""
    digest: str
    written: float
    """When the last of its files was."""


def identity_of(paths: Sequence[str], files: Sequence[str], logs: Sequence[LogRecord]) -> Identity:
    content = json.dumps(sorted((log.name, log.digest) for log in logs))
    return Identity(
        json.dumps(sorted(map(os.path.normpath, paths))),
        json.dumps(sorted(map(os.path.realpath, paths))),
        hashlib.sha256(content.encode()).hexdigest(),
        max((os.path.getmtime(file) for file in files if os.path.isfile(file)), default=0.0),
    )


def is_database(path: str) -> bool:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        return file.read(len(DATABASE)) == DATABASE


class _Connection(sqlite3.Connection):
    """Before 4.0, sqlite-utils commits after every batch of rows by leaving a `with`."""

    def __exit__(self, *_: Any) -> Any:
        return False


class History:
    def __init__(self, path: str) -> None:
        self.path = path

    def check(self) -> None:
        """Refuse a file that cannot take a night, before the night is read."""
        if os.path.exists(self.path):
            with self._transaction("rw") as connection:
                self._has_tables(connection)
        elif not os.path.isdir(folder := os.path.dirname(self.path) or "."):
            raise TrtdocError(f"{self.path}: there is no folder {folder}")

    def night_before(self, identity: Identity) -> tuple[list[LogRecord] | None, bool]:
        """The last night before this one, if there is any, and whether the history has this one already."""
        if not os.path.exists(self.path):
            return None, False
        with self._transaction("rw") as connection:  # to roll back what a killed run left
            if not self._has_tables(connection):
                return None, False
            own = _number_of(identity, connection)
            query = "select max(night) from nights where ?1 is null or night < ?1"
            [night] = connection.execute(query, [own]).fetchone()
            return None if night is None else _logs_of(night, connection), own is not None

    def add(self, identity: Identity, logs: Sequence[LogRecord]) -> None:
        """A night that is there already keeps its place, and gets the new diagnosis."""
        from sqlite_utils import Database

        with self._transaction("rwc", "immediate") as connection:
            db: Any = Database(connection)
            if not self._has_tables(connection):
                for name, (columns, key) in _TABLES.items():
                    db[name].create(columns, pk=key if key[1:] else key[0])
                db.execute(f"pragma application_id = {APPLICATION}")
                db.execute(f"pragma user_version = {VERSION}")
            night = _number_of(identity, connection)
            if night is None:
                added = datetime.now(timezone.utc).isoformat(timespec="seconds")
                night = db["nights"].insert({"added": added, **identity._asdict()}).last_rowid
            for name in ("logs", "builds", "problems"):
                db.execute(f"delete from {name} where night = ?", [night])
                db[name].insert_all(row for table, row in _rows(night, logs) if table == name)

    @contextmanager
    def _transaction(self, mode: str, kind: str = "deferred") -> Iterator[sqlite3.Connection]:
        """Closing the connection undoes a transaction that did not reach its end."""
        address = f"{Path(self.path).absolute().as_uri()}?mode={mode}"
        try:
            with closing(sqlite3.connect(address, 0.2, isolation_level=None, uri=True, factory=_Connection)) as db:
                _patiently(db, f"begin {kind}")
                _patiently(db, "select count(*) from sqlite_master")
                yield db
                _patiently(db, "commit")
        except sqlite3.Error as error:
            raise TrtdocError(f"{self.path}: cannot be used as a history ({error})") from None

    def _has_tables(self, connection: sqlite3.Connection) -> bool:
        """False for a database with nothing in it. Anyone else's is refused."""
        application, version, tables = (
            connection.execute(query).fetchone()[0]
            for query in ("pragma application_id", "pragma user_version", "select count(*) from sqlite_master")
        )
        if application != APPLICATION and (application or version or tables):
            raise TrtdocError(f"{self.path}: this database is not a history of trtdoc's; name another file")
        if version > VERSION:
            raise TrtdocError(
                f"{self.path}: a newer trtdoc wrote this history (format {version}; this one knows {VERSION}); upgrade"
            )
        return bool(application)


def _patiently(connection: sqlite3.Connection, statement: str) -> None:
    """Wait for another run in short spells, since Ctrl-C cannot end SQLite's own waiting."""
    for spells_left in reversed(range(WAIT_SECONDS * 5)):
        try:
            connection.execute(statement).fetchall()
            return
        except sqlite3.OperationalError as error:
            if "locked" not in str(error) or not spells_left:
                raise


def _number_of(identity: Identity, connection: sqlite3.Connection) -> int | None:
    """Logs that have an older night's bytes, and were written since, are a new night that went the same way."""
    query = """
        select max(night) from nights where digest = :digest and (paths = :paths or places = :places)
        and (written = :written or night = (select max(night) from nights))
    """
    number: int | None = connection.execute(query, identity._asdict()).fetchone()[0]
    return number


def _rows(night: int, logs: Sequence[LogRecord]) -> Iterator[tuple[str, dict[str, Any]]]:
    for log_number, log in enumerate(logs, 1):
        place = {"night": night, "log": log_number}
        yield "logs", place | _columns(log, "builds")
        for build_number, build in enumerate(log.builds, 1):
            yield "builds", place | {"build": build_number} | _columns(build, "problems")
            for number, problem in enumerate(build.problems, 1):
                yield "problems", place | {"build": build_number, "problem": number} | _columns(problem, "fix")


def _columns(record: LogRecord | BuildRecord | Problem, left_out: str) -> dict[str, Any]:
    return {
        name: json.dumps(value) if isinstance(value, dict) else storable(value) if isinstance(value, str) else value
        for name, value in record._asdict().items()
        if name != left_out
    }


def _logs_of(night: int, connection: sqlite3.Connection) -> list[LogRecord]:
    def rows(table: str) -> Iterator[Any]:
        columns, key = _TABLES[table]
        query = f"select {', '.join(columns)} from {table} where night = ? order by {', '.join(key)}"
        return (row[1:] for row in connection.execute(query, [night]))

    problems: dict[tuple[int, int], list[Problem]] = {}
    for log, build, _, *values in rows("problems"):
        typed: list[Any] = [
            bool(one) if kind is bool else one for one, kind in zip(values, _PROBLEM.values(), strict=True)
        ]
        problems.setdefault((log, build), []).append(Problem(*typed))
    builds: dict[int, list[BuildRecord]] = {}
    for log, build, outcome, model, facts, options in rows("builds"):
        own = tuple(problems.pop((log, build), ()))
        builds.setdefault(log, []).append(BuildRecord(outcome, model, json.loads(facts), json.loads(options), own))
    return [
        LogRecord(path, name, source, outcome, tuple(builds.pop(log, ())), digest, error)
        for log, path, name, source, outcome, digest, error in rows("logs")
    ]
