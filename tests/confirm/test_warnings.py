"""`confirm --warning`, on warnings that TensorRT-RTX logs."""

import json
import shutil
import subprocess
import sys
from importlib import resources
from pathlib import Path

import pytest

pytest.importorskip("tensorrt_rtx")

import jsonschema
import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator

from confirm_models import MENDABLE
from program_cases import apply_changes, document, trtdoc
from trtdoc.confirm import confirm
from trtdoc.diagnosis.analysis import diagnose
from trtdoc.errors import TrtdocError
from trtdoc.log.source import chunks_of
from trtdoc.models.rewrites import norm_layers, rewrite
from trtdoc.trials.evidence import Check, Proof
from trtdoc.trials.unwanted import Unwanted
from warning_cases import LAYER_NORM, POSITIONS, RMS_NORM, save_attention

NORMS, PROFILE = "layernorm-in-fp16", "profile-end-invalid"
PROGRAM = """\
import tensorrt_rtx as trt

logger = trt.Logger(trt.Logger.{level})
builder = trt.Builder(logger)
network = builder.create_network(0)
parser = trt.OnnxParser(network, logger)
assert parser.parse_from_file("m.onnx")
assert builder.build_serialized_network(network, builder.create_builder_config())
"""


def printed_by(script, folder):
    done = subprocess.run([sys.executable, script], cwd=folder, capture_output=True, text=True, check=True)
    return done.stdout + done.stderr


def valid(report):
    jsonschema.validate(report, json.loads((resources.files("trtdoc") / "confirm.schema.json").read_text()))
    return report


def test_a_passing_build_points_to_a_command_that_ends_its_warning(tmp_path):
    save_attention(tmp_path / "my model.onnx")
    report = valid(document(trtdoc(tmp_path, "confirm", "--model", "my model.onnx", "--format", "json")))
    ending, checking = (one["command"] for one in report["follow_ups"])
    assert (report["verdict"], checking[2]) == ("not-reproduced", "--outputs")
    report = valid(document(trtdoc(tmp_path, *ending[1:], "--format", "json")))
    fix = report["fix"]
    assert [one["findings"] for one in report["attempts"]] == [[NORMS], []]
    assert (report["verdict"], fix["concessions"], fix["warnings"]) == ("fixed", [], [])
    assert "layernorm" not in printed_by(fix["script"], tmp_path)


@pytest.mark.parametrize(
    "norm", [LAYER_NORM, RMS_NORM, LAYER_NORM.replace("Pow(centred, two)", "Mul(centred, centred)")]
)
def test_a_widened_normalization_no_longer_overflows(norm, tmp_path):
    source, target = save_attention(tmp_path / "m.onnx", norm=norm), tmp_path / "wide.onnx"
    rewrite("widen-norms", source, target)
    # With one token in each row, attention is exact whatever its scores.
    x = np.repeat(np.random.default_rng(0).standard_normal((2, 1, 64)), 16, axis=1)
    x[..., 0] = 300

    def run(path, kind):
        with np.errstate(over="ignore"):
            return ReferenceEvaluator(str(path)).run(None, {"x": x.astype(kind)})[0].astype(np.float32)

    expected = run(save_attention(tmp_path / "fp32.onnx", np.float32, norm), np.float32)
    before, after = (np.linalg.norm(run(path, np.float16) - expected) for path in (source, target))
    assert after < 0.01 * np.linalg.norm(expected) < 0.1 * before
    types = {tensor.data_type for tensor in onnx.load(target).graph.initializer if tensor.name.startswith("w")}
    assert types == {onnx.TensorProto.FLOAT16}


def test_the_layers_of_a_normalization_are_found_in_any_precision(tmp_path):
    model = save_attention(tmp_path / "m.onnx", np.float32, RMS_NORM)
    assert norm_layers(model) == ["/square", "/variance", "/padded", "/spread", "/inverse", "/unit", "/y"]
    # TensorRT 8.6.0 names these, but for the mean. The residual after them is not among them.
    model = save_attention(tmp_path / "m.onnx", np.float32, LAYER_NORM.replace("y =", "n =") + " y = Add(n, x)")
    named = ["/centred", "/square", "/variance", "/padded", "/spread", "/unit", "/weighted", "/n"]
    assert norm_layers(model) == ["/mean", *named]
    assert rewrite("widen-norms", model, tmp_path / "wide.onnx") is None


