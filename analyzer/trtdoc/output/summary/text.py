"""A summary as one screen of text, however many logs it has."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from trtdoc.diagnosis.findings import short_name
from trtdoc.output.safe import printable
from trtdoc.output.screen import Screen
from trtdoc.output.summary import phrases
from trtdoc.output.wording import counted
from trtdoc.summary.report import Cause, SharedFix, Summary

HEIGHT = 24
BRIEF, FULL = range(2)
"""How much is shown of a cause: a row each for its title, logs and fix; or all of those, and the lines to paste."""
_STATUS_STYLES = {"new": "red", "still": "yellow", "gone": "green", None: "red"}
_MARGIN = " " * 5
_LEAST_ROOM = 12
_CHANGES, _UNREADABLE, _OPERATORS = 6, 2, 3
"""What a full screen still has room for."""


def summary_text(
    summary: Summary, width: int = 80, colour: bool = False, everything: bool = False, height: int = HEIGHT
) -> str:
    page = _Page(summary, width, colour, everything)
    if everything:
        return page.written(_Layout([FULL] * len(page.causes), len(page.changes))).text()
    for layout in _less_and_less(min(len(page.causes), height), min(len(page.changes), height)):
        screen = page.written(layout)
        if page.rows <= height:
            break
    return screen.text()


class _Layout(NamedTuple):
    details: list[int]
    """Of each cause that is shown."""
    changes: int


def _less_and_less(causes: int, changes: int) -> Iterator[_Layout]:
    """From all that there is down to the first cause and the first change. The last ones yield first."""
    few = min(changes, _CHANGES)
    for shown in range(changes, few - 1, -1):
        yield _Layout([FULL] * causes, shown)
    for full in reversed(range(causes)):
        yield _Layout([FULL] * full + [BRIEF] * (causes - full), few)
    for shown in reversed(range(1, causes)):
        yield _Layout([BRIEF] * shown, few)
    for shown in reversed(range(1, few)):
        yield _Layout([BRIEF] * min(causes, 1), shown)


class _Page:
    def __init__(self, summary: Summary, width: int, colour: bool, everything: bool) -> None:
        self._summary, self._everything = summary, everything
        self._screen = Screen(width, colour)
        self.changes = phrases.shared_changes(summary)
        self._unchanged = phrases.unchanged(summary)
        self._wrapped = 0
        self.causes = phrases.in_order(summary)

    @property
    def rows(self) -> int:
        """On a terminal, which wraps the lines to paste."""
        return self._screen.text().count("\n") + self._wrapped

    def written(self, layout: _Layout) -> Screen:
        self._screen.lines, self._wrapped = [], 0
        summary, screen = self._summary, self._screen
        word, style = phrases.verdict(summary)
        screen.say(" · ".join(phrases.totals(summary)), f"{word}  ", lead_style=style)
        if comparison := phrases.comparison(summary):
            screen.say(comparison, "Since:  ")
        for note in summary.notes:
            screen.say(note, "note: ", lead_style="bold")
        screen.blank()
        for cause, detail in zip(self.causes, layout.details, strict=False):
            self._cause(cause, detail)
        if rest := self.causes[len(layout.details) :]:
            self._line(", ".join(map(_in_passing, rest[:20])), " and ", rows=2)
        screen.blank()
        self._what_changed(layout.changes)
        screen.blank()
        self._footer(layout)
        return screen

    def _line(self, text: str, lead: str, style: str = "", lead_style: str = "", rows: int = 1) -> None:
        """At most `rows` rows, unless everything is asked for."""
        screen, hang = self._screen, min(len(lead), 2 * len(_MARGIN))
        if self._everything:
            screen.say(text, lead, style=style, lead_style=lead_style, hang=hang)
            return
        first, *others = textwrap.wrap(
            printable(text), max(screen.width, len(lead) + _LEAST_ROOM), initial_indent=lead,
            subsequent_indent=" " * hang, max_lines=rows, placeholder="…", break_on_hyphens=False,
        ) or [lead]  # fmt: skip
        screen.verbatim(first[len(lead) :], screen.paint(lead, lead_style), style)
        for row in others:
            screen.verbatim(row[hang:], " " * hang, style)

    def _logs(self, logs: Sequence[str], lead: str, lead_style: str = "dim") -> None:
        screen = self._screen
        if not self._everything:
            screen.verbatim(_some(logs, screen.width - len(lead)), screen.paint(lead, lead_style), style="")
            return
        screen.verbatim(logs[0], screen.paint(lead, lead_style), style="")
        for log in logs[1:]:
            screen.verbatim(log, " " * len(lead), style="")

    def _cause(self, cause: Cause, detail: int) -> None:
        count, status = _state(cause)
        named = cause.operators[: None if self._everything else _OPERATORS]
        operators = f"({', '.join(named)}{', …' * (named != cause.operators)}) " if named else ""
        lead = f"{count:>4} {status}{' ' * bool(status)}{phrases.label(cause)}: "
        self._line(operators + cause.title, lead, "bold", _STATUS_STYLES[cause.status], 2 if detail == FULL else 1)
        if cause.generic:
            self._line(cause.message, f"{_MARGIN}  │  ", lead_style="dim", rows=2 if detail == FULL else 1)
        self._whereabouts(cause, detail)
        for fix in filter(None, [cause.fix, *(cause.other_fixes if self._everything else ())]):
            self._fix(fix, cause, detail)
        if detail == FULL:
            self._screen.blank()

    def _whereabouts(self, cause: Cause, detail: int) -> None:
        if cause.logs:
            self._logs(cause.logs, f"{_MARGIN}in   ")
        if cause.spread:
            self._logs(cause.spread, f"{_MARGIN}spread to what used to pass: ", "yellow")
        for words, logs in phrases.fates(cause, self._summary)[: None if detail == FULL else 1]:
            self._logs(logs, f"{_MARGIN}{words}: ")

    def _fix(self, fix: SharedFix, cause: Cause, detail: int) -> None:
        screen, margin = self._screen, _MARGIN * 2
        share = f"(for {len(fix.logs)} of {cause.count}) " if len(fix.logs) < cause.count else ""
        self._line(share + fix.summary, f"{_MARGIN}fix  ", lead_style="green", rows=3 if detail == FULL else 1)
        if detail < FULL:
            return
        lines = [*fix.shell, *fix.python]
        if self._everything and share:
            self._logs(fix.logs, f"{margin}for ")
        if cause.count > 1 and (lines or share) and not (self._everything and len(fix.logs) == 1):
            self._logs(fix.logs[:1], f"{margin}as in ")
        screen.code(lines, margin)
        self._wrapped += sum((len(margin + printable(line)) - 1) // screen.width for line in lines)
        if fix.cost:
            self._line(f"Cost: {fix.cost}", margin, "dim", rows=2)

    def _what_changed(self, most: int) -> None:
        summary, screen = self._summary, self._screen
        if summary.broke:
            self._logs(summary.broke, "Used to pass: ", "bold")
        elif self.changes:
            screen.say("Changed:", style="bold")
        for change in self.changes[:most]:
            name, values = change.parts
            share = f"  ({counted(len(change.logs), 'log')})" if summary.broke[1:] else ""
            room = (screen.width - len(_MARGIN + name + share) - 4) // len(values)
            shown = values if self._everything else [short_name(printable(value), max(room, 8)) for value in values]
            screen.verbatim(f"{name} {' → '.join(shown)}{share}", _MARGIN, style="")
            if self._everything and share:
                self._logs(change.logs, f"{_MARGIN * 2}in ")
        if self._unchanged:
            self._logs(self._unchanged, f"{_MARGIN}no change that both logs state: ")

    def _footer(self, layout: _Layout) -> None:
        summary, details = self._summary, layout.details
        for one in summary.unreadable[: None if self._everything else _UNREADABLE]:
            path = one.path if self._everything else _some([one.path], self._screen.width // 2)
            self._line(one.error.replace(one.path, path, 1), "Unread:  ", lead_style="yellow", rows=2)
        if self._everything:
            self._the_rest()
            return
        shown = self.causes[: len(details)]
        if lead := next((cause.id for cause in shown if cause.id and cause.count), None):
            self._screen.verbatim(f"trtdoc show {lead}", "More:    ")
        new = sum(cause.status == "new" for cause in self.causes[len(shown) :])
        hidden = {
            "cause": len(self.causes) - len(shown),
            "change": len(self.changes) - layout.changes,
            "unread file": max(len(summary.unreadable) - _UNREADABLE, 0),
        }
        parts = [counted(count, noun) for noun, count in hidden.items() if count]
        parts[:1] = [f"{part} ({new} new)" if new else part for part in parts[:1]]
        is_cut = any(detail < FULL for detail in details) or any(cause.other_fixes for cause in shown)
        parts += ["fixes"] * is_cut + ["the list of logs"] * (len(summary.logs) > 1)
        parts += [counted(len(summary.skipped), "other file")] if summary.skipped else []
        if parts:
            self._screen.say(f"{', '.join(parts)} (--all)", "Hidden:  ")

    def _the_rest(self) -> None:
        summary = self._summary
        lists = {
            "Missing: ": summary.missing,
            "Unknown: ": [log.path for log in summary.logs if log.outcome == "unknown"],
            "Passed:  ": [log.path for log in summary.logs if log.outcome == "succeeded"],
            "No logs: ": summary.skipped,
        }
        for lead, logs in lists.items():
            if logs:
                self._logs(logs, lead, "")


def _state(cause: Cause) -> tuple[str, str]:
    """Its count and its status, where it has them."""
    return f"{cause.count}×" if cause.count else "", (cause.status or "") + "?" * phrases.is_unproved(cause)


def _in_passing(cause: Cause) -> str:
    count, status = _state(cause)
    return " ".join(filter(None, [count if cause.count > 1 else "", status, cause.id or "unknown"]))


def _some(logs: Sequence[str], room: int) -> str:
    """As many as fit, and the number of the others. Those in the first one's folder go by their names."""
    names = [printable(log) for log in logs[: room // 3 + 1]]
    folder = names[0].rpartition("/")[0]
    names[1:] = [name.rpartition("/")[2] if name.rpartition("/")[0] == folder else name for name in names[1:]]
    for count in range(len(names), 0, -1):
        more = f" and {len(logs) - count} more" if count < len(logs) else ""
        if len(text := ", ".join(names[:count]) + more) <= room:
            return text
    kept = max(room - len(more) - 1, _LEAST_ROOM)  # a path's end tells most
    return f"…{names[0][-kept:]}{more}"
