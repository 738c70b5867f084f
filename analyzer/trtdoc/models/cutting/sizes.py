"""The type and shape of every value at one set of input shapes, found node by node and without running the model.

Each node is put to onnx's shape inference, with the numbers of the small tensors that it reads. Where that says too
little, the node alone is run under ONNX Runtime. Where that cannot be done, what the model declares is believed, and
then a guess is made. A wrong guess does no harm: a cut counts only if it fails as the whole model does.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

from trtdoc.models.cutting.sketch import MEASURING, Shape
from trtdoc.models.reference import CannotRun, Session
from trtdoc.models.subgraphs import all_graphs

SHAPE_SIZED = 16
"""The numbers of tensors up to this size are followed."""
_MOST_RUN = 1 << 24
"""A node whose inputs have more elements is not run."""
_FOLLOWED_KINDS = "iufb"


class Known(NamedTuple):
    type: onnx.TypeProto
    shape: Shape | None = None
    """None for a sequence, or a tensor of unknown rank."""
    data: np.ndarray | None = None

    @property
    def kind(self) -> int:
        return int(self.type.tensor_type.elem_type)

    @property
    def key(self) -> object:
        if self.shape is None:
            return self.type.SerializeToString()
        return self.kind, self.shape, None if self.data is None else self.data.tobytes()


Scope = dict[str, Known]


def tensor(kind: int, shape: Sequence[int], data: np.ndarray | None = None) -> Known:
    return Known(helper.make_tensor_type_proto(kind, shape), tuple(shape), data)


def of_array(array: np.ndarray) -> Known:
    followed = array.size <= SHAPE_SIZED and array.dtype.kind in _FOLLOWED_KINDS
    return tensor(helper.np_dtype_to_tensor_dtype(array.dtype), array.shape, array if followed else None)


def of_weight(weight: onnx.TensorProto) -> Known:
    if math.prod(weight.dims) <= SHAPE_SIZED and not weight.external_data:
        with suppress(ValueError, TypeError, KeyError):  # a tensor that is malformed may be the failure
            return tensor(weight.data_type, weight.dims, of_array(numpy_helper.to_array(weight)).data)
    return tensor(weight.data_type, weight.dims)


class Sizer:
    """One for a model. Its layers repeat, so nodes that are alike and read alike values share an answer."""

    def __init__(self, model: onnx.ModelProto, sets_a_shape: Collection[str]) -> None:
        self.model, self.sets_a_shape = model, sets_a_shape
        self.opsets = {_domain(one.domain): one.version for one in model.opset_import}
        graphs = list(all_graphs(model.graph))
        self.declared = {value.name: value.type for graph in graphs for value in (*graph.value_info, *graph.output)}
        self._weights = {weight.name: of_weight(weight) for graph in graphs for weight in graph.initializer}
        self._answers: dict[object, list[Known | None]] = {}
        self._scope: Scope = {}
        self._invented = 1

    def sizes(self, inputs: Scope, invented: int) -> Scope:
        """`invented` stands for every size that only the data could tell."""
        self._scope, self._invented = self._weights | inputs, invented
        self._walk(self.model.graph)
        return self._scope

    def _walk(self, graph: onnx.GraphProto) -> None:
        for node in graph.node:
            reads = [self._scope.get(name) for name in node.input]
            has_body = any(attribute.HasField("g") for attribute in node.attribute)
            results = self._control_flow(node, reads) if has_body else self._plain(node, reads)
            for name, known in zip(node.output, [*results, *[None] * len(node.output)], strict=False):
                if name and (known := self._completed(name, known, reads)):
                    self._scope[name] = known

    def _plain(self, node: onnx.NodeProto, reads: list[Known | None]) -> list[Known | None]:
        if node.op_type == "Constant" and node.attribute and node.attribute[0].HasField("t"):
            return [of_weight(node.attribute[0].t)]
        if any(name and known is None for name, known in zip(node.input, reads, strict=True)):
            return []
        if node.op_type in MEASURING and reads and reads[0] and reads[0].shape is not None:
            return [_measured(node, reads[0].shape)]
        attributes = tuple(attribute.SerializeToString() for attribute in node.attribute)
        key = node.domain, node.op_type, attributes, len(node.output), *(known and known.key for known in reads)
        if key not in self._answers:
            self._answers[key] = self._worked_out(node, reads)
        return self._answers[key]

    def _worked_out(self, node: onnx.NodeProto, reads: list[Known | None]) -> list[Known | None]:
        given = {name: known for name, known in zip(node.input, reads, strict=True) if known}
        inferred = self._inferred(node, given)
        has_numbers = all(known.data is not None for known in given.values())
        is_small = all(not one or one.shape is None or math.prod(one.shape) <= SHAPE_SIZED for one in inferred)
        lacks_rank = any(name and not _has_rank(one) for name, one in zip(node.output, inferred, strict=True))
        if not (lacks_rank or (has_numbers and is_small)):
            return inferred
        ran = self._run(node, given)
        return [one and (one if has_numbers else one._replace(data=None)) for one in ran] or inferred

    def _inferred(self, node: onnx.NodeProto, given: Scope) -> list[Known | None]:
        domain = _domain(node.domain)
        data = {name: numpy_helper.from_array(one.data, name) for name, one in given.items() if one.data is not None}
        try:
            schema = onnx.defs.get_schema(node.op_type, self.opsets.get(domain, 1), domain)
            types = onnx.shape_inference.infer_node_outputs(
                schema, node, {name: one.type for name, one in given.items()}, data, None, self.model.opset_import
            )
        except Exception:  # onnx's C++ errors arrive as RuntimeError, ValueError, IndexError and classes of its own
            types = {}
        return [_of_type(types[name]) if name in types else None for name in node.output]

    def _run(self, node: onnx.NodeProto, given: Scope) -> list[Known | None]:
        """On the numbers that are known. Other inputs are ones, or zeros where they may be indices."""
        shapes = [one.shape for one in given.values() if one.shape is not None and one.kind]
        if len(shapes) < len(given) or sum(map(math.prod, shapes)) > _MOST_RUN:
            return []
        inputs = [helper.make_value_info(name, one.type) for name, one in given.items()]
        outputs = [onnx.ValueInfoProto(name=name) for name in node.output if name]
        alone = helper.make_model(
            helper.make_graph([node], "alone", inputs, outputs),
            opset_imports=self.model.opset_import,
            functions=self.model.functions,
            ir_version=min(max(self.model.ir_version, 4), 10),
        )
        try:
            results = iter(Session(alone, threads=1).results({name: _fed(one) for name, one in given.items()}))
        except CannotRun:
            return []
        arrays = [next(results) if name else None for name in node.output]
        return [of_array(array) if isinstance(array, np.ndarray) else None for array in arrays]

    def _control_flow(self, node: onnx.NodeProto, reads: list[Known | None]) -> list[Known | None]:
        """An If gives what the branch that it takes does. A Loop or Scan is followed for its first round."""
        graphs = {attribute.name: attribute.g for attribute in node.attribute if attribute.HasField("g")}
        if "body" in graphs:
            return list(self._first_round(node, graphs["body"], reads))
        for graph in graphs.values():
            self._walk(graph)
        condition = reads[0].data if reads and reads[0] else None
        branch = graphs.get("then_branch" if condition is None or condition.all() else "else_branch")
        results = [self._scope.get(value.name) for value in branch.output] if branch else []
        return [one and (one._replace(data=None) if condition is None else one) for one in results]

    def _first_round(
        self, node: onnx.NodeProto, body: onnx.GraphProto, reads: list[Known | None]
    ) -> Iterator[Known | None]:
        rounds, scanned = self._invented, next((a.i for a in node.attribute if a.name == "num_scan_inputs"), 0)
        if node.op_type == "Loop":
            carried, results = reads[2:], body.output[1:]
            bound = [of_array(np.array(0, np.int64)), of_array(np.array(True)), *carried]
        else:
            carried, results = reads[: len(reads) - scanned], body.output[:]
            items = [one and one.shape and tensor(one.kind, one.shape[1:]) for one in reads[len(carried) :]]
            bound = [*carried, *(item or None for item in items)]
        self._scope |= {value.name: known for value, known in zip(body.input, bound, strict=False) if known}
        self._walk(body)
        for position, value in enumerate(results):
            known = self._scope.get(value.name)
            if known is None or known.shape is None:
                yield known
            else:
                yield tensor(known.kind, known.shape if position < len(carried) else (rounds, *known.shape))

    def _completed(self, name: str, known: Known | None, reads: list[Known | None]) -> Known | None:
        """With whatever is unknown taken from the model's declarations, from the first input, or invented."""
        declared = self.declared.get(name, onnx.TypeProto())
        like = reads[0] if reads and reads[0] and reads[0].shape is not None else None
        if known is None or not _has_rank(known):
            known = _believed(known, declared, like)
        if known is None or not known.kind or not known.type.tensor_type.HasField("shape"):
            return known
        shape = known.shape
        if shape is None:
            sizes = [_size(dim) for dim in known.type.tensor_type.shape.dim]
            open_sizes = (self._invented,) * len(sizes)
            if known.type is declared and like and like.shape and len(like.shape) == len(sizes):
                open_sizes = like.shape
            shape = tuple(guess if size is None else size for size, guess in zip(sizes, open_sizes, strict=True))
            known = tensor(known.kind, shape)
        if known.data is None and name in self.sets_a_shape and len(shape) <= 1 and math.prod(shape) <= SHAPE_SIZED:
            numbers = np.full(shape, self._invented).astype(helper.tensor_dtype_to_np_dtype(known.kind))
            known = known._replace(data=of_array(numbers).data)
        return known


