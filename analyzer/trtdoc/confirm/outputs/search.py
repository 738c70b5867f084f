"""From a build whose outputs are in doubt to the fewest nodes in FP32 that mend them."""

import math
from collections.abc import Sequence
from dataclasses import replace

from trtdoc.confirm.attempts import Attempts, OutOfAttempts
from trtdoc.confirm.outputs.difference import Locator
from trtdoc.confirm.outputs.remedies import PREFER, asks_for_fp16, keeping, wider_precisions
from trtdoc.confirm.outputs.tool_inputs import study_with_tools_inputs
from trtdoc.confirm.search import Search
from trtdoc.diagnosis.comparison import only_outputs_differ
from trtdoc.errors import TrtdocError
from trtdoc.models.rewrites import REWRITES
from trtdoc.trials.context import OutOfTime
from trtdoc.trials.half.layers import is_weakly_typed
from trtdoc.trials.plan import Plan, Step, Study
from trtdoc.trials.proof import prove
from trtdoc.trials.trial import Trial, with_proof

_EIGHT_BITS = {"int8", "fp8", "int4"}


class OutputsSearch(Search):
    """A build that does not even pass is mended first, as any other is."""

    def __init__(self, attempts: Attempts, start: Trial) -> None:
        super().__init__(attempts, start)
        self.study: Study | None = None
        self.measured: Trial | None = None
        """The build that passes, before any step for its outputs."""
        self.in_fp16 = True
        self.flag_in_vain = "fp16" in start.plan.settings.features and not is_weakly_typed(start.plan, self.context)
        self.overflows = False
        """FP16 can take its outputs beyond the tolerance, whatever this one engine does."""
        self.locator: Locator | None = None

    def run(self, every_remedy: bool) -> None:
        if not self.start.plan.settings.model:
            raise TrtdocError("outputs are compared with an ONNX model's, and this build names none")
        passes = self.start.built.ok and not self.start.findings
        if not (passes or only_outputs_differ(self.start.findings)):
            super().run(every_remedy)
            if self.best is None or self.out_of_time:
                return
            if study := self.best.plan.study:  # the FP16 flag is gone, and its remedy has seen to the outputs
                self.study, self.measured, self.overflows = study, self.best, bool(study.kept)
                return
        passing, self.best = self.best or self.start, None
        # Timings decide precisions on a weakly typed TensorRT, so each build must take its own.
        self.attempts.stop_sharing_timings()
        try:
            self.best = self._mend_outputs(self._measure(passing))
        except OutOfTime:
            self.out_of_time = True
            self._stopped(f"{self.context.max_time:g} s")
        except OutOfAttempts:
            self._stopped(f"{self.attempts.limit} attempts")

    def _measure(self, passing: Trial) -> Trial:
        context = self.context
        self.study = study = study_with_tools_inputs(passing, context, self.notes.append)
        plan = replace(passing.plan, study=study)
        harmful = study.analysis.finding in ("mended", "fp32-only", "unmendable")
        self.in_fp16 = asks_for_fp16(plan, context)
        self.overflows = harmful and self.in_fp16
        trial = self.attempts.reread(passing, plan)
        if trial.built.ok:
            trial = with_proof(trial, prove(plan, trial.built, context), self.attempts.kb)
        self.attempts.made[int(trial.built.log.stem)].result = trial.result
        self.measured = self.furthest = trial
        return trial

    def _mend_outputs(self, start: Trial) -> Trial | None:
        study = self.study
        assert study is not None
        if not (self.overflows or start.wrong_outputs):
            return start if start.fixed and start.plan.steps else None
        if study.analysis.finding == "unmendable" and study.analysis.already_fp16:
            return None
        if self.overflows and study.analysis.finding == "mended" and (fixed := self._keep(start, study)):
            return fixed
        widest = self._widen(start, study)
        if widest and widest.wrong_outputs and widest.proof and widest.proof.differing:
            return self._locate(widest, start)
        if not (widest and widest.fixed):
            return None
        self.best = widest
        only_fp16_is_lost = "fp16" in widest.plan.concessions and not _EIGHT_BITS & start.plan.settings.features
        if only_fp16_is_lost and not self.overflows:
            # The simulation saw no harm, yet the GPU's own kernels do it.
            return self._fixed(keeping(start.plan, study, self.context, with_suspects=True), start.plan) or widest
        return widest

    def _keep(self, start: Trial, study: Study) -> Trial | None:
        steps = keeping(start.plan, study, self.context)
        trial = self._try(steps, start.plan)
        if trial and not trial.built.ok and trial.plan.settings.precision_constraints == "obey":
            trial = self._try([PREFER], trial.plan)
        if trial is None or trial.fixed:
            return trial
        wider = keeping(start.plan, study, self.context, with_suspects=True)
        return self._fixed(wider, start.plan) if trial.wrong_outputs else None

    def _widen(self, start: Trial, study: Study) -> Trial | None:
        """The first build on the way to plain FP32 that is right, or else the last."""
        trial, steps = start, []
        for step in wider_precisions(study, self.context):
            steps.append(step)
            plan = self.planner.draft(steps, start.plan)
            if plan is None or (self.overflows and self._still_in_fp16(plan)):
                continue
            # The last step may do all that those before it did.
            alone = self.planner.draft([step], start.plan)
            trial = self._built(alone if alone and alone.key == plan.key else plan)
            if trial.fixed:
                break
        return trial

    def _still_in_fp16(self, plan: Plan) -> bool:
        widened = any(step.action.get("widen_model") for step in plan.steps)
        return "fp16" in plan.settings.features or (asks_for_fp16(plan, self.context) and not widened)

    def _locate(self, wrong: Trial, start: Trial) -> Trial | None:
        """The fault is TensorRT's own. Stating the node that differs in another way may get round it."""
        self.locator = Locator(wrong, self.attempts.kb, self.context)
        try:
            self.locator.run(self.attempts.out)
        except TrtdocError as error:
            self.notes.append(f"The search for the first node that differs ended early: {error}")
        found = self.locator.found
        kept = keeping(start.plan, self.study, self.context) if self.overflows and self.study else []
        for name, rewrite in REWRITES.items():
            if name == "convert-opset" or found.op in (rewrite.operators or ()):
                step = Step(rewrite.kind, rewrite.summary, None, {"rewrite": name})
                if found.node:
                    step.action["nodes"] = [found.node]
                plan = self.planner.checked([step], start.plan)
                if plan and (trial := self._built(self.planner.draft(kept, plan) or plan)).fixed:
                    return trial
        return None

    def _fixed(self, steps: Sequence[Step], plan: Plan) -> Trial | None:
        trial = self._try(steps, plan)
        return trial if trial and trial.fixed else None

    def _try(self, steps: Sequence[Step], plan: Plan) -> Trial | None:
        after = self.planner.draft(steps, plan)
        return self._built(after) if after else None

    def _built(self, plan: Plan) -> Trial:
        trial = self._run(plan, self.measured or self.start)
        if trial.wrong_outputs and _error_of(trial) < _error_of(self.furthest):
            self.furthest = trial
        return trial


def _error_of(trial: Trial) -> float:
    return trial.proof.engine_check.relative_l2 if trial.proof and trial.proof.engine_check else math.inf
