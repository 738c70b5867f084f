"""Compares each value that a rewrite computes anew with the same value of the model before it.

The model before is run once, and its values are fed to the model after in place of its own. Each replacement thus
starts from the very inputs that the replaced node had. Random numbers are handed over in the same way.
"""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from trtdoc.errors import TrtdocError
from trtdoc.models.node_values import NodeValues, nodes_of
from trtdoc.models.samples import Arrays, Subject, feeds_for

if TYPE_CHECKING:
    from trtdoc.models.local.extremes import Side

# Where terms cancel, what is left is tiny, and can be far off in relative terms without anything being wrong.
_TINY, _FAR = 1e-6, 0.01
_RANDOM = ("Random", "Bernoulli", "Multinomial")


class Local(NamedTuple):
    compared: int
    error: float
    """The worst relative L2 error, or for integers the share that differ."""
    name: str
    """The value that has it."""
    complete: bool
    """With those values given, the outputs are the same too, so that nothing else has changed."""
    limits: tuple[str, ...]


def check_edit(subject: Subject, before: Path, after: Path, touched: Sequence[str], at: int | None) -> Local:
    """`at` is the number of the reference's sample to use. Raises TrtdocError if either model does not run."""
    from trtdoc.models.local import cuts, extremes
    from trtdoc.models.reference import Session

    old, new = _side(before), _side(after)
    names = [name for name in touched if name in old.made_by and name in new.made_by]
    outputs = [value.name for value in old.model.graph.output if value.name not in names]
    replaced = extremes.replacements(old, new, names)
    drawn = [name for name, node in old.made_by.items() if node.op_type.startswith(_RANDOM) and name in new.made_by]
    edges = [name for one in replaced for name in one.edge if name in old.made_by]
    cuts.expose(old.model, dict.fromkeys([*names, *drawn, *edges]))
    feeds = feeds_for(subject, before, at)
    values = feeds | Session(_copy(old), folder=old.folder).run(feeds)
    limits = [limit for one in replaced for limit in extremes.limits(old, new, one, values)]
    names = [name for name in names if name in values and name not in drawn]
    actual = _forced_run(new, feeds, {name: values[name] for name in [*names, *drawn]})
    found = {name: _error(values[name], actual.get(name + cuts.OWN)) for name in names}
    errors = {name: error for name, error in found.items() if error is not None}
    rest = [_error(values[name], actual.get(name)) or 0.0 for name in outputs if name in values]
    worst = max(errors, key=errors.__getitem__, default="")
    complete = len(errors) == len(found) and max(rest, default=0.0) <= errors.get(worst, 0.0) + _TINY
    return Local(len(errors), errors.get(worst, 0.0), worst, complete, tuple(dict.fromkeys(limits)))


def nodes_among(model: Path, names: Collection[str], copies: Sequence[Path] = ()) -> list[str]:
    """The nodes of the model that have these names, or that nodes of these names replace in its rewritten `copies`."""
    nodes = nodes_of(model)
    own, values = {node.name for node in nodes}, {value for node in nodes for value in node.outputs}
    new = set(names) - own
    replaced = {value for copy in copies if new for value in _first_known(nodes_of(copy), new, values)}
    return list(dict.fromkeys(one.name for one in nodes if one.name in names or replaced.intersection(one.outputs)))


def _first_known(nodes: Sequence[NodeValues], names: Collection[str], known: Collection[str]) -> Iterator[str]:
    """The last node of a replacement takes over the old node's outputs, so these are the first known values on."""
    unknown: set[str] = set()
    for node in nodes:
        if node.name in names or unknown.intersection(node.inputs):
            yield from (value for value in node.outputs if value in known)
            unknown.update(value for value in node.outputs if value and value not in known)


def _side(path: Path) -> "Side":
    import onnx

    from trtdoc.models.local import cuts, extremes

    model = onnx.load(path, format="protobuf", load_external_data=False)
    return extremes.Side(model, path.absolute().parent, cuts.producers(model))


def _copy(side: "Side") -> Any:
    """Loading a model under ONNX Runtime may change it."""
    copy = type(side.model)()
    copy.CopyFrom(side.model)
    return copy


def _forced_run(side: "Side", feeds: Arrays, values: Arrays) -> Arrays:
    from trtdoc.models.local import cuts
    from trtdoc.models.reference import CannotRun, Session

    def run(types: dict[str, Any]) -> Arrays:
        model = _copy(side)
        cuts.force(model, types)
        return Session(model, folder=side.folder).run(feeds | values)

    try:
        return run({name: array.dtype for name, array in values.items()})
    except CannotRun:  # the rewrite has widened a type, and only a plain run can tell which
        cuts.expose(side.model, values)
        own = Session(_copy(side), folder=side.folder).run(feeds)
        if missing := values.keys() - own.keys():
            raise TrtdocError(f"{min(missing)} is no longer a tensor") from None
        return run({name: own[name].dtype for name in values})


def _error(expected: Any, actual: Any) -> float | None:
    """None if it says nothing."""
    from trtdoc.models.comparison import distance

    if actual is not None and expected.shape == actual.shape and expected.dtype.kind in "iub":
        return float((expected != actual).sum() / max(expected.size, 1))
    found = distance(expected, actual)
    return None if found.max_abs <= _TINY and found.relative_l2 > _FAR else found.relative_l2