def _believed(known: Known | None, declared: onnx.TypeProto, like: Known | None) -> Known | None:
    if declared.WhichOneof("value") and _has_rank(stated := _of_type(declared)):
        return stated
    if like is None or like.shape is None:
        return known
    return tensor((known and known.kind) or declared.tensor_type.elem_type or like.kind, like.shape)


def _measured(node: onnx.NodeProto, shape: Shape) -> Known:
    ends = {attribute.name: attribute.i for attribute in node.attribute}
    result = math.prod(shape) if node.op_type == "Size" else shape[ends.get("start") : ends.get("end")]
    return of_array(np.array(result, np.int64))


def _of_type(found: onnx.TypeProto) -> Known:
    sizes = [_size(dim) for dim in found.tensor_type.shape.dim]
    is_complete = found.tensor_type.HasField("shape") and None not in sizes
    return Known(found, tuple(size or 0 for size in sizes) if is_complete else None)


def _has_rank(known: Known | None) -> bool:
    """True of a sequence too, which has none to find."""
    if known is None or not known.type.WhichOneof("value"):
        return False
    return not known.type.HasField("tensor_type") or (bool(known.kind) and known.type.tensor_type.HasField("shape"))


def _size(dim: onnx.TensorShapeProto.Dimension) -> int | None:
    return int(dim.dim_value) if dim.HasField("dim_value") and dim.dim_value >= 0 else None


def _fed(known: Known) -> np.ndarray:
    dtype = helper.tensor_dtype_to_np_dtype(known.kind)
    return np.full(known.shape or (), dtype.kind == "f", dtype) if known.data is None else known.data


def _domain(name: str) -> str:
    return "" if name == "ai.onnx" else name
