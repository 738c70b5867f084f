"""Models with something private in every place that ONNX has, and a search of raw bytes for it.

The search shares no code with the product. It reads a model through protobuf's own reflection.
"""

import base64
import re
import zipfile

import numpy as np
import onnx
import onnx.parser
from onnx import AttributeProto, TensorProto, helper, numpy_helper

HEAD = '<ir_version: 10, opset_import: ["" : 21, "ai.onnx.ml" : 3, "zq.labs" : 1]> zq_graph '
_NAMING = {"name", "input", "output", "dim_param", "doc_string", "producer_name", "producer_version", "key", "value"}
_NAMING |= {"denotation", "overload", "ref_attr_name", "tensor_name", "attribute", "op_type", "domain"}


def model_of(text, **weights):
    """A weight is given as its values, or as the shape of random ones."""
    model, rng = onnx.parser.parse_model(HEAD + text), np.random.default_rng(7)
    for name, given in weights.items():
        values = rng.standard_normal(given).astype(np.float32) if isinstance(given, tuple) else given
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(values), name))
    model.producer_name, model.producer_version, model.domain = "zq-exporter", "zq-9", "com.zqcorp"
    model.model_version = 0x5A5A5A5A5A
    for number, message in enumerate(walk(model)):
        fields = message.DESCRIPTOR.fields_by_name
        if isinstance(message, onnx.NodeProto):
            message.name = f"/zq_block.{number}/{message.op_type}"
        for field in {"doc_string", "denotation"} & set(fields):
            setattr(message, field, f"zq note {number}, /home/zqalice/train.py")
    for message in list(walk(model)):
        if "metadata_props" in message.DESCRIPTOR.fields_by_name:
            message.metadata_props.add(key="zq_stack", value="zqalice@zq-build-07")
    model.graph.quantization_annotation.add(tensor_name="zq_annotated")
    return model


def walk(message):
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for child in [value] if hasattr(value, "DESCRIPTOR") else list(value):
                yield from walk(child)


def _floats(count, seed):
    return np.random.default_rng(seed).uniform(1, 9, count).astype(np.float32)


def _listed(count, seed):
    return ", ".join(map(str, _floats(count, seed)))


def convolution():
    text = """(float[zq_batch,3,8,8] zq_in) => (float[zq_batch,?] zq_out) <int64[2] zq_flat = {0, -1}> {
        zq_a = Conv<pads=[1,1,1,1]>(zq_in, zq_w, zq_b)
        zq_n = BatchNormalization<epsilon=0.00123457>(zq_a, zq_g, zq_b, zq_mean, zq_var)
        zq_l = LeakyRelu<alpha=0.2718281>(zq_n)  zq_s = Mul(zq_l, zq_gain)  zq_out = Reshape(zq_s, zq_flat) }"""
    return model_of(text, zq_w=(4, 3, 3, 3), zq_b=(4,), zq_g=(4,), zq_mean=(4,), zq_var=_floats(4, 1), zq_gain=())


def constants_and_subgraphs():
    """The two branches each have a `zq_c`: a shape in one, and a weight in the other."""
    return model_of(f"""(float[2,3] zq_in, bool zq_flag) => (float[2,3] zq_out) {{
        zq_list = Constant<value_floats=[{_listed(3, 2)}]>()  zq_one = Constant<value_float=7.654321>()
        zq_sum = Sum(zq_in, zq_list, zq_one)
        zq_if = If(zq_flag) <
            then_branch = zq_then () => (float[2,3] zq_t) {{
                zq_c = Constant<value=int64[2] {{2, 3}}>()  zq_t = Reshape(zq_sum, zq_c) }},
            else_branch = zq_else () => (float[2,3] zq_e) {{
                zq_c = Constant<value=int64[3] {{918273, 827364, 736455}}>()
                zq_f = Cast<to=1>(zq_c)  zq_e = Mul(zq_sum, zq_f) }}>
        zq_trips = Constant<value_int=12>()
        zq_out = Loop(zq_trips, zq_flag, zq_if) <body = zq_body (int64 zq_i, bool zq_go, float[2,3] zq_x)
            => (bool zq_on, float[2,3] zq_y) <float[3] zq_inner = {{{_listed(3, 3)}}}> {{
                zq_on = Identity(zq_go)  zq_y = Add(zq_x, zq_inner) }}> }}""")


def functions():
    return model_of(f"""(float[2,6] zq_in) => (float[3,4] zq_out) <int64[2] zq_to = {{3, 4}}> {{
        zq_out = zq.labs.ZqBlock<zq_axis=0, zq_bias=float[4] {{{_listed(4, 4)}}}>(zq_in, zq_to) }}
        <domain: "zq.labs", opset_import: ["" : 21]>
        ZqBlock <zq_axis, zq_bias, zq_gain: float = 3.217654> (zq_x, zq_shape) => (zq_y) {{
            zq_r = Reshape(zq_x, zq_shape)  zq_b = Constant<value: tensor = @zq_bias>()
            zq_k = Constant<value=float[4] {{{_listed(4, 5)}}}>()  zq_g = Constant<value_float: float = @zq_gain>()
            zq_s = Sum(zq_r, zq_b, zq_k, zq_g)  zq_y = Softmax<axis: int = @zq_axis>(zq_s) }}""")


def quantized():
    text = """(float[2,16] zq_in) => (float[2,16] zq_out) {
        zq_q = QuantizeLinear(zq_in, zq_scale, zq_zero)  zq_d = DequantizeLinear(zq_q, zq_scale, zq_zero)
        zq_wd = DequantizeLinear<axis=0>(zq_w, zq_scales, zq_zeros)  zq_m = MatMul(zq_d, zq_wd)
        zq_h = Cast<to=1>(zq_half)  zq_out = Add(zq_m, zq_h) }"""
    rng = np.random.default_rng(6)
    whole = {name: rng.integers(-128, 127, shape, np.int8) for name, shape in [("zq_w", (16, 16)), ("zq_zeros", 16)]}
    scales = {"zq_scale": np.float32(0.0371923), "zq_scales": _floats(16, 7) / 100}
    return model_of(text, **whole, **scales, zq_zero=np.int8(0), zq_half=_floats(16, 8).astype(np.float16))


