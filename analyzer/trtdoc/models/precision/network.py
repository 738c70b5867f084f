"""A model in FP32 form, with the nodes that may compute in FP16.

A model that is already FP16 is widened, and its candidates are the nodes that it had in FP16. So one question serves
both kinds of model: which candidates must be left out?
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import onnx_ir as ir
from onnx_ir.passes import common as passes

from trtdoc.models.editing.inference import infer_with_onnx
from trtdoc.models.editing.values import T
from trtdoc.models.precision import eligibility
from trtdoc.models.precision.files import external_files, read

PRODUCTS = {"MatMul", "Gemm", "Einsum", "Conv", "ConvTranspose", "LSTM", "GRU", "RNN", "FusedMatMul", "Attention"}
_TYPE_ATTRIBUTES = ("to", "dtype", "output_dtype")


class Network:
    def __init__(self, path: Path) -> None:
        self.model, self.described = read(path)
        self.graph = self.model.graph
        _gather_constants(self.model)
        self.sources = external_files(self.model)
        _infer_types(self.model)
        self.nodes = list(self.graph.all_nodes())
        self.narrow_ends = {value for value in (*self.graph.inputs, *self.graph.outputs) if value.dtype == T.FLOAT16}
        """The inputs and outputs that the file declares as FP16."""
        self.declared = {node for node in self.nodes if _computes_in_fp16(node)}
        """The nodes that the file has in FP16."""
        self.already_fp16 = any(node.op_type != "Cast" for node in self.declared)
        eligibility.mark_wide_ends(self.declared)
        _widen(self.model)
        allowed = self.declared if self.already_fp16 else self.declared | eligibility.able(self.model)
        self.candidates = [node for node in self.nodes if node in allowed]


def values_of(model: ir.Model) -> Iterator[ir.Value]:
    for graph in model.graphs():
        yield from graph.inputs
        yield from graph.initializers.values()
        yield from (value for node in graph for value in node.outputs)


def _gather_constants(model: ir.Model) -> None:
    """Makes each constant an initializer of the main graph, which its readers take directly."""
    passes.RemoveInitializersFromInputsPass()(model)
    passes.LiftConstantsToInitializersPass(lift_all_constants=True, size_limit=0)(model)
    for node in list(model.graph.all_nodes()):
        source = node.inputs[0] if node.op_type == "Identity" else None
        if (
            source is not None
            and source.is_initializer()
            and node.graph is not None
            and not node.outputs[0].is_graph_output()
        ):
            node.outputs[0].replace_all_uses_with(source)
            node.graph.remove(node, safe=True)
    passes.NameFixPass()(model)
    passes.LiftSubgraphInitializersToMainGraphPass()(model)
    model.ir_version = max(model.ir_version, 4)


def fresh(name: str, taken: set[str | None]) -> str:
    """The name, or a longer one that is not yet taken. It is taken from then on."""
    while name in taken:
        name += "_"
    taken.add(name)
    return name


def _infer_types(model: ir.Model) -> None:
    """An operator that onnx does not know is taken to give the type of its first floating-point input."""
    guessed = True
    while guessed and infer_with_onnx(model):
        guessed = False
        for node in model.graph.all_nodes():
            dtype = _first_float(node.inputs)
            untyped = [value for value in node.outputs if value.name and value.type is None]
            # Of a plugin's outputs only the first is guessed: the others are often counts or indices.
            untyped = [value for value in untyped if value.index() == 0 or node.domain == "com.microsoft"]
            if dtype and untyped and eligibility.schema_of(node, model) is None:
                guessed = True
                for value in untyped:
                    is_mask_index = node.op_type == "EmbedLayerNormalization" and value.index() == 1
                    value.dtype = T.INT32 if is_mask_index else dtype


def _computes_in_fp16(node: ir.Node) -> bool:
    return eligibility.is_plain(node) and _first_float([*node.outputs, *node.inputs]) == T.FLOAT16


def _first_float(values: Iterable[ir.Value | None]) -> ir.DataType | None:
    return next((value.dtype for value in values if value and value.dtype in (T.FLOAT, T.FLOAT16)), None)


def _widen(model: ir.Model) -> None:
    """Changes the types only. FP16 weights are widened as they are read."""
    for value in values_of(model):
        if value.dtype == T.FLOAT16:
            value.dtype = T.FLOAT
    for node in model.graph.all_nodes():
        for name, attribute in list(node.attributes.items()):
            if name in _TYPE_ATTRIBUTES and attribute.value == T.FLOAT16:
                node.attributes[name] = ir.AttrInt64(name, T.FLOAT)
            elif attribute.type == ir.AttributeType.TENSOR and attribute.value.dtype == T.FLOAT16:
                node.attributes[name] = ir.AttrTensor(name, ir.tensor(attribute.value.numpy().astype(np.float32)))
