"""What the page's worker calls: a log in, and what `trtdoc explain` says of it out."""

import json
from collections.abc import Iterable
from typing import Any

from trtdoc.catalogue.diagnosing.links import choice_of, links_of
from trtdoc.catalogue.diagnosing.rows import Rows
from trtdoc.diagnosis.analysis import diagnose
from trtdoc.diagnosis.report import Finding, Report
from trtdoc.diagnosis.situation import checked_hints
from trtdoc.errors import TrtdocError
from trtdoc.knowledge.base import KnowledgeBase
from trtdoc.output import text
from trtdoc.output.json_report import render_json
from trtdoc.output.safe import printable


def answer(kb: KnowledgeBase, chunks: Iterable[bytes], name: str, tensorrt: str = "", tool: str = "") -> str:
    """As JSON: the rows to draw, without and with `--all`, and the report; or why the file was `refused`."""
    try:
        hints = checked_hints(tensorrt or None, tool or None)
        report = diagnose(chunks, kb, name, tensorrt=hints.tensorrt, tool=hints.tool)
    except TrtdocError as error:
        return json.dumps({"refused": printable(str(error))})
    return json.dumps(_shown(report, kb))


def _shown(report: Report, kb: KnowledgeBase) -> dict[str, Any]:
    brief, whole = (_builds(report, kb, everything) for everything in (False, True))
    return {
        "notes": [printable(note) for note in report.notes],
        "builds": brief,
        "all": None if whole == brief else whole,
        "known": any(finding.id for build in report.builds for finding in build.findings),
        "json": render_json([report]),
    }


def _builds(report: Report, kb: KnowledgeBase, everything: bool) -> list[dict[str, Any]]:
    builds = []
    for number, build in enumerate(report.builds, 1):
        findings = text.shown_findings(build, everything)
        head, body = Rows(), [_finding(finding, kb, everything) for finding in findings]
        text.write_outcome(head, build, report, number)
        steps = Rows()
        steps.lines = [line for screen in body for line in screen.lines]
        text.write_next_steps(steps, build, report, findings)
        parts = {"head": head.rows, "findings": [screen.rows for screen in body], "steps": steps.rows}
        builds.append({"outcome": build.outcome, "choice": choice_of(build), **parts})
    return builds


def _finding(finding: Finding, kb: KnowledgeBase, everything: bool) -> Rows:
    screen = Rows(links_of(finding, kb))
    text.write_finding(screen, finding, everything)
    return screen
