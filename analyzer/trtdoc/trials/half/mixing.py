"""A copy of a model that computes in FP16 wherever that is safe, for a TensorRT that takes types from the model."""

from pathlib import Path

from trtdoc.errors import TrtdocError
from trtdoc.models import precision
from trtdoc.trials.context import TrialContext
from trtdoc.trials.half.study import copy_in, folder_for, nodes_to_keep
from trtdoc.trials.plan import Study


def mixed_copy(study: Study, with_suspects: bool, context: TrialContext) -> Study:
    """The study with its copy. Raises TrtdocError if no such copy keeps the outputs."""
    analysis = study.analysis
    if analysis.finding in ("fp32-only", "unmendable"):
        raise TrtdocError(analysis.summary)
    kept = nodes_to_keep(analysis, with_suspects)
    copy: Path | None = analysis.copy if kept == analysis.keep else None
    if copy is None:
        context.phase("converting the model")
        copy = copy_in(folder_for((study.model, kept), context))
        context.once(precision.write_mixed, study.model, kept, copy)
    return study._replace(kept=kept, copy=copy)


def copy_in_words(study: Study) -> str:
    analysis, count = study.analysis, len(study.kept or ())
    if analysis.already_fp16:
        return f"Widen {counted_nodes(count)} to FP32, in a copy of the model"
    kept = f"with {counted_nodes(count)} in FP32" if count else "with every node in FP16"
    return f"Convert a copy of the model to mixed precision, in place of the FP16 flag: {kept}"


def cost_of(study: Study, context: TrialContext) -> str:
    if study.analysis.finding == "unknown":
        return f"Nothing shows that FP16 is safe in this model: check your accuracy. {study.analysis.summary}"
    if context.inputs:
        return "The precisions suit the inputs that you gave. Larger values may overflow elsewhere."
    return "The precisions suit seeded inputs. Real ones may overflow elsewhere: give them with --inputs."


def counted_nodes(count: int) -> str:
    return f"{count} node{'s' * (count != 1)}"
