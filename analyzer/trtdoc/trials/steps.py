"""Applies a step to a plan: to its settings, its profile, a copy of its model, or its interpreter."""

import filecmp
import re
import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, cast

from trtdoc.builds.actions import Action, without
from trtdoc.builds.dialects.trtexec import can_name
from trtdoc.builds.sizes import show_size
from trtdoc.errors import TrtdocError
from trtdoc.models import precision, summary
from trtdoc.models.node_values import write_renamed
from trtdoc.models.profiles import repair
from trtdoc.models.rewrites import REWRITES, Change, rewrite
from trtdoc.trials.concessions import in_words, settings_given_up, sizes_given_up
from trtdoc.trials.context import TrialContext
from trtdoc.trials.half.layers import is_weakly_typed, layers_for
from trtdoc.trials.half.mixing import copy_in_words, cost_of, mixed_copy
from trtdoc.trials.half.study import copy_in, folder_for, needs_copy, nodes_to_keep, study_of
from trtdoc.trials.plan import Edit, Plan, Step

MODEL_NAME = "fixed.onnx"
_NOT_SETTINGS = (
    "python", "rewrite", "ops", "nodes", "declare_inputs", "fix_profile", "mixed_precision", "widen_model",
    "keep_nodes", "keep_suspects",
)  # fmt: skip
_NO_FP16_FLAG = Action(disable=["fp16", "layer_precisions"], precision_constraints="none")


class _Rewritten(NamedTuple):
    path: Path
    change: Change
    source: Path | None = None


def can_apply(action: Action) -> bool:
    """A library that a log names is never loaded, and `upgrade` is advice until an interpreter is given."""
    return bool(action) and action.keys().isdisjoint({"load_plugin", "upgrade", "check_outputs"})


