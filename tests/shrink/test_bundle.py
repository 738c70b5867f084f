"""The report is built on TensorRT-RTX, run without trtdoc, and searched for everything private."""

import getpass
import json
import os
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest

from private_models import contents_of, convolution, custom_operator, leaks, model_of, private_bytes, quantized
from trtdoc.builds.commands import read_command
from trtdoc.builds.facts import facts_for
from trtdoc.builds.settings import Settings
from trtdoc.models.neutral import neutral_copy
from trtdoc.running.builders.command import CommandBuilder
from trtdoc.running.runtime import find_runtime
from trtdoc.shrink.bundle.settings import NeutralBuild, portable_command
from trtdoc.shrink.bundle.writing import write_bundle
from trtdoc.trials.context import TrialContext
from trtdoc.trials.plan import Plan
from trtdoc.trials.reduction.sameness import same_as
from trtdoc.trials.trial import run_trial
from trtdoc.versions import Version

pytest.importorskip("tensorrt_rtx")

WITHOUT_TRTDOC = (
    "import runpy, sys; sys.modules['trtdoc'] = None; sys.argv.pop(0); runpy.run_path(sys.argv[0], run_name='__main__')"
)
BACKWARDS = {"zq_in": [[4, 3, 8, 8], [2, 3, 8, 8], [1, 3, 8, 8]]}


def negative_scale():
    text = """(float[2,4] zq_in) => (float[2,4] zq_out) { zq_m = MatMul(zq_in, zq_w)
        zq_q = QuantizeLinear(zq_m, zq_scale, zq_zero)  zq_out = DequantizeLinear(zq_q, zq_scale, zq_zero) }"""
    return model_of(text, zq_w=(4, 4), zq_scale=np.float32(-0.0371923), zq_zero=np.int8(0))


def flat_lrn():
    return model_of(
        "(float[1,4,8,8] zq_in) => (float[1,4,8,8] zq_out) { zq_out = LRN<size=3, beta=0.00314159>(zq_in) }"
    )


def large_top_k():
    text = "(float[1,9000] zq_in) => (float[1,?] zq_out) <int64[1] zq_k = {4711}> { zq_out, zq_at = TopK(zq_in, zq_k) }"
    return model_of(text)


class Reporter:
    def __init__(self, folder, kb, context):
        self.folder, self.kb, self.context = folder, kb, context
        self.runtime = find_runtime(only="tensorrt_rtx")

    def __call__(self, make, command=None, include_needed=False, also=lambda trial: True, **settings):
        out = self.folder / f"zq_run_{len(list(self.folder.iterdir()))}"
        out.mkdir()
        path = out / "zq_falcon.onnx"
        onnx.save(make(), path, save_as_external_data=True, location="zq_weights.bin", size_threshold=64)
        plan = Plan(Settings(model=str(path), **settings), self.runtime, self.runtime.release)
        if command:
            argv = [str(Path(sys.executable).with_name("polygraphy")), "convert", str(path), *command]
            plan = Plan(
                read_command(argv, plan.release, self.kb.rows), self.runtime, plan.release, builder=CommandBuilder()
            )
        failed = run_trial(plan, out / "1.log", self.kb, self.context)
        assert failed.findings
        options = {"fails_alike": lambda one: same_as(failed)(one) and also(one), "include_needed": include_needed}
        bundle = write_bundle(failed, out, self.kb, self.context, **options)
        return bundle, failed


@pytest.fixture(scope="module")
def report(tmp_path_factory, kb):
    folder = tmp_path_factory.mktemp("zqalice")
    with TrialContext(kb.rows, folder / "zq_work") as context:
        yield Reporter(folder, kb, context)


def found_in(bundle, make):
    places = [os.getcwd(), sys.prefix, str(Path.home()), str(Path(bundle.path).parents[2])]
    people = [name for name in (getpass.getuser(), socket.gethostname()) if len(name) > 4]
    machine = {word.encode(): word for word in (*places, *people) if len(word) > 1}
    return leaks(private_bytes(make()) | machine, *contents_of(Path(bundle.path)))


