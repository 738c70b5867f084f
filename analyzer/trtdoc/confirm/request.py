"""What the user asks `confirm` to do, and the unchanged build that it comes to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from trtdoc.builds.facts import Tables
from trtdoc.diagnosis.comparison import lacks_fp16_flag, only_outputs_differ
from trtdoc.diagnosis.report import Build
from trtdoc.running.builders.base import DEFAULT_TIMEOUT
from trtdoc.running.runtime import Runtime
from trtdoc.trials.naming.request import BuildRequest, unchanged_plan
from trtdoc.trials.plan import Plan
from trtdoc.trials.unwanted import Unwanted
from trtdoc.vocabulary import PRECISIONS

DEFAULT_ATTEMPTS = 40


@dataclass
class Request(BuildRequest):
    inputs: Path | None = None
    every_remedy: bool = False
    dry_run: bool = False
    max_attempts: int = DEFAULT_ATTEMPTS
    timeout: float = DEFAULT_TIMEOUT
    agree: Callable[[str], bool] | None = None
    """Asks whether a command from the log may be run. Without it, none is."""
    max_time: float | None = None
    """The limit of the whole run, in seconds."""
    rerun: bool = True
    """Run a program again with its fix."""
    announce: Callable[[str], None] | None = None
    """Told before each run of a program what it will do."""
    start: Plan | None = None
    """The unchanged build, where it was recorded in a program."""
    outputs: bool = False
    """The build passes, and its outputs are the failure."""
    warnings: Sequence[str] = ()
    """The ids of the warnings that are the failure."""

    @property
    def logs_wrong_outputs(self) -> bool:
        return self.logged is not None and only_outputs_differ(self.logged.roots)

    @property
    def checks_outputs(self) -> bool:
        return self.outputs or (self.logs_wrong_outputs and not self.warnings)

    def shows_in(self, build: Build) -> bool:
        """Whether a build's log shows a failure, or one of the warnings."""
        return build.outcome == "failed" or any(map(Unwanted(tuple(self.warnings)).names, build.findings))


def prepare(
    request: Request, tables: Tables, note: Callable[[str], None], *, warns_only_in_fp16: bool = False
) -> tuple[Plan, tuple[Runtime, ...]]:
    """The unchanged build, and every interpreter that can build."""
    if request.start:
        return request.start, (request.start.runtime,)
    logged, given = request.logged, request.settings
    flag_is_gone = logged is not None and lacks_fp16_flag(logged.roots)
    shows_no_command = logged is not None and not (logged.command or request.command)
    guessed = shows_no_command and request.logs_wrong_outputs and given.features.isdisjoint(PRECISIONS)
    if guessed:
        note("The log does not show its command, so the build is taken to be in FP16. Give the command after --.")
    if guessed or (shows_no_command and flag_is_gone):  # the message alone says what was asked
        request = replace(request, settings=replace(given, features=given.features | {"fp16"}))
    # Where the log shows another failure, a flag that this TensorRT lacks must not stand in its way.
    insist = request.checks_outputs or flag_is_gone or warns_only_in_fp16 or (logged is None and not request.warnings)
    return unchanged_plan(request, tables, note, request.agree, insist_on_fp16=insist)
