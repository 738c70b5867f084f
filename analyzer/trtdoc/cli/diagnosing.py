"""The work of `explain` and `check`, apart from typer. Each returns the exit status."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from trtdoc.cli.inputs import log_names, passed_through, read_log
from trtdoc.cli.services import complain, knowledge, screen_width, use_colour
from trtdoc.diagnosis.analysis import diagnose
from trtdoc.diagnosis.observations import Witness
from trtdoc.diagnosis.report import Report
from trtdoc.diagnosis.situation import Hints, checked_hints
from trtdoc.errors import TrtdocError
from trtdoc.knowledge.base import KnowledgeBase
from trtdoc.knowledge.config import find_config
from trtdoc.log.source import checked_encoding
from trtdoc.output.formats import render


def _reports(
    names: list[str],
    base: KnowledgeBase,
    hints: Hints,
    encoding: str | None,
    tee: BinaryIO | None = None,
    witness: Witness | None = None,
) -> list[Report]:
    """One log that cannot be read is reported, and does not hide the others."""
    reports = []
    for name in names:
        try:
            with passed_through([name], tee):
                chunks = read_log(name, tee)
                reports.append(
                    diagnose(
                        chunks, base, name, tensorrt=hints.tensorrt, tool=hints.tool, encoding=encoding, witness=witness
                    )
                )
        except TrtdocError as error:
            complain(error)
    return reports


def explain(
    logs: list[str] | None,
    form: str = "text",
    everything: bool = False,
    tee: bool = False,
    tensorrt: str | None = None,
    tool: str | None = None,
    kb: list[Path] | None = None,
    encoding: str | None = None,
    model: str | None = None,
    engine: str | None = None,
    here: bool = False,
    redact: bool = False,
) -> int:
    names = log_names(logs, "explain")
    # A report for a program, or one that is to be sent, must be alone on standard output.
    copy = (sys.stdout if form == "text" and not redact else sys.stderr).buffer if tee else None
    with passed_through(names, copy):
        hints, base, encoding = checked_hints(tensorrt, tool), knowledge(kb), checked_encoding(encoding)
        witness = None
        if model or engine or here:
            from trtdoc.inspection.witness import Inspecting

            witness = Inspecting(base, complain, model=model, engine=engine, here=here)
    reports = _reports(names, base, hints, encoding, copy, witness)
    if redact:
        from trtdoc.redaction.reports import redacted

        reports = redacted(reports, base)
    if reports:
        sys.stdout.write(render(form, reports, base, width=screen_width(), colour=use_colour(), everything=everything))
    return 2 if len(reports) < len(names) else int(any(report.outcome == "failed" for report in reports))


def check(
    logs: list[str] | None,
    form: str = "text",
    fail_on: str | None = None,
    ignore: Sequence[str] = (),
    ignore_paths: Sequence[str] = (),
    tensorrt: str | None = None,
    tool: str | None = None,
    kb: list[Path] | None = None,
    encoding: str | None = None,
    require_success: bool | None = None,
) -> int:
    from trtdoc.diagnosis.outcome.gate import Gate
    from trtdoc.output.terse import render_terse

    names, hints, base = log_names(logs, "check"), checked_hints(tensorrt, tool), knowledge(kb)
    gate = Gate(find_config(), base, Path.cwd(), fail_on, ignore, ignore_paths, require_success)
    reports = [gate.narrow(report) for report in _reports(names, base, hints, checked_encoding(encoding))]
    stopped = [report for report in reports if report.builds]
    if form == "text":
        sys.stdout.write("".join(render_terse(report, use_colour()) for report in stopped))
    else:
        sys.stdout.write(render(form, reports if form == "json" else stopped, base))
    return 2 if len(reports) < len(names) else int(bool(stopped))
