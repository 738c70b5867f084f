"""A report as one screen of text."""

from trtdoc.builds.commands import quote
from trtdoc.diagnosis.findings import short_name
from trtdoc.diagnosis.report import Advice, Build, Finding, Report
from trtdoc.output import wording
from trtdoc.output.screen import Screen

_OUTCOMES = {"failed": ("FAILED", "red"), "succeeded": ("PASSED", "green"), "unknown": ("NO FAILURE FOUND", "yellow")}
_ROLE_STYLES = {"root": "red", "warning": "yellow"}
REMEDIES = 3
WARNINGS = 5


def render_text(
    report: Report, *, width: int = 80, colour: bool = False, everything: bool = False, named: bool = False
) -> str:
    """`everything` shows what is hidden by default; `named` puts the log's path first."""
    screen = Screen(width, colour)
    if named:
        screen.verbatim(f"── {report.path}", style="bold")
    for note in report.notes:
        screen.say(note, "note: ", lead_style="bold")
    screen.blank()
    for number, build in enumerate(report.builds, 1):
        shown = shown_findings(build, everything)
        write_outcome(screen, build, report, number)
        for finding in shown:
            screen.blank()
            write_finding(screen, finding, everything)
        screen.blank()
        write_next_steps(screen, build, report, shown)
        screen.blank()
    return screen.text()


def write_outcome(screen: Screen, build: Build, report: Report, number: int) -> None:
    word, style = _OUTCOMES[build.outcome]
    place = f"build {number} of {len(report.builds)}, from line {build.first_line}" if report.builds[1:] else ""
    screen.say(" · ".join(filter(None, [*wording.environment(build), place])), f"{word}  ", lead_style=style)
    if build.outcome == "failed" and not build.roots:
        screen.say(wording.UNEXPLAINED if report.exit_status is None else _silent_failure(build, report.exit_status))
    elif build.outcome == "unknown":
        screen.say("The log shows no error, and no sign that the build finished.")


def write_next_steps(screen: Screen, build: Build, report: Report, shown: list[Finding]) -> None:
    command = _confirm_command(build, report)
    if command and not any(line.endswith(screen.paint(quote(command), "cyan")) for line in screen.lines):
        screen.verbatim(quote(command), "Try it:  ")
    if command := wording.settling_command(build, report.path):
        screen.verbatim(quote(command), "Settle:  ")
    if lead := next((finding.id for finding in shown if finding.id), None):
        screen.verbatim(f"trtdoc show {lead}", "More:    ")
    if hidden := _hidden([finding for finding in build.findings if not any(finding is other for other in shown)]):
        screen.say(f"{hidden} (--all)", "Hidden:  ")


def shown_findings(build: Build, everything: bool) -> list[Finding]:
    if everything:
        return build.findings
    if build.outcome == "failed" and build.roots:
        return build.roots
    warnings = [finding for finding in build.findings if finding.role == "warning"]
    # With nothing else to say, a harmless message is presumably what was asked about.
    return warnings[:WARNINGS] or (build.findings[:REMEDIES] if build.outcome == "unknown" else [])


def _hidden(findings: list[Finding]) -> str:
    nouns = {"consequence": "follow-on error", "warning": "warning", "harmless": "harmless warning"}
    counts = {noun: sum(finding.count for finding in findings if finding.role == role) for role, noun in nouns.items()}
    return ", ".join(wording.counted(count, noun) for noun, count in counts.items() if count)


def _silent_failure(build: Build, status: int) -> str:
    if build.recorded and build.recorded.result == "no-engine":
        return "The builder returned no engine, and TensorRT did not say why."
    return f"The command exited with status {status}, and nothing that it printed says why."


def _confirm_command(build: Build, report: Report) -> list[str] | None:
    if build.outcome != "failed" or not any(
        advice.action for root in build.roots for advice in root.remedies[:REMEDIES]
    ):
        return None
    if build.command:
        return ["trtdoc", "confirm", "--", *build.command]
    if build.recorded and report.command:
        return ["trtdoc", "confirm", "--", *report.command]
    log = [] if report.path == "-" else [report.path]
    return ["trtdoc", "confirm", *log, "--model", build.model] if build.model else None


def _quotes(screen: Screen, finding: Finding) -> None:
    digits = max(5, len(str(max(finding.lines, default=0))) + 1)
    inside = ""
    for quoted in finding.quotes:
        if wording.inside(quoted.place) != inside:
            inside = wording.inside(quoted.place)
            screen.say(f"in {inside}", "  ", style="dim")
        text = quoted.text
        for name in finding.names:
            text = text.replace(name, short_name(name))
        screen.clipped(text, f"{wording.shown_line(quoted):>{digits}} │ ", rows=4 if quoted.line == finding.line else 2)


def write_finding(screen: Screen, finding: Finding, everything: bool) -> None:
    style = _ROLE_STYLES.get(finding.role, "bold")
    screen.say(wording.headline(finding), f"{wording.label(finding)}: ", style="bold", lead_style=style, hang=2)
    _quotes(screen, finding)
    for sentence in finding.observed:
        screen.say(sentence, " seen │ ", lead_style="dim")
    if finding.role in ("evidence", "consequence"):
        return
    fuzzy = "The wording differs from the entry's, so this match is not certain." if finding.match == "fuzzy" else None
    decided = f"Decided by: {'; '.join(finding.because)}." if finding.because and not finding.summary else None
    meaning = [wording.likeliest(finding), finding.summary or finding.explanation, wording.repeats(finding)]
    for sentence in filter(None, [*meaning, decided, fuzzy]):
        screen.say(sentence, "  ")
    if finding.candidates[1:]:
        screen.say("The log does not say which of these it is:", "  ")
        for number, candidate in enumerate(finding.candidates, 1):
            screen.say(candidate, f"  {number}. ")
    if finding.settle:
        screen.say(finding.settle, "  To tell: ", hang=2)
    for sentence in wording.suspects(finding):
        screen.say(sentence, "  ")
    _remedies(screen, finding, everything)
    if finding.similar:
        screen.say(", ".join(finding.similar), "  Only similar, not this message: ", hang=4)
    if finding.search:
        screen.verbatim(finding.search, "  Search: ")


def _remedies(screen: Screen, finding: Finding, everything: bool) -> None:
    count = None if everything else REMEDIES if finding.role == "root" else 2
    if finding.remedies:
        screen.blank()
    for number, advice in enumerate(finding.remedies[:count]):
        lead = "  or   " if number else "  ok   " if advice.kind == "ignore" else "  fix  "
        _advice(screen, advice, lead, wording.support(advice, finding))
    for myth in finding.myths[: None if everything else 1]:
        screen.say(myth, "  not  ", lead_style="yellow")


def _advice(screen: Screen, advice: Advice, lead: str, support: str) -> None:
    margin = " " * len(lead)
    screen.say(advice.summary, lead, lead_style="green", tail=support)
    for line in wording.shell_lines(advice):
        screen.verbatim(line, margin)
    if advice.place:
        screen.verbatim(str(advice.place), margin, style="bold")
    screen.code(advice.python, margin)
    for remark in filter(None, [advice.note, advice.cost and f"Cost: {advice.cost}"]):
        screen.say(remark, margin, style="dim")
