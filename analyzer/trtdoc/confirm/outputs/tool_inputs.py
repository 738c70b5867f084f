"""The analysis of a build whose tool compared outputs itself, on inputs that must not be passed over."""

from collections.abc import Callable

from trtdoc.builds.arguments import Arguments
from trtdoc.errors import TrtdocError
from trtdoc.models.tool_inputs import write_as_npz
from trtdoc.trials.context import TrialContext
from trtdoc.trials.half.study import study_of
from trtdoc.trials.plan import Study
from trtdoc.trials.trial import Trial

_OWN_DATA = ("--load-inputs", "--load-input-data", "--data-loader-script", "--val-range")


def study_with_tools_inputs(passing: Trial, context: TrialContext, note: Callable[[str], None]) -> Study:
    """Data that the command names is the user's own. The tool's random data is tried after trtdoc's."""
    plan, saved, theirs = passing.plan, passing.built.inputs, context.work / "tool-inputs.npz"
    if context.inputs or saved is None:
        return study_of(plan, context)
    try:
        context.sandbox.call(write_as_npz, saved, theirs)
    except TrtdocError as error:
        note(f"The inputs that {plan.settings.tool} ran on could not be read, so seeded ones were used: {error}")
        return study_of(plan, context)
    if Arguments(plan.settings.argv or []).has(*_OWN_DATA):
        context.inputs = theirs
        return study_of(plan, context)
    study = study_of(plan, context)
    if study.analysis.finding == "harmless" and (other := study_of(plan, context, theirs)).analysis.keep:
        return other
    return study._replace(inputs=(*study.inputs, theirs))
