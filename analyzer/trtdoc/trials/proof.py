"""How far a build that succeeded can be trusted: it built, it ran, or its outputs match ONNX Runtime's."""

from pathlib import Path

from trtdoc.builds.actions import listed
from trtdoc.errors import TrtdocError
from trtdoc.models import samples
from trtdoc.models.local.check import nodes_among
from trtdoc.models.sensitivity import sensitivity
from trtdoc.running.builders.base import Built
from trtdoc.running.child import Exit
from trtdoc.running.disk import require_room
from trtdoc.trials.context import TrialContext
from trtdoc.trials.evidence import REWRITE_TOLERANCE, TOLERANCES, Proof, apart, check_of, unseen
from trtdoc.trials.half.study import culprits_of
from trtdoc.trials.model_proof import check_model
from trtdoc.trials.plan import Plan

__all__ = ["check_model", "prove"]

NOISE_LIMIT = 0.5
"""The largest error of an engine that is put down to the rounding in a quantized model."""


def prove(plan: Plan, built: Built, context: TrialContext) -> Proof:
    if plan.unsound:
        return Proof(flaw="its profile is a guess that will not do", profile_at_fault=True)
    proof = check_model(plan, context, final=True)
    if proof.flaw:
        return proof
    if plan.builder.runs_engine(plan.settings):
        proof.level = "ran"
    try:
        proof.culprits = _culprits(plan, context)
        shape_inputs = context.shape_inputs(plan) if plan.builder.assumes_shape_values else []
        if unset := [name for name in shape_inputs if name not in plan.settings.profile]:
            # trtexec and Polygraphy then build for the value 1, and the engine ignores what it is fed.
            proof.flaw, proof.profile_at_fault = f"the profile has no values for {', '.join(unset)}", True
        elif plan.settings.profile:
            _check_profile(plan.unconverted, context, proof)
        if proof.flaw:
            return proof
        if reason := _cannot_run(plan, built):
            proof.notes.append(f"The engine's outputs were not compared: {reason}.")
        else:
            _run_engine(plan, built, context, proof)
    except TrtdocError as error:
        require_room(context.work)
        proof.notes.append(f"The engine's outputs were not compared: {error}")
    return proof


def _culprits(plan: Plan, context: TrialContext) -> list[str]:
    """Where an analysis chose the nodes to keep in FP32, only the first of each place is at fault."""
    keys = ("nodes",) if plan.study else ("nodes", "keep_nodes")
    named = [name for step in plan.steps for key in keys for name in listed(step.action.get(key))]
    found = context.once(nodes_among, plan.models[0], named, plan.models[1:]) if named else []
    places = culprits_of(plan.study.analysis) if plan.study and plan.study.kept else []
    return list(dict.fromkeys([*found, *places]))


def _check_profile(plan: Plan, context: TrialContext, proof: Proof) -> None:
    """TensorRT insists only that the opt shapes work, and does not always warn of the others."""
    failing, sure = context.once(samples.failing_corners, context.subject(plan))
    problem = f"the model does not run at the profile's {' or '.join(failing)}"
    if failing and sure:
        proof.flaw, proof.profile_at_fault = problem, True
    elif failing:
        proof.notes.append(f"On seeded inputs {problem}: check that size.")
    if untried := context.sandbox.call(samples.untried_corners, context.subject(plan)):
        proof.notes.append(f"Nothing was run at the profile's {' or '.join(untried)}, which is too large for a CPU.")


def _cannot_run(plan: Plan, built: Built) -> str | None:
    ours, theirs = plan.runtime.release, plan.release
    if built.engine is None or not plan.settings.model:
        return "there is no model and engine to compare"
    if option := plan.builder.unlike_model(plan.settings):
        return f"{option} makes an engine that cannot be fed or read as the model is"
    if plan.runtime.problem:
        return f"{plan.runtime.problem} under {plan.runtime.python}; name an interpreter with --python"
    if not plan.runtime.gpus:
        return "there is no GPU to run it on"
    if ours and theirs and (ours.rtx != theirs.rtx or ours.parts[:2] != theirs.parts[:2]):
        return f"it is TensorRT {theirs}'s, and {plan.runtime.python} has {ours}; name another with --python"
    return None


def _run_engine(plan: Plan, built: Built, context: TrialContext, proof: Proof) -> None:
    context.phase("running the engine")
    call = context.sandbox.call
    folder = Path(context.work, built.log.stem)
    folder.mkdir(exist_ok=True)
    # A model that was moved this far can still show that the engine computes it rightly, but no more than that.
    moved = proof.model_check is not None and proof.model_check.relative_l2 > REWRITE_TOLERANCE
    subject, extra = context.subject(plan.unconverted), plan.study.inputs if plan.study else ()
    if plan.study and plan.study.widened:
        subject = subject._replace(models=(plan.study.widened,))
    count, original = call(samples.write_samples, subject, folder, moved, extra)
    trials = [[str(folder / f"{index}.{part}.npz") for part in ("feeds", "actual")] for index in range(count)]
    log = built.log.with_suffix(".run.log")
    answer = context.ask_worker({"engine": str(built.engine), "trials": trials}, plan, log)
    if isinstance(answer, Exit):
        require_room(context.work)
        proof.flaw, proof.run_log = f"the engine does not run: {answer}", log
        return
    if not answer["skipped"]:
        log.unlink()
    if answer["skipped"]:
        proof.notes.append(f"The engine's outputs were not compared: {answer['skipped']}. See {log}.")
        return
    proof.level = "ran"
    model = context.graph(plan.models[-1])
    if original is None or model.random:
        why = "the model draws random numbers" if model.random else "ONNX Runtime cannot run the model"
        proof.notes.append(f"The engine's outputs were not compared: {why}.")
        return
    precisions = {"fp32", *model.precisions, *plan.settings.features} & TOLERANCES.keys()
    # A rewrite may spell quantization out in plain arithmetic, which still rounds as coarsely.
    precisions |= context.graph(plan.models[0]).precisions
    tolerance = max([*map(TOLERANCES.__getitem__, precisions), 0 if plan.exact else REWRITE_TOLERANCE])
    found = call(samples.compare_engine, folder, count, original)
    if found.varies or found.relative_l2 > tolerance:
        proof.engine_check = check_of(found, tolerance)
    if found.relative_l2 <= tolerance and (note := unseen(found)):
        proof.notes.append(note)
    elif found.relative_l2 <= tolerance:
        proof.level = "matched" if original else "ran"
    elif original and "quantized" in precisions and (own := _own_noise(plan, context, folder, count, found)):
        proof.notes.append(
            f"The engine's outputs {apart(found.relative_l2)}, but the original's own move by {own:.1%} when its "
            "numbers change by a millionth. A comparison proves nothing here: check your accuracy."
        )
    elif proof.magnifies and proof.model_check and found.relative_l2 <= 2 * proof.model_check.relative_l2:
        proof.notes.append(
            f"The engine's outputs {apart(found.relative_l2)}, which rounding alone can cause in this model. "
            "A comparison proves nothing here: check your accuracy."
        )
    else:
        proof.flaw = f"the engine's outputs {apart(found.relative_l2)}"
        proof.differing = call(samples.differing_outputs, folder, count, tolerance)


def _own_noise(plan: Plan, context: TrialContext, folder: Path, count: int, found: samples.Comparison) -> float | None:
    """The original's sensitivity to rounding, if that accounts for the engine's error."""
    try:
        own = context.sandbox.call(sensitivity, plan.models[0], folder, count)
    except TrtdocError:
        return None
    return own if found.relative_l2 <= min(2 * own, NOISE_LIMIT) and own < 1 else None
