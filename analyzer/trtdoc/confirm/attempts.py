"""The trials of one search: each plan is built at most once, numbered, and counted against the limit."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from trtdoc.confirm.verdict import Attempt
from trtdoc.knowledge.base import KnowledgeBase
from trtdoc.trials.context import OutOfTime, TrialContext
from trtdoc.trials.plan import Plan, Step
from trtdoc.trials.trial import Trial, examine, run_trial
from trtdoc.trials.unwanted import Unwanted

Attempted = Callable[[int, Attempt], None]
"""Told of each attempt, with its number, as it ends."""

STOPPED = "stopped at the time limit"


class OutOfAttempts(Exception):
    pass


class Attempts:
    def __init__(
        self, kb: KnowledgeBase, context: TrialContext, out: Path, limit: int, attempted: Attempted | None = None
    ) -> None:
        self.kb, self.context, self.out, self.limit = kb, context, out, limit
        self.made: list[Attempt] = []
        self.unwanted = Unwanted()
        self._attempted = attempted
        self._done: dict[str, Trial] = {}
        self._shares_timings = True

    @property
    def left(self) -> int:
        """One attempt is held back while a fix has yet to be built without the shared timing cache."""
        owed = any(trial.fixed and trial.built.borrowed_timings for trial in self._done.values())
        return self.limit - len(self.made) - owed

    @property
    def next_log(self) -> Path:
        return self.out / f"{len(self.made)}.log"

    def run(self, plan: Plan) -> Trial:
        if plan.key not in self._done:
            self._done[plan.key] = self._attempt(plan, parse_only=False)
        return replace(self._done[plan.key], plan=plan)

    def parse(self, plan: Plan) -> Trial | None:
        """Try a plan by parsing alone. None if the parser takes it, which is not yet an attempt."""
        if plan.key not in self._done:
            trial = self._attempt(plan, parse_only=True)
            if trial.built.only_parsed:
                return None
            self._done[plan.key] = trial
        return self.run(plan)

    def earlier(self, plan: Plan) -> Trial | None:
        return self._done.get(plan.key)

    def reread(self, trial: Trial, plan: Plan) -> Trial:
        """A trial's log diagnosed again, under a plan that states the same build better."""
        self._done[plan.key] = examine(plan, trial.built, self.kb, self.context, self.unwanted)
        return self._done[plan.key]

    def add_part(self, steps: list[Step], result: str, seconds: float) -> None:
        """Count a build of a part of the model, whose log is at `next_log`."""
        self.next_log.touch()
        self.made.append(Attempt(steps, result, str(self.next_log), round(seconds, 3), partial=True))
        self.context.attempt = len(self.made)
        self._tell()

    def _tell(self) -> None:
        if self._attempted:
            self._attempted(len(self.made) - 1, self.made[-1])

    def stop_sharing_timings(self) -> None:
        """From now on every build has the user's exact settings, and those that did not are made again."""
        self._shares_timings = False
        self._done = {key: trial for key, trial in self._done.items() if not trial.built.borrowed_timings}

    def _attempt(self, plan: Plan, *, parse_only: bool) -> Trial:
        if self.left <= 0:
            raise OutOfAttempts
        self.context.attempt, start = len(self.made), time.monotonic()
        self.context.phase("building")
        log = self.next_log

        def record(result: str, ids: list[str]) -> None:
            self.made.append(Attempt(list(plan.steps), result, str(log), round(time.monotonic() - start, 3), ids))

        try:
            trial = run_trial(
                plan,
                log,
                self.kb,
                self.context,
                parse_only=parse_only,
                timings=self._timings(plan),
                unwanted=self.unwanted,
                keep_engine=not plan.steps,
            )
        except (KeyboardInterrupt, OutOfTime) as error:
            record(STOPPED if isinstance(error, OutOfTime) else "interrupted", [])
            raise
        if trial.built.only_parsed:
            log.unlink()
        else:
            record(trial.result, [one.id for one in trial.findings if one.id])
            self._tell()
        return trial

    def _timings(self, plan: Plan) -> Path | None:
        """The timing cache of the changed builds under one release. TensorRT-RTX times nothing."""
        release = plan.release
        if not (self._shares_timings and plan.steps and self.left > 1) or plan.settings.timing_cache:
            return None
        return (self.context.work / f"{release}.timings").absolute() if release and not release.rtx else None
