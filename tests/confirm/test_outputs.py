"""`confirm --outputs`, and the FP16 flag that is gone, on TensorRT-RTX with no GPU."""

import json
import os
import subprocess
import sys

import jsonschema
import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

import trtdoc.confirm
from confirm_models import Case
from overflow_models import ALREADY_FP16, HARMLESS, LATE_SCALING, ONE_BAD_NORM
from program_cases import apply_changes, lay_out
from trtdoc.confirm.outputs.difference import first_differing
from trtdoc.models.node_values import NodeValues, computed_floats, write_showing
from trtdoc.models.reference import run_reference
from trtdoc.paths import PACKAGE
from trtdoc.running.runtime import find_runtime

POLYGRAPHY = os.path.join(os.path.dirname(sys.executable), "polygraphy")
MISMATCH = """\
[I] RUNNING | Command: polygraphy run m.onnx --trt --onnxrt --fp16
[E]         FAILED | Output: 'y' | Difference exceeds tolerance (rel=1e-05, abs=1e-05)
[E]     FAILED | Mismatched outputs: ['y']
[E] FAILED | Runtime: 9.512s | Command: polygraphy run m.onnx --trt --onnxrt --fp16
"""
# With no GPU to run it on, this builds the engine, feeds the model large numbers, and reports a mismatch.
WITHOUT_RUNNING = f"""\
#!{sys.executable}
import subprocess, sys
import numpy as np
from polygraphy.json import save_json
after = dict(zip(sys.argv, sys.argv[1:]))
subprocess.run([{POLYGRAPHY!r}, "convert", after["run"], "-o", after["--save-engine"]], check=True)
save_json([{{"x": np.linspace(-900, 900, 512, dtype=np.float32).reshape(8, 64)}}], after["--save-inputs"])
sys.exit({MISMATCH!r})
"""
SQUARE = Case("(float[8,64] x) => (float[8,64] y) { square = Mul(x, x)  r = Sqrt(square)  y = Neg(r) }")
NO_OPTION = """\
&&&& RUNNING TensorRT.trtexec [TensorRT v110000] [b114] # trtexec --onnx=m.onnx --fp16
[06/01/2026-10:00:00] [E] Unknown option: --fp16
&&&& FAILED TensorRT.trtexec [TensorRT v110000] [b114] # trtexec --onnx=m.onnx --fp16
"""


@pytest.fixture(scope="module")
def _rtx():
    found = find_runtime()
    if found.module != "tensorrt_rtx" or found.gpus:
        pytest.skip("needs TensorRT-RTX, and no GPU")


