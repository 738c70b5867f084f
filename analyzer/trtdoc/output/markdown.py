"""A report as Markdown, for a job summary or a bug report."""

import re
from urllib.parse import quote as quote_url

from trtdoc.builds.commands import quote
from trtdoc.diagnosis.report import Advice, Build, Finding, Report
from trtdoc.output import wording
from trtdoc.output.safe import printable
from trtdoc.output.screen import abridged

_MARKUP = re.compile(r"[\\`*_\[\]<>|~&#!@$]|(?<=\w):(?=//)|(?<=www)\.")
_CODE_SPAN = re.compile(r"`([^`]+)`")
_OUTCOMES = {"failed": "Failed", "succeeded": "Passed", "unknown": "No failure found"}


def escape(text: str) -> str:
    """Text with its code spans kept, in which nothing else is markup, a link or a mention."""
    pieces = _CODE_SPAN.split(printable(text))
    return "".join(f"`{piece}`" if index % 2 else _MARKUP.sub(r"\\\g<0>", piece) for index, piece in enumerate(pieces))


def code(text: str) -> str:
    """A code span that shows the text exactly, backticks and all."""
    text = printable(text)
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text or text != text.strip() else f"`{text or ' '}`"


def fenced(lines: list[str], language: str, margin: str = "") -> list[str]:
    lines = [printable(line) for line in lines]
    fence = "`" * max([3, *(len(run) + 1 for line in lines for run in re.findall("`+", line))])
    return [margin + line for line in (fence + language, *lines, fence)] + [""] if lines else []


def _link(address: str) -> str:
    return f"<{quote_url(address, safe=':/?&=#%+@,~')}>"


def render_markdown(report: Report) -> str:
    name = "standard input" if report.path == "-" else report.path
    lines = [f"## {_OUTCOMES[report.outcome]}: {escape(name)}", ""]
    for number, build in enumerate(report.builds, 1):
        if len(report.builds) > 1:
            lines += [f"### Build {number}, from line {build.first_line}: {_OUTCOMES[build.outcome].lower()}", ""]
        lines += _environment(build)
        for finding in build.roots or [finding for finding in build.findings if finding.role == "warning"]:
            lines += _finding(finding)
    for note in report.notes:
        lines += [f"Note: {escape(note)}", ""]
    return "\n".join(lines).rstrip("\n") + "\n"


def _environment(build: Build) -> list[str]:
    names = {"cuda": "CUDA", "driver": "Driver", "opset": "Opset", "producer": "Producer"}
    known = {"Model": build.model, "Tool": build.tool, "TensorRT": build.tensorrt, "GPU": build.gpu}
    known |= {label: build.context.get(key) for key, label in names.items()}
    lines = [f"- {label}: {escape(str(value))}" for label, value in known.items() if value]
    return [*lines, *[""] * bool(lines), *fenced([quote(build.command)] if build.command else [], "sh")]


def _finding(finding: Finding) -> list[str]:
    lines = [f"#### `{wording.label(finding)}` {escape(wording.headline(finding))}", ""]
    lines += [f"In {escape(wording.inside(finding.place))}:", ""] if finding.place else []
    lines += fenced([f"{wording.shown_line(one)}: {abridged(one.text, 2000)}" for one in finding.quotes], "text")
    meaning = [
        wording.likeliest(finding),
        *finding.observed,
        finding.summary,
        finding.explanation,
        wording.repeats(finding),
    ]
    for sentence in filter(None, [*meaning, *wording.suspects(finding)]):
        lines += [escape(sentence), ""]
    if finding.candidates[1:]:
        causes = [f"- ({number}) {escape(cause)}" for number, cause in enumerate(finding.candidates, 1)]
        lines += ["The log does not say which of these it is:", "", *causes, ""]
    if finding.settle:
        lines += [f"To tell: {escape(finding.settle)}", ""]
    for number, advice in enumerate(finding.remedies, 1):
        lines += _advice(number, advice, wording.support(advice, finding))
    for myth in finding.myths:
        lines += [f"Does not work: {escape(myth)}", ""]
    if finding.similar:
        lines += ["Only similar, not this message: " + ", ".join(f"`{name}`" for name in finding.similar), ""]
    return lines + ([f"Search: {_link(finding.search)}", ""] if finding.search else [])


def _advice(number: int, advice: Advice, support: str) -> list[str]:
    margin = " " * len(f"{number}. ")
    proof = " ".join([escape(support), *map(_link, advice.sources[:2])])
    lines = [f"{number}. {escape(advice.summary)} ({proof})", ""]
    lines += fenced(wording.shell_lines(advice), "sh", margin)
    lines += [margin + escape(str(advice.place)), ""] if advice.place else []
    lines += fenced(advice.python, "python", margin)
    for remark in filter(None, [advice.note, advice.cost and f"Cost: {advice.cost}"]):
        lines += [margin + escape(remark), ""]
    return lines
