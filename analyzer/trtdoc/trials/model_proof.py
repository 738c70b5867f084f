"""Whether a rewritten model computes what the original does: at its outputs, and where each rewrite touched it."""

import math
from dataclasses import replace

from trtdoc.errors import TrtdocError
from trtdoc.models import precision, samples
from trtdoc.models.local import check
from trtdoc.trials.context import TrialContext
from trtdoc.trials.evidence import REWRITE_LIMIT, REWRITE_TOLERANCE, Check, LocalCheck, Proof, apart, check_of, unseen
from trtdoc.trials.plan import Edit, Plan, Study

ROUNDING = 1e-4
"""A rewrite whose own error is below this in FP32 has only rounded otherwise."""
ROUNDING_IN_HALF = 2e-3


def check_model(plan: Plan, context: TrialContext, *, final: bool) -> Proof:
    """Compare a rewritten model with its original. Until the `final` check, the profile may still be broken."""
    proof = _check_rewrites(plan.unconverted, context, final)
    if plan.study and plan.study.kept is not None and not proof.flaw:
        _check_in_fp16(plan, plan.study, context, proof)
    return proof


def _check_in_fp16(plan: Plan, study: Study, context: TrialContext, proof: Proof) -> None:
    """ONNX Runtime computes most FP16 operators in FP32 on a CPU, so its own run would hide every overflow."""
    analysis, model = study.analysis, plan.models[-1]
    as_analysed = study.kept == analysis.keep and (study.copy is None or model == analysis.copy)
    error = analysis.error_after if as_analysed else None
    if error is None and study.copy and study.inputs:
        context.phase("running the model in FP16")
        try:
            error = context.once(precision.fp16_error, study.model, model, study.inputs[0])
        except TrtdocError as problem:
            proof.notes.append(f"The changed model was not run in FP16: {problem}")
    if error is None:
        return
    if not proof.model_check or proof.model_check.relative_l2 <= max(error, REWRITE_TOLERANCE):
        shapes = list(analysis.shapes if as_analysed else analysis.shapes[:1])
        reference = "original" if study.model == plan.models[0] else "rewritten"
        proof.model_check = Check(error, None, analysis.tolerance, shapes, reference, simulated=True)
    if error > analysis.tolerance:
        proof.flaw = f"in FP16 arithmetic the outputs {apart(error)}"


def _check_rewrites(plan: Plan, context: TrialContext, final: bool) -> Proof:
    proof = Proof()
    if not plan.sources:
        return proof
    context.phase("comparing the models")
    found = None
    try:
        subject = context.subject(plan) if final else context.provisional_subject(plan)
        if context.graph(plan.models[0]).random:
            proof.notes.append("The changed model's outputs were not compared: it draws random numbers.")
        else:
            found = context.once(samples.compare_models, subject)
    except TrtdocError as error:
        proof.notes.append(f"The changed model was not compared with the original: {error}")
        return proof
    moved = found is not None and found.relative_l2 > (REWRITE_TOLERANCE if plan.exact else REWRITE_LIMIT)
    at = found.worst if found and moved else None
    local = [_check_edit(edit, subject, at, context) for edit in plan.edits]
    _judge_edits(local, proof)
    unchecked = [edit.name for edit, one in zip(plan.edits, local, strict=True) if edit.touched and one is None]
    if unchecked and not (found and found.varies):
        proof.notes.append(f"Nothing shows that these rewrites keep the model's results: {', '.join(unchecked)}.")
    if found and not proof.flaw:
        _judge_outputs(found, proof)
        if moved and _only_rounds(plan, local, found, context):
            proof.magnifies = True
            proof.notes.append(
                f"The changed model's outputs {apart(found.relative_l2)}, yet each rewrite is exact where it "
                "touched the graph: the model magnifies rounding. Check your accuracy."
            )
        elif moved:
            proof.flaw = f"the changed model's outputs {apart(found.relative_l2)}"
    return proof


def _check_edit(edit: Edit, subject: samples.Subject, at: int | None, context: TrialContext) -> check.Local | None:
    """None if it cannot be checked. A rewrite that says that it is not exact is judged at the outputs alone."""
    if not edit.exact or not (edit.touched or at is not None):
        return None
    key = edit.after, repr(subject.profile) if at is not None else "", at
    if key not in context.local_checks:
        try:
            found = context.sandbox.call(check.check_edit, subject, edit.before, edit.after, edit.touched, at)
        except TrtdocError:
            found = None
        context.local_checks[key] = found
    return context.local_checks[key]


def _judge_edits(local: list[check.Local | None], proof: Proof) -> None:
    proof.limits = {index: list(one.limits) for index, one in enumerate(local) if one and one.limits}
    checked = [one for one in local if one and one.compared]
    if checked:
        worst = max(checked, key=lambda one: one.error)
        proof.local_check = LocalCheck(sum(one.compared for one in checked), worst.error)
        if worst.error > REWRITE_TOLERANCE:
            proof.flaw = f"from the same inputs as before, the values of {worst.name} {apart(worst.error)}"


def _judge_outputs(found: samples.Comparison, proof: Proof) -> None:
    if found.varies or found.relative_l2 > REWRITE_TOLERANCE:
        proof.model_check = check_of(found, REWRITE_TOLERANCE)
    if note := unseen(found):
        proof.notes.append(note)
    if not found.original:
        proof.notes.append("ONNX Runtime cannot run the original, so the reference is the first rewrite that it can.")


def _only_rounds(plan: Plan, local: list[check.Local | None], found: samples.Comparison, context: TrialContext) -> bool:
    """Whether the outputs moved although every rewrite, on the inputs that moved them, is right to the last digits."""
    limit = ROUNDING_IN_HALF if "fp16" in context.graph(plan.models[0]).precisions else ROUNDING
    exact = all(one is not None and one.complete and one.error <= limit for one in local)
    return bool(local) and exact and math.isfinite(found.relative_l2)


def with_costs(plan: Plan, proof: Proof) -> Plan:
    """The plan, with its rewrites' costs saying where they were seen to differ, and how far the outputs moved."""
    steps = list(plan.steps)
    rewrites = [index for index, step in enumerate(steps) if "rewrite" in step.action]

    def add(index: int, sentence: str) -> None:
        steps[index] = replace(steps[index], cost=f"{steps[index].cost or ''} {sentence}".lstrip())

    for place, limits in proof.limits.items():
        name = plan.edits[place].name
        alike = [index for index in rewrites if steps[index].action["rewrite"] == name]
        add(alike[sum(edit.name == name for edit in plan.edits[:place])], " ".join(limits))
    if rewrites and proof.model_check and proof.model_check.relative_l2 > REWRITE_TOLERANCE:
        last = max(rewrites, key=lambda index: (steps[index].cost is not None, index))
        add(last, f"The outputs move by {proof.model_check.relative_l2:.1%} (relative L2): check your accuracy.")
    return replace(plan, steps=tuple(steps))
