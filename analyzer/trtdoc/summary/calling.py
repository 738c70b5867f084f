"""The whole job: find the logs, read them, compare them with earlier ones, and add them to a history."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Literal, NamedTuple

from trtdoc.diagnosis.situation import checked_hints
from trtdoc.errors import TrtdocError
from trtdoc.knowledge.base import open_knowledge
from trtdoc.knowledge.config import find_config, team_folders
from trtdoc.log.source import checked_encoding
from trtdoc.summary.causes import causes_of, causes_since
from trtdoc.summary.changes import changes_in, has_broken, paired_builds
from trtdoc.summary.history import History, Identity, identity_of, is_database
from trtdoc.summary.pairing import pairs_of
from trtdoc.summary.reading import SKIPPED, Rules, item_of
from trtdoc.summary.records import UNREADABLE, LogRecord, in_todays_words
from trtdoc.summary.report import Log, Summary, Totals, Unreadable
from trtdoc.summary.walking import Input, inputs_under
from trtdoc.summary.workers import Progress, read_all

StrPath = str | os.PathLike[str]
Paths = Sequence[StrPath] | StrPath


class _Night(NamedTuple):
    logs: list[LogRecord]
    """Those that could not be read too."""
    skipped: list[str]
    files: list[str]
    """The files that held the logs."""


def summary(
    paths: Paths,
    *,
    since: Paths = (),
    db: StrPath | None = None,
    tensorrt: str | None = None,
    tool: str | None = None,
    kb: Paths = (),
    encoding: str | None = None,
    fail_on: Literal["error", "warning"] | None = None,
    ignore: Sequence[str] | str = (),
    ignore_paths: Sequence[str] | str = (),
    require_success: bool | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Summary:
    """Summarise the logs in files, folders and archives. The keywords are the options of `trtdoc summary`.

    A file that cannot be read is listed in the result. Raises `TrtdocError` if no log can be, or a history is refused.
    """
    if fail_on not in (None, "error", "warning"):
        raise TrtdocError(f"fail_on is 'error' or 'warning', not {fail_on!r}")
    if jobs is not None and jobs < 1:
        raise TrtdocError(f"the number of jobs must be 1 or more, not {jobs}")
    own = [] if db is None else [os.fspath(db)]
    given = [path for path in _listed(paths) if not _is_among(path, own)]
    histories = [path for path in _listed(since) if _is_among(path, own) or is_database(path)]
    earlier = [path for path in _listed(since) if path not in histories]
    for path in (*own, *histories):
        History(path).check()
    rules = Rules(
        team_folders([Path(folder) for folder in _listed(kb)]), find_config(), checked_hints(tensorrt, tool),
        checked_encoding(encoding), fail_on, _listed(ignore), _listed(ignore_paths), require_success,
        digests=bool(own or histories),
    )  # fmt: skip
    base = open_knowledge(rules.folders)
    with closing(base.db):
        rules.gate(base)  # refuses an id that no entry has
        causes = {entry.id: {cause.title for cause in entry.causes} for entry in base.entries()} if histories else {}

    besides = [path + ending for path in (*own, *histories) for ending in ("", "-journal", "-wal", "-shm")]
    ours, theirs = inputs_under(given, [*besides, *earlier]), inputs_under(earlier, [*besides, *given])
    records = read_all([*ours, *theirs], rules, jobs, progress)
    tonight, before = _night(ours, records[: len(ours)], given), _night(theirs, records[len(ours) :], earlier)
    if not any(log.error is None for log in tonight.logs):
        raise TrtdocError(_nothing_read(tonight))
    if earlier and not histories and not any(log.error is None for log in before.logs):
        raise TrtdocError(f"nothing to compare with: {_nothing_read(before)}")

    result = _summary_of(tonight, before)
    identity = identity_of(given, tonight.files, tonight.logs)
    if earlier or histories:
        stored = [
            log for path in histories for log in _stored(path, identity, tonight, _is_among(path, own), result.notes)
        ]
        stored = [in_todays_words(log, causes) for log in stored]
        _compare(result, tonight.logs, [*stored, *before.logs])
    for path in own:
        History(path).add(identity, tonight.logs)
    return result


def _listed(paths: Paths) -> list[str]:
    return [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def _is_among(path: str, others: Sequence[str]) -> bool:
    return any(os.path.realpath(path) == os.path.realpath(other) for other in others)


def _night(inputs: list[Input], records: list[list[LogRecord]], paths: list[str]) -> _Night:
    night = _Night([], [], [])
    for given, own in zip(inputs, records, strict=True):
        logs = [record for record in own if record.outcome != SKIPPED]
        night.logs.extend(logs)
        night.skipped.extend(record.path for record in own if record.outcome == SKIPPED)
        night.files.extend([given.path] if logs else [])
    sources = {log.source for log in night.logs}
    files = [os.path.join(os.path.realpath(file), "") for file in night.files] if len(sources) < len(paths) else []
    for source, path in enumerate(paths):
        # The logs of a path that lies inside another are counted for the first of the two.
        inside = os.path.join(os.path.realpath(path), "")
        if source not in sources and not any(file.startswith(inside) for file in files):
            night.logs.append(item_of(Input(path, "", source)).record(UNREADABLE, f"{path}: there is no log in it"))
    return night


def _nothing_read(night: _Night) -> str:
    if not night.logs:
        return "no log given; name files, folders or archives"
    others = len(night.logs) - 1
    return f"{night.logs[0].error}{f'; nor can {others} more be read' if others else ''}"


def _totals(logs: Sequence[LogRecord]) -> Totals:
    return Totals(**Counter(log.outcome for log in logs if not log.error))


def _summary_of(tonight: _Night, before: _Night) -> Summary:
    return Summary(
        _totals(tonight.logs),
        causes_of(tonight.logs),
        logs=[Log(log.path, log.outcome) for log in tonight.logs],
        unreadable=[Unreadable(log.path, log.error) for log in (*tonight.logs, *before.logs) if log.error],
        skipped=tonight.skipped,
    )


def _stored(path: str, identity: Identity, tonight: _Night, adding: bool, notes: list[str]) -> list[LogRecord]:
    """The night to compare with. A repeated run gets the same one as the first run did."""
    logs, has_tonight = History(path).night_before(identity)
    if logs is not None:
        return logs
    if has_tonight and not adding:
        notes.append(f"{path} has no night before these same logs, so they are compared with themselves.")
        return tonight.logs
    notes.append(f"{path} has no earlier night, so every cause is new.")
    return []


def _compare(result: Summary, tonight: list[LogRecord], before: list[LogRecord]) -> None:
    pairs = pairs_of(tonight, before)
    result.since, result.causes = _totals(before), causes_since(tonight, before, pairs)
    paired = set(pairs.values())
    names = {before[index].name for index in paired}  # with several earlier nights, the last stands for all
    result.missing = [log.path for index, log in enumerate(before) if index not in paired and log.name not in names]
    for ours, theirs in sorted(pairs.items()):
        log, earlier = tonight[ours], before[theirs]
        result.logs[ours].paired_with, result.logs[ours].was = earlier.path, earlier.outcome
        builds = paired_builds(earlier, log)
        broken = [pair for pair in builds if has_broken(pair)]
        result.broke += (
            [log.path] if broken or (earlier.outcome == "succeeded" and not log.builds and not log.error) else []
        )
        only_two = len(tonight) == len(before) == 1
        result.changes += changes_in(log, broken or (builds if only_two else []))
