"""Shares the files among a process for each core. One that dies costs only the file that it was reading."""

import math
import os
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from itertools import chain, count
from pathlib import Path
from typing import Any

from trtdoc.errors import TrtdocError
from trtdoc.running.sandbox import Sandbox
from trtdoc.summary import reading
from trtdoc.summary.reading import Item, Rules, item_of
from trtdoc.summary.records import UNREADABLE, LogRecord
from trtdoc.summary.walking import Input, is_named_as_a_log

Progress = Callable[[int, int, int], None]
"""Called a few times a second with the logs read, the files finished, and the files in all."""
_PROGRESS_SECONDS = 0.2
_SMALL_LOG, _SMALL_ARCHIVE = 1 << 18, 1 << 10


def allowed_cores() -> int:
    """Those that this process may run on, and that its container has time for."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        cores = min(cores, math.ceil(int(quota) / int(period)))
    return cores


class _Job:
    """One file. Several workers can take the items of an archive, each reading past those that others took."""

    def __init__(self, given: Input) -> None:
        self.given = given
        self.numbers = count()
        self.records: dict[int, LogRecord] = {}
        self.finished = False

    def fail(self, number: int, item: Item, error: object) -> None:
        self.records[number] = item.record(UNREADABLE, f"{item.path}: {error}")

    def results(self) -> list[LogRecord]:
        """The damage to an archive may be met by every worker, and is told once."""
        records: list[LogRecord] = []
        for _, record in sorted(self.records.items()):
            if not (record.error and records and records[-1].error == record.error):
                records.append(record)
        return records


def read_all(
    inputs: Sequence[Input], rules: Rules, jobs: int | None = None, progress: Progress | None = None
) -> list[list[LogRecord]]:
    """The records of each input, in order."""
    work = [_Job(given) for given in inputs]
    for job in work:
        _finish_here(job, rules)
    waiting = [job for job in work if not job.finished]
    crew = _Crew(waiting, rules)
    size = math.ceil(min(jobs or allowed_cores(), sum(_workers_for(job.given) for job in waiting)))
    with ThreadPoolExecutor(size or 1) as threads:
        try:
            running = [threads.submit(crew.work) for _ in range(size)]
            while wait(running, _PROGRESS_SECONDS).not_done:
                if progress:
                    progress(crew.logs_read, sum(job.finished for job in work), len(work))
        finally:
            crew.cancelled.set()
    for one in running:
        one.result()
    return [job.results() for job in work]


def _workers_for(given: Input) -> float:
    """How many a file could keep busy. Starting one takes as long as reading several small logs."""
    size = os.path.getsize(given.path) if os.path.isfile(given.path) else 0
    if size > _SMALL_ARCHIVE and not is_named_as_a_log(given.path):
        return math.inf
    return 1 if size > _SMALL_LOG else 1 / 8


def _finish_here(job: _Job, rules: Rules) -> None:
    """Deal with what needs no worker, and with a pipe, which only this process has."""
    given, item = job.given, item_of(job.given)
    if given.error:
        job.records[0] = item.record(UNREADABLE, given.error)
    elif given.name and reading.cannot_be_a_log(given.name):
        job.records[0] = item.record(reading.SKIPPED)
    elif _is_a_stream(given.path):
        reader = reading.Reader(rules)
        while reader.open(given, number := next(job.numbers)):
            job.records[number] = reader.read()
    else:
        return
    job.finished = True


def _is_a_stream(path: str) -> bool:
    return (
        path == "-" or path.startswith(("/dev/std", "/dev/fd/")) or (os.path.exists(path) and not os.path.isfile(path))
    )


class _Crew:
    def __init__(self, jobs: list[_Job], rules: Rules) -> None:
        self._jobs, self._unclaimed = jobs, iter(jobs)
        self._rules = rules
        self._shared: dict[Any, Any] = {}
        self.cancelled = threading.Event()
        self.logs_read = 0

    def work(self) -> None:
        """Keep one process busy: with files of its own, and then with what is left of the others' archives."""
        with closing(Sandbox(math.inf, self._check, [reading.__name__], "read it")) as worker:
            worker.call(reading.begin, self._rules)
            for job in chain(self._unclaimed, self._jobs):
                while not job.finished:
                    self._check()
                    self._take_next(job, worker)

    def _check(self) -> None:
        if self.cancelled.is_set():
            raise CancelledError

    def _take_next(self, job: _Job, worker: Sandbox) -> None:
        number, item = next(job.numbers), None
        try:
            item = worker.call(reading.open_item, job.given, number)
            job.finished |= item is None or not item.member
            if item:
                job.records[number] = self._compact(worker.call(reading.read_item))
                self.logs_read += job.records[number].outcome != reading.SKIPPED
        except TrtdocError as error:
            job.finished |= item is None
            job.fail(number, item or item_of(job.given), error)
            worker.call(reading.begin, self._rules)

    def _compact(self, value: Any) -> Any:
        """The same value, sharing what earlier records also had. A night's logs say much the same."""
        if isinstance(value, str):
            return sys.intern(value)
        if isinstance(value, dict):
            items = tuple((key, self._compact(item)) for key, item in value.items())
            return self._shared.setdefault(repr(items), dict(items))
        if isinstance(value, tuple):
            return tuple.__new__(type(value), map(self._compact, value))
        return value
