"""Reads a model, makes it neutral and writes it."""

from collections.abc import Collection
from pathlib import Path

import onnx

from trtdoc.models.editing.files import EMBED_LIMIT, read
from trtdoc.models.neutral import NeutralCopy
from trtdoc.models.neutral.fields import clear_the_rest, messages
from trtdoc.models.neutral.names import Renamer
from trtdoc.models.neutral.standard import Standard
from trtdoc.models.neutral.structure import constants_of
from trtdoc.models.neutral.values import Seeder


def write_copy(source: Path, target: Path, public: Collection[str], keep: Collection[str]) -> NeutralCopy:
    model = read(source)
    size = _embed_weights(model, source.parent)
    clear_the_rest(model)
    standard = Standard(public)
    constants = constants_of(model, standard)
    renamer = Renamer(model, standard, keep)
    renamer.rename()
    seeder = Seeder(keep)
    for constant in constants:
        if not constant.structural:
            seeder.replace(constant, renamer.renamed)
    data = target.with_name(target.name + ".data")
    data.unlink(missing_ok=True)
    onnx.save(model, target, format="protobuf", save_as_external_data=size > EMBED_LIMIT, location=data.name)
    return NeutralCopy(
        renamer.nodes,
        renamer.tensors,
        renamer.operators,
        renamer.renamed,
        [*renamer.secrets.values(), *seeder.secrets.values()],
        list(dict.fromkeys(str(constant.name) for constant in constants if constant.structural)),
        [node.op_type for node in model.graph.node],
        next((one.version for one in model.opset_import if one.domain in ("", "ai.onnx")), None),
        _inputs(model.graph),
    )


def _inputs(graph: onnx.GraphProto) -> list[str]:
    weights = {tensor.name for tensor in graph.initializer}
    return [f"{_described(one.type)} {one.name}" for one in graph.input if one.name not in weights]


def _described(kind: onnx.TypeProto) -> str:
    if not kind.HasField("tensor_type"):
        return "(no tensor)"
    names = {number: name.lower() for name, number in onnx.TensorProto.DataType.items()}
    sizes = [one.dim_value if one.HasField("dim_value") else one.dim_param or "?" for one in kind.tensor_type.shape.dim]
    return f"{names.get(kind.tensor_type.elem_type, 'undefined')}[{','.join(map(str, sizes))}]"


def _embed_weights(model: onnx.ModelProto, folder: Path) -> int:
    """The bytes that they come to. A tensor whose file cannot be read is left without data."""
    size = 0
    for tensor in messages(model, onnx.TensorProto):
        if tensor.data_location == onnx.TensorProto.EXTERNAL:
            try:
                onnx.external_data_helper.load_external_data_for_tensor(tensor, str(folder))
            except (OSError, ValueError, onnx.checker.ValidationError):
                tensor.ClearField("raw_data")
        size += tensor.ByteSize()
    return size
