import math
import weakref

import numpy as np
import pytest
from onnxruntime import InferenceSession

from confirm_models import Case
from precision_cases import number
from trtdoc.models import precision
from trtdoc.models.inputs import seeded_inputs
from trtdoc.models.precision.execution import Arithmetic, Machine
from trtdoc.models.precision.network import Network
from trtdoc.models.reference import Session
from trtdoc.models.samples import Sample

PAIR = "float[3,4] x) => (float[3,4] y"
GRAPHS = {
    "loop": f"""({PAIR}, float[2,3,4] rows) {{ n = Constant<value_int = 2>()  y, rows = Loop(n, , x) <body = step
        (int64 i, bool c, float[3,4] v) => (bool go, float[3,4] r, float[3,4] row) {{ go = Identity(c)  r = Add(v, x)  row = Sin(r) }}> }}""",
    "scan": f"""({PAIR}) {{ start = Constant<value_floats = [1.0, 2.0, 3.0]>()  end, y = Scan(start, x) <num_scan_inputs = 1,
        scan_input_axes = [1], scan_input_directions = [1], scan_output_axes = [1], body = step
        (float[3] state, float[3] column) => (float[3] next, float[3] out) {{ next = Add(state, column)  out = Cos(next) }}> }}""",
    "sequence": f"({PAIR}) {{ e = SequenceEmpty()  a = Abs(x)  s = SequenceInsert(e, a)  c = ConcatFromSequence<axis = 0>(s)  y = Sin(c) }}",
    "left-out input": f"({PAIR}) {{ {number('top', 0.5)} y = Clip(x, , top) }}",
    "reversed running sum": f"({PAIR}) {{ i = Constant<value_int = 1>()  y = CumSum<reverse = 1, exclusive = 1>(x, i) }}",
}


def machine_of(graph, folder):
    return Machine(Network(Case(graph).save(folder / "m.onnx")))


def test_an_overflow_that_onnx_runtime_hides_is_seen(tmp_path):
    model = Case("(float16[2] x) => (float16[2] y) { s = Mul(x, x)  y = Sqrt(s) }").save(tmp_path / "m.onnx")
    feeds = {"x": np.array([300, 2], np.float16)}
    assert InferenceSession(model).run(None, feeds)[0].tolist() == [300, 2]
    np.savez(tmp_path / "in.npz", **feeds)
    assert precision.fp16_error(model, model, tmp_path / "in.npz") == math.inf


def test_rounding_is_that_of_ieee_half_precision(tmp_path):
    rng = np.random.default_rng(0)
    numbers = rng.standard_normal(200000) * 10 ** rng.uniform(-10, 6, 200000)
    numbers = np.append(numbers, [65519, 65520, 2049, 2051, 2.9e-8, 3.1e-8, np.nan, -np.inf]).astype(np.float32)
    with np.errstate(over="ignore"):
        expected = numbers.astype(np.float16).astype(np.float32)
    np.testing.assert_array_equal(machine_of(GRAPHS["sequence"], tmp_path).kernels.rounded(numbers), expected)


@pytest.mark.parametrize("name", GRAPHS)
def test_node_by_node_gives_what_onnx_runtime_gives(name, tmp_path):
    machine = machine_of(GRAPHS[name], tmp_path)
    feeds = seeded_inputs(tmp_path / "m.onnx", {})
    sample = Sample(feeds, Session(tmp_path / "m.onnx").run(feeds))
    assert machine.error(sample, Arithmetic()) < 1e-6
    assert 1e-6 < machine.error(sample, Arithmetic(machine.network.candidates)) < 0.005


def test_a_tensor_is_freed_after_its_last_reader(tmp_path):
    steps = " ".join(f"h{i + 1} = Sin(h{i})" for i in range(30))
    machine, made, alive = machine_of(f"(float[99] h0) => (float[99] h30) {{ {steps} }}", tmp_path), [], []

    def watch(node, inputs, outputs):
        made.append(weakref.ref(outputs[0]))
        alive.append(sum(one() is not None for one in made))

    machine.run({"h0": np.ones(99, np.float32)}, watch=watch)
    assert (len(alive), max(alive)) == (30, 2)


def test_a_loop_that_never_ends_in_fp16_is_an_error_and_no_hang(tmp_path):
    machine = machine_of(
        f"""(float x) => (float y) {{ on = Constant<value = bool {{1}}>()  {number("one", 1.0)} {number("end", 2060.0)}
        y = Loop("", on, x) <body = step (int64 i, bool c, float v) => (bool go, float r) {{ r = Add(v, one)  go = Less(r, end) }}> }}""",
        tmp_path,
    )
    feeds = {"x": np.array(2040, np.float32)}
    sample = Sample(feeds, machine.run(feeds))
    assert sample.expected["y"] == 2060
    assert machine.error(sample, Arithmetic(machine.network.candidates)) == math.inf