def member(bundle, name):
    with zipfile.ZipFile(bundle.path) as archive:
        return archive.read(name).decode()


def unpacked(bundle, folder):
    with zipfile.ZipFile(bundle.path) as archive:
        archive.extractall(folder / "report")
    return folder / "report"


@pytest.mark.parametrize(
    ("make", "settings"),
    [
        (custom_operator, {}),
        (negative_scale, {}),
        (convolution, {"profile": BACKWARDS, "layer_precisions": {"/zq_block.*": "fp32"}}),
    ],
)
def test_a_report_fails_alike_and_has_nothing_private(report, make, settings):
    bundle, failed = report(make, **settings)
    assert bundle.reproduces and bundle.builds == 1 and not bundle.needs
    assert sorted(bundle.members) == ["build.log", "build.py", "environment.json", "issue.md", "model.onnx"]
    assert not found_in(bundle, make)
    assert leaks(private_bytes(make()), failed.log.read_bytes())


def test_the_script_fails_without_trtdoc(report, tmp_path):
    bundle, _ = report(quantized)
    script = unpacked(bundle, tmp_path) / "build.py"
    done = subprocess.run(
        [sys.executable, "-I", "-c", WITHOUT_TRTDOC, script], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 3
    for text in (done.stdout + done.stderr, member(bundle, "build.log"), member(bundle, "issue.md")):
        assert "Non-zero zero point is not supported" in text
    headings = [line for line in member(bundle, "issue.md").splitlines() if line.startswith("## ")]
    assert headings == ["## Description", "## Environment", "## Relevant Files", "## Steps To Reproduce"]
    assert json.loads(member(bundle, "environment.json"))["tensorrt"] == f"RTX {report.runtime.version}"
    with zipfile.ZipFile(bundle.path) as archive:
        assert {(one.date_time[0], one.extra, one.comment) for one in archive.infolist()} == {(1980, b"", b"")}


def test_a_needed_value_is_named_and_left_out(report):
    bundle, _ = report(flat_lrn)
    assert not bundle.reproduces
    (need,) = bundle.needs
    assert (need.kind, need.included) == ("value", False) and need.what.startswith("the attribute beta of /zq_block")
    assert "--include-needed" in " ".join(bundle.sentences())
    assert "does not reproduce" in member(bundle, "issue.md")
    assert not found_in(bundle, flat_lrn)


def test_on_request_only_the_needed_value_is_included(report):
    bundle, _ = report(flat_lrn, include_needed=True)
    assert bundle.reproduces and [one.included for one in bundle.needs] == [True]
    (found,) = found_in(bundle, flat_lrn)
    assert found.startswith("the values [0.00314159")


def test_a_size_that_stays_is_named(report):
    bundle, _ = report(large_top_k)
    assert bundle.reproduces and "zq_k" in bundle.kept[-1]
    issue = member(bundle, "issue.md")
    assert "are the original's" in issue and "- Inputs: `float[1,9000] tensor1`" in issue and "zq" not in issue


def test_a_custom_operator_at_fault_is_explained_and_named_on_request(report):
    bundle, _ = report(custom_operator)
    issue = member(bundle, "issue.md")
    assert "ZqWarp is CustomOp1" in " ".join(bundle.notes)
    assert "`CustomOp1` stands for an operator outside ONNX" in issue and "operator: CustomOp1" in issue
    bundle, _ = report(custom_operator, include_needed=True)
    assert bundle.reproduces and [(one.name, one.included) for one in bundle.needs] == [("ZqWarp", True)]
    assert "but for the name `ZqWarp`" in member(bundle, "issue.md")


def test_a_teams_own_table_makes_no_name_public(report, monkeypatch):
    rows = report.kb.rows
    ours = [rows("foreign_operators")[0] | {"pattern": "ZqWarp"}]
    monkeypatch.setattr(report.kb, "rows", lambda name: ours if name == "foreign_operators" else rows(name))
    bundle, _ = report(lambda: model_of("(float[2] zq_in) => (float[2] zq_out) { zq_out = ZqWarp(zq_in) }"))
    assert bundle.reproduces and not any(b"ZqWarp" in part for part in contents_of(Path(bundle.path)))


def test_a_name_and_a_value_that_are_needed_together_are_both_found(report):
    """No failure on TensorRT-RTX needs a name, so here the judge asks for them."""
    weight = custom_operator().graph.initializer[0].raw_data

    def has_both(trial):
        return all(part in trial.plan.models[-1].read_bytes() for part in (b"ZqWarp", weight))

    bundle, _ = report(custom_operator, also=has_both)
    assert [(one.kind, one.name) for one in bundle.needs] == [("name", "ZqWarp"), ("value", "zq_w")]
    assert not bundle.reproduces and not found_in(bundle, custom_operator)
    assert "the real name of CustomOp1" in member(bundle, "issue.md")


def test_a_command_is_given_too_and_fails(report, tmp_path):
    command = ["--convert-to", "trt", "-o", "/zqalice/zq_falcon.plan", "--save-timing-cache", "zq_timings.cache"]
    bundle, _ = report(custom_operator, command)
    assert bundle.reproduces and {"build.py", "build.sh"} <= set(bundle.members)
    assert "polygraphy convert ./model.onnx --convert-to trt -o model.engine\n" in member(bundle, "issue.md")
    assert not found_in(bundle, custom_operator)
    path = {"PATH": os.pathsep.join([os.path.dirname(sys.executable), os.defpath])}
    done = subprocess.run(["sh", unpacked(bundle, tmp_path) / "build.sh"], env=path, capture_output=True, text=True)
    assert done.returncode == 1 and "CustomOp1" in done.stdout + done.stderr


def test_trtexecs_options_are_restated_or_left_out(tmp_path, kb):
    model, folder, release = convolution(), tmp_path / "copy", Version((10, 3))
    folder.mkdir()
    onnx.save(model, tmp_path / "zq_falcon.onnx")
    (tmp_path / "libzq_warp.so").write_text("zq secret code")
    (tmp_path / "zq.cache").write_text("TRT-100300-EntropyCalibration2\nzq_in: 3c010a14\nzq_elsewhere: 3d2b1f00\n")
    words = f"""/home/zqalice/bin/trtexec --onnx={tmp_path}/zq_falcon.onnx --saveEngine=zq_falcon.plan --int8
        --calib={tmp_path}/zq.cache --staticPlugins={tmp_path}/libzq_warp.so --shapes='zq_in':2x3x8x8,zq_typo:1
        --layerPrecisions=*/Conv:fp32,{model.graph.node[2].name}:fp16,/zq_other:fp32 --loadInputs=zq_in:zq_faces.bin
        --memPoolSize=workspace:64M --tacticSources=-CUBLAS --inputIOFormats=fp16:chw --exportTimes=zq_times.json"""
    copy = neutral_copy(tmp_path / "zq_falcon.onnx", folder / "model.onnx")
    build = NeutralBuild(copy, folder, facts_for(release, kb.rows), keep=())
    settings = build.settings(read_command(words.split(), release, kb.rows), by_command=True)
    assert " ".join(portable_command(settings, folder)) == (
        "trtexec --onnx=./model.onnx --saveEngine=model.engine --int8 --calib=./calibration.cache "
        "--shapes=tensor1:2x3x8x8,absent1:1 --layerPrecisions=node1:fp32,node3:fp16 "
        "--memPoolSize=workspace:64M --tacticSources=-CUBLAS --inputIOFormats=fp16:chw"
    )
    assert sorted(path.name for path in folder.iterdir()) == ["calibration.cache", "model.onnx"]
    calibration = (folder / "calibration.cache").read_text()
    assert (
        calibration.splitlines()[1].startswith("tensor1: ")
        and "zq" not in calibration
        and "3c010a14" not in calibration
    )
    assert [secret.kind for secret in build.secrets] == ["file", "value", "name", "name"]
