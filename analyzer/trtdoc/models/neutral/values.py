"""Seeded values in place of real ones.

A seed is a constant's place in the model, never its content. Of the real values, the new ones keep only what a valid
graph needs: whether they were all of one sign, as scales are; that two were equal; and that indices are in range.
"""

import hashlib
import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from onnx import AttributeProto, SparseTensorProto, TensorProto, numpy_helper

from trtdoc.models.neutral import Secret
from trtdoc.models.neutral.fields import DATA_FIELDS, messages
from trtdoc.models.neutral.structure import Constant

_SEED = 0x747274
_LARGEST_INDEX = 100
_SMALL_COUNT = 8
# The numbers of common formulas, such as a norm or GELU, which TensorRT must see to fuse them.
_COMMONPLACE = (
    0, 0.125, 0.25, 0.5, 2, 3, 6, math.sqrt(2), math.sqrt(0.5), math.sqrt(2 / math.pi), 0.044715, 65504, math.inf,
    float(np.finfo(np.float32).max), *(10.0**power for power in range(-12, 10)),
)  # fmt: skip
_PLAIN_FIELDS = {"f": np.float32, "i": np.int64, "s": object, "floats": np.float32, "ints": np.int64, "strings": object}


class Seeder:
    def __init__(self, keep: Collection[str]) -> None:
        self._keep = keep
        self._seeds: dict[bytes, int] = {}
        self._count = 0
        self.secrets: dict[str, Secret] = {}

    def replace(self, constant: Constant, renamed: Mapping[str, str]) -> None:
        """Change the constant in its model, unless it is to be kept or has nothing to hide."""
        self._count += 1
        key, holder = f"value:{self._count}", constant.holder
        if key in self._keep:
            holder = type(holder)()
            holder.CopyFrom(constant.holder)
        if isinstance(holder, AttributeProto):
            changed = self._attribute(holder, constant.zero_point)
        else:
            changed = self._tensor(holder, constant.zero_point)
        if changed:
            what = f"the attribute {constant.attribute} of" if constant.attribute else "the values of"
            neutral = renamed.get(constant.name, "a node")
            neutral = f"an attribute of {neutral}" if constant.attribute else f"the values of {neutral}"
            self.secrets[key] = Secret(key, "value", str(constant.name), f"{what} {constant.name}", neutral)

    def _attribute(self, attribute: AttributeProto, zero_point: bool) -> bool:
        changed = False
        for field, value in attribute.ListFields():
            if field.name in _PLAIN_FIELDS:
                is_list = field.name in ("floats", "ints", "strings")
                seeded = self._seeded(np.array(list(value) if is_list else value, _PLAIN_FIELDS[field.name]))
                if seeded is None:
                    continue
                changed = True
                if is_list:
                    value[:] = seeded.tolist()
                else:
                    setattr(attribute, field.name, seeded.item())
            elif field.name in ("t", "sparse_tensor"):
                changed |= self._tensor(value, zero_point)
            elif field.name in ("tensors", "sparse_tensors"):
                changed |= sum(self._tensor(tensor, zero_point) for tensor in value) > 0
        return changed

    def _tensor(self, tensor: TensorProto | SparseTensorProto, zero_point: bool) -> bool:
        if isinstance(tensor, SparseTensorProto):
            return self._sparse(tensor)
        try:
            is_text = tensor.data_type == TensorProto.STRING
            real = np.array(list(tensor.string_data), object) if is_text else numpy_helper.to_array(tensor)
        except (ValueError, TypeError, KeyError):  # its data does not fit its type and shape, nor will the new
            _fill(tensor, TensorProto(raw_data=bytes(len(tensor.raw_data))))
            return True
        is_symmetric = zero_point and not is_text and not real.astype(np.float32).any()
        seeded = None if is_symmetric else self._seeded(real)
        if seeded is not None:
            _fill(tensor, TensorProto(string_data=seeded.tolist()) if is_text else numpy_helper.from_array(seeded))
        return seeded is not None

    def _sparse(self, sparse: SparseTensorProto) -> bool:
        """Which places are filled is learnt too."""
        for tensor in messages(sparse, TensorProto):
            self._tensor(tensor, False)
        count, size = math.prod(sparse.values.dims), math.prod(sparse.dims)
        places = np.sort(np.random.default_rng([_SEED, self._count]).choice(size, min(count, size), replace=False))
        if len(sparse.indices.dims) == 2:
            places = np.stack(np.unravel_index(places, tuple(sparse.dims)), axis=1)
        _fill(sparse.indices, numpy_helper.from_array(places.astype(np.int64)))
        return True

    def _seeded(self, real: np.ndarray) -> np.ndarray | None:
        """None for values that tell nothing."""
        if real.size == 0 or (real.size == 1 and _is_commonplace(real)):
            return None
        content = repr(real.tolist()).encode() if real.dtype == object else real.tobytes()
        digest = hashlib.sha256(real.dtype.name.encode() + content).digest()
        seed = self._seeds.setdefault(digest, len(self._seeds))
        return np.asarray(_drawn(real, np.random.default_rng([_SEED, seed]))).astype(real.dtype).reshape(real.shape)


def _fill(tensor: TensorProto, source: TensorProto) -> None:
    for name in DATA_FIELDS:
        tensor.ClearField(name)
    source.ClearField("dims")
    source.ClearField("data_type")
    tensor.MergeFrom(source)


def _is_commonplace(single: np.ndarray) -> bool:
    name = single.dtype.name
    if name in ("object", "bool"):
        return name == "bool" or not single.item()
    if "int" in name:
        return abs(int(single.item())) <= (_SMALL_COUNT if name in ("int32", "int64") else 0)
    if name not in ("float16", "float32", "float64"):
        return not single.astype(np.complex64).any()
    with np.errstate(over="ignore"):
        return bool(np.isnan(single).all() or abs(single.reshape(())) in np.array(_COMMONPLACE).astype(single.dtype))


def _drawn(real: np.ndarray, rng: np.random.Generator) -> Any:
    name, shape = real.dtype.name, real.shape
    if name == "object":
        return np.array([f"text{number}".encode() for number in rng.integers(10**6, size=real.size)], object)
    if name == "bool":
        return rng.random(shape) < 0.5
    if name in ("int32", "int64"):
        # In a list of coordinates, each column has a range of its own.
        is_coordinates = real.ndim > 1 and shape[-1] <= _SMALL_COUNT
        largest = real.reshape(-1, shape[-1]).max(axis=0) if is_coordinates else real.max()
        return rng.integers(int(real.min() > 0), np.clip(largest, 0, _LARGEST_INDEX), shape, endpoint=True)
    if "int" in name:
        bits = min(int(name.rpartition("int")[2]), 8)
        sizes = rng.integers(1, 1 << (bits - 1), shape, np.int8, endpoint=bits < 8 and name.startswith("u"))
        return sizes if name.startswith("u") else sizes * rng.choice(np.array([-1, 1], np.int8), shape)
    sizes = 0.5 + rng.random(shape, np.float32)
    if real.dtype.itemsize > 1:  # the narrowest types have no small numbers
        sizes = sizes / np.float32(math.sqrt(max(shape, default=1)))
    if real.dtype.kind != "c" and ((real > 0).all() or (real < 0).all()):
        return sizes if real.flat[0] > 0 else -sizes
    signs = np.asarray(rng.choice(np.array([-1, 1], np.int8), shape))
    signs.flat[0] = -1  # a few scales that were not all positive must not become so by chance
    return sizes * signs
