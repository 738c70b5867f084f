"""Gathers what one build printed: its messages, the clues that entries look for, and how far it got."""

import re
from functools import lru_cache
from typing import NamedTuple

from trtdoc.diagnosis.context import Context
from trtdoc.diagnosis.groups import (
    BARE,
    LISTED,
    PASTED_LINES,
    SOFT,
    STATED,
    Group,
    about_engines,
    is_tensorrts,
    strength,
    text_of,
    wording,
)
from trtdoc.diagnosis.marks import Marks
from trtdoc.diagnosis.outcome.signals import signal_of
from trtdoc.knowledge.matcher import Hit, Matcher
from trtdoc.knowledge.signature import Match, Text
from trtdoc.log.events import Event
from trtdoc.vocabulary import SURVIVALS, Survival

DISTINCT = 500
"""Distinct unknown messages kept of one build. Known ones are always kept."""
FUZZY_TRIES = 2000
"""Distinct messages of one log that are compared fuzzily in vain, before no more are."""
RECENT = 64
"""Messages whose match is kept, since a builder says the same few again and again."""
PASTE = 200
"""In this many first lines, text with no level is compared fuzzily too: it may be a pasted message."""
_FATAL_KINDS = ("parser", "crash", "terminate")
_WORD = re.compile(r"[A-Za-z_]\w*")
_COMPLAINT = re.compile(r"(?i)\b(err(or)?|fail\w*|fatal|status|returned|exception)\b")
_BUILD_CALL = re.compile(r"::build(SerializedNetwork|EngineWithConfig)\b")


class Clue(NamedTuple):
    event: Event
    fields: dict[str, str]


class Recogniser:
    """Matches events, and remembers the fuzzy answers of one log."""

    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher
        self._exact = lru_cache(RECENT)(lambda message, start, end: matcher.exact(Text(message, start, end)))
        self._unknown: set[str] = set()
        self._tries = FUZZY_TRIES

    def __call__(self, event: Event) -> tuple[Hit | None, dict[str, Match]]:
        if event.level == "verbose":
            return None, self._matcher.verbose_clues(text_of(event))
        hit, clues = self._exact(event.message, event.start, event.end)
        if event.kind == "crash" and not (hit and hit.specific):
            return self._matcher.exact(Text(signal_of(event) or ""))[0] or hit, clues
        if hit and strength(event, hit) == BARE and _is_only_named(event, hit):
            return None, clues
        complains = event.level in ("error", "warning") or strength(event) == STATED
        pasted = event.level is None and event.kind == "text" and event.line <= PASTE and len(event.message) > 24
        if (hit is None or (hit.entry.generic and hit.entry.severity == "error")) and (complains or pasted):
            key = wording(event)
            if self._tries and key not in self._unknown:
                if fuzzy := self._matcher.fuzzy(text_of(event)):
                    return fuzzy, clues
                self._tries -= 1
                self._unknown.add(key)
        return hit, clues


