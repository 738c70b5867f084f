"""`explain --redact`, on real logs whose names and paths were made private ones."""

import json
from pathlib import Path

import jsonschema
import numpy as np
import onnx
import pytest

import trtdoc
from private_models import model_of
from support import log, report_of, run
from trtdoc.output.formats import render
from trtdoc.redaction.reports import redacted
from trtdoc.vocabulary import FORMATS

LONG = "/zq_model/" + "zq_layers.11/" * 8 + "zq_norm"
PRIVATE = {
    "trtexec-layernorm.log": {"ln17.onnx": "/home/zqalice/Zq Falcon/zqnet.onnx", "/n/LayerNorm": f"{LONG}/LayerNorm"},
    "trtexec-workspace-4G.log": {"att.onnx": r"C:\Users\zqalice\zqnet.onnx", "/n/ReduceMean": "zqfirst", "/Add": "/zq"},
    "rtx-qdq-asymmetric.log": {"out/qdq_asymmetric": "/mnt/zqnas/zqnet", "/model/Quant": f"{LONG}/Quant"},
    "python-obey-constraints.log": {"/ReduceSum": "zqhead"},
    "polygraphy-calibration-shape.log": {"xs": "zqaudio", "xlen": "zqlength"},
}


def private_text(name):
    text = log(name).decode()
    for plain, private in PRIVATE[name].items():
        assert plain in text
        text = text.replace(plain, private)
    return text


def verdicts(report):
    findings = [one for build in report.builds for one in build.findings]
    return [(one.id, one.cause, one.explanation, [advice.kind for advice in one.remedies]) for one in findings]


@pytest.mark.parametrize("name", PRIVATE)
def test_no_format_has_anything_private_and_the_diagnosis_stays(name, kb):
    real = report_of(private_text(name))
    (neutral,) = redacted([real], kb)
    assert verdicts(neutral) == verdicts(real)
    assert "zq" in render("markdown", [real], kb)
    for form in FORMATS:
        assert "zq" not in render(form, [neutral], kb, everything=True).lower(), form


def test_the_fix_names_the_model_as_the_report_does(tmp_path):
    path = tmp_path / "zq nightly.log"
    path.write_text(private_text("trtexec-workspace-4G.log"))
    done = run("explain", path, "--format", "markdown", "--redact")
    assert done.returncode == 1 and "zq" not in done.stdout and tmp_path.name not in done.stdout
    assert r"- Model: C:\\folder2\\file2.onnx" in done.stdout
    assert r"trtexec '--onnx=C:\folder2\file2.onnx' --memPoolSize=workspace:4096" in done.stdout


def test_a_log_that_is_passed_through_stays_out_of_the_report():
    done = run("explain", "--tee", "--redact", text=private_text("python-obey-constraints.log"))
    assert "zqhead" in done.stderr and "zq" not in done.stdout and "name1" in done.stdout


def test_what_a_look_at_the_model_shows_is_redacted_too(tmp_path):
    text = "(float[zqrows,4] zqfaces) => (float[zqrows,4] zqout) { zqq = QuantizeLinear(zqfaces, zqscale, zqzero) "
    model = model_of(text + "zqout = DequantizeLinear(zqq, zqscale, zqzero) }", zqscale=(), zqzero=np.int8(3))
    model.graph.node[0].name = f"{LONG}/QuantizeLinear_0"
    onnx.save(model, tmp_path / "zqnet.onnx")
    logged, looking = private_text("rtx-qdq-asymmetric.log"), {"model": tmp_path / "zqnet.onnx"}
    assert "zqrows" in trtdoc.explain(logged, **looking).to_markdown()
    assert "zq" not in json.dumps(trtdoc.explain(logged, **looking, redact=True).to_dict())


def test_from_python_it_is_a_report_like_any_other():
    report = trtdoc.explain(private_text("trtexec-layernorm.log"), redact=True)
    assert report.failed and "zq" not in report.to_markdown()
    schema = json.loads(next(Path(trtdoc.__file__).parent.rglob("report.schema.json")).read_text())
    jsonschema.validate({"schema": 1, "logs": [report.to_dict()]}, schema)
