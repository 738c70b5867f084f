import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import trtdoc
from nights import LAYERNORM, SHORT_PASS, WORKSPACE, folder, states
from trtdoc.summary import history

pytestmark = pytest.mark.usefixtures("no_workers")
FIRST = {"a.log": LAYERNORM, "b.log": SHORT_PASS}
SECOND = {"a.log": LAYERNORM, "b.log": WORKSPACE}


def sql(path, script):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        return db.execute(script).fetchall()


def dump(path):
    with closing(sqlite3.connect(path)) as db:
        return list(db.iterdump())


def test_a_history_compares_as_the_folder_did(here):
    folder(here / "n1", FIRST), folder(here / "n2", SECOND)
    trtdoc.summary("n1", db="h.db")
    found = trtdoc.summary("n2", since="h.db")
    assert found.changes and found == trtdoc.summary("n2", since="n1")


def test_one_file_in_both_options_inside_the_folder(here):
    expected = [
        [("plugin-not-found", "new", 1)],
        [("no-implementation", "new", 1), ("plugin-not-found", "still", 1)],
        [("plugin-not-found", "still", 1), ("no-implementation", "gone", 0)],
    ]
    for number, (files, wanted) in enumerate(zip([FIRST, SECOND, FIRST], expected, strict=True), 1):
        os.utime(folder(here / "n", files) / "a.log", (2e9 + number, 2e9 + number))
        assert states(trtdoc.summary("n", db="n/history", since="n/history")) == wanted
        stored = dump("n/history")
        assert states(trtdoc.summary("./n/", db="n/history", since=here / "n/history")) == wanted
        assert len(dump("n/history")) == len(stored) and sql("n/history", "select count(*) from nights") == [(number,)]


def test_the_same_bytes_in_another_folder_are_another_night(here):
    for name, status in (("mon", 1), ("tue", 0)):
        assert trtdoc.summary(folder(here / name, FIRST), db="h.db", since="h.db").exit_code == status


@pytest.mark.parametrize("first", [True, False])
def test_an_interrupt_loses_nothing_and_adds_nothing(here, monkeypatch, first):
    if not first:
        trtdoc.summary(folder(here / "n1", FIRST), db="h.db")
    stored, rows = dump("h.db"), history._rows

    def interrupted(night, logs):
        yield from rows(night, logs)
        if next(tables) == "problems":
            raise KeyboardInterrupt

    tables = iter(["logs", "builds", "problems"])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(history, "_rows", interrupted)
        trtdoc.summary(folder(here / "n2", SECOND), db="h.db")
    assert dump("h.db") == stored
    trtdoc.summary("n2", db="h.db")
    assert sql("h.db", "select count(*) from logs") == [(2 if first else 4,)]


def test_runs_at_once(here):
    trtdoc.summary(folder(here / "n", FIRST), db="one.db")
    logs = history._logs_of(1, sqlite3.connect("one.db"))
    identities = [history.identity_of([f"n{number}"], [], logs) for number in range(4)] * 2
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda identity: history.History("h.db").add(identity, logs), identities))
    assert sql("h.db", "select night, count(*) from logs group by 1") == [(night, 2) for night in (1, 2, 3, 4)]


@pytest.mark.parametrize("option", ["db", "since"])
def test_a_foreign_or_newer_database_is_refused_and_left_alone(here, option):
    trtdoc.summary(folder(here / "n", FIRST), db="newer.db")
    sql("newer.db", "pragma user_version = 2"), sql("foreign.db", "create table nights (x)")
    for name, words in (("newer.db", "a newer trtdoc"), ("foreign.db", "not a history")):
        before = (here / name).read_bytes()
        with pytest.raises(trtdoc.TrtdocError, match=words):
            trtdoc.summary("n", **{option: name})
        assert (here / name).read_bytes() == before


@pytest.mark.parametrize(
    ("name", "words"), [("n/a.log", "not a database"), ("absent/h.db", "no folder"), ("n", "cannot be used")]
)
def test_what_cannot_be_a_history(here, name, words):
    with pytest.raises(trtdoc.TrtdocError, match=words):
        trtdoc.summary(folder(here / "n", FIRST), db=name)
    assert (here / "n/a.log").read_bytes() == LAYERNORM


@pytest.mark.parametrize("column", ["id", "cause"])
def test_what_an_earlier_release_named_otherwise_is_not_new(here, column):
    trtdoc.summary(folder(here / "n1", FIRST), db="h.db")
    sql("h.db", f"update problems set {column} = 'former' where role = 'root'")
    assert states(trtdoc.summary(folder(here / "n2", FIRST), since="h.db")) == [("plugin-not-found", "still", 1)]


def test_a_name_that_is_not_text(here):
    folder(here / "n", {os.fsdecode(b"caf\xe9.log"): LAYERNORM})
    trtdoc.summary("n", db="h.db")
    found = trtdoc.summary("n", since="h.db")
    assert states(found) == [("plugin-not-found", "still", 1)] and "compared with themselves" in found.notes[0]
