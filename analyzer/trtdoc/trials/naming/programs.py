"""Runs the whole program under the recorder, and keeps what a search needs of its builds."""

import filecmp
import os
import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from trtdoc.builds.programs.recorded import RecordedBuild
from trtdoc.diagnosis.analysis import diagnose
from trtdoc.diagnosis.report import Build, Report
from trtdoc.knowledge.base import KnowledgeBase
from trtdoc.log.source import chunks_of
from trtdoc.running.child import Exit, Tick, run_child
from trtdoc.running.recording import Record, Recording, log_ending


class ProgramRun(NamedTuple):
    exit: Exit
    report: Report
    records: dict[str, Record]
    """By key, in the order in which the builds began."""

    @property
    def passed(self) -> bool:
        return self.exit.code == 0 and self.report.outcome != "failed"

    @property
    def failures(self) -> list[tuple[Record, Build]]:
        """The builds that TensorRT itself refused or died in."""
        failed = [build for build in self.report.builds if build.outcome == "failed"]
        pairs = [
            (self.records[one.recorded.key], one) for one in failed if one.recorded and one.recorded.key in self.records
        ]
        return [(record, build) for record, build in pairs if record.build.result or record.facts.get("raised")]


def run_program(
    command: Sequence[str],
    fixes: Mapping[str, Any],
    log: Path,
    kb: KnowledgeBase,
    timeout: float,
    tick: Tick | None,
    **orders: bool,
) -> ProgramRun:
    """The copies of its models stay in a folder named after the log. `orders` are further ones for the recorder."""
    folder = log.with_suffix("")
    folder.mkdir()
    recording = Recording(folder, kb.matcher.verbose_openings, fixes=dict(fixes), keep_models=True, **orders)
    try:
        ended = run_child(command, log, timeout, tick, recording.environment)
        records = recording.records()
    finally:
        recording.erase()
    with log.open("ab") as file:
        file.write(b"\n" + log_ending(records, command, ended.code))
    return ProgramRun(ended, diagnose(chunks_of(log), kb, str(log)), {one.key: one for one in records if one.key})


def model_of(record: Record, keep_in: Path) -> str | None:
    """The program's own file if it is still what was parsed, and else the recorder's copy, moved to `keep_in`."""
    own, copy = record.build.model, record.facts.get("model_copy")
    if copy is None or not os.path.isfile(copy):
        return None
    if own and os.path.isfile(own) and filecmp.cmp(own, copy, shallow=False):
        return own
    keep_in.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(Path(copy).parent, keep_in)
    return str(keep_in / Path(copy).name)


def interpreter_of(record: Record, launcher: Path) -> str:
    """The program's interpreter. If a script had set variables for it, a launcher is written that does the same."""
    python, other = str(record.facts["python"]), record.other_environment
    if not other or os.name != "posix":
        return python
    lines = [
        f"unset {name}" if value is None else f"export {name}={shlex.quote(value)}" for name, value in other.items()
    ]
    launcher.parent.mkdir(parents=True, exist_ok=True)
    launcher.write_text("\n".join(["#!/bin/sh", *lines, f'exec {shlex.quote(python)} "$@"', ""]), encoding="utf-8")
    launcher.chmod(0o755)
    return str(launcher.absolute())


def can_stand_alone(build: RecordedBuild) -> bool:
    """Whether a model and settings are all that there is to the build."""
    programs_own = build.edited or build.options.get("int8_calibrator") or len(build.profiles) > 1
    return "parse" in build.calls and not programs_own
