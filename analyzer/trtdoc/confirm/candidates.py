"""What to try after a failure, best first: the diagnosis's remedies, then whatever else could change the build."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from trtdoc.builds.actions import Action
from trtdoc.builds.fusions import layers_in
from trtdoc.diagnosis.report import Advice
from trtdoc.errors import TrtdocError
from trtdoc.models.rewrites import REWRITES, norm_layers
from trtdoc.trials.plan import Step
from trtdoc.trials.steps import StepApplier, can_apply
from trtdoc.trials.suspects import suspects
from trtdoc.trials.trial import Trial
from trtdoc.vocabulary import REWRITE_NAMES, RewriteName

Candidate = Sequence[Step]
"""Steps that are applied together before the next build. Those that change nothing drop out."""

_REPAIR = Step("shapes", "Mend the profile", action={"fix_profile": True})
_OPEN = Step("edit-model", "Declare the inputs as the profile has them", action={"declare_inputs": "open"})
_PIN = Step("edit-model", "Declare the sizes that the profile fixes", action={"declare_inputs": "pin"})
_ONLY_OPT = Step("shapes", "Narrow the profile to one size", action={"fix_profile": "opt"})
_TUNING = {"optimization_level", "tactic_sources", "preview"}
# Freeing the batch is of use only once the inputs are declared anew, and wider normalizations mend no failed build.
_ONLY_ON_PURPOSE = ("free-batch", "widen-norms")


# A kind of step is tried if the diagnosis has a remedy of one of these kinds, which shows where the cause lies.
# Where another TensorRT would help, the fault is TensorRT's own, and any change may get round it.
_IN_THE_MODEL = {
    "edit-model", "simplify-model", "export-option", "quantization", "shapes", "plugin", "fix-code", "fix-file",
    "change-tensorrt",
}  # fmt: skip
_IN_THE_NODES = {"edit-model", "simplify-model", "change-tensorrt"}
_IN_THE_SIZES = {"shapes", "free-memory", "workspace"}
_IN_THE_SETTINGS = {"precision", "builder-option", "calibration", "quantization", "change-tensorrt"}


class Candidates:
    """The candidates for one failed trial."""

    def __init__(self, trial: Trial, applier: StepApplier) -> None:
        self.trial, self.applier, self.context = trial, applier, applier.context
        self._advice = [one for finding in trial.findings for one in finding.remedies]
        self._kinds = {one.kind for one in self._advice}
        if "fix-driver" in self._kinds:
            self._kinds.discard("change-tensorrt")  # to suit the driver, and not for a fault of TensorRT's
        self._suspects = suspects(trial.errors)
        self._ranged = any(shapes[0] != shapes[2] for shapes in trial.plan.settings.profile.values())
        self._only_warns = trial.warns and not any("fix_profile" in one.action for one in self._advice)
        self._diagnosed = bool(trial.findings) and all(
            one.id and one.remedies and not one.generic for one in trial.findings
        )

    def tiers(self) -> Iterator[list[Candidate]]:
        """Candidates in groups, the most likely first."""
        trial = self.trial
        if trial.wrong_outputs:
            # A parser may misread a newer opset than its own, and not say so.
            yield [[_rewrite_step("convert-opset", {})], *self._fallbacks("wrong-outputs")]
            return
        suggested = [one for one in self._suggested() if not _tunes(one) and not (self._ranged and _drops_profile(one))]
        if self._only_warns:
            # A change that no remedy names may end the message and leave what it warns of.
            yield suggested + (self._fallbacks("builder") if "precision" in self._kinds else [])
            return
        if trial.built.parsed:
            yield suggested + self._single_steps()
        else:
            yield suggested
            yield self._single_steps()
        yield self._broad_changes()

    def rewrites(self) -> list[Step]:
        """Those that are worth trying alone."""
        if (self.trial.built.ok and not self.trial.does_not_run) or not self._may_lie_in_the_model():
            return []
        return [step for step in self._rewrites() if self._is_aimed(step.action["rewrite"])]

    def rewrites_at(self, aim: Action) -> list[Step]:
        """The same, for nodes that the log does not name."""
        return [_rewrite_step(step.action["rewrite"], aim) for step in self._rewrites()]

    def is_blind(self, candidate: Candidate) -> bool:
        """Whether it is a rewrite that the diagnosis does not ask for."""
        return "rewrite" in candidate[0].action and not self.is_suggested(candidate)

    def worth_shrinking(self) -> bool:
        """Not after a time-out, which each part would have to be given too."""
        built = self.trial.built
        return not built.ok and built.exit.code is not None and self._may_lie(_IN_THE_NODES)

    def could_mend(self, step: Step) -> bool:
        """False only where the diagnosis shows that the step leaves this failure as it is."""
        action = step.action
        if not self._diagnosed or "python" in action:
            return True
        if "rewrite" not in action:
            return self.trial.built.parsed or "declare_inputs" in action
        rewrite = REWRITES[action["rewrite"]]
        builders_fault = self.trial.built.parsed and "change-tensorrt" in self._kinds
        if rewrite.operators is None or rewrite.open_ended or builders_fault:
            return True
        named = any(one.action.get("rewrite") == action["rewrite"] for one in self._advice)
        return named or bool(rewrite.operators & self._blamed_operators())

    def is_suggested(self, candidate: Candidate) -> bool:
        return candidate in self._suggested()

    def narrower_profiles(self) -> tuple[list[Candidate], list[Candidate]]:
        """Those that keep a range, widest first, and those of a single size."""
        trial = self.trial
        if not (trial.built.parsed and trial.plan.settings.profile) or trial.wrong_outputs or self._only_warns:
            return [], []
        try:
            steps = self.applier.narrowings(trial.plan) if self._may_lie(_IN_THE_SIZES | _IN_THE_MODEL) else []
        except TrtdocError:
            steps = []
        ranges: list[Candidate] = [[step] for step in steps if not one_size(step)]
        sizes: list[Candidate] = [[step] for step in steps if one_size(step)]
        about_sizes = trial.built.ok or self._kinds & _IN_THE_SIZES
        if steps and one_size(steps[0]):
            ranges = []  # the model runs at no other size
        return ranges, sizes if about_sizes else sizes[:1]

    def last_resorts(self) -> list[Candidate]:
        if self.trial.wrong_outputs or self._only_warns or not self._may_lie_in_the_model():
            return []
        found = [one for one in self._suggested() if _drops_profile(one)]
        return found if self.trial.built.ok else [*found, [_REPAIR, _ONLY_OPT, _PIN, *self._all_rewrites()]]

    def of_remedy(self, advice: Advice) -> list[Candidate]:
        """The ways to carry out one remedy; none if only a person can."""
        if "upgrade" in advice.action:
            return self._interpreters()
        if not can_apply(advice.action):
            return []
        action = advice.action
        if self.trial.warns and "verbose" in action.get("disable", ()):
            return []  # a quieter log mends nothing
        if "free_layer" in action and self.trial.warns:
            action = action | {"free_layer": self._layers_behind(advice) or action["free_layer"]}
        if "rewrite" in action:
            action = action | self._suspects | {"ops": sorted({*action.get("ops", ()), *self._suspects["ops"]})}
        step = Step(advice.kind, advice.summary, advice.cost, action)
        if action.get("rewrite") == "widen-norms":
            return self._wider_norms(step)
        if action.get("mixed_precision") and self.trial.plan.runtime.gpus:  # only a GPU can show that more is needed
            return [[step], [replace(step, action=action | {"keep_suspects": True})]]
        return [[_OPEN], [step, _OPEN]] if "fix_profile" in action else [[step]]

    def _wider_norms(self, step: Step) -> list[Candidate]:
        """A weakly typed build picks precisions whatever the model's types are, and so is told by layer."""
        try:
            nodes = self.context.once(norm_layers, self.trial.plan.models[-1])
        except TrtdocError:
            return []
        by_layer = Step(
            step.kind, f"Keep the {len(nodes)} nodes of the normalizations in FP32", None, {"keep_nodes": nodes}
        )
        in_model = replace(step, action={"rewrite": "widen-norms", "nodes": nodes})
        return [[by_layer], [in_model]] if nodes else []

    def _layers_behind(self, advice: Advice) -> list[str]:
        """A remedy's action has only the first of the layers that its repeated message names."""
        return layers_in(name for one in self.trial.findings if advice in one.remedies for name in one.names)

    def _suggested(self) -> list[Candidate]:
        found = [candidate for advice in self._advice for candidate in self.of_remedy(advice)]
        return [candidate for candidate in found if not self._relaxes_nothing(candidate[0])]

    def _may_lie(self, kinds: set[str]) -> bool:
        """Whether the cause may be where remedies of these kinds act. An unknown one may be anywhere."""
        return not self._diagnosed or bool(self._kinds & kinds)

    def _may_lie_in_the_model(self) -> bool:
        """Whatever the cause, a failure at one node may be got round by replacing that node."""
        at_a_node = not self.trial.built.parsed or any(self._suspects.values())
        return at_a_node or self._may_lie(_IN_THE_MODEL)

    def _single_steps(self) -> list[Candidate]:
        built = self.trial.built
        found: list[Candidate] = []
        if built.parsed and self._may_lie_in_the_model():
            found += [[_OPEN], [_REPAIR, _OPEN]]
        if built.parsed and self._may_lie(_IN_THE_SIZES | _IN_THE_SETTINGS):
            found += self._fallbacks("limit")
        if self.trial.plan.settings.profile and self._may_lie({"shapes", "export-option"}):
            found.append([_OPEN, self._rewrite("free-batch")])
        return found + [[step] for step in self.rewrites()]

    def _is_aimed(self, name: RewriteName) -> bool:
        """A rewrite of other operators than those that the parser refused cannot change its mind."""
        rewrite, refused = REWRITES[name], self._blamed_operators()
        if self.trial.built.parsed or not (self._diagnosed and refused) or rewrite.open_ended:
            return True
        return rewrite.operators is None or bool(rewrite.operators & refused)

    def _blamed_operators(self) -> set[str]:
        return {op.rpartition(":")[2] for op in self._suspects["ops"]}

    def _broad_changes(self) -> list[Candidate]:
        built = self.trial.built
        found: list[Candidate] = []
        if self._may_lie_in_the_model():
            found.append([_PIN, *self._all_rewrites(), *([_REPAIR] if built.parsed else [])])
            if self._ranged:
                found.append([self._rewrite("fold-constants"), _OPEN, self._rewrite("free-batch")])
        if built.parsed and not built.ok:
            found += filter(_tunes, self._suggested())
            found += self._fallbacks("builder") if self._may_lie(_IN_THE_SETTINGS) else []
        return found + self._interpreters()

    def _fallbacks(self, stage: str) -> list[Candidate]:
        """The rows of `kb/tables/fallback_remedies.toml` for a stage, where the build has what they need."""
        settings = self.trial.plan.settings
        present = {*settings.features, settings.precision_constraints}
        return [
            [Step(row["kind"], row["summary"], row.get("cost"), row["action"])]
            for row in self.context.tables("fallback_remedies")
            if stage in row["stages"] and present.issuperset(row.get("needs", ()))
        ]

    def _rewrite(self, name: RewriteName) -> Step:
        return _rewrite_step(name, self._suspects)

    def _rewrites(self) -> list[Step]:
        return [self._rewrite(name) for name in REWRITE_NAMES if name not in _ONLY_ON_PURPOSE]

    def _all_rewrites(self) -> list[Step]:
        return [self._rewrite("fold-constants"), *self._rewrites()]

    def _relaxes_nothing(self, step: Step) -> bool:
        settings = self.trial.plan.settings
        forced = settings.precision_constraints != "none" or settings.features & {"strict_types", "layer_precisions"}
        return step.action == {"precision_constraints": "prefer"} and not forced

    def _interpreters(self) -> list[Candidate]:
        plan = self.trial.plan
        if plan.builder.brings_own_tensorrt:
            return []
        cost = "The engine loads only under that release."
        return [
            [
                Step(
                    "change-tensorrt",
                    f"Build with TensorRT {one.release}, under {one.python}",
                    cost,
                    {"python": one.python},
                )
            ]
            for one in self.context.runtimes
            if one.python != plan.runtime.python
        ]


def _rewrite_step(name: RewriteName, aimed_at: Action) -> Step:
    return Step(REWRITES[name].kind, REWRITES[name].summary, None, Action(rewrite=name) | aimed_at)


def one_size(step: Step) -> bool:
    """Whether the step narrows the profile to a single size."""
    profile = step.action.get("fix_profile")
    return isinstance(profile, dict) and all(shapes[0] == shapes[2] for shapes in profile.values())


def _tunes(candidate: Candidate) -> bool:
    return bool(_TUNING & candidate[0].action.keys())


def _drops_profile(candidate: Candidate) -> bool:
    return "shapes" in candidate[0].action.get("disable", ())
