"""Runs the program, mends the builds that failed, and runs it again, until it passes or a build cannot be mended."""

import shutil
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import get_args

from trtdoc.builds.commands import quote
from trtdoc.builds.programs.changes import MendedProgram
from trtdoc.builds.settings import Settings
from trtdoc.confirm import loop
from trtdoc.confirm.attempts import Attempted
from trtdoc.confirm.conclusion import passing
from trtdoc.confirm.programs.mending import Mender
from trtdoc.confirm.programs.reporting import source_changes
from trtdoc.confirm.request import Request
from trtdoc.confirm.results import WORK, fresh_folder, write_report
from trtdoc.confirm.verdict import Program, Verdict
from trtdoc.diagnosis.comparison import lacks_fp16_flag
from trtdoc.diagnosis.report import Build, Finding
from trtdoc.knowledge.base import KnowledgeBase
from trtdoc.running.recording import Record
from trtdoc.running.runtime import missing_libraries
from trtdoc.trials.context import Progress
from trtdoc.trials.evidence import ProofLevel
from trtdoc.trials.naming.programs import ProgramRun, run_program
from trtdoc.trials.unwanted import Unwanted

_UNRECORDED = "Only builds made through TensorRT's Python API can be recorded, and the command made none"
_CONVERT_ALONE = "That was not mended in the program. To convert its model, run confirm with --model and --fp16."
_NOT_MADE_AGAIN = (
    "The build is mended, but the program did not make it again, so its status of 0 proves nothing. "
    "If it skips a build whose engine file exists, remove the file that the failed run left."
)


def confirm_program(
    request: Request, kb: KnowledgeBase, progress: Progress | None, attempted: Attempted | None
) -> Verdict:
    if problem := missing_libraries():
        return Verdict("cannot-run", reason=problem)
    if not shutil.which(request.command[0]):
        return Verdict("cannot-run", reason=f"{request.command[0]}: command not found")
    rounds = _Rounds(request, kb, progress, lambda one: loop.confirm(one, kb, progress, attempted))
    try:
        verdict = rounds.run()
    except KeyboardInterrupt:
        verdict = rounds.merged(Verdict(interrupted=True, notes=["Interrupted: this is the report so far."]))
    finally:
        for run in range(rounds.runs):
            shutil.rmtree(rounds.log(run).with_suffix(""), ignore_errors=True)
    verdict.report = str(rounds.out / "report.json")
    verdict.seconds["total"] = round(time.monotonic() - rounds.began, 3)
    write_report(verdict)
    return verdict


