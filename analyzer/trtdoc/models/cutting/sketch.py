"""A model's graph as plain data: what reads what, and each value's type and sizes over the profile."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from trtdoc.builds.settings import Profile

Numbers = tuple[int | float, ...]
Shape = tuple[int, ...]

POINTS = 4
"""Sizes are known at the profile's three corners, and at a point where every open dimension has another size."""
USUAL = 1
"""The point of the profile's most common shapes."""

Role = Literal["data", "shape", "constant"]
"""What a node's result depends on: the numbers in the model's inputs, only their sizes, or neither."""


class Value(NamedTuple):
    """A tensor of a known type and rank."""

    kind: int
    """Its element type, as onnx numbers them."""
    shapes: tuple[Shape, ...]
    """One for each point."""
    contents: tuple[Numbers, ...] | None = None
    """Its numbers at each point, if it is as small as a shape."""


class Node(NamedTuple):
    name: str
    """Its own, or for a node with none, what TensorRT calls it: `node_of_` and its first output."""
    op: str
    reads: tuple[str, ...]
    """With what its subgraphs read from outside."""
    writes: tuple[str, ...]
    read_as_shape: tuple[str, ...] = ()
    attributes: int = 0
    """A checksum, equal for equal attributes."""
    bodies: tuple[tuple["Node", ...], ...] = ()
    """The nodes of each subgraph, or of the function that it calls."""

    @property
    def key(self) -> str:
        """What it would be called with no name. Nodes can share a name, but not an output."""
        return unnamed(next(iter(self.writes), ""))

    def is_among(self, names: Collection[str]) -> bool:
        return self.name in names or self.key in names

    def with_inner(self) -> Iterator["Node"]:
        yield self
        for body in self.bodies:
            for node in body:
                yield from node.with_inner()


def unnamed(output: str) -> str:
    return f"node_of_{output}"


MEASURING = ("Shape", "Size")
_NEVER_ON_SHAPES = ("Conv", "ConvTranspose", "Gemm", "GRU", "LSTM", "MatMul", "NonZero", "RNN", "Softmax")
"""A size that comes from one of these is found as the engine runs, so what they read needs no range."""
_QUANTIZING = "QuantizeLinear"


@dataclass
class Sketch:
    """Nodes are given by their index in `nodes`, which is their place in the file once that is in order."""

    nodes: list[Node]
    values: dict[str, Value]
    """Sequences, and tensors of which too little is known, are missing."""
    inputs: dict[str, tuple[int | str | None, ...]]
    """Each with its declared dimensions."""
    outputs: list[str]
    weights: set[str]
    profile: Profile
    """By the inputs' own names, where the user gave patterns."""
    needs_ranges: bool
    """False for a model with open dimensions that is built with no profile, as its cuts must be too."""

    @cached_property
    def producer(self) -> dict[str, int]:
        return {name: index for index, node in enumerate(self.nodes) for name in node.writes}

    @cached_property
    def readers(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for index, node in enumerate(self.nodes):
            for name in node.reads:
                found.setdefault(name, []).append(index)
        return found

    @cached_property
    def roles(self) -> list[Role]:
        known: dict[str, Role] = dict.fromkeys(self.weights, "constant")
        roles: list[Role] = []
        for node in self.nodes:
            read = {known.get(name, "data") for name in node.reads}
            role: Role = "constant"
            if node.op in MEASURING:
                role = "shape"
            elif "data" in read or node.op.startswith("Random") or node.bodies:
                role = "data"
            elif "shape" in read:
                role = "shape"
            roles.append(role)
            known.update(dict.fromkeys(node.writes, role))
        return roles

    @cached_property
    def helpers(self) -> set[int]:
        """The nodes that only serve their readers: they make constants, work out sizes, or begin a Q/DQ pair."""
        return {
            index
            for index, node in enumerate(self.nodes)
            if (self.roles[index] != "data" or node.op == _QUANTIZING) and self.after(index)
        }

    def before(self, index: int) -> list[int]:
        return [self.producer[name] for name in self.nodes[index].reads if name in self.producer]

    def after(self, index: int) -> list[int]:
        return [reader for name in self.nodes[index].writes for reader in self.readers.get(name, ())]

    def alike_reads(self, node: Node) -> list[str]:
        """Those that could stand in for the node's only result, since they have its type and sizes."""
        result = self.values.get(node.writes[0]) if len(node.writes) == 1 else None
        values = ((name, self.values.get(name)) for name in node.reads)
        return [
            name for name, one in values if one and result and (one.kind, one.shapes) == (result.kind, result.shapes)
        ]

    @cached_property
    def bridges(self) -> dict[int, list[str]]:
        """The nodes that can be left out of the middle of a cut, each with the data that could stand in for it."""
        data = {*self.inputs, *(name for name, index in self.producer.items() if self.roles[index] == "data")}
        found = ([name for name in self.alike_reads(node) if name in data] for node in self.nodes)
        return {index: names for index, names in enumerate(found) if names and index not in self.helpers}

    @cached_property
    def unread(self) -> set[str]:
        """The inputs and weights that no node reads."""
        return {*self.inputs, *self.weights}.difference(self.readers)

    def with_helpers(self, indices: Iterable[int], helpers: Collection[int] | None = None) -> set[int]:
        """These nodes with the helpers behind them, and with the nodes whose results cannot be made inputs."""
        helpers = self.helpers if helpers is None else helpers
        found = set(indices)
        pending = list(found)
        while pending:
            for name in self.nodes[pending.pop()].reads:
                index = self.producer.get(name)
                if index is not None and index not in found and (index in helpers or name not in self.values):
                    found.add(index)
                    pending.append(index)
        return found

    def with_those_before(self, indices: Iterable[int], steps: int) -> set[int]:
        """Along the flow of data, and not of sizes."""
        found = front = set(indices)
        for _ in range(steps):
            front = {other for index in front for other in self.before(index) if self.roles[other] == "data"} - found
            found = found | front
        return found

    def with_inner(self, indices: Iterable[int] | None = None) -> list[Node]:
        """These nodes, or all, and those inside them, in the file's order."""
        nodes = self.nodes if indices is None else [self.nodes[index] for index in sorted(indices)]
        return [inner for node in nodes for inner in node.with_inner()]


def shape_tensors(nodes: Iterable[Node]) -> set[str]:
    """The values whose numbers decide a size in these nodes. TensorRT needs a range of those numbers."""
    every = [inner for node in nodes for inner in node.with_inner()]
    made_by = {name: node for node in every for name in node.writes}
    pending = [name for node in every for name in node.read_as_shape]
    found = set()
    while pending:
        name = pending.pop()
        if name not in found:
            found.add(name)
            if (node := made_by.get(name)) and node.op not in (*MEASURING, *_NEVER_ON_SHAPES):
                pending += node.reads
    return found
