"""Opens a file, or the files of an archive one by one, and diagnoses each. Runs in a worker."""

import hashlib
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from trtdoc.diagnosis.analysis import diagnose
from trtdoc.diagnosis.outcome.gate import Gate
from trtdoc.diagnosis.report import Build, Report
from trtdoc.diagnosis.situation import Hints
from trtdoc.errors import TrtdocError
from trtdoc.knowledge.base import KnowledgeBase, open_knowledge
from trtdoc.knowledge.config import Config
from trtdoc.log.saved.archives import members_of
from trtdoc.log.saved.chunks import NotALog, chunks_from, peek
from trtdoc.log.source import chunks_of
from trtdoc.summary.records import UNREADABLE, LogRecord, builds_of
from trtdoc.summary.walking import Input, cannot_be_a_log, is_named_as_a_log

DEPTH = 3
"""Archives inside one another that are opened."""
SKIPPED = "skipped"
_OWN_REPORT = re.compile(rb'\s*\{\s*"schema": \d+,\s*"(?:logs|totals|verdict|files)"|[\w :#]{1,24} \d+ logs? \xc2\xb7 ')
_JSON_MEMBER = re.compile(r'"[\w-]+" ?: ?"')
DATABASE = b"SQLite format 3\0"


class Rules(NamedTuple):
    """The options that decide how a log is read and judged."""

    folders: list[Path]
    config: Config
    hints: Hints
    encoding: str | None
    fail_on: str | None
    ignore: list[str]
    ignore_paths: list[str]
    require_success: bool | None
    digests: bool

    def gate(self, kb: KnowledgeBase) -> Gate:
        return Gate(self.config, kb, Path.cwd(), self.fail_on, self.ignore, self.ignore_paths, self.require_success)


class Item(NamedTuple):
    """A file, or a file in an archive."""

    path: str
    name: str
    source: int
    member: bool = False
    given: bool = False
    """The user named it, so it has to be a log."""

    def record(self, outcome: str, error: str | None = None) -> LogRecord:
        return LogRecord(
            storable(self.path), storable(self.name), self.source, outcome, error=error and storable(error)
        )


def storable(text: str) -> str:
    """A file's name may hold bytes that are not text."""
    return text.encode(errors="backslashreplace").decode()


def item_of(given: Input) -> Item:
    return Item(given.path, given.name or os.path.basename(given.path), given.source, given=not given.name)


class Reader:
    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._kb = open_knowledge(rules.folders)
        self._gate = rules.gate(self._kb)
        self._input: Input | None = None
        self._items: Iterator[tuple[Item, Iterator[bytes]]] = iter(())
        self._passed = 0
        self._item, self._chunks = Item("", "", 0), iter(list[bytes]())

    def open(self, given: Input, number: int) -> Item | None:
        """Go on to this item of a file; None if it has no more."""
        if given != self._input or number < self._passed:
            chunks = chunks_from(sys.stdin.buffer) if given.path == "-" else chunks_of(given.path)
            self._input, self._items, self._passed = given, _items(item_of(given), chunks, DEPTH), 0
        for item, content in self._items:
            self._passed += 1
            if self._passed > number:
                self._item, self._chunks = item, content
                return item
        self._input = None
        return None

    def read(self) -> LogRecord:
        """The record of the item that was opened last."""
        item = self._item
        expected = item.given or is_named_as_a_log(item.name)
        try:
            return self._diagnosed(item, self._chunks, expected)
        except NotALog as error:
            may_be_binary = not expected or (item.name.endswith(".out") and not item.given)  # a program, or its outputs
            return item.record(SKIPPED) if may_be_binary else item.record(UNREADABLE, str(error))
        except TrtdocError as error:
            return item.record(UNREADABLE, str(error))

    def _diagnosed(self, item: Item, chunks: Iterator[bytes], expected: bool) -> LogRecord:
        rules, digest = self._rules, hashlib.sha256()
        head, chunks = peek(chunks, 200)
        if head.startswith(DATABASE) and item.given:
            raise TrtdocError(f"{item.path}: this is a database, not a log; give a history to --since or --db")
        if head.startswith(DATABASE) or (_OWN_REPORT.match(head) and not item.given):
            return item.record(SKIPPED)

        def digested() -> Iterator[bytes]:
            for chunk in chunks:
                digest.update(chunk)
                yield chunk

        tensorrt, tool, _ = rules.hints
        content = digested() if rules.digests else chunks
        report = diagnose(content, self._kb, item.path, tensorrt=tensorrt, tool=tool, encoding=rules.encoding)
        if not expected and not _shows_a_build(report, item.name):
            return item.record(SKIPPED)
        narrowed = self._gate.narrow(report)
        builds = builds_of(report, narrowed, self._kb)
        return item.record(narrowed.outcome)._replace(builds=builds, digest=digest.hexdigest() if rules.digests else "")


def _shows_a_build(report: Report, name: str) -> bool:
    """Whether a file that is not named as a log is one. A list of requirements names TensorRT too."""
    builds = report.builds if report.from_tensorrt else []
    if name.lower().endswith(".json"):  # mostly results and settings, which may speak of an error
        builds = [build for build in builds if build.tool and not _is_only_told(build)]
    return any(build.findings or build.outcome != "unknown" or build.model or build.command for build in builds)


def _is_only_told(build: Build) -> bool:
    """Whether every finding is still a member of a JSON object. A log's lines would have been taken out of it."""
    return bool(build.findings) and all(_JSON_MEMBER.search(finding.message) for finding in build.findings)


def _items(item: Item, chunks: Iterator[bytes], depth: int) -> Iterator[tuple[Item, Iterator[bytes]]]:
    """Whatever goes wrong with an archive is raised on reading one more item, which stands for the archive."""
    if not item.given and cannot_be_a_log(item.name):
        yield item, _raising(NotALog(item.path, "named as something else"))
        return
    try:
        members, chunks = members_of(chunks, item.path, None if item.member else item.path)
        if members is None:
            yield item, chunks
        elif not depth:
            raise TrtdocError(f"{item.path}: it is over the limit of {DEPTH} archives inside one another")
        for inner, content in members or ():
            inner = inner.replace("\\", "/").removeprefix("./").lstrip("/")
            name = inner if item.given else f"{item.name}/{inner}"
            yield from _items(Item(f"{item.path}/{inner}", name, item.source, member=True), content, depth - 1)
    except TrtdocError as error:
        yield item._replace(member=True), _raising(error)


def _raising(error: TrtdocError) -> Iterator[bytes]:
    yield from ()
    raise error


_worker: list[Reader] = []
"""In a worker's process, its one reader."""


def begin(rules: Rules) -> None:
    _worker[:] = [Reader(rules)]


def open_item(given: Input, number: int) -> Item | None:
    return _worker[0].open(given, number)


def read_item() -> LogRecord:
    return _worker[0].read()
