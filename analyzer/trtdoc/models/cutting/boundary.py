"""Where a cut meets the rest of the model: what stands in for each value whose node is left out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum

from trtdoc.builds.settings import Profile
from trtdoc.models.cutting.sketch import MEASURING, USUAL, Node, Numbers, Role, Sketch, Value, shape_tensors

_SHAPE_KINDS = (6, 7)
"""INT32 and INT64, the only types of an input that sets a shape."""


class Style(Enum):
    OPEN = "open"
    """Dimensions stay open, and only what never varies becomes a constant."""
    FIXED = "fixed"
    """Every dimension and size is that of the profile's most common shapes."""
    FED = "fed"
    """Every value becomes an input, for a failure over something that is not a constant."""
    WITH_UNREAD = "with unread"
    """As OPEN, and with the model's inputs and weights that no node reads."""


@dataclass(frozen=True)
class Port:
    name: str
    kind: int = 0
    dims: tuple[int | str | None, ...] | None = None
    """None to leave it as the model declares it."""


@dataclass
class Cut:
    nodes: list[int]
    inputs: list[Port] = field(default_factory=list)
    outputs: list[Port] = field(default_factory=list)
    literals: list[tuple[Port, Numbers]] = field(default_factory=list)
    computed: list[Port] = field(default_factory=list)
    """Constants that the writer works out from the weights."""
    profile: Profile = field(default_factory=dict)
    stand_ins: dict[str, str] = field(default_factory=dict)
    """For the result of a node that is bridged, the earlier value that is read in its place."""
    unread: set[str] = field(default_factory=set)

    def nodes_in(self, sketch: Sketch) -> list[Node]:
        """As they are in the cut, where they read the stand-ins."""

        def renamed(names: Iterable[str]) -> tuple[str, ...]:
            return tuple(self.stand_ins.get(name, name) for name in names)

        nodes = (sketch.nodes[index] for index in self.nodes)
        return [one._replace(reads=renamed(one.reads), read_as_shape=renamed(one.read_as_shape)) for one in nodes]


def cut_of(sketch: Sketch, indices: Iterable[int], style: Style = Style.OPEN, bridged: bool = False) -> Cut:
    """If `bridged`, nodes stay joined across those left out between them that change no type or size."""
    cut = Cut(sorted(sketch.with_helpers(indices, ())))
    cut.stand_ins = _stand_ins(sketch, set(cut.nodes)) if bridged else {}
    cut.unread = sketch.unread if style is Style.WITH_UNREAD else set()
    nodes = cut.nodes_in(sketch)
    written = {name for node in nodes for name in node.writes}
    read = dict.fromkeys(name for node in nodes for name in node.reads)
    edge = _Edge(sketch, cut, style, shape_tensors(nodes))
    for name in sketch.inputs:
        if name in read or name in cut.unread:
            edge.keep_input(name)
    for name in read:
        if name not in written and name in sketch.producer:
            edge.replace(name, sketch.roles[sketch.producer[name]])
    for node in nodes:
        wanted = [name for name in node.writes if name in sketch.outputs or name in sketch.readers] or node.writes
        cut.outputs += [edge.output(name) for name in wanted if name not in read or name in sketch.outputs]
    return cut


def _stand_ins(sketch: Sketch, kept: set[int]) -> dict[str, str]:
    """Where a bridged node reads several values like its own, one that the cut computes goes first, then the latest."""

    def preference(name: str) -> tuple[bool, int]:
        index = sketch.producer.get(name, -1)
        return index in kept, index

    found: dict[str, str] = {}
    for index, alike in sketch.bridges.items():
        if index not in kept:
            found[sketch.nodes[index].writes[0]] = max((found.get(name, name) for name in alike), key=preference)
    return {name: found[name] for index in sorted(kept) for name in sketch.nodes[index].reads if name in found}


