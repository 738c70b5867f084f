"""Programs through `run` and `confirm` on TensorRT proper, under TRTDOC_TEST_PYTHON, which need not have trtdoc.

Each step is told on standard error as it ends, so that a session which is cut short still shows what happened.
"""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from confirm_models import Case
from program_cases import apply_changes, document, lay_out, trtdoc
from trtdoc.running.runtime import find_runtime

PYTHON = os.environ.get("TRTDOC_TEST_PYTHON") or sys.executable
ITSELF = "import json, os, sys; print(json.dumps([sys.executable, dict(os.environ)]))"
# 8.6.0 has been seen to refuse this for lack of workspace.
LARGE_ATTENTION = Case(
    """(float[4,1024,256] x) => (float[4,1024,256] y) <float two = {2}, float eps = {1e-5}, float scale = {0.0625}> {
    mean = ReduceMean<axes=[-1]>(x)  centred = Sub(x, mean)  square = Pow(centred, two)
    variance = ReduceMean<axes=[-1]>(square)  padded = Add(variance, eps)  spread = Sqrt(padded)
    unit = Div(centred, spread)  weighted = Mul(unit, gain)  n = Add(weighted, bias)
    q = MatMul(n, wq)  k = MatMul(n, wk)  v = MatMul(n, wv)  t = Transpose<perm=[0,2,1]>(k)
    scores = MatMul(q, t)  scaled = Mul(scores, scale)  p = Softmax<axis=-1>(scaled)
    mixed = MatMul(p, v)  o = MatMul(mixed, wo)  y = Add(x, o) }""",
    {"gain": (256,), "bias": (256,)} | dict.fromkeys(("wq", "wk", "wv", "wo"), (256, 256)),
    opset=13,
)


@pytest.fixture(scope="module")
def python():
    """The interpreter with its variables, in place of a wrapper that may unset PYTHONPATH and so the recorder."""
    found = find_runtime(PYTHON)
    if found.module != "tensorrt" or found.problem:
        pytest.skip("needs a GPU, and TensorRT under TRTDOC_TEST_PYTHON")
    executable, variables = json.loads(subprocess.check_output([PYTHON, "-c", ITSELF]))
    kept = [f"{name}={variables[name]}" for name in ("LD_LIBRARY_PATH", "PYTHONHOME") if name in variables]
    return ["env", "CUDA_MODULE_LOADING=LAZY", *kept, executable]


@pytest.fixture
def tell(capfd, name):
    began = time.monotonic()

    def tell(step, *details):
        with capfd.disabled():
            heading = f"\n== {name}, {step}, {time.monotonic() - began:.0f} s"
            print(heading, *details, sep="\n", file=sys.stderr, flush=True)

    return tell


@pytest.mark.parametrize(
    ("name", "causes"),
    [
        ("half_precision.py", {"no-implementation", "workspace-too-small"}),
        ("by_layers.py", {"no-optimization-profile"}),
        ("plain.py", {"no-optimization-profile"}),
        ("silent.py", {"plugin-not-found", "unsupported-operator"}),
    ],
)
def test_a_program_is_diagnosed_and_mended(python, tmp_path, tell, name, causes):
    folder = lay_out(tmp_path / "program")
    LARGE_ATTENTION.save(folder / "attention.onnx")
    command, copy = [*python, name], shutil.copytree(folder, tmp_path / "copy")
    ran = trtdoc(folder, "run", "--format", "json", "--log", "run.log", "--", *command)
    tell("run", f"status {ran.returncode}", ran.stderr[-1500:], (folder / "run.log").read_text()[-4000:])
    build = document(ran)["logs"][0]["builds"][-1]
    tell("diagnosis", build["tensorrt"], build["outcome"], [(one["id"], one["role"]) for one in build["findings"]])
    assert build["outcome"] == "failed" and build["findings"][0]["id"] in causes

    done = trtdoc(folder, "confirm", "--format", "json", "--", *command)
    tell("confirm", done.stderr[-3000:], " ".join(done.stdout.split()))
    verdict = document(done)
    assert verdict["verdict"] == "fixed" and verdict["fix"]["program"]["passed"]

    apply_changes(copy, verdict["fix"]["program"]["changes"])
    alone = subprocess.run(command, cwd=copy, capture_output=True, text=True)
    tell("the changed copy", f"status {alone.returncode}", (alone.stdout + alone.stderr)[-1500:])
    assert alone.returncode == 0 and (copy / "model.engine").stat().st_size > 0
    if name == "half_precision.py" and "FP16" in build["recorded"]["flags"]:
        assert list(build["recorded"]["layer_precisions"].values()) == ["FLOAT"]


def test_a_programs_overflow_is_mended_by_layer_precisions(python, tmp_path):
    folder = lay_out(tmp_path / "program")
    graph = """(float[64,64] x) => (float[64,64] y) <float gain = {500}> {
    large = Mul(x, gain)  square = Mul(large, large)  y = Sqrt(square) }"""
    Case(graph, opset=13).save(folder / "m.onnx")
    command = [*python, "sets_fp16.py", "m.onnx"]
    verdict = document(trtdoc(folder, "confirm", "--outputs", "--format", "json", "--", *command))
    assert (verdict["verdict"], verdict["proof"], verdict["culprits"]) == ("fixed", "matched", ["/square"])
    apply_changes(folder, verdict["fix"]["program"]["changes"])
    assert "OBEY_PRECISION_CONSTRAINTS" in (folder / "sets_fp16.py").read_text()
    assert subprocess.run(command, cwd=folder).returncode == 0