class _Rounds:
    def __init__(
        self, request: Request, kb: KnowledgeBase, progress: Progress | None, search: Callable[[Request], Verdict]
    ) -> None:
        self.request, self.kb, self.progress, self.search = request, kb, progress, search
        self.began, self.runs = time.monotonic(), 0
        self.out = fresh_folder(request.out)
        (self.out / WORK).rmdir()
        self.verdicts: list[Verdict] = []
        self.mended: dict[str, MendedProgram] = {}
        self.sound: dict[str, Verdict] = {}
        """The builds whose outputs were checked, and are right."""
        self.lacks_fp16_flag = False
        """The program stops at the FP16 flag, so the recorder stands in for it."""

    def log(self, run: int) -> Path:
        return self.out / f"program-{run}.log"

    def _announce(self, text: str) -> None:
        if self.request.announce:
            self.request.announce(text)

    def _run_program(self) -> ProgramRun:
        def tick() -> None:
            if self.progress:
                self.progress(sum(len(one.attempts) for one in self.verdicts), "running the program", self._elapsed())

        self.runs += 1
        fixes = {key: one.orders for key, one in self.mended.items()}
        return run_program(
            self.request.command,
            fixes,
            self.log(self.runs - 1),
            self.kb,
            self.request.timeout,
            tick,
            stand_in_for_fp16=self.lacks_fp16_flag,
        )

    def _elapsed(self) -> float:
        return time.monotonic() - self.began

    def _search(self, request: Request) -> Verdict:
        limit = self.request.max_time
        return self.search(replace(request, max_time=limit and max(limit - self._elapsed(), 0.001)))

    def run(self) -> Verdict:
        again = " If a fix is found it runs once more, unless you give --no-rerun." * self.request.rerun
        self._announce(f"Running {quote(self.request.command)} to record its builds.{again}")
        run = self._run_program()
        if self.request.rerun and lacks_fp16_flag([one for one in _logged(run) if one.role == "root"]):
            run = self._past_fp16_flag(run)
        if not self._suspects(run):
            return self._nothing_to_mend(run)
        while self._mendable(run):
            if (stuck := self._mend_all(run)) is not None:
                return self.merged(stuck)
            if not self.mended:
                return self.merged(list(self.sound.values())[-1])
            if not self.request.rerun:
                return self._concluded(run, ran=False)
            self._announce("Running the program with the fix. It will do all that it does, such as writing its engine.")
            run = self._run_program()
        return self._concluded(run, ran=True)

    def _past_fp16_flag(self, stopped: ProgramRun) -> ProgramRun:
        """The run that shows the program's whole build, if the recorder can get it past the flag."""
        if stopped.failures:
            return stopped
        self._announce("This TensorRT has no FP16 flag. Running the program as if it set none, to record its build.")
        self.lacks_fp16_flag = True
        run = self._run_program()
        return run if self._suspects(run) else stopped

    def _suspects(self, run: ProgramRun) -> list[tuple[Record, Build]]:
        """The builds that failed, and those that passed and are in question for a warning or for their outputs."""
        recorded = [(run.records.get(one.recorded.key), one) for one in run.report.builds if one.recorded]
        passed = [(record, one) for record, one in recorded if record and record.build.result == "built"]
        return run.failures + [
            (record, one)
            for record, one in passed
            if one.outcome != "failed" and record.key not in self.sound
            if self.request.outputs or self.request.shows_in(one) or "fp16" in record.build.calls
        ]

    def _unwanted(self, run: ProgramRun) -> list[Finding]:
        return Unwanted(tuple(self.request.warnings)).among(_logged(run))

    def _mendable(self, run: ProgramRun) -> list[str]:
        """A build that was mended is taken up again only if it has got further than it had."""
        return [
            record.key
            for record, _ in self._suspects(run)
            if record.key not in self.mended or len(record.build.calls) > len(self.mended[record.key].build.calls)
        ]

    def _mend_all(self, run: ProgramRun) -> Verdict | None:
        """The verdict of the first build that is not mended."""
        keys, mender = self._mendable(run), Mender(self.request, self.kb, self._search)
        for record, failure in (pair for pair in self._suspects(run) if pair[0].key in keys):
            searched = len(self.verdicts) + len(self.sound)
            out = self.out / f"build-{searched + 1}" if searched else self.out
            others = {key: one.orders for key, one in self.mended.items()}
            verdict, mended = mender.mend(record, failure, self.mended.get(record.key), others, out)
            if verdict.verdict == "not-reproduced" and not (self.request.shows_in(failure) or verdict.interrupted):
                self.sound[record.key] = verdict
                continue
            if mended is None or verdict.interrupted:
                return verdict
            self.verdicts.append(verdict)
            self.mended[record.key] = mended
        return None

    def _nothing_to_mend(self, run: ProgramRun) -> Verdict:
        notes = [f"The program's log is {run.report.path}."]
        if run.exit.code is None:
            return Verdict("cannot-run", reason=f"the program {run.exit}; give it more with --timeout", notes=notes)
        unwanted = self._unwanted(run)
        if run.passed and not (unwanted or self.request.outputs):
            ended = passing("program", self.request, _logged(run), notes)
            reason = ended.reason if run.records else f"{ended.reason} {_UNRECORDED}."
            return Verdict(ended.verdict, reason=reason, notes=list(ended.notes), follow_ups=list(ended.follow_ups))
        if not run.records and self.request.settings.model:
            return self._from_log(run)
        if not run.records:
            return Verdict(
                "cannot-run",
                reason=f"the command {_ending(run)}. {_UNRECORDED}. For a C++ program, give its ONNX model with "
                f"--model, and its settings with options such as --profile. A script must add to PYTHONPATH, "
                f"not replace it. Its log is {run.report.path}",
            )
        roots = [root for build in run.report.builds for root in build.roots]
        advice_left = [one.summary for root in roots or unwanted for one in root.remedies]
        if lacks_fp16_flag(roots):
            reason = f"The program {_ending(run)}. {_CONVERT_ALONE}"
        elif not run.passed:
            reason = f"The program {_ending(run)}, which no change to a build mends."
        elif unwanted:
            reason = f"The program logs {unwanted[0].id} outside its builds, so no change to a build ends it."
        else:
            reason = "The program builds no engine whose outputs could be checked."
        return Verdict(reason=reason, advice=advice_left, notes=notes)

    def _from_log(self, run: ProgramRun) -> Verdict:
        verdict = self._search(replace(self.request, out=self.out, command=(), log=run.report))
        given = self.request.settings
        shown = {name for build in run.report.builds for name in build.context}
        wanted = {
            "shapes": ("--profile", given.profile),
            "workspace": ("--workspace", given.workspace),
            "precision": ("a precision such as --fp16", given.features),
        }
        lacking = [option for fact, (option, value) in wanted.items() if fact not in shown and not value]
        verdict.notes.append(f"{_UNRECORDED}, so its log was used: {run.report.path}.")
        if lacking:
            verdict.notes.append(f"The log lacks settings. If the program has them, give: {', '.join(lacking)}.")
        return verdict

    def merged(self, last: Verdict) -> Verdict:
        """A verdict with the attempts of the builds that were mended before it."""
        every = [*self.verdicts, last]
        notes = [note for one in every for note in one.notes]
        if self.verdicts and not last.fix:
            steps = [step.summary for one in self.verdicts if one.fix for step in one.fix.steps]
            notes.append(f"An earlier failure of the program was mended: {'; '.join(steps)}.")
        if self.request.settings != Settings():
            notes.append("The options that describe a build were not used: the program's own settings were recorded.")
        return replace(
            last,
            attempts=[attempt for one in every for attempt in one.attempts],
            notes=list(dict.fromkeys(notes)),
            seconds={"builds": round(sum(one.seconds.get("builds", 0) for one in every), 3)},
        )

    def _concluded(self, run: ProgramRun, ran: bool) -> Verdict:
        last, fixes = self.verdicts[-1], [one.fix for one in self.verdicts if one.fix]
        unwanted = self._unwanted(run)
        passed = ran and run.passed and self._made_again(run) and not unwanted
        program = Program(passed, source_changes(self.mended, run), ran, run.report.path if ran else None)
        fix = replace(
            fixes[-1],
            steps=[step for one in fixes for step in one.steps],
            program=program,
            concessions=list(dict.fromkeys(item for one in fixes for item in one.concessions)),
            warnings=list(dict.fromkeys(item for one in fixes for item in one.warnings)),
            culprits=list(dict.fromkeys(item for one in fixes for item in one.culprits)),
        )
        fix.model_check = next((one.model_check for one in reversed(fixes) if one.model_check), None)
        weakest = min((one.proof or "built" for one in self.verdicts), key=get_args(ProofLevel).index)
        verdict = self.merged(replace(last, fix=fix, proof=weakest, culprits=fix.culprits, attempts=[], seconds={}))
        verdict.model = ", ".join(filter(None, (one.build.model for one in self.mended.values()))) or verdict.model
        if ran and not run.passed:
            verdict.verdict, verdict.reason = (
                "not-fixed",
                f"The build is mended, but with that the program {_ending(run)}.",
            )
        elif ran and unwanted:
            verdict.verdict = "not-fixed"
            verdict.reason = f"The build is mended, but with that the program still logs {unwanted[0].id}."
        elif ran and not passed:
            verdict.verdict, verdict.reason = "not-fixed", _NOT_MADE_AGAIN
        return verdict

    def _made_again(self, run: ProgramRun) -> bool:
        """Whether the run used the fixes. A second try at a model is not needed once the first passes."""
        again = {key: run.records[key].build for key in self.mended.keys() & run.records.keys()}
        made = {
            key
            for key, build in again.items()
            if build.result == "built" or ("parse" in build.calls and "build" not in self.mended[key].build.calls)
        }
        models = {key: (one.build.model, one.build.model_size, one.build.inputs) for key, one in self.mended.items()}
        return all(model in [models[key] for key in made] for model in models.values())


def _logged(run: ProgramRun) -> list[Finding]:
    return [finding for build in run.report.builds for finding in build.findings]


def _ending(run: ProgramRun) -> str:
    if run.passed:
        return "passes"
    root = next((root for build in run.report.builds for root in build.roots), None)
    cause = root and (root.title if root.id else root.message.partition("\n")[0])
    return f"fails ({cause or run.exit})" if run.exit.code is not None else str(run.exit)
