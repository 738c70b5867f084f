"""`confirm --outputs` on TensorRT proper, under TRTDOC_TEST_PYTHON. With `-s`, each test prints its verdict."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest

from confirm_models import Case
from overflow_models import ALREADY_FP16, HARMLESS, HUGE_CONSTANT, LATE_SCALING, SOFTPLUS_BY_HAND, residual_blocks
from trtdoc.running.runtime import find_runtime

PYTHON = os.environ.get("TRTDOC_TEST_PYTHON") or sys.executable
# Where it times its kernels, TensorRT finds FP32 quickest for models as small as these, and takes minutes to.
BY_API = ("--model", "m.onnx", "--optimization-level", "0")
TWELVE_BLOCKS = residual_blocks(12, bad=7, width=256, rows="128")
# TensorRT 8's parser does not read the axes that ReduceMean takes as an input from opset 18.
MISREAD = Case(
    "(float[4,64] h0) => (float[4,64] y) <int64[1] last = {-1}> { "
    + "".join(f"m{n} = MatMul(h{n}, w{n})  h{n + 1} = Tanh(m{n})  " for n in range(20))
    + "mean = ReduceMean(h20, last)  wide = Mul(h20, mean)  y = MatMul(wide, w20) }",
    {f"w{n}": (64, 64) for n in range(21)},
    opset=18,
)


@pytest.fixture(scope="module", autouse=True)
def runtime():
    found = find_runtime(PYTHON)
    if found.module != "tensorrt" or found.problem or not found.release.within("8.6-10.16"):
        pytest.skip("needs a GPU, and a weakly typed TensorRT under TRTDOC_TEST_PYTHON")
    return found


@pytest.fixture
def polygraphy():
    return shutil.which("polygraphy", path=os.path.dirname(PYTHON)) or pytest.skip("no polygraphy beside it")


def confirmed(case, folder, *words):
    case.save(folder / "m.onnx")
    argv = [sys.executable, "-m", "trtdoc", "confirm", "--python", PYTHON, "--out", "out", *words]
    done = subprocess.run(argv, cwd=folder, capture_output=True, text=True)
    print(f"\ntrtdoc confirm {' '.join(words)}\n{done.stdout}{done.stderr}")
    return json.loads((folder / "out" / "report.json").read_text())


def assert_matched(report, culprit):
    assert (report["verdict"], report["proof"], report["fix"]["concessions"]) == ("fixed", "matched", [])
    assert len(report["attempts"]) <= 3 and culprit in report["culprits"]


def error_of_engine(folder, engine):
    """Against ONNX Runtime, on inputs that trtdoc has not seen, and with nothing of trtdoc's."""
    session = onnxruntime.InferenceSession(folder / "m.onnx")
    x = np.random.default_rng(99).standard_normal(session.get_inputs()[0].shape).astype(np.float32)
    np.save(folder / "x.npy", x)
    code = (
        "import numpy as np, sys; from polygraphy.backend.trt import *\n"
        "with TrtRunner(engine_from_bytes(open(sys.argv[1], 'rb').read())) as runner:\n"
        "    np.save('y.npy', runner.infer({'x': np.load('x.npy')})['y'])"
    )
    subprocess.run([PYTHON, "-c", code, engine], cwd=folder, check=True, capture_output=True)
    expected = session.run(None, {"x": x})[0]
    return float(np.linalg.norm(np.load(folder / "y.npy") - expected) / np.linalg.norm(expected))


def assert_repeats(folder, command):
    """Each build picks its precisions anew."""
    for _ in range(2):
        (folder / "mine.engine").unlink(missing_ok=True)
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        error = error_of_engine(folder, "mine.engine")
        print(f"the printed fix, built again: relative L2 {error:.2g}")
        assert error < 0.02


@pytest.mark.parametrize(
    ("case", "culprit", "tool"),
    [
        pytest.param(TWELVE_BLOCKS, "/square7", "polygraphy", id="norm"),
        pytest.param(LATE_SCALING, "/scores", "python", id="attention"),
        pytest.param(SOFTPLUS_BY_HAND, "/e", "polygraphy", id="softplus"),
        pytest.param(HUGE_CONSTANT, "/large", "python", id="constant"),
    ],
)
def test_an_overflow_is_mended_by_layer_precisions(case, culprit, tool, polygraphy, tmp_path):
    convert = [
        "--",
        polygraphy,
        "convert",
        "m.onnx",
        "--fp16",
        "--builder-optimization-level",
        "0",
        "-o",
        "mine.engine",
    ]
    report = confirmed(case, tmp_path, "--outputs", *([*BY_API, "--fp16"] if tool == "python" else convert))
    assert_matched(report, culprit)
    fix = report["fix"]
    assert fix["model"] == "m.onnx" and 0 < len(fix["settings"]["layer_precisions"]) <= 8
    assert_repeats(tmp_path, fix["command"] or [PYTHON, fix["script"], "mine.engine"])


def test_polygraphys_mismatch_needs_no_option(polygraphy, tmp_path):
    command = [polygraphy, "run", "m.onnx", "--trt", "--onnxrt", "--fp16", "--builder-optimization-level", "0"]
    report = confirmed(TWELVE_BLOCKS, tmp_path, "--", *command)
    if report["verdict"] == "not-reproduced":
        pytest.skip("TensorRT chose FP32 throughout, so Polygraphy saw no mismatch")
    assert_matched(report, "/square7")
    assert report["outputs"]["tool_disagrees"]


def test_a_model_in_fp16_is_widened(tmp_path):
    report = confirmed(ALREADY_FP16, tmp_path, "--outputs", *BY_API, "--fp16")
    assert_matched(report, "/square")
    assert report["fix"]["model"] == "out/fixed.onnx" and report["fix"]["settings"]["layer_precisions"]


def test_a_model_that_fp16_does_not_harm(tmp_path):
    report = confirmed(HARMLESS, tmp_path, "--outputs", *BY_API, "--fp16")
    assert (report["verdict"], [one["result"] for one in report["attempts"]]) == ("not-reproduced", ["matched"])


def test_an_engine_that_is_wrong_in_fp32(runtime, tmp_path):
    if not runtime.release.within("8.5-8.6"):
        pytest.skip("later parsers read this model rightly")
    report = confirmed(MISREAD, tmp_path, "--outputs", *BY_API)
    found = report["outputs"]["first_difference"]
    assert (found["node"], report["culprits"][0]) == ("/mean", "/mean")
    assert [node.op_type for node in onnx.load(tmp_path / found["model"]).graph.node] == ["ReduceMean"]