def without_fed_sizes(sketch: Sketch, indices: set[int]) -> set[int]:
    """Where these nodes work out a size from data that comes from outside them, the size is to be an input instead.

    TensorRT refuses an input whose numbers decide a size, unless it is a few integers.
    """
    sets_a_shape = shape_tensors(sketch.nodes[index] for index in indices)

    def can_be_fed(name: str) -> bool:
        value = sketch.values.get(name)
        return bool(value and value.contents)

    outside = (name for name in sets_a_shape if name in sketch.producer and sketch.producer[name] not in indices)
    refused = {name for name in outside if sketch.roles[sketch.producer[name]] == "data" and not can_be_fed(name)}
    kept = set(indices)
    for index in sorted(indices):
        node = sketch.nodes[index]
        if node.op not in MEASURING and refused.intersection(node.reads) and sets_a_shape.intersection(node.writes):
            if all(map(can_be_fed, node.writes)):
                kept.remove(index)
            else:
                refused.update(node.writes)
    return kept


class _Edge:
    def __init__(self, sketch: Sketch, cut: Cut, style: Style, sets_a_shape: set[str]) -> None:
        self.sketch, self.cut, self.style, self.sets_a_shape = sketch, cut, style, sets_a_shape
        self.dim_names: dict[tuple[int, ...], str] = {}
        """By a dimension's sizes at all points. Those that are always equal get one name."""
        for name, declared in sketch.inputs.items():
            sizes = zip(*sketch.values[name].shapes, strict=True) if name in sketch.values else ()
            self.dim_names |= {size: dim for size, dim in zip(sizes, declared, strict=False) if isinstance(dim, str)}

    def keep_input(self, name: str) -> None:
        value = self.sketch.values.get(name)
        if self.style is Style.FIXED and value and not value.contents:
            self.cut.inputs.append(_fixed(name, value))
            return
        self.cut.inputs.append(Port(name))
        if name in self.sketch.profile:
            self.cut.profile[name] = self.sketch.profile[name]

    def replace(self, name: str, role: Role) -> None:
        value = self.sketch.values[name]
        if role == "constant" and self.style is not Style.FED:
            self.cut.computed.append(_fixed(name, value))
        elif value.contents and self._is_literal(name, value, role):
            self.cut.literals.append((_fixed(name, value), value.contents[USUAL]))
        elif self.style is Style.FIXED:
            self.cut.inputs.append(_fixed(name, value))
        else:
            self._feed(name, value)

    def _is_literal(self, name: str, value: Value, role: Role) -> bool:
        if self.style is Style.FED:
            return False
        if name in self.sets_a_shape and (self.style is Style.FIXED or value.kind not in _SHAPE_KINDS):
            return True
        return role == "shape" and (self.style is Style.FIXED or len(set(value.contents or ())) == 1)

    def _feed(self, name: str, value: Value) -> None:
        axes = list(zip(*value.shapes, strict=True))
        dims = tuple(sizes[0] if len(set(sizes)) == 1 else self._dim_name(sizes) for sizes in axes)
        self.cut.inputs.append(Port(name, value.kind, dims))
        if not self.sketch.needs_ranges:
            return
        if any(isinstance(dim, str) for dim in dims):
            self.cut.profile[name] = _range_of(value.shapes)
        elif name in self.sets_a_shape and value.contents and value.kind in _SHAPE_KINDS:
            self.cut.profile[name] = _range_of(value.contents)

    def _dim_name(self, sizes: tuple[int, ...]) -> str:
        return self.dim_names.setdefault(sizes, f"open_size_{len(self.dim_names)}")

    def output(self, name: str) -> Port:
        value = self.sketch.values.get(name)
        if value is None or (name in self.sketch.outputs and self.style is not Style.FIXED):
            return Port(name)
        return Port(name, value.kind, (None,) * len(value.shapes[0]))


def _fixed(name: str, value: Value) -> Port:
    return Port(name, value.kind, value.shapes[USUAL])


def _range_of(points: Sequence[Numbers]) -> list[list[int]]:
    """A size can fall as the model's inputs grow, but a profile's must not."""
    corners = [list(map(int, sizes)) for sizes in zip(*points[:3], strict=True)]
    return [[min(sizes) for sizes in corners], [sizes[USUAL] for sizes in corners], [max(sizes) for sizes in corners]]