class StepApplier:
    """Keeps the changed models in the context's folder, and makes each only once."""

    def __init__(self, context: TrialContext) -> None:
        self.context = context
        self._rewritten: dict[str, _Rewritten | TrtdocError | None] = {}

    def apply(self, step: Step, plan: Plan) -> Plan | None:
        """The plan after a step; None if the step changes nothing here. Raises TrtdocError if it cannot be done."""
        action, after = step.action, plan
        if not can_apply(action):
            return None
        if "python" in action:
            after = self._change_interpreter(action["python"], after)
        if "rewrite" in action or "declare_inputs" in action:
            after, step = self._change_model(after, step)
        if "fix_profile" in action:
            after, step = self._change_profile(after, step)
        after, step = self._change_precisions(after, step)
        if rest := without(action, *_NOT_SETTINGS):
            after, step = self._change_settings(rest, after, step)
        if forbidden := [name for name in after.forbidden if name in after.settings.features]:
            after, step = self._drop_forbidden(forbidden, after, step)
        if after.key == plan.key:
            return None
        in_the_model = ["fp16"] if action.get("mixed_precision") else []
        lost = [one for one in settings_given_up(plan.settings, after.settings) if one not in in_the_model]
        lost = [*after.concessions, *lost]
        if action.get("fix_profile") is not True:  # a repair keeps every size that the model has
            lost += sizes_given_up(plan.settings.profile, after.settings.profile)
        return replace(after, steps=(*plan.steps, step), concessions=tuple(dict.fromkeys(lost)))

    def remedy(self, action: Action, plan: Plan) -> Plan | None:
        """One entry's action alone, with no search: where no repair keeps the profile's range, it is narrowed."""
        found = self.apply(Step("", "", action=action), plan)
        narrowings = self.narrowings(plan) if found is None and action.get("fix_profile") else []
        return self.apply(narrowings[0], plan) if narrowings else found

    def narrowings(self, plan: Plan) -> list[Step]:
        context = self.context
        context.phase("narrowing the profile")
        names = context.shape_inputs(plan)
        found = context.once(repair.narrowings, plan.models[-1], plan.settings.profile, names, context.hints(plan))
        return [Step("shapes", one.summary, one.cost, {"fix_profile": one.profile}) for one in found]

    def _change_interpreter(self, python: str, plan: Plan) -> Plan:
        runtime = next(runtime for runtime in self.context.runtimes if runtime.python == python)
        assert runtime.release is not None
        settings = plan.builder.under_release(plan.settings, runtime.release, self.context.tables)
        return replace(plan, runtime=runtime, release=runtime.release, settings=settings)

    def _change_profile(self, plan: Plan, step: Step) -> tuple[Plan, Step]:
        context, order = self.context, step.action["fix_profile"]
        context.phase("working out the profile")
        if isinstance(order, Mapping):
            mended: repair.Mended | None = repair.Mended(order, step.summary, step.cost)
        elif order == "opt":
            mended = repair.narrowed({name: [shapes[1]] * 3 for name, shapes in plan.settings.profile.items()})
        else:
            mended = context.repaired_profile(plan)
        if mended is None:
            return plan, step
        plan = self._with(plan, profile=mended.profile)
        if mended.guessed:
            plan = replace(plan, basis=mended.basis, unsound=mended.unsound)
        values = {name: shapes[1] for name, shapes in mended.profile.items() if name in context.shape_inputs(plan)}
        plan = replace(plan, settings=plan.builder.feeding(values, plan.settings, context.facts(plan)))
        return plan, replace(step, kind="shapes", summary=mended.summary, cost=mended.cost)

    def _change_settings(self, action: Action, plan: Plan, step: Step) -> tuple[Plan, Step]:
        settings, words = plan.builder.after_action(action, plan.settings, plan.release, self.context.tables)
        if settings.workspace is not None and settings.workspace != plan.settings.workspace:
            words = f"{words or 'Set the workspace limit'}: {show_size(settings.workspace)}"
        return replace(plan, settings=settings), replace(step, summary=words or step.summary)

    def _change_precisions(self, plan: Plan, step: Step) -> tuple[Plan, Step]:
        action = step.action
        if action.get("mixed_precision"):
            plan, step = self._mix(plan, step)
        if action.get("widen_model") and plan.study and plan.study.widened:
            widened = copy_in(folder_for(plan.study.widened, self.context))
            self.context.once(precision.write_widened, plan.study.model, widened)
            study = plan.study._replace(kept=plan.study.analysis.keep, copy=widened)
            plan = replace(self._with_model(plan, widened), study=study, concessions=(*plan.concessions, "fp16"))
        if "keep_nodes" in action:
            plan, step = self._keep_layers(action["keep_nodes"], plan, step)
        if "keep_nodes" in action and plan.study:
            kept = nodes_to_keep(plan.study.analysis, action.get("keep_suspects", False))
            plan = replace(plan, study=plan.study._replace(kept=kept))
        return plan, step

    def _mix(self, plan: Plan, step: Step) -> tuple[Plan, Step]:
        context = self.context
        if not plan.settings.model or not plan.models[-1].is_file() or not needs_copy(plan, context):
            return plan, step
        if plan.study and plan.study.copy:
            return plan, step
        after, study = plan, plan.study or study_of(plan, context)
        if not is_weakly_typed(plan, context):
            after, _ = self._change_settings(_NO_FP16_FLAG, plan, step)
        with_suspects = step.action.get("keep_suspects", False)
        if "fp16" in context.graph(study.model).precisions and not nodes_to_keep(study.analysis, with_suspects):
            return after, replace(step, summary="Drop the FP16 flag: the model is in FP16 already", cost=None)
        study = mixed_copy(study, with_suspects, context)
        assert study.copy is not None
        after = replace(self._with_model(after, study.copy), study=study)
        return after, replace(step, kind="precision", summary=copy_in_words(study), cost=cost_of(study, context))

    def _keep_layers(self, nodes: list[str], plan: Plan, step: Step) -> tuple[Plan, Step]:
        """Give the layers of these nodes the precision FP32, where the builder chooses precisions."""
        if not is_weakly_typed(plan, self.context):
            return plan, step
        if plan.settings.tool == "trtexec" and plan.settings.argv and not all(map(can_name, nodes)):
            names = {name: re.sub("[,']", "_", name) for name in nodes}
            plan, nodes = self._renamed(plan, names), list(names.values())
            step = replace(step, summary=f"{step.summary}, in a copy whose nodes have names that trtexec can take")
        layers = layers_for(nodes, plan, self.context)
        return self._change_settings({"keep_fp32": layers}, plan, step) if layers else (plan, step)

    def _renamed(self, plan: Plan, names: dict[str, str]) -> Plan:
        if (key := repr((plan.models[-1], names))) not in self._rewritten:
            target = self._next_target()
            self.context.sandbox.call(write_renamed, plan.models[-1], target, names)
            self._rewritten[key] = _Rewritten(target, Change("Rename nodes", None, True))
        done = self._recalled(key)
        assert done is not None
        return self._with_model(plan, done.path)

    def _with_model(self, plan: Plan, model: Path) -> Plan:
        return replace(self._with(plan, model=str(model)), sources=plan.models)

    def _drop_forbidden(self, features: list[str], plan: Plan, step: Step) -> tuple[Plan, Step]:
        words = " or ".join(map(in_words, features))
        plan, _ = self._change_settings(cast(Action, {"disable": features}), plan, step)
        if plan.settings.features.intersection(features):
            raise TrtdocError(f"the changed model must not be built in {words}, which this build cannot turn off")
        return plan, replace(step, summary=f"{step.summary}; build without {words}")

    def _change_model(self, plan: Plan, step: Step) -> tuple[Plan, Step]:
        action = step.action
        if not plan.settings.model or not plan.models[-1].is_file():
            return plan, step
        done = self._rewrite(action, plan) if "rewrite" in action else self._declare(action, plan)
        if done is None:
            return plan, step
        kind = REWRITES[action["rewrite"]].kind if "rewrite" in action else "edit-model"
        change = done.change
        edit = Edit(action.get("rewrite", ""), plan.models[-1], done.path, change.touched, change.exact)
        plan = replace(
            self._with(plan, model=str(done.path)),
            sources=plan.models,
            exact=plan.exact and change.exact,
            edits=(*plan.edits, edit) if edit.name else plan.edits,
            concessions=(*plan.concessions, *change.concessions),
            # Without its quantizers, a model that is built in INT8 has made-up ranges.
            forbidden=(*plan.forbidden, *change.forbids, *change.concessions),
        )
        return plan, replace(step, kind=kind, summary=change.summary, cost=change.cost)

    def _rewrite(self, action: Action, plan: Plan) -> _Rewritten | None:
        name, ops, nodes = action["rewrite"], action.get("ops", []), action.get("nodes", [])
        self.context.phase(f"rewriting: {name}")
        source, opset = plan.models[-1], self._highest_opset(plan)
        if (key := repr((source, name, ops, nodes, opset))) not in self._rewritten:
            target = self._next_target()
            try:
                change = self.context.sandbox.call(rewrite, name, source, target, opset=opset, ops=ops, nodes=nodes)
                self._rewritten[key] = _Rewritten(self._first_copy(target, source), change, source) if change else None
            except TrtdocError as error:
                self._rewritten[key] = error
        return self._recalled(key)

    def _declare(self, action: Action, plan: Plan) -> _Rewritten | None:
        call, source, profile = self.context.sandbox.call, plan.models[-1], plan.settings.profile
        if not profile:
            return None
        pin = action["declare_inputs"] == "pin"
        shapes = self.context.once(repair.declarations, source, profile, self.context.shape_inputs(plan), pin)
        if (key := repr((source, shapes))) not in self._rewritten and shapes:
            target = self._next_target()
            call(summary.declare_inputs, source, target, shapes)
            self._rewritten[key] = _Rewritten(target, _declared(shapes))
        return self._recalled(key)

    def _first_copy(self, model: Path, source: Path) -> Path:
        """A rewrite that is aimed elsewhere often writes a model that was tried before, and need not be again."""
        names = sorted(path.name for path in model.parent.iterdir())
        for earlier in (
            one.path for one in self._rewritten.values() if isinstance(one, _Rewritten) and one.source == source
        ):
            if filecmp.cmpfiles(earlier.parent, model.parent, names, shallow=False)[0] == names:
                shutil.rmtree(model.parent)
                return earlier
        return model

    def _recalled(self, key: str) -> _Rewritten | None:
        found = self._rewritten.get(key)
        if isinstance(found, TrtdocError):
            raise found
        return found

    def _next_target(self) -> Path:
        target = self.context.work / f"model-{len(self._rewritten)}" / MODEL_NAME
        target.parent.mkdir(exist_ok=True)
        return target

    def _highest_opset(self, plan: Plan) -> int | None:
        rows = self.context.tables("parser_opsets")
        return next((row["opset"] for row in rows if plan.release and plan.release.within(row["versions"])), None)

    def _with(self, plan: Plan, **changes: Any) -> Plan:
        after = replace(plan.settings, **changes)
        return replace(plan, settings=plan.builder.restated(plan.settings, after, self.context.facts(plan)))


def _declared(shapes: Mapping[str, list[summary.Dim]]) -> Change:
    listed = ", ".join(f"{name} as [{', '.join(str(dim or '?') for dim in dims)}]" for name, dims in shapes.items())
    cost = "The inputs' declared shapes change. Outputs are compared only at sizes that the original takes."
    return Change(f"Declare {listed}, as the profile has it", cost, True)
