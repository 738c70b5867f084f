"""Failing models of 300 nodes or more, made from the zoo: as they are, part of the way to a fix, or with a fault."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import onnx
from onnx import helper

from trtdoc.builds.settings import Profile
from trtdoc.models.rewrites import rewrite

Change = Callable[[Path, Path], object]


class Case(NamedTuple):
    zoo_model: str
    message: str
    """Words of the error, which someone who read the log would have Polygraphy's check look for."""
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


def tokens(*names: str) -> Profile:
    return {name: [[1, 1], [4, 64], [8, 512]] for name in names}


_NO_NONZERO = rewritten("expand-operators", "NonZero")
_PIPER = tokens("input") | {"input_lengths": [[1], [4], [8]]}
_KOKORO = {"input_ids": [[1, 1], [1, 64], [1, 512]]}
_CACHES = {
    f"past_key_values.{layer}.{part}": [[1, 2, 0, 32], [4, 2, 64, 32], [8, 2, 1024, 32]]
    for layer in (0, 1)
    for part in ("key", "value")
}
_OPT = {"input_ids": [[1, 1], [4, 16], [8, 1024]], "attention_mask": [[1, 1], [4, 80], [8, 2048]]} | _CACHES
_IMAGES = [[1, 3, 224, 224], [2, 3, 224, 224], [4, 3, 224, 224]]

CASES = {
    "piper-nonzero": Case("piper", "NonZero plugin creator", (), _PIPER),
    "piper-scales": Case("piper", "must have type Int32 or Int64", (_NO_NONZERO,), _PIPER),
    "piper-conv": Case(
        "piper", "nbdims_bias == 4", (_NO_NONZERO, rewritten("types", "Range", nodes=("/Range", "scales"))), _PIPER
    ),
    "kokoro-resize": Case("kokoro", "Error during shape inference of", (_NO_NONZERO,), _KOKORO),
    "ssdlite-nms": Case("ssdlite", "has no runners that implement it", (_NO_NONZERO,)),
    "faster-rcnn": Case(
        "faster-rcnn", "NonZero plugin creator", (), {"images": [[1, 3, 320, 320], [1, 3, 640, 640], [1, 3, 800, 800]]}
    ),
    "distilbert-int8": Case(
        "distilbert-dynamic-int8", "Non-zero zero point", (), tokens("input_ids", "attention_mask")
    ),
    "opt-profile": Case("opt-one-name", "violate shape constraints", (), _OPT),
    "swin-custom": Case(
        "swin",
        "Plugin not found",
        (planted("Softmax", helper.make_node("WindowMix", ["in"], ["out"], "mix", domain="acme")),),
        {"pixel_values": _IMAGES},
    ),
    "bert-long": Case(
        "bert",
        "violate shape constraints",
        (),
        {name: [[1, 1], [4, 600], [8, 640]] for name in ("input_ids", "attention_mask", "token_type_ids")},
    ),
}


def model_of(name: str, zoo: Path, folder: Path) -> Path:
    """The case's model, which is made in `folder` unless it is there or is the zoo's own."""
    case = CASES[name]
    source = zoo / case.zoo_model / "model.onnx"
    for number, change in enumerate(case.changes):
        target = folder / f"{name}-{number}.onnx"
        if not target.exists():
            folder.mkdir(parents=True, exist_ok=True)
            change(source, target)
        source = target
    return source
