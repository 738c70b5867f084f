"""`confirm --warning` on TensorRT 8.5 and 8.6, under TRTDOC_TEST_PYTHON. With `-s`, each test prints its attempts."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from confirm_models import Case
from program_cases import apply_changes, document, trtdoc
from trtdoc.running.runtime import find_runtime
from warning_cases import LAYER_NORM, POSITIONS, save_attention

PYTHON = os.environ.get("TRTDOC_TEST_PYTHON") or sys.executable
ITSELF = "import json, os, sys; print(json.dumps([sys.executable, dict(os.environ)]))"
STRICT, NORMS = "precision-constraint-ignored", "layernorm-in-fp16"
SPLIT_ATTENTION = Case(
    """(float[2,16,8,8] x) => (float[2,8,8,8] y)
    <int64[5] split = {2, 2, 8, 8, 8}, int64[1] one = {1}, int64[5] gates = {2, 2, 8, 1, 1}> {
    c = Conv(x, w1)  parts = Reshape(c, split)  total = ReduceSum<keepdims=0>(parts, one)
    pooled = GlobalAveragePool(total)  logits = Conv(pooled, w2)  paired = Reshape(logits, gates)
    p = Softmax<axis=1>(paired)  weighted = Mul(parts, p)  y = ReduceSum<keepdims=0>(weighted, one) }""",
    {"w1": (16, 16, 1, 1), "w2": (16, 8, 1, 1)},
    opset=13,
)
# As in NVIDIA's INT8 sample: every layer's precision and output type are forced, under strict types.
STRICT_PROGRAM = """\
import tensorrt as trt

logger = trt.Logger(trt.Logger.WARNING)
builder = trt.Builder(logger)
network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.EXPLICIT_BATCH))
parser = trt.OnnxParser(network, logger)
assert parser.parse_from_file("m.onnx")
config = builder.create_builder_config()
config.set_flag(trt.BuilderFlag.INT8)
config.set_flag(trt.BuilderFlag.STRICT_TYPES)
config.set_tactic_sources(0)
if hasattr(config, "builder_optimization_level"):
    config.builder_optimization_level = 0
network.get_input(0).set_dynamic_range(-4, 4)
for layer in network:
    output = layer.get_output(0)
    if layer.type != trt.LayerType.CONSTANT and output.dtype == trt.float32:
        output.set_dynamic_range(-4, 4)
        layer.precision = trt.int8
        if not output.is_network_output:
            layer.set_output_type(0, trt.int8)
engine = builder.build_serialized_network(network, config)
assert engine
"""


@pytest.fixture(scope="module", autouse=True)
def runtime():
    found = find_runtime(PYTHON)
    if found.module != "tensorrt" or found.problem or not found.release.within("8.5-8.6"):
        pytest.skip("needs a GPU, and TensorRT 8.5 or 8.6 under TRTDOC_TEST_PYTHON")
    return found


@pytest.fixture
def polygraphy():
    return shutil.which("polygraphy", path=os.path.dirname(PYTHON)) or pytest.skip("no polygraphy beside it")


def ended(folder, warning, *words):
    done = trtdoc(folder, "confirm", "--warning", warning, "--format", "json", "--max-attempts", 8, *words)
    print(f"\ntrtdoc confirm --warning {warning} {' '.join(words)}\n{done.stderr}", flush=True)
    report = document(done)
    assert report["verdict"] == "fixed", json.dumps(report, indent=1)
    fix = report["fix"]
    print(report["tensorrt"], report["gpu"], report["proof"], fix["steps"], fix["engine_check"], report["notes"])
    assert warning in report["attempts"][0]["findings"] and warning not in fix["warnings"]
    return report


def test_only_the_layers_that_fell_back_are_freed(tmp_path):
    SPLIT_ATTENTION.save(tmp_path / "m.onnx")
    flags = ["--int8", "--precision-constraints", "prefer", "--layer-precision", "*:int8", "--optimization-level", "0"]
    fix = ended(tmp_path, STRICT, "--python", PYTHON, "--model", "m.onnx", *flags)["fix"]
    assert (fix["concessions"], fix["settings"]["int8"]) == (["layer_precisions"], True)
    assert "/c" not in fix["settings"]["layer_precisions"]


def test_strict_types_in_a_program(tmp_path):
    SPLIT_ATTENTION.save(tmp_path / "m.onnx")
    (tmp_path / "build.py").write_text(STRICT_PROGRAM)
    executable, variables = json.loads(subprocess.check_output([PYTHON, "-c", ITSELF]))
    kept = [f"{name}={variables[name]}" for name in ("LD_LIBRARY_PATH", "PYTHONHOME") if name in variables]
    command = ["env", "CUDA_MODULE_LOADING=LAZY", *kept, executable, "build.py"]
    fix = ended(tmp_path, STRICT, "--", *command)["fix"]
    assert fix["program"]["passed"] and "int8" not in fix["concessions"]
    apply_changes(tmp_path, fix["program"]["changes"])
    again = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "obeys the requested constraints" not in again.stdout + again.stderr


@pytest.mark.parametrize("tool", ["python", "polygraphy"])
def test_layer_norms_stay_in_fp32_and_the_rest_in_fp16(tool, runtime, tmp_path, request):
    if not runtime.release.within("8.6"):
        pytest.skip("the warning has been seen only on 8.6")
    # The norm's squares pass 65504, so the outputs match only if its layers are really in FP32.
    loud = LAYER_NORM.replace("(r", "(loud")
    save_attention(
        tmp_path / "m.onnx", np.float32, f"big = Constant<value = float {{300}}>()  loud = Mul(r, big)  {loud}"
    )
    words = ["--model", "m.onnx", "--fp16"]
    if tool == "polygraphy":
        words = ["--", request.getfixturevalue("polygraphy"), "convert", "m.onnx", "--fp16", "-o", "m.engine"]
    report = ended(tmp_path, NORMS, "--python", PYTHON, *words)
    assert (report["proof"], report["fix"]["concessions"], report["fix"]["model"]) == ("matched", [], "m.onnx")


def test_a_partly_invalid_profile_is_narrowed(tmp_path):
    POSITIONS.save(tmp_path / "m.onnx")
    words = ["--model", "m.onnx", "--profile", POSITIONS.profile, "--optimization-level", "0"]
    report = ended(tmp_path, "profile-end-invalid", "--python", PYTHON, *words)
    fix = report["fix"]
    assert (report["proof"], fix["profile"]["x"][2], fix["concessions"]) == ("matched", [1, 32, 8], ["range:x"])