def test_a_range_is_kept_if_it_can_be_and_else_given_up_openly(tmp_path):
    baked = MENDABLE["batch baked into a Reshape"]._replace(profile="x=1x4x6,1x4x6,8x4x6")
    fix = baked.confirm(tmp_path, warnings=[PROFILE]).fix
    assert (fix.profile["x"][2], fix.concessions) == ([8, 4, 6], [])
    verdict = POSITIONS.confirm(tmp_path, warnings=[PROFILE])
    assert (verdict.fix.profile["x"], verdict.fix.concessions) == ([[1, 2, 8], [1, 8, 8], [1, 32, 8]], ["range:x"])
    assert str(verdict).startswith("FIXED, but gives up part of the range of x")


def test_norms_in_a_build_whose_fp16_flag_is_gone(tmp_path):
    model = save_attention(tmp_path / "m.onnx", np.float32)
    verdict = confirm(model=model, fp16=True, warnings=NORMS, out=tmp_path / "out")
    assert (verdict.verdict, verdict.fix.warnings, verdict.fix.concessions) == ("fixed", [], [])
    assert NORMS in verdict.attempts[1].findings


def test_a_warning_that_is_not_logged_is_not_reproduced(tmp_path):
    verdict = confirm(model=save_attention(tmp_path / "m.onnx"), warnings=PROFILE, out=tmp_path / "out")
    assert (verdict.verdict, len(verdict.attempts)) == ("not-reproduced", 1)
    assert PROFILE in verdict.reason and NORMS in verdict.notes[0]


