"""Failing models of 300 nodes or more, made from the zoo: as they are, part of the way to a fix, or with a fault."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

import onnx
from onnx import helper

from trtdoc.builds.settings import Profile
from trtdoc.models.rewrites import rewrite

Change = Callable[[Path, Path], object]


class Case(NamedTuple):
    zoo_model: str
    stage: Literal["parser", "builder"]
    message: str
    """A pattern of the error, which someone who read the log would have Polygraphy's check look for."""
    changes: tuple[Change, ...] = ()
    profile: Profile = {}


def rewritten(name: str, *ops: str, nodes: tuple[str, ...] = ()) -> Change:
    return lambda source, target: rewrite(name, source, target, ops=ops, nodes=nodes)


def planted(after: str, *nodes: onnx.NodeProto) -> Change:
    """Puts nodes, which read `in` and write `out`, behind the middle one of the nodes of an operator."""

    def plant(source: Path, target: Path) -> None:
        model = onnx.load(source)
        places = [index for index, node in enumerate(model.graph.node) if node.op_type == after]
        place = places[len(places) // 2]
        host = model.graph.node[place]
        names = {"in": "planted_in", "out": host.output[0]}
        host.output[0] = names["in"]
        for offset, node in enumerate(nodes, 1):
            model.graph.node.insert(place + offset, node)
            added = model.graph.node[place + offset]
            added.input[:] = [names.get(name, name) for name in node.input]
            added.output[:] = [names.get(name, name) for name in node.output]
        model.opset_import.extend(helper.make_opsetid(node.domain, 1) for node in nodes if node.domain)
        onnx.save(model, target)

    return plant


def images(name: str, batch: int, side: int) -> Profile:
    return {name: [[size, 3, side, side] for size in (1, batch, batch)]}


def tokens(*names: str) -> Profile:
    return {name: [[1, 1], [4, 64], [8, 512]] for name in names}


_CACHES = {
    f"past_key_values.{layer}.{part}": [[1, 2, 0, 32], [4, 2, 64, 32], [8, 2, 1024, 32]]
    for layer in (0, 1)
    for part in ("key", "value")
}
_OPT = {"input_ids": [[1, 1], [4, 16], [8, 1024]], "attention_mask": [[1, 1], [4, 80], [8, 2048]]} | _CACHES
_TOO_LONG = {name: [[1, 1], [4, 600], [8, 640]] for name in ("input_ids", "attention_mask", "token_type_ids")}
_TEXT = tokens("input_ids", "attention_mask")
_PIPER = tokens("input") | {"input_lengths": [[1], [4], [8]]}
_CLIP = {name: [[1, 1], [2, 9], [8, 77]] for name in ("a", "c")} | images("b", 2, 224)
_LLAMA = {name: [[1, 1], [2, 5], [4, 64]] for name in ("input_ids", "position_ids")}
_LLAMA |= {"attention_mask": [[1, 2], [2, 12], [4, 128]]}
_LLAMA |= {name: [[1, 2, 1, 16], [2, 2, 7, 16], [4, 2, 64, 16]] for name in _CACHES}
_CUSTOM = helper.make_node("WindowMix", ["in"], ["out"], "mix", domain="acme")
_RANDOM = helper.make_node("Bernoulli", ["in"], ["out"])
_THROUGH_UINT8 = (
    helper.make_node("Cast", ["in"], ["bytes"], to=onnx.TensorProto.UINT8),
    helper.make_node("Max", ["bytes", "bytes"], ["largest"]),
    helper.make_node("Cast", ["largest"], ["out"], to=onnx.TensorProto.FLOAT),
)
_PLUS_ZEROS = (
    helper.make_node("Shape", ["in"], ["sizes"]),
    helper.make_node("ConstantOfShape", ["sizes"], ["zeros"], value=helper.make_tensor("", 1, [1], [0])),
    helper.make_node("Add", ["zeros", "in"], ["out"]),
)

CASES = {
    "clip-uint8": Case("clip", "parser", "(?i)uint8", (planted("Softmax", *_THROUGH_UINT8),), _CLIP),
    "distilbert-int8": Case("distilbert-dynamic-int8", "parser", "Non-zero zero point", (), _TEXT),
    "swin-custom": Case(
        "swin", "parser", "Plugin not found", (planted("Softmax", _CUSTOM),), images("pixel_values", 2, 224)
    ),
    "t5-random": Case("t5-encoder", "parser", "Bernoulli", (planted("Softmax", _RANDOM),), _TEXT),
    "deberta-uint8": Case("deberta-v2", "parser", "(?i)uint8", (planted("Softmax", *_THROUGH_UINT8),), _TEXT),
    "llama-random": Case("llama", "parser", "Bernoulli", (planted("Sigmoid", _RANDOM),), _LLAMA),
    "ssdlite": Case("ssdlite", "parser", "NonZero plugin creator"),
    "opt-profile": Case("opt-one-name", "builder", "not compatible for elementwise|must be conformable", (), _OPT),
    "bert-profile": Case("bert", "builder", "not compatible for elementwise|must be conformable", (), _TOO_LONG),
    "encodec-zeros": Case(
        "encodec-encoder",
        "builder",
        "nbdims_bias == 4",
        (planted("Conv", *_PLUS_ZEROS),),
        {"x": [[1, 1, 24000], [1, 1, 48000], [1, 1, 96000]]},
    ),
}
SLOW_CASES = {
    "faster-rcnn": Case("faster-rcnn", "parser", "NonZero plugin creator", (), images("images", 1, 320)),
    "piper-conv": Case(
        "piper",
        "builder",
        "nbdims_bias == 4",
        (rewritten("expand-operators", "NonZero"), rewritten("types", "Range", nodes=("/Range", "scales"))),
        _PIPER,
    ),
    "piper-scales": Case(
        "piper", "parser", "input scales is a shape tensor", (rewritten("expand-operators", "NonZero"),), _PIPER
    ),
    "kokoro-resize": Case(
        "kokoro",
        "builder",
        "Error during shape inference of",
        (rewritten("expand-operators", "NonZero"),),
        {"input_ids": [[1, 1], [1, 64], [1, 512]]},
    ),
}
"""Run only by name."""


def model_of(name: str, zoo: Path, folder: Path) -> Path:
    """The case's model, which is made in `folder` unless it is there or is the zoo's own."""
    case = (CASES | SLOW_CASES)[name]
    source = zoo / case.zoo_model / "model.onnx"
    for number, change in enumerate(case.changes):
        target = folder / f"{name}-{number}.onnx"
        if not target.exists():
            folder.mkdir(parents=True, exist_ok=True)
            change(source, target)
        source = target
    return source
