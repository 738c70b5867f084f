"""The fields of an ONNX file that a neutral copy may have. Any other is cleared, those of a later ONNX included."""

from collections.abc import Iterator
from typing import Any, TypeVar

T = TypeVar("T")

DATA_FIELDS = ("raw_data", "float_data", "int32_data", "string_data", "int64_data", "double_data", "uint64_data")
_ATTRIBUTE_VALUES = "f i s t g sparse_tensor tp floats ints strings tensors graphs sparse_tensors type_protos"
_KEPT = {
    "ModelProto": "ir_version opset_import graph functions",
    "OperatorSetIdProto": "domain version",
    "GraphProto": "name node initializer sparse_initializer input output value_info",
    "FunctionProto": "name domain overload input output attribute attribute_proto node opset_import value_info",
    "NodeProto": "name op_type domain overload input output attribute",
    "AttributeProto": f"name type ref_attr_name {_ATTRIBUTE_VALUES}",
    "TensorProto": f"name dims data_type {' '.join(DATA_FIELDS)}",
    "SparseTensorProto": "values indices dims",
    "ValueInfoProto": "name type",
    "TypeProto": "tensor_type sequence_type map_type optional_type sparse_tensor_type",
    "Tensor": "elem_type shape",
    "SparseTensor": "elem_type shape",
    "Sequence": "elem_type",
    "Optional": "elem_type",
    "Map": "key_type value_type",
    "TensorShapeProto": "dim",
    "Dimension": "dim_value dim_param",
}


def messages(root: Any, kind: type[T]) -> Iterator[T]:
    """Every message of one type in a protobuf message, at any depth."""
    return (message for message in _walk(root) if isinstance(message, kind))


def clear_the_rest(model: Any) -> None:
    model.DiscardUnknownFields()
    for message in _walk(model):
        kept = _KEPT.get(message.DESCRIPTOR.name, "").split()
        for field in message.DESCRIPTOR.fields:
            if field.name not in kept:
                message.ClearField(field.name)


def _walk(message: Any) -> Iterator[Any]:
    yield message
    for field in message.DESCRIPTOR.fields:
        if field.message_type is None:
            continue
        value = getattr(message, field.name)
        is_single = hasattr(value, "DESCRIPTOR")
        for child in [value] * message.HasField(field.name) if is_single else value:
            yield from _walk(child)