def tables():
    """Data that is no floating-point tensor: a vocabulary, token numbers, and a linear model in attributes."""
    text = """(string[2] zq_in) => (float[2,1] zq_out, float[4,2] zq_rows, string[2] zq_words) {
        zq_ids = ai.onnx.ml.LabelEncoder<keys_strings=["zq apple", "zq pear"], values_int64s=[564738, 102938],
            default_int64=0>(zq_in)
        zq_f = Cast<to=1>(zq_ids)  zq_axes = Constant<value_ints=[1]>()  zq_u = Unsqueeze(zq_f, zq_axes)
        zq_out = ai.onnx.ml.LinearRegressor<coefficients=[6.283145], intercepts=[4.669201]>(zq_u)
        zq_rows = Gather(zq_table, zq_tokens)  zq_words = Identity(zq_text) }"""
    tokens, words = np.array([313, 271, 161, 141]), np.array(["zq one", "zq two"], object)
    return model_of(text, zq_table=(320, 2), zq_tokens=tokens, zq_text=words)


def sparse():
    model = model_of("(float[40,50] zq_in) => (float[40,50] zq_out) { zq_out = Add(zq_in, zq_sparse) }")
    places = numpy_helper.from_array(np.array([173, 419, 977, 1861]), "zq_places")
    values = numpy_helper.from_array(_floats(4, 9), "zq_sparse")
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, places, [40, 50]))
    return model


def custom_operator():
    model = model_of(
        f"""(float[2,4] zq_in) => (float[2,4] zq_out) {{ zq_m = MatMul(zq_in, zq_w)
        zq_out = zq.labs.ZqWarp<zq_mode="zq secret", zq_knots=[{_listed(4, 10)}], zq_key=77665544>(zq_m) }}""",
        zq_w=(4, 4),
    )
    typed = helper.make_tensor("zq_typed", TensorProto.DOUBLE, [3], _floats(3, 11).tolist())
    model.graph.node[-1].attribute.append(helper.make_attribute("zq_tensors", [typed]))
    model.graph.node[-1].MergeFromString(b"\xfa\x07\x0azq unknown")  # a field of some later ONNX
    return model


RUNNABLE = (convolution, constants_and_subgraphs, functions, quantized, tables, sparse)


def private_bytes(model):
    """Each name and weight, in every form in which a file could hold it, with what it is."""
    found = {}
    for message in walk(model):
        for field, value in message.ListFields():
            if field.name in _NAMING and field.type == field.TYPE_STRING:
                names = [value] if isinstance(value, str) else value
                found |= {form: name for name in names if "zq" in name.lower() for form in text_forms(name)}
        for values in _arrays(message):
            found |= dict.fromkeys(_number_forms(values), f"the values {values.ravel()[:3]}")
    return found


def text_forms(text):
    return [text.encode(), text.encode("utf-16-le"), base64.b64encode(text.encode() * 3)[: len(text) * 4 // 3 + 4]]


def _arrays(message):
    if isinstance(message, TensorProto):
        yield numpy_helper.to_array(message)
    elif isinstance(message, AttributeProto) and not message.ref_attr_name:
        yield np.array([*message.floats, *[message.f] * message.HasField("f")], np.float32)
        yield np.array([*message.ints, *[message.i] * message.HasField("i")], np.int64)
        yield np.array([text.decode() for text in (message.s, *message.strings) if b"zq" in text], object)


def _number_forms(values):
    values = values.ravel()
    if values.dtype == object:
        return [form for text in values for form in text_forms(text)]
    if values.dtype.itemsize <= 2:  # one such number is in any file by chance
        starts = range(0, len(values) - 7, 8)
        return [_bytes(values[at : at + 8], kind) for at in starts for kind in (values.dtype, "f4", "i4")]
    if values.dtype.kind == "i":
        large = values[abs(values) > 100]
        runs = [_bytes(large, "i4"), _bytes(large, "i8"), b"".join(map(_varint, large.tolist()))] * (len(large) > 1)
        return runs + [form for one in large.tolist() if one > 10**5 for form in (str(one).encode(), _varint(one))]
    forms = [_bytes(values[:8], "f2")] * (len(values) >= 8)
    for one in values[values != values.round(3)][:64]:
        forms += [_bytes(one, "<f4"), _bytes(one, ">f4"), _bytes(one, "f8"), _bytes(one, ">f4").hex().encode()]
        forms += [f"{abs(one):.6g}".encode()] * (len(f"{abs(one):.6g}") > 6)
    return forms


def _bytes(values, kind):
    return np.asarray(values).astype(kind).tobytes()


def _varint(number):
    return TensorProto(data_type=0, int64_data=[number]).SerializeToString()[4:]


def leaks(private, *contents):
    """What is found of it. Every private name has `zq`, so a piece of one is found too, where it stands in text."""
    pieces = {
        piece.decode()
        for content in contents
        for piece in re.findall(rb"(?i)zq[ _.-]?(?:[a-z]{4,}|[a-z]+_)[\w.-]*", content)
    }
    return pieces | {what for form, what in private.items() if any(form in content for content in contents)}


def contents_of(path):
    """The zip's own bytes, and those of each member."""
    with zipfile.ZipFile(path) as archive:
        return [path.read_bytes(), *map(archive.read, archive.namelist())]