def test_an_unknown_id_builds_nothing(tmp_path):
    with pytest.raises(TrtdocError, match=f"did you mean {NORMS}"):
        confirm(model=save_attention(tmp_path / "m.onnx"), warnings=["layernorm-fp16"], out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_failure_is_mended_together_with_the_warning(tmp_path):
    model = onnx.load(save_attention(tmp_path / "m.onnx"))
    for value in (model.graph.input[0], model.graph.output[0]):
        value.type.tensor_type.shape.dim[0].dim_param = "N"
    onnx.save(model, tmp_path / "m.onnx")
    fix = confirm(model=tmp_path / "m.onnx", warnings=NORMS, out=tmp_path / "out").fix
    assert (sorted(step.kind for step in fix.steps), fix.warnings) == (["precision", "shapes"], [])


def test_a_log_of_a_passing_build(tmp_path):
    save_attention(tmp_path / "m.onnx")
    (tmp_path / "build.py").write_text(PROGRAM.format(level="WARNING"))
    (tmp_path / "build.log").write_text(printed_by("build.py", tmp_path))
    given = {"log": tmp_path / "build.log", "model": tmp_path / "m.onnx", "warnings": NORMS, "out": tmp_path / "out"}
    explained = trtdoc(tmp_path, "explain", "build.log").stdout
    assert f"trtdoc confirm --warning {NORMS} --model" in explained
    listed = confirm(dry_run=True, **given)
    assert (listed.attempts, "would be tried" in {one.result for one in listed.remedies}) == ([], True)
    assert confirm(**given).verdict == "fixed"
    save_attention(tmp_path / "m.onnx", np.float32)
    assert confirm(**given).notes[0].startswith("The log has the warning")


def test_a_polygraphy_command_comes_back_corrected(tmp_path, monkeypatch):
    polygraphy = shutil.which("polygraphy", path=Path(sys.executable).parent) or pytest.skip("no polygraphy")
    monkeypatch.setenv("POLYGRAPHY_USE_TENSORRT_RTX", "1")
    command = [polygraphy, "convert", save_attention(tmp_path / "m.onnx"), "-o", tmp_path / "m.engine", "--silent"]
    fix = confirm(command=command, warnings=NORMS, out=tmp_path / "out").fix
    assert (fix.command[2], fix.command[-1], fix.warnings) == (str(tmp_path / "out" / "fixed.onnx"), "--silent", [])


def test_a_program_whose_logger_hides_the_warning(tmp_path):
    save_attention(tmp_path / "m.onnx")
    (tmp_path / "build.py").write_text(PROGRAM.format(level="ERROR"))
    report = document(trtdoc(tmp_path, "confirm", "--format", "json", "--", sys.executable, "build.py"))
    ending = report["follow_ups"][0]["command"]
    assert ending == ["trtdoc", "confirm", "--warning", NORMS, "--", sys.executable, "build.py"]
    program = valid(document(trtdoc(tmp_path, "confirm", "--format", "json", *ending[2:])))["fix"]["program"]
    assert program["passed"]
    (tmp_path / "build.py").write_text(PROGRAM.format(level="WARNING"))
    assert "layernorm" in printed_by("build.py", tmp_path)
    apply_changes(tmp_path, program["changes"])
    assert "layernorm" not in printed_by("build.py", tmp_path)


def test_a_fix_may_not_trade_one_warning_for_another(tmp_path, kb):
    def logged(*lines):
        text = "".join(f"[TRT] [W] {line}\n" for line in lines).encode()
        (tmp_path / "build.log").write_bytes(text)
        return diagnose(chunks_of(tmp_path / "build.log"), kb, "build.log").builds[0].findings

    profile, norms = "Profile kMAX values are not self-consistent.", "Detected layernorm nodes in FP16."
    unwanted = Unwanted((PROFILE,))
    assert [one.id for one in unwanted.tolerating(logged(profile)).among(logged(norms))] == [NORMS]
    assert unwanted.tolerating(logged(profile, norms)).among(logged(norms)) == []
    before, after = "Something odd about /a/Add_1 was seen.", "Something odd about /b/Mul_7 was seen."
    assert unwanted.tolerating(logged(profile, before)).among(logged(after)) == []
    assert len(unwanted.tolerating(logged(profile)).among(logged(after))) == 1


@pytest.mark.parametrize(("own", "error", "kept"), [(None, 0.3, False), (0.3, 0.35, True), (0.3, 0.5, False)])
def test_outputs_that_were_wrong_before_may_get_no_worse(own, error, kept):
    proof = Proof("ran", "the engine's outputs differ", engine_check=Check(error, 1.0, 0.1, [], "original"))
    excused = Unwanted((NORMS,), own_error=own).excusing(proof)
    assert (excused.flaw is None, bool(excused.notes), excused.level) == (kept, kept, "ran")


def test_fused_layers_are_freed_one_by_one(tmp_path, kb):
    names = ["(Unnamed Layer* 69) [Shuffle] + Transpose_52", "ReduceSum_68", "c + PWN(PWN(s, (Unnamed Layer* 3)), m)"]
    lines = [f"[TRT] [W] No implementation of layer {name} obeys the requested constraints.\n" for name in names]
    (tmp_path / "build.log").write_text("".join(lines))
    findings = diagnose(chunks_of(tmp_path / "build.log"), kb, "build.log").builds[0].findings
    expected = ["(Unnamed Layer* 69) [Shuffle]", "Transpose_52", "ReduceSum_68", "c", "s", "(Unnamed Layer* 3)", "m"]
    assert f"    if layer.name in {json.dumps(expected)}:" in findings[0].remedies[0].python


@pytest.mark.parametrize(
    ("listed", "warns"),
    [(".", True), (": /variance, /y", True), (": , , , , /unit, /weighted, /y, ", True), (": , , , , , , , ", False)],
)
def test_a_list_of_blanks_means_that_every_layer_is_held(listed, warns, tmp_path, kb):
    """As TensorRT 8.6.0 logged it with none, some and all of the layers in FP32."""
    (tmp_path / "build.log").write_text(
        f"[TRT] [W] Detected layernorm nodes in FP16{listed}\n"
        "[TRT] [W] Running layernorm after self-attention in FP16 may cause overflow.\n"
    )
    findings = diagnose(chunks_of(tmp_path / "build.log"), kb, "build.log").builds[0].findings
    assert bool(Unwanted((NORMS,), frozenset()).among(findings)) == warns
