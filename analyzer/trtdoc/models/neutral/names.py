"""Neutral names in place of real ones. Equal names stay equal, and an empty one stays empty."""

import itertools
from collections import defaultdict
from collections.abc import Collection
from typing import Any

import onnx

from trtdoc.models.neutral import Secret
from trtdoc.models.neutral.fields import messages
from trtdoc.models.neutral.standard import DOMAINS, Standard

# What each kind of name is called, and how its neutral names begin. A failure is likeliest to need the first kinds.
_STEMS = {
    "operator": "CustomOp",
    "domain": "domain",
    "attribute": "attribute",
    "overload": "overload",
    "dimension": "dim",
    "tensor": "tensor",
    "node": "node",
    "graph": "graph",
}


class Renamer:
    def __init__(self, model: onnx.ModelProto, standard: Standard, keep: Collection[str]) -> None:
        self._model, self._standard, self._keep = model, standard, keep
        self._places: dict[str, list[tuple[Any, str]]] = defaultdict(list)
        """For each kind of name, the messages and fields that hold one."""
        self.renamed: dict[str, str] = {}
        self.nodes: dict[str, str] = {}
        self.tensors: dict[str, str] = {}
        self.operators: dict[str, str] = {}
        self.secrets: dict[str, Secret] = {}

    def rename(self) -> None:
        self._find_operators()
        self._find_the_rest()
        real = {kind: [name for place in self._places[kind] for name in _read(*place) if name] for kind in _STEMS}
        taken = {name for names in real.values() for name in names}
        for kind, stem in _STEMS.items():
            fresh = (name for number in itertools.count(1) if (name := f"{stem}{number}") not in taken)
            for name in real[kind]:
                if name not in self.renamed:
                    self._choose(kind, name, next(fresh))
            for message, field in self._places[kind]:
                self._write(message, field)
        self.operators = {name: self.renamed[name] for name in real["operator"]}
        self.nodes = {name: self.renamed[name] for name in real["node"]}
        self.tensors = {name: self.renamed[name] for name in real["tensor"]}

    def _choose(self, kind: str, name: str, neutral: str) -> None:
        key = f"name:{neutral}"
        self.secrets[key] = Secret(key, "name", name, f"the name of the {kind} {name}", f"the real name of {neutral}")
        self.renamed[name] = name if key in self._keep else neutral

    def _write(self, message: Any, field: str) -> None:
        names = [self.renamed.get(name, name) for name in _read(message, field)]
        if not isinstance(getattr(message, field), str | bytes):
            getattr(message, field)[:] = names
        elif names[0]:
            setattr(message, field, names[0])

    def _find_operators(self) -> None:
        places, standard = self._places, self._standard
        for node in messages(self._model, onnx.NodeProto):
            if not (standard.defines(node) or standard.is_public(node.domain, node.op_type)):
                places["operator"].append((node, "op_type"))
            for attribute in node.attribute:
                places["attribute"].append((attribute, "ref_attr_name"))
                if not standard.defines_attribute(node, attribute.name):
                    places["attribute"].append((attribute, "name"))
        for function in self._model.functions:
            if not standard.is_public(function.domain, function.name):
                places["operator"].append((function, "name"))
            places["attribute"] += [(function, "attribute"), *((one, "name") for one in function.attribute_proto)]

    def _find_the_rest(self) -> None:
        model, places = self._model, self._places
        nodes = list(messages(model, onnx.NodeProto))
        callers_and_called: list[Any] = [*nodes, *model.functions]
        with_domain = [*callers_and_called, *messages(model, onnx.OperatorSetIdProto)]
        places["domain"] = [(one, "domain") for one in with_domain if one.domain not in DOMAINS]
        places["overload"] = [(one, "overload") for one in callers_and_called]
        places["dimension"] = [(one, "dim_param") for one in messages(model, onnx.TensorShapeProto.Dimension)]
        places["tensor"] = [(one, field) for one in callers_and_called for field in ("input", "output")]
        for kind in (onnx.ValueInfoProto, onnx.TensorProto):
            places["tensor"] += [(one, "name") for one in messages(model, kind)]
        places["node"] = [(node, "name") for node in nodes]
        places["graph"] = [(graph, "name") for graph in messages(model, onnx.GraphProto)]


def _read(message: Any, field: str) -> list[str]:
    """The names in a field. protobuf gives one that is not UTF-8 as bytes."""
    value = getattr(message, field)
    names = [value] if isinstance(value, str | bytes) else value
    return [name.decode(errors="backslashreplace") if isinstance(name, bytes) else name for name in names]
