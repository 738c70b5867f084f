"""What a failed build's log says of where in the model to look."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from trtdoc.diagnosis.report import Finding
from trtdoc.models.cutting.sketch import Node, Sketch, unnamed
from trtdoc.trials.suspects import suspects

_FOREIGN = re.compile(r"ForeignNode\[(.*?)\]\}")
_ENDS = "..."
_TOKEN = re.compile(r"[^\s,()\[\]{}=\"'<>]+")
_DISTINCTIVE = re.compile(r"/|\w[_.:]+\w")
_LIKE_A_LABEL = re.compile(r"[A-Za-z]\w*(:|\d:?)")
"""A word of a sentence is not taken for a name, even where a node is called that; `conv1` and `head:` are."""
_LAYER_SUFFIX = re.compile(r"(_[A-Za-z0-9]+|[.:;])$")
_MOST_SUFFIXES = 3
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SHORTEST_STEM = 4
_COMMON_WORDS = {"Shape", "Size", "Constant", "Identity", "Range", "Equal", "Where", "Less", "Greater"}
"""Operators whose names are in many messages as ordinary words."""


class Clues(NamedTuple):
    """Nodes are indices in the sketch. For one inside a subgraph, that is the index of the node that holds it."""

    nodes: list[int]
    """Those that the log names, the likeliest first."""
    names: list[str]
    """The model's own names that an error must have too in order to be the same."""
    fused: range | None
    """From one end of a ForeignNode to the other."""
    operators: set[str]


class Names:
    """Finds the model's nodes and tensors in TensorRT's words for them."""

    def __init__(self, sketch: Sketch) -> None:
        self.sketch = sketch
        self.index = {name: found[0] for name, found in sketch.readers.items()}
        inside = [(index, inner) for index, node in enumerate(sketch.nodes) for inner in node.with_inner()]
        self.index |= {name: index for index, node in inside for name in node.writes}
        self.index |= {name: index for index, node in reversed(inside) for name in (node.key, node.name)}
        self.bearers = Counter(node.name for _, node in inside)
        """How many nodes have each name."""

    def own(self, given: str) -> str | None:
        """TensorRT adds numbers and words to a name, and puts that of an If or Loop before it."""
        for name in (given, given.partition("/")[2]):
            for _ in range(_MOST_SUFFIXES + 1):
                if name in self.index:
                    return name
                name = _LAYER_SUFFIX.sub("", name)
        return None

    def in_text(self, text: str) -> Iterator[str]:
        for token in _TOKEN.findall(text):
            name = self.own(token)
            if name and (_DISTINCTIVE.search(name) or (name in self.bearers and _LIKE_A_LABEL.fullmatch(token))):
                yield name

    def in_fields(self, finding: Finding) -> list[str]:
        """Its node, then its tensor."""
        fields = finding.fields
        node, by_output = fields.get("node"), next(map(unnamed, fields.get("outputs", ())), None)
        given = [node if self.bearers[str(node)] == 1 else by_output or node, fields.get("tensor")]
        return [name for one in given if one and (name := self.own(str(one)))]

    def of(self, finding: Finding) -> list[str]:
        """Every name in a finding, but for those that only mark the ends of a ForeignNode."""
        text = _FOREIGN.sub(lambda found: " " if _ENDS in found[1] else f" {found[1]}: ", finding.message)
        repeats = filter(None, map(self.own, finding.names))
        return list(dict.fromkeys([*self.in_fields(finding), *self.in_text(text), *repeats]))

    def fused(self, text: str) -> range | None:
        ends = next((found.split(_ENDS, 1) for found in _FOREIGN.findall(text) if _ENDS in found), ())
        places = [self.index[name] for end in ends for name in filter(None, [self.own(end), *self.in_text(end)])]
        return range(min(places), max(places) + 1) if len(set(places)) > 1 else None


def clues_in(errors: Sequence[Finding], names: Names) -> Clues:
    """`errors` has the root first."""
    sketch = names.sketch
    named = [name for finding in errors for name in names.of(finding)]
    shared = {name for name in named if names.bearers[name] > 1}
    text = "\n".join(f"{finding.title}\n{finding.cause or ''}\n{finding.message}" for finding in errors)
    fused = names.fused(text)
    required = (names.in_fields(errors[0]) or names.of(errors[0])[:1]) if errors and not fused else []
    operators = set(suspects(errors)["ops"]) | _operators_in(text, sketch.with_inner())
    operators |= {node.op for node in sketch.with_inner() if node.name in shared}
    return Clues(
        list(dict.fromkeys(names.index[name] for name in named if name not in shared)), required, fused, operators
    )


def _operators_in(text: str, nodes: Sequence[Node]) -> set[str]:
    """Those with whose name a word begins, as `convolution_common.cpp` does with Conv."""
    words = {word.lower() for word in (*_WORD.findall(text), *re.findall(r"[A-Za-z]+", text))}
    ops = {node.op for node in nodes} - _COMMON_WORDS
    return {op for op in ops if len(op) >= _SHORTEST_STEM and any(word.startswith(op.lower()) for word in words)}