@pytest.fixture
def confirm(_rtx, kb, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def confirm(case, log=None, **options):
        case.save("m.onnx")
        if log:
            (tmp_path / "build.log").write_text(log)
        named = {} if log or "command" in options else {"model": "m.onnx"}
        verdict = trtdoc.confirm.confirm(kb=kb, log=log and "build.log", **named, **options)
        schema = json.loads((PACKAGE / "confirm.schema.json").read_text())
        jsonschema.validate(json.loads(json.dumps(verdict.to_dict(), allow_nan=False)), schema)
        return verdict

    return confirm


def error_in_numpy(original, changed, dtype=np.float32):
    """onnx's own evaluator computes in the types that a model declares."""
    shape = [dim.dim_value for dim in onnx.load(original).graph.input[0].type.tensor_type.shape.dim]
    x = np.random.default_rng(7).standard_normal(shape).astype(dtype)
    expected = run_reference(original, {"x": x})["y"]
    actual = ReferenceEvaluator(changed).run(None, {"x": x})[0]
    assert actual.dtype == expected.dtype
    return np.linalg.norm(actual.astype(float) - expected) / np.linalg.norm(expected.astype(float))


def test_an_overflow_is_named_and_kept_in_fp32(confirm):
    verdict = confirm(ONE_BAD_NORM, outputs=True, fp16=True)
    place, fix = verdict.outputs.places[0], verdict.fix
    assert (verdict.verdict, verdict.proof, fix.concessions) == ("fixed", "built", [])
    assert (fix.culprits, place.fault, place.high > 65504) == (["/square1"], "overflow", True)
    assert verdict.outputs.products_in_fp16 == 3 and fix.model_check.simulated
    assert error_in_numpy("m.onnx", fix.model) < 0.02
    assert "not on a GPU" in str(verdict).partition("\n")[0] and "/square1 (Pow)" in str(verdict)


def test_a_model_in_fp16_is_widened(confirm):
    verdict = confirm(ALREADY_FP16, outputs=True)
    assert (verdict.verdict, verdict.culprits, len(verdict.attempts)) == ("fixed", ["/square"], 2)
    x = np.random.default_rng(7).standard_normal((8, 64)).astype(np.float16)
    y = ReferenceEvaluator(verdict.fix.model).run(None, {"x": x})[0]
    assert y.dtype == np.float16 and 0.5 < y.std() < 2


@pytest.mark.parametrize(
    ("case", "fp16", "words"), [(HARMLESS, True, "stays within"), (LATE_SCALING, False, "With --fp16")]
)
def test_no_problem_is_said_plainly(confirm, case, fp16, words):
    verdict = confirm(case, outputs=True, fp16=fp16)
    assert (verdict.verdict, verdict.fix, verdict.culprits) == ("not-reproduced", None, [])
    assert verdict.reason.startswith("No problem was found") and words in verdict.reason
    assert verdict.follow_ups[0].command[2:] == [*["--outputs"] * (not fp16), "--model", "m.onnx", "--fp16"]


def test_the_users_inputs_decide(confirm):
    np.savez("large.npz", x=np.random.default_rng(0).standard_normal((8, 64)).astype(np.float32) * 1000)
    verdict = confirm(SQUARE, outputs=True, fp16=True, inputs="large.npz")
    assert (verdict.verdict, verdict.culprits) == ("fixed", ["/square"])


def test_a_model_that_needs_fp32_throughout_still_has_its_culprit(confirm):
    case = Case("(float[2,8] x) => (float[2,8] y) <float k = {1e6}> { large = Mul(x, k)  y = Neg(large) }")
    verdict = confirm(case, outputs=True, fp16=True)
    assert (verdict.outputs.finding, verdict.fix.concessions, verdict.culprits) == ("fp32-only", ["fp16"], ["/large"])


def test_what_cannot_be_checked_is_no_fix(confirm):
    case = Case("(float[2,8] x) => (float[2,8] y) { y = Sub(x, x) }")
    assert confirm(case, outputs=True, fp16=True).verdict == "cannot-run"


def test_a_mismatch_without_its_command_is_taken_to_be_in_fp16(confirm):
    verdict = confirm(LATE_SCALING, "".join(MISMATCH.splitlines(keepends=True)[1:3]), model="m.onnx")
    assert (verdict.verdict, verdict.culprits) == ("fixed", ["/scores"])
    assert "taken to be in FP16" in verdict.notes[0]


def test_a_log_of_polygraphys_mismatch_needs_no_option(confirm):
    verdict = confirm(LATE_SCALING, MISMATCH)
    assert (verdict.verdict, verdict.culprits) == ("fixed", ["/scores"])
    assert verdict.outputs.unbuilt.command[6:] == [
        "--precision-constraints", "obey", "--layer-precisions", "/scores:float32", "/scaled:float32",
    ]  # fmt: skip


def test_a_dry_run_builds_nothing(confirm):
    verdict = confirm(LATE_SCALING, outputs=True, dry_run=True, command="trtexec --onnx=m.onnx --fp16")
    assert (verdict.verdict, verdict.attempts, verdict.culprits) == ("not-fixed", [], ["/scores"])
    assert "--layerOutputTypes=/scores:fp32,/scaled:fp32" in verdict.outputs.unbuilt.command


@pytest.mark.parametrize(
    "named",
    [{"log": NO_OPTION}, {"command": [POLYGRAPHY, "convert", "m.onnx", "--fp16", "-o", "m.engine"], "outputs": True}],
    ids=["trtexec", "polygraphy"],
)
def test_the_flag_that_is_gone_is_mended_without_giving_fp16_up(confirm, named):
    verdict = confirm(LATE_SCALING, **named)
    assert (verdict.verdict, verdict.fix.concessions, len(verdict.attempts)) == ("fixed", [], 2)
    assert "--fp16" not in (verdict.fix.command or []) and verdict.outputs.products_in_fp16 == 5
    assert error_in_numpy("m.onnx", verdict.fix.model) < 0.02


def test_a_missing_profile_is_mended_with_it(confirm):
    case = ONE_BAD_NORM._replace(graph=ONE_BAD_NORM.graph.replace("[8,", "[N,"))
    fix = confirm(case, fp16=True).fix
    assert (sorted(step.kind for step in fix.steps), fix.culprits) == (["precision", "shapes"], ["/square1"])


def test_a_program_that_sets_the_flag(confirm, tmp_path):
    lay_out(tmp_path)
    command = [sys.executable, "sets_fp16.py", "m.onnx"]
    fix = confirm(LATE_SCALING, command=command).to_dict()["fix"]
    assert fix["program"]["passed"] and fix["culprits"] == ["/scores"]
    (tmp_path / "model.engine").unlink()
    apply_changes(tmp_path, fix["program"]["changes"])
    assert subprocess.run(command).returncode == 0 and (tmp_path / "model.engine").exists()


def test_a_command_that_reports_a_mismatch_is_checked_on_its_own_inputs(confirm, tmp_path):
    tool = tmp_path / "polygraphy"
    tool.write_text(WITHOUT_RUNNING)
    tool.chmod(0o755)
    verdict = confirm(
        SQUARE, command=[tool, "run", "m.onnx", "--trt", "--onnxrt", "--fp16", "--val-range", "[-900,900]"]
    )
    assert (verdict.verdict, verdict.culprits, len(verdict.attempts)) == ("fixed", ["/square"], 2)
    assert "own comparison still fails" in " ".join(str(verdict).split("\n\n")[0].split())


def test_a_copy_shows_the_values_in_between(tmp_path):
    case = Case(
        "(float[2,8] x) => (float[2,8] y) { s = Shape(x)  c = Neg(w)  a = Add(x, c)  y = Reshape(a, s) }", {"w": (8,)}
    )
    model = case.save(tmp_path / "m.onnx")
    write_showing(model, tmp_path / "shown.onnx", values := list(computed_floats(model)))
    assert values == ["a", "y"]
    assert set(run_reference(tmp_path / "shown.onnx", {"x": np.ones((2, 8))})) == {"a", "y"}


@pytest.mark.parametrize("seed", range(20))
def test_the_first_node_that_differs_is_found_in_few_builds(seed):
    rng, nodes, rounds = np.random.default_rng(seed), [], []
    for index in range(1, 1000):
        inputs = tuple(f"v{max(index - back, 0)}" for back in (1, rng.integers(1, 9)))
        nodes.append(NodeValues(f"n{index}", "Add", inputs[rng.integers(2) :], (f"v{index}",)))
    faulty = nodes[rng.integers(len(nodes))]
    wrong = set(faulty.outputs)
    for node in nodes:
        wrong |= set(node.outputs) if wrong.intersection(node.inputs) else set()

    def differing(shown):
        rounds.append(len(shown))
        return wrong.intersection(shown)

    found = first_differing(nodes, [node.outputs[0] for node in nodes], differing)
    assert found == faulty or (found is None and "v999" not in wrong)
    assert max(rounds) <= 32 and len(rounds) <= 4
