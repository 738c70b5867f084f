"""What ONNX itself defines, and so tells nothing of a model's owner: operators, attributes and their modes."""

import re
from collections import defaultdict
from collections.abc import Collection

import onnx
from onnx import AttributeProto

DOMAINS = {"", "ai.onnx", "ai.onnx.ml", "ai.onnx.contrib", "com.microsoft", "trt", "trt.plugins"}
# Their attributes are data, such as a vocabulary, and no settings.
_HOLD_DATA = {"Constant", "TfIdfVectorizer", "StringNormalizer", "StringSplit", "RegexFullMatch"}
# TensorRT's parser has its own variants of ONNX's quantizers, which take the same attributes.
_QUANTIZERS = re.compile(r"TRT_(?:FP4|FP8|INT4|MXFP8)(?:(Dequantize)Linear|QuantizeLinear|DynamicQuantize)")
# TensorRT's parser reads these of any custom operator, to find its plugin.
_OF_PLUGINS = ("plugin_version", "plugin_namespace")
_SETTINGS_AMONG_DATA = re.compile(
    r"mode|\w+_gram_length|max_skip_count|is_case_sensitive|case_change_action|maxsplit|post_transform|norm"
)


class Standard:
    def __init__(self, public: Collection[str]) -> None:
        self._public = public
        self._schemas: dict[tuple[str, str], list[onnx.defs.OpSchema]] = defaultdict(list)
        for schema in onnx.defs.get_all_schemas_with_history():
            self._schemas[schema.domain, schema.name].append(schema)

    def defines(self, node: onnx.NodeProto) -> bool:
        return bool(self._versions(node))

    def is_public(self, domain: str, operator: str) -> bool:
        return domain in DOMAINS and (("", operator) in self._schemas or operator in self._public)

    def defines_attribute(self, node: onnx.NodeProto, name: str) -> bool:
        return name in _OF_PLUGINS or any(name in schema.attributes for schema in self._versions(node))

    def is_setting(self, node: onnx.NodeProto, attribute: AttributeProto) -> bool:
        """Whether an attribute says how a standard operator works: its axes, strides or mode, or a default."""
        if attribute.name in _OF_PLUGINS:
            return attribute.type == AttributeProto.STRING and bool(re.fullmatch(rb"\d{0,3}", attribute.s))
        if not self.defines_attribute(node, attribute.name):
            return False
        holds_data = node.op_type in _HOLD_DATA or node.domain == "ai.onnx.ml"
        if holds_data and not _SETTINGS_AMONG_DATA.fullmatch(attribute.name):
            return False
        if attribute.type in (AttributeProto.STRING, AttributeProto.STRINGS):
            return all(self._is_mode(node, attribute.name, text) for text in (attribute.s, *attribute.strings))
        if attribute.type == AttributeProto.FLOAT:
            defined = (schema.attributes.get(attribute.name) for schema in self._versions(node))
            return any(one and one.default_value.f == attribute.f for one in defined)
        is_size = attribute.type == AttributeProto.FLOATS and attribute.name == "scales"
        return is_size or attribute.type in (AttributeProto.INT, AttributeProto.INTS)

    def _is_mode(self, node: onnx.NodeProto, name: str, value: bytes) -> bool:
        text = value.decode(errors="replace").lower()
        if name == "equation":
            return bool(re.fullmatch(r"[a-z,.>\- ]*", text))
        defined = [schema for schema in self._versions(node) if name in schema.attributes]
        described = " ".join(f"{schema.doc} {schema.attributes[name].description}" for schema in defined)
        return not text or text in re.findall(r"\w+", described.lower())

    def _versions(self, node: onnx.NodeProto) -> list[onnx.defs.OpSchema]:
        if node.domain in DOMAINS and (found := _QUANTIZERS.fullmatch(str(node.op_type))):
            return self._schemas["", f"{found[1] or 'Quantize'}Linear"]
        return self._schemas.get(("" if node.domain == "ai.onnx" else node.domain, node.op_type), [])
