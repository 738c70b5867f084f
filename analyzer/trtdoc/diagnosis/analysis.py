"""From a log's bytes to its report."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from trtdoc.builds.commands import read_command, split_command
from trtdoc.builds.facts import facts_for
from trtdoc.builds.settings import Settings
from trtdoc.diagnosis.collector import DISTINCT, PASTE, Collector, Recogniser, worth_keeping
from trtdoc.diagnosis.findings import finding_of
from trtdoc.diagnosis.findings.call_sites import place_remedies
from trtdoc.diagnosis.findings.observed import settle_by_what_was_seen
from trtdoc.diagnosis.findings.placing import place
from trtdoc.diagnosis.findings.suspects import with_suspects
from trtdoc.diagnosis.groups import LISTED, SOFT, Group, strength
from trtdoc.diagnosis.marks import Marks
from trtdoc.diagnosis.observations import Witness
from trtdoc.diagnosis.outcome.deaths import settle_death
from trtdoc.diagnosis.ranking import rank
from trtdoc.diagnosis.recorded import Recorded
from trtdoc.diagnosis.report import Build, Report
from trtdoc.diagnosis.selection import keep_pastes, real_builds
from trtdoc.diagnosis.separation import Separator
from trtdoc.diagnosis.situation import Hints, Situation
from trtdoc.knowledge.base import KnowledgeBase
from trtdoc.knowledge.matcher import Hit
from trtdoc.knowledge.signature import Match
from trtdoc.log.events import Event
from trtdoc.log.reader import Reader
from trtdoc.log.skipping.interests import Interests
from trtdoc.versions import Version
from trtdoc.vocabulary import Outcome

BUILDS = 1000
"""Builds reported of one log. Past it, only builds that failed are added, up to as many again."""
FINDINGS = 20_000
"""Findings kept of one log, which bounds its memory in the same way."""
SIMILAR_SEARCHES = 20
EMPTY = "The log is empty. TensorRT writes its errors to standard error: add 2>&1 before the pipe."
_SAMPLES = 8


def diagnose(
    chunks: Iterable[bytes],
    kb: KnowledgeBase,
    path: str = "-",
    *,
    tensorrt: Version | None = None,
    tool: str | None = None,
    settings: Settings | None = None,
    shortcuts: bool = True,
    witness: Witness | None = None,
    encoding: str | None = None,
) -> Report:
    """`tensorrt`, `tool` and `settings` supply what the log omits. Without `shortcuts`, every line is parsed."""
    words, patterns = ([text for row in kb.rows("marks") for text in row.get(key, ())] for key in ("words", "patterns"))
    keep = kb.matcher.verbose_openings if shortcuts else None
    reader = Reader(chunks, path, keep, encoding, Interests(kb.matcher, words, patterns, PASTE))
    analysis = _Analysis(kb, Hints(tensorrt, tool, settings), witness)
    analysis.read(reader)
    report = analysis.report(path)
    place(report, reader.places)
    analysis.recorded.conclude(report)
    report.notes[:0] = reader.notes
    if reader.empty:
        report.notes = [EMPTY]
    return report


class _Analysis:
    def __init__(self, kb: KnowledgeBase, hints: Hints, witness: Witness | None = None) -> None:
        self._witness = witness
        self._kb = kb
        self._hints = hints
        self._marks = Marks(kb.rows("marks"))
        self._separators: dict[str, Separator] = {}
        self._has_verbose = False
        self.recorded = Recorded(self._marks)
        self._builds: list[Collector] = []
        self._told: dict[str, Any] = {}
        self._is_tensorrt = any(hints)
        self._kept_findings = self._late_failures = self._left_out = 0
        self._searches = SIMILAR_SEARCHES
        self._read_command = cache(lambda line, version: read_command(split_command(line), version, kb.rows))

    def read(self, reader: Reader) -> None:
        recognise = Recogniser(self._kb.matcher)
        for event in reader:
            if self.recorded.takes(event, recognise):
                reader.forget()
                continue
            hit, clues = recognise(event)
            if event.level == "verbose" and not (clues or reader.is_kept(event)):
                self._read_verbose(event)
            elif not self._is_quoted(event, hit) and not self._is_a_death(event, hit):
                self._read_event(event, hit, clues, reader)
        for group, count in reader.repeated.items():
            group.add_unparsed(count)
        for separator in self._separators.values():
            separator.close()

    def _separator(self, event: Event) -> Separator:
        if event.origin not in self._separators:
            self._separators[event.origin] = Separator(self._keep, event, self._marks)
        return self._separators[event.origin]

    def _read_verbose(self, event: Event) -> None:
        """Only the first counts, since the reader may skip the others."""
        if event.tagged and not self._has_verbose:
            self._has_verbose = True
            self._separator(event).current.note_logged()

    def _is_quoted(self, event: Event, hit: Hit | None) -> bool:
        says_something = hit is not None or event.kind != "text" or event.tagged
        return says_something and self._marks.only_quotes((event.prefix + event.message[:2000]).lower())

    def _is_a_death(self, event: Event, hit: Hit | None) -> bool:
        """Whether this reported the end of a process, which the builds that it concerns have now taken."""
        if event.kind != "crash":
            return False
        self._separator(event)
        return settle_death(event, hit, {origin: each.current for origin, each in self._separators.items()})

    def _read_event(self, event: Event, hit: Hit | None, clues: dict[str, Match], reader: Reader) -> None:
        complains = strength(event, hit) > SOFT and (hit is not None or worth_keeping(event))
        separator = self._separator(event)
        before = separator.current
        build = separator.place(event, complains, hit)
        if build is not before or event.kind == "milestone":
            reader.forget()
        group = build.add(event, hit, clues)
        if group and event.kind != "parser" and group.seen > LISTED:
            _expect_more(group, event, reader)
        elif group is None and event.kind == "text" and not clues and not self._kb.matcher.digits_matter(event.message):
            reader.dismiss(event)

    def _keep(self, build: Collector) -> None:
        self._told |= build.context.told
        self._is_tensorrt = self._is_tensorrt or build.context.is_tensorrt
        if len(self._builds) >= BUILDS or self._kept_findings >= FINDINGS:
            room = self._late_failures < BUILDS and (self._kept_findings < 2 * FINDINGS or not self._late_failures)
            if not (
                room
                and (build.groups or build.closing_banner == "FAILED")
                and rank(build, self._situation(build))[0] == "failed"
            ):
                self._left_out += 1
                return
            self._late_failures += 1
        self._kept_findings += len(build.groups)
        self._builds.append(build)

    def _situation(self, build: Collector) -> Situation:
        hints = self.recorded.hints(build, self._hints, self._kb.rows)
        return Situation(build.context, self._told, hints, self._kb, self._read_command)

    def report(self, path: str) -> Report:
        self._is_tensorrt = self._is_tensorrt or self.recorded.shows_tensorrt
        groups = (group for build in self._builds for group in build.groups.values())
        if not self._is_tensorrt and not any(map(self.recorded.ended_by, groups)) and not keep_pastes(self._builds):
            note = "Nothing in this log comes from TensorRT or a tool built on it."
            return Report(path, "unknown", notes=[note], from_tensorrt=False)
        real = real_builds(self.recorded.merged(self._builds))
        builds = [self._build(build) for build in real]
        outcomes = {build.outcome for build in builds}
        outcome: Outcome = "failed" if "failed" in outcomes else builds[-1].outcome if builds else "unknown"
        report = Report(path, outcome, builds, from_tensorrt=self._is_tensorrt)
        if not self._is_tensorrt:
            report.notes.append("Nothing shows that this log comes from TensorRT. What follows holds only if it does.")
        if any(build.overflowed for build in real):
            report.notes.append(
                f"A build is over the limit of {DISTINCT} distinct messages; later unknown ones are folded."
            )
        if self._left_out:
            report.notes.append(
                f"The log is over the limit of {BUILDS} builds or {FINDINGS} findings; "
                f"{self._left_out} builds are left out."
            )
        return report

    def _build(self, build: Collector) -> Build:
        situation = self._situation(build)
        if self._witness and rank(build, situation)[0] == "failed":
            situation.learn(self._witness(situation.settings, situation.version))
        outcome, items = rank(build, situation)
        findings = [finding_of(item, situation, self._kb, look_around=self._searches > 0) for item in items[:3]]
        findings += [finding_of(item, situation, self._kb, look_around=False) for item in items[3:]]
        self._searches -= sum(finding.search is not None for finding in findings[:3])
        findings = with_suspects(findings, build, situation, self._kb)
        settle_by_what_was_seen([one for one in findings if one.role == "root"], situation, self._kb)
        if (recorded := self.recorded.builds.get(build)) and not recorded.is_a_tools:
            place_remedies(findings, recorded, self.recorded.command, facts_for(situation.version, self._kb.rows))
        facts = dict(situation.facts)
        return Build(
            outcome,
            situation.tool,
            facts.pop("tensorrt", None),
            facts.pop("gpu", None),
            facts.pop("model", None),
            situation.settings.argv,
            build.first_line,
            build.last_line,
            facts,
            findings,
            situation.settings,
            recorded,
            sorted(situation.platforms),
        )


def _expect_more(group: Group, event: Event, reader: Reader) -> None:
    """Once nothing but a group's count can change, let the reader count its lines."""
    if strength(event) == group.strength and event.level == group.last.level and (raw := reader.raw(event)):
        group.samples.append(raw)
        if len(group.samples) == _SAMPLES:
            reader.expect(group, group.samples, new_names=len(group.names) in (0, LISTED))
            group.samples.clear()
