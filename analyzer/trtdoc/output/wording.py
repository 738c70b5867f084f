"""Phrases that every form of a report shares."""

from typing import Any

from trtdoc.diagnosis.findings import short_name
from trtdoc.diagnosis.report import Advice, Build, Finding, Quote, Report
from trtdoc.output.screen import abridged

SHOWN_NAMES = 6
UNEXPLAINED = "The log says that the run failed, but not why. Its errors go to standard error: add 2>&1."


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def headline(finding: Finding) -> str:
    return finding.cause or finding.title


def level(finding: Finding) -> str:
    return {"root": "error", "consequence": "follows", "harmless": "harmless"}.get(finding.role, finding.role)


def label(finding: Finding) -> str:
    return f"{level(finding)}[{finding.id or 'unknown'}]"


def environment(build: Build) -> list[str]:
    model = build.model and short_name(build.model.replace("\\", "/").rpartition("/")[2])
    version = build.tensorrt and f"TensorRT {build.tensorrt}".replace(" RTX", "-RTX")
    return [part for part in (model, build.tool, version, build.gpu) if part]


def evidence(advice: Advice) -> str:
    return f"reproduced on {', '.join(advice.reproduced_on)}" if advice.reproduced_on else advice.evidence


def support(advice: Advice, finding: Finding) -> str:
    """A remedy's evidence, after the number of the cause that it is for where the log leaves several open."""
    if finding.candidates[1:] and advice.cause in finding.candidates:
        return f"for {finding.candidates.index(advice.cause) + 1}: {evidence(advice)}"
    return evidence(advice)


def likeliest(finding: Finding) -> str | None:
    return f"Most likely: {finding.candidates[0]}." if len(finding.candidates) == 1 else None


def suspects(finding: Finding) -> list[str]:
    return [f"Also suspect: {sentence}" for sentence in finding.suspects]


def shell_lines(advice: Advice) -> list[str]:
    return advice.shell_lines


def settling_command(build: Build, path: str) -> list[str] | None:
    """The `explain` that would look at what can tell the causes apart."""
    subjects = {subject for root in build.roots for subject in root.look_at}
    options = {
        "model": ["--model", build.model or "<model.onnx>"],
        "engine": ["--engine", build.context.get("engine") or "<model.engine>"],
        "machine": ["--here"],
    }
    words = [word for subject, option in options.items() if subject in subjects for word in option]
    return ["trtdoc", "explain", "<log>" if path == "-" else path, *words] if words else None


def repeats(finding: Finding) -> str | None:
    """Where a folded finding occurs."""
    if finding.count < 2:
        return None
    if len(finding.operators) > 1:
        by_operator = ", ".join(f"{count} {op}" for op, count in finding.operators.items())
        return f"{counted(finding.count, 'node')}: {by_operator}."
    if len(finding.names) < 2:
        return None if finding.count == 2 else f"Printed {finding.count} times."
    names = [short_name(name, 36) for name in finding.names[:SHOWN_NAMES]]
    more = finding.count - len(names) if len(finding.names) > SHOWN_NAMES else 0
    return f"{finding.count} times: {', '.join(names)}{f' and {more} more' if more else ''}."


def reportable(report: Report) -> list[Finding]:
    """The root causes and the warnings that matter: what a CI system is told of."""
    findings = []
    for build in report.builds:
        if build.outcome == "failed" and not build.roots:
            line = build.last_line
            findings.append(Finding(None, False, "root", line, [line], 1, "The run failed", UNEXPLAINED))
        findings += [finding for finding in build.findings if finding.role in ("root", "warning")]
    return findings


def gist(finding: Finding) -> str:
    """What happened, in the user's own terms where the entry has them."""
    if finding.observed:
        return " ".join(filter(None, [finding.observed[0], finding.summary]))
    return " ".join(filter(None, [likeliest(finding), finding.summary or abridged(finding.said, 320)]))


def inside(place: dict[str, Any] | None) -> str:
    """The file of a zip and the cell of a notebook that a line is in."""
    place = place or {}
    return ", ".join(filter(None, [place.get("file"), f"cell {place['cell']}" if "cell" in place else None]))


def shown_line(quoted: Quote) -> int:
    """A notebook shows no line of its file, so its reader is given that of the cell's output."""
    return int(quoted.place["line"]) if quoted.place else quoted.line


def whereabouts(finding: Finding) -> list[str]:
    return [f"in {inside(finding.place)}, line {finding.place['line']}"] if finding.place else []


def first_fix(finding: Finding) -> list[str]:
    return [
        line
        for advice in finding.remedies[:1]
        for line in (f"fix: {advice.summary}", *shell_lines(advice), *advice.python)
    ]


def brief(finding: Finding) -> list[str]:
    return [gist(finding), *whereabouts(finding), *first_fix(finding)]
