"""The search inside the If, Loop, Scan and function nodes that a failure needs."""

from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

from trtdoc.models.cutting import read_sketch, write_bypassed, write_opened
from trtdoc.models.cutting.sketch import Sketch
from trtdoc.trials.reduction.bisecting import likely_none, needed_of
from trtdoc.trials.reduction.building import MODEL_NAME, Builds
from trtdoc.trials.reduction.sameness import Judge


def open_a_body(builds: Builds, sketch: Sketch, named: Collection[str], judge: Judge) -> bool:
    """Whether a body also fails in the place of the node that holds it. That is then the best model."""
    source = builds.best
    bodies = [
        (index, number, [inner for one in body for inner in one.with_inner()])
        for index, node in enumerate(sketch.nodes)
        for number, body in enumerate(node.bodies)
    ]

    def open_into(index: int, number: int, target: Path) -> None:
        builds.context.sandbox.call(write_opened, source.model, target, index, number)

    with_named = [body for body in bodies if any(node.is_among(named) for node in body[2])]
    for index, number, inner in with_named or bodies:
        write = partial(open_into, index, number)
        if builds.fails([*sketch.with_inner(range(index)), *inner], source.trial.plan.settings.profile, write, judge):
            return True
    return False


def thin_bodies(builds: Builds, sketch: Sketch, named: Collection[str], judge: Judge) -> None:
    """Takes out of the subgraphs every node that gives a tensor like one that it reads, unless the failure needs it."""
    source, sandbox = builds.best, builds.context.sandbox
    profile = source.trial.plan.settings.profile
    inner = [one for node in sketch.nodes for one in list(node.with_inner())[1:] if not one.is_among(named)]
    pairs = [(node.writes[0], alike[0]) for node in inner if (alike := sketch.alike_reads(node))]
    draft = builds.folder / "draft" / MODEL_NAME

    def fails(kept: Sequence[int]) -> bool:
        stand_ins = dict(pair for number, pair in enumerate(pairs) if number not in kept)
        sandbox.call(write_bypassed, source.model, draft, stand_ins)
        left = sandbox.call(read_sketch, draft, profile).with_inner()
        return len(left) == len(source.nodes) or builds.fails(left, profile, partial(_move, draft), judge)

    needed_of(fails, [], range(len(pairs)), likely_none)


def _move(draft: Path, target: Path) -> None:
    for path in list(draft.parent.iterdir()):
        path.rename(target.with_name(path.name))
