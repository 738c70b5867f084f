"""From a model's nodes to layer precisions in each tool, for a weakly typed TensorRT."""

import onnx
import pytest

from confirm_models import Case
from trtdoc.builds.commands import read_command
from trtdoc.builds.settings import Settings
from trtdoc.builds.spelling import spell
from trtdoc.running.builders.command import CommandBuilder
from trtdoc.running.runtime import Runtime, find_runtime
from trtdoc.trials.context import TrialContext
from trtdoc.trials.half.layers import layers_for
from trtdoc.trials.plan import Plan, Step
from trtdoc.trials.steps import StepApplier
from trtdoc.versions import Version

MODEL = Case(
    """(float[2,8] x) => (float[2,8] y, bool[2,8] z) <float two = {2}> {
    g = Gemm(x, w, b)  p = Pow(g, two)  z = Greater(p, two)  y = Relu(p) }""",
    {"w": (8, 8), "b": (8,)},
)


@pytest.fixture
def context(kb, tmp_path):
    with TrialContext(kb.rows, tmp_path / "work") as context:
        yield context


def saved(folder, names):
    model = onnx.load(MODEL.save(folder / "m.onnx"))
    for node in model.graph.node:
        node.name = names.get(node.name, node.name)
    onnx.save(model, folder / "m.onnx")
    return str(folder / "m.onnx")


def test_the_parser_says_which_layers_a_node_has(context, tmp_path):
    runtime = find_runtime()
    plan = Plan(Settings(model=saved(tmp_path, {"/p": ""})), runtime, runtime.release)
    product, bias = layers_for(["/g"], plan, context)
    assert product == "/g" != bias
    assert layers_for(["node_of_p", "/z"], plan, context) == ["node_of_p"]


def kept(context, command, nodes, release="8.6"):
    version = Version.parse(release)
    runtime = Runtime("python", problem="TensorRT is not installed")
    plan = Plan(read_command(command, version, context.tables), runtime, version, builder=CommandBuilder())
    return StepApplier(context).apply(Step("precision", "Keep", action={"keep_nodes": nodes}), plan)


def test_each_tool_has_its_own_words(context, tmp_path):
    model = saved(tmp_path, {"/p": "pow:0"})
    assert kept(context, ["trtexec", f"--onnx={model}", "--fp16"], ["pow:0"]).settings.argv[3:] == [
        "--precisionConstraints=obey", "--layerPrecisions='pow:0':fp32", "--layerOutputTypes='pow:0':fp32",
    ]  # fmt: skip
    command = ["polygraphy", "run", model, "--fp16", "--precision-constraints", "prefer"]
    assert kept(context, command, ["pow:0"]).settings.argv == [*command, "--layer-precisions", "pow:0:float32"]
    assert kept(context, ["trtexec", f"--onnx={model}"], ["pow:0"], "11.0") is None


def test_trtexec_gets_a_copy_for_a_name_with_a_comma(context, tmp_path):
    plan = kept(context, ["trtexec", f"--onnx={saved(tmp_path, {'/p': 'pow(a,b)'})}", "--fp16"], ["pow(a,b)"])
    assert plan.settings.layer_precisions == {"pow(a_b)": "fp32"}
    assert onnx.load(plan.settings.model).graph.node[1].name == "pow(a_b)"


def test_python_sets_the_output_types_too(kb):
    lines = spell(
        {"keep_fp32": ["a", "b"]}, Settings("python", features={"fp16"}), Version.parse("10.3"), kb.rows
    ).python
    assert lines == [
        "config.set_flag(trt.BuilderFlag.OBEY_PRECISION_CONSTRAINTS)",
        "for layer in (network.get_layer(i) for i in range(network.num_layers)):",
        '    if layer.name in ["a", "b"]:',
        "        layer.precision = trt.float32",
        "        for output in range(layer.num_outputs):",
        "            layer.set_output_type(output, trt.float32)",
    ]
