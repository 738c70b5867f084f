"""From a failing build to the fewest steps that mend it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from trtdoc.confirm.attempts import Attempts, OutOfAttempts
from trtdoc.confirm.candidates import Candidate, Candidates
from trtdoc.confirm.minimising import smaller_fix, wider_fix
from trtdoc.confirm.planner import Planner
from trtdoc.confirm.shrinking import Shrinking
from trtdoc.confirm.verdict import Suggestion
from trtdoc.trials.context import OutOfTime
from trtdoc.trials.plan import Plan
from trtdoc.trials.trial import Trial

_FOR_CONCESSIONS = 10
"""In a search of more than twice as many attempts, these last ones go to steps that give something up."""
_SLOW = 30.0
"""If a build takes this many seconds to fail, the model is shrunk before rewrites are tried on it blindly."""
_FOR_BLIND_REWRITES = 4
"""The attempts that shrinking leaves for those."""


class _NeedsUser(Exception):
    """It builds, and all that is missing is a profile that only the user can give."""


class _Stuck(NamedTuple):
    """A failure that no step mends without giving something up, and the candidates that would."""

    failure: Trial
    conceding: list[Candidate]
    untried: Iterator[list[Candidate]] | None = None
    """The tiers that were put off, because the remedy that the diagnosis names is among the concessions."""


class Search:
    """A step that changes the failure is kept and built upon; one that does not is undone.

    Steps that give up something that was asked for wait until no other is left.
    """

    def __init__(self, attempts: Attempts, start: Trial) -> None:
        self.attempts, self.context, self.start = attempts, attempts.context, start
        self.planner = Planner(self.context)
        self.remedies = self.planner.set_aside
        """Those that were tried alone, or set aside before any build."""
        self.notes: list[str] = []
        self.out_of_time = False
        self.best: Trial | None = None
        """The fix so far, which is kept if the search is cut short."""
        self.furthest = start
        self.conceded_to: dict[str, Trial] = {}
        """For each concession, the failure that it was made to."""
        self.culprits: list[str] = []
        """With no fix, the nodes of the original model that the furthest attempt failed on."""
        self._shrinking = Shrinking(attempts, self.planner)
        self._symptoms = {start.symptom}
        self._stuck: list[_Stuck] = []

    def run(self, every_remedy: bool) -> None:
        try:
            self._search(every_remedy)
            if self.best and self.best.built.borrowed_timings:
                self._build_exactly(self.best.plan)
            if self.best is None:
                self._find_culprits()
        except OutOfTime:
            self.out_of_time = True
            self._stopped(f"{self.context.max_time:g} s")
        except _NeedsUser:
            pass

    @property
    def can_be_shrunk(self) -> bool:
        """Whether `trtdoc shrink` has anything to find in the attempt that got furthest."""
        failure = self.furthest
        open_question = self._candidates(failure).worth_shrinking() and not self._shrinking.is_futile(failure)
        return not failure.built.ok and (bool(self.culprits) or open_question)

    def _find_culprits(self) -> None:
        try:
            self.culprits = self._shrinking.culprits(self.furthest)
        except OutOfTime:
            self.notes.append("Time ran out before the nodes at fault were found.")
        self.notes += self._shrinking.notes

    def _search(self, every_remedy: bool) -> None:
        try:
            if every_remedy:
                self._try_each()
            fixed = self._mend(self.start)
            while self._stuck and not fixed:
                stuck = max(self._stuck, key=lambda one: (one.failure.stage, len(one.failure.plan.steps)))
                self._stuck.remove(stuck)
                fixed = self._concede(stuck)
            self.best = fixed or self.best
            while self.best and (smaller := smaller_fix(self.best, self.start, self.attempts, self.planner)):
                self.best = smaller
            if self.best:
                self.best = wider_fix(self.best, self.start, self.attempts, self.planner) or self.best
        except OutOfAttempts:
            self._stopped(f"{self.attempts.limit} attempts")

    def _stopped(self, limit: str) -> None:
        unsure = ", so the fix may have a step that it does not need" if self.best else ""
        self.notes.append(f"The search stopped at the limit of {limit}{unsure}.")

    def _build_exactly(self, plan: Plan) -> None:
        """The shared timing cache can hide a failure. If it did, the search begins again without it."""
        self.attempts.stop_sharing_timings()
        trial = self.attempts.run(plan)
        self.best = trial if trial.fixed else None
        if self.best is None:
            self._symptoms, self._stuck = {self.start.symptom}, []
            self._search(every_remedy=False)

    def _try_each(self) -> None:
        for advice in (advice for finding in self.start.findings for advice in finding.remedies):
            candidates = self._candidates(self.start).of_remedy(advice)
            suggestion = Suggestion(advice.kind, advice.summary, "not tried" if candidates else "only you can do this")
            self.remedies.append(suggestion)
            plans = [plan for candidate in candidates if (plan := self.planner.checked(candidate, self.start.plan))]
            for plan in plans:
                trial = self.attempts.run(plan)
                suggestion.result = trial.result
                if trial.fixed:
                    self.best = self.best or trial
                    break
            if candidates and not plans:
                suggestion.result = "changes nothing here"

    def _candidates(self, failure: Trial) -> Candidates:
        return Candidates(failure, self.planner.applier)

    def _mend(self, failure: Trial, tiers: Iterator[list[Candidate]] | None = None) -> Trial | None:
        conceding: list[Candidate] = []
        candidates = self._candidates(failure)
        tiers = tiers or candidates.tiers()
        for tier in tiers:
            if fixed := self._first_fix(self._in_order(tier, failure, conceding), failure, conceding):
                return fixed
            if not failure.built.parsed and any(map(candidates.is_suggested, conceding)):
                self._stuck.append(_Stuck(failure, conceding, tiers))
                return None
        self._stuck.append(_Stuck(failure, conceding))
        return None

    def _concede(self, stuck: _Stuck) -> Trial | None:
        failure, candidates = stuck.failure, self._candidates(stuck.failure)
        if stuck.untried:
            fixed = self._first_fix(stuck.conceding, failure)
            got_past = any(one.failure.stage > failure.stage for one in self._stuck)
            return fixed if fixed or got_past else self._mend(failure, stuck.untried)
        restated = self._shrinking.restatements(failure, self._held_back(failure, stuck.conceding))
        return (
            self._first_fix(restated, failure, stuck.conceding)
            or self._first_fix(stuck.conceding, failure)
            or self._first_fix(self._narrowings(candidates), failure)
            or self._first_fix(candidates.last_resorts(), failure)
        )

    def _in_order(self, tier: list[Candidate], failure: Trial, conceding: list[Candidate]) -> Iterator[Candidate]:
        """Those that change the build, the exact ones first. Those that give something up go to `conceding`."""
        inexact = []
        for candidate in tier:
            if self._time_to_concede(failure, conceding):
                return
            if (draft := self.planner.draft(candidate, failure.plan)) is None:
                continue
            if failure.built.exit.seconds >= _SLOW and self._candidates(failure).is_blind(candidate):
                spared = self._held_back(failure, conceding) + _FOR_BLIND_REWRITES
                yield from self._shrinking.restatements(failure, spared)
            if draft.concessions != failure.plan.concessions:
                conceding.append(candidate)
            elif draft.exact != failure.plan.exact:
                inexact.append(candidate)
            else:
                yield candidate
        yield from inexact

    def _time_to_concede(self, failure: Trial, conceding: list[Candidate]) -> bool:
        short = self.attempts.limit > 2 * _FOR_CONCESSIONS and self.attempts.left <= _FOR_CONCESSIONS
        return short and bool(self._held_back(failure, conceding)) and not failure.plan.concessions

    def _held_back(self, failure: Trial, conceding: list[Candidate]) -> int:
        """The attempts that concessions may need."""
        can = bool(conceding) or (failure.built.parsed and bool(failure.plan.settings.profile))
        return _FOR_CONCESSIONS if can else 0

    def _narrowings(self, candidates: Candidates) -> Iterator[Candidate]:
        """Narrower profiles, widest first. If no single size builds, no range will, and they are passed over."""
        failure, (ranges, sizes) = candidates.trial, candidates.narrower_profiles()
        yield from ranges[:1]
        plans = (plan for one in sizes if (plan := self.planner.checked(one, failure.plan)))
        passing = next((trial for plan in plans if (trial := self._run(plan, failure)).built.ok), None)
        if passing:
            self.best = self.best or (passing if passing.fixed else None)
            yield from ranges[1:]
        yield from sizes

    def _first_fix(
        self, candidates: Iterable[Candidate], failure: Trial, conceding: list[Candidate] | None = None
    ) -> Trial | None:
        """With `conceding`, a candidate that turns out to give something up is put there and not built."""
        for candidate in candidates:
            if (plan := self._worth_building(candidate, failure)) is None:
                continue
            if conceding is not None and plan.concessions != failure.plan.concessions:
                conceding.append(candidate)
                continue
            trial = self._run(plan, failure)
            if trial.fixed:
                return trial
            if trial.symptom not in self._symptoms:
                self._symptoms.add(trial.symptom)
                self._note_progress(trial, failure)
                if fixed := self._mend(trial):
                    return fixed
        return None

    def _worth_building(self, candidate: Candidate, failure: Trial) -> Plan | None:
        """Parsing is quick and comparing two models is not, so a rewrite that leaves a refusal as it was ends here."""
        if not failure.built.parsed and (draft := self.planner.draft(candidate, failure.plan)):
            trial = self.attempts.parse(draft)
            if trial and not trial.built.ok and trial.symptom in self._symptoms:
                return None
        return self.planner.checked(candidate, failure.plan)

    def _run(self, plan: Plan, failure: Trial) -> Trial:
        self.conceded_to |= {one: failure for one in plan.concessions if one not in failure.plan.concessions}
        trial = self.attempts.run(plan)
        if trial.built.ok and plan.unsound:
            self.furthest = trial
            raise _NeedsUser
        return trial

    def _note_progress(self, trial: Trial, failure: Trial) -> None:
        """Within one stage, a trial is further if its step kept all that was asked for and did not crash the build."""
        sound = trial.plan.concessions == failure.plan.concessions or not failure.built.parsed
        follows = self.furthest is failure and sound and not trial.built.exit.signal_name
        if trial.stage > self.furthest.stage or (trial.stage == failure.stage and follows):
            self.furthest = trial