class Collector:
    def __init__(self, first_line: int | None, origin: str, marks: Marks | None = None) -> None:
        """Without a `first_line`, the build begins at its first line that matters."""
        self.origin = origin
        self.first_line = self.last_line = first_line or 0
        self.context = Context(marks or Marks([]))
        self.groups: dict[tuple[str | None, str], Group] = {}
        self.clues: dict[str, Clue] = {}
        self.overflowed = False
        self.running = False
        """A tool's banner opened this build."""
        self.closing_banner: str | None = None
        """PASSED or FAILED."""
        self.success: Event | None = None
        self.steps: set[str] = set()
        self.first_time = self.last_time = ""
        self.greeted = False
        """It has one of the lines that a tool prints as it starts."""
        self.loaded_at = 0
        """The last line on which an engine was loaded, or given a context."""
        self.has_errors = False
        self.fatal = False
        """The parser or the builder gave up, or the process died."""
        self.stopped = False
        """That, or it has a known error that no build gets over."""
        self.over = False
        """The builder or the program has had its last word on a failure of TensorRT's."""
        self.builder_failed = False
        self.clean_exit = False
        """Its process is known to have exited with status 0."""
        self._has_own_error = self._logged = False
        self._logged_before_errors = False
        self._errors: list[Group] = []
        self._signs: dict[Survival, int] = {}

    @property
    def started(self) -> bool:
        """TensorRT or a tool on it was at work, and not only named."""
        return self._logged or (self.context.in_use and bool(self.running or self.steps or self.loaded_at))

    @property
    def ended(self) -> bool:
        return bool(self.closing_banner or self.success or self.has_errors)

    @property
    def had_an_engine(self) -> bool:
        """One was built, loaded or run."""
        return bool(self.loaded_at) or "work" in self._signs

    def note_logged(self) -> None:
        """TensorRT's logger has written a line."""
        self._logged = self.context.is_tensorrt = self.context.in_use = True

    def note_sign(self, sign: Survival, event: Event) -> None:
        self._signs[sign] = event.line

    def went_on_after(self, group: Group) -> bool:
        """Whether a sign that excuses this error follows it."""
        if group.survivable is None or self.closing_banner == "FAILED":
            return False
        accepted = SURVIVALS[: SURVIVALS.index(group.survivable) + 1]
        return any(self._signs.get(sign, 0) > group.last.line for sign in accepted)

    def was_done_before(self, group: Group) -> bool:
        """Whether the program was at work before this error, and loaded no engine after it."""
        at_work = self.had_an_engine or self._logged_before_errors or group.main.line > PASTED_LINES
        return at_work and self.loaded_at < group.last.line and self.closing_banner != "FAILED"

    def gets_over_all(self, sign: Survival) -> bool:
        """Whether every error so far is excused, or would be by this sign."""
        excused = SURVIVALS[SURVIVALS.index(sign) :]
        return all(group.survivable in excused or self.went_on_after(group) for group in self._errors)

    def has_entry(self, name: str) -> bool:
        return (name, "") in self.groups

    def add(self, event: Event, hit: Hit | None, clues: dict[str, Match]) -> Group | None:
        for source, match in clues.items():
            self.clues.setdefault(source, Clue(event, match.fields))
        if event.level == "verbose" and event.kind not in ("context", "milestone"):
            return None
        self.last_time = max(self.last_time, event.time)
        matters = hit or event.kind != "text" or worth_keeping(event)  # the reader may skip the rest
        if matters:
            self.first_time = self.first_time or event.time
        if not self.first_line and (matters or event.time or event.tagged):
            self.first_line = self.last_line = event.first_line
        recognised = hit is not None and not (hit.entry.generic and hit.entry.severity == "error")
        self.context.read(event, _shows_tensorrt(event, hit), _is_idle_talk(hit), recognised)
        self._logged |= self.context.in_use and (is_tensorrts(event) or "command" in event.fields)
        self._logged_before_errors |= self._logged and not self.has_errors and strength(event, hit) < STATED
        if event.kind == "milestone":
            self.last_line = event.line
        if event.level == "verbose" or not (hit or worth_keeping(event)):
            return None
        group = self._group(event, hit)
        group.add(event, hit)
        if group.seen <= LISTED:
            self.last_line = max(self.last_line, event.last_line)
        severity = hit.entry.severity if hit else "error"
        if strength(event, hit) >= (BARE if hit else STATED) and severity in ("error", "consequence"):
            self._note_error(event, group, closing=severity == "consequence" and not group.survivable)
        return group

    def _note_error(self, event: Event, group: Group, closing: bool) -> None:
        """`closing` says that it only reports that an earlier step failed."""
        self.has_errors = True
        if group not in self._errors:
            self._errors.append(group)
        self.builder_failed |= event.kind == "error" and bool(_BUILD_CALL.search(event.message[:120]))
        self.fatal |= self.builder_failed or closing or event.kind in _FATAL_KINDS
        process_ends = event.kind == "crash" or event.form.critical or "frames" in event.fields
        self.over |= event.kind == "crash" and self.started
        self.over |= "frames" in event.fields and self.context.names_tensorrt(event)
        self.over |= self._has_own_error and (process_ends or (closing and self.builder_failed))
        self.stopped |= self.fatal or self.over or group.stops
        self._has_own_error |= is_tensorrts(event)

    def _group(self, event: Event, hit: Hit | None) -> Group:
        name = hit.entry.id if hit else None
        key = (name, wording(event) if hit is None or (hit.entry.generic and hit.entry.severity == "error") else "")
        if key not in self.groups and len(self.groups) >= DISTINCT and key[1]:
            self.overflowed = True
            key = (name, f"\0{strength(event)}{is_tensorrts(event)}")
        if key not in self.groups:
            self.groups[key] = Group(event, hit)
        return self.groups[key]

    def absorb(self, other: "Collector") -> None:
        """Take in lines of this build that were captured before its first."""
        self.first_line = min(self.first_line, other.first_line)
        self.groups, self.clues = self.groups | other.groups, self.clues | other.clues
        self.has_errors, self.fatal = self.has_errors or other.has_errors, self.fatal or other.fatal
        self._errors += other._errors
        self.stopped |= other.stopped
        self.context.absorb(other.context)


def _is_only_named(event: Event, hit: Hit) -> bool:
    """With no level, a message of one word may be an item in a list of statuses, unless the line complains too."""
    word = _WORD.match(event.message, hit.match.start)
    if word is None or word[0] not in hit.entry.signatures:
        return False
    pasted = hit.match.start == 0 and event.line <= PASTED_LINES
    return not pasted and not _COMPLAINT.search(event.message)


def _shows_tensorrt(event: Event, hit: Hit | None) -> bool:
    if hit is None or not (hit.entry.anywhere or event.form.critical):
        return False
    return hit.exact or (len(event.message) > 40 and hit.match.start < 40)


def _is_idle_talk(hit: Hit | None) -> bool:
    """TensorFlow says at every start that it lacks TensorRT, in programs that have no use for it."""
    return hit is not None and hit.entry.severity in ("warning", "harmless") and "tf-trt" in hit.entry.tools


def worth_keeping(event: Event) -> bool:
    """Whether a message that no entry knows is a finding. Another program's complaints in the same log are not."""
    firmness = strength(event)
    if firmness == SOFT:
        return event.level == "warning" and is_tensorrts(event) and bool(event.message)
    if firmness == BARE or not event.message or event.kind in ("milestone", "location"):
        return False
    if event.kind == "text":
        return is_tensorrts(event) or about_engines(event)
    return event.fields.get("type") not in ("KeyboardInterrupt", "SystemExit")
