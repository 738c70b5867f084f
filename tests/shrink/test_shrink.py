"""`trtdoc shrink` on real TensorRT-RTX. Each fault is planted among nodes that have nothing to do with it."""

import hashlib
import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import onnx
import pytest

import trtdoc
from confirm_models import Case
from program_cases import lay_out
from support import lead, run
from trtdoc import paths
from trtdoc.builds.settings import Settings
from trtdoc.models.local.check import nodes_among
from trtdoc.shrink import loop
from trtdoc.shrink.request import Request

pytest.importorskip("tensorrt_rtx")

RANGE = {"x": [[1, 4, 4], [1, 4, 8], [1, 4, 16]]}


def chain(start, end, length):
    names = [start, *(f"{end}{step}" for step in range(length - 1)), end]
    ops = ("Tanh", "Sin", "Cos")
    return "  ".join(f"{names[step + 1]} = {ops[step % 3]}({names[step]})" for step in range(length))


def around(fault, constants="", weights=None, length=12):
    """`fault` reads `a` and writes `b`."""
    body = f"{chain('x', 'a', length)}  {fault}  {chain('b', 'y', length)}"
    return Case(f"(float[1,4,L] x) => (float[1,4,?] y) {constants} {{ {body} }}", weights or {})


CUSTOM = around("b = acme.Mix(a)")
ZEROS = "c = Conv(a, w, bias)  s = Shape(c)  z = ConstantOfShape(s)  b = Add(c, z)"
CONV = around(ZEROS, weights={"w": (4, 4, 1), "bias": (4,)})


def shrunk(case, folder, kb, **options):
    options = {"profile": RANGE, "bundle": False} | options
    return trtdoc.shrink(case.save(folder / "m.onnx"), out=folder / "out", kb=kb, **options)


def test_a_named_node_takes_one_parse_and_keeps_its_range(tmp_path):
    model = CUSTOM.save(tmp_path / "m.onnx")
    done = run("shrink", "--model", model, "--profile", "x=1x4x4,1x4x8,1x4x16", "--format", "json", cwd=tmp_path)
    report = json.loads(done.stdout)
    jsonschema.validate(report, json.loads((paths.PACKAGE / "shrink.schema.json").read_text()))
    assert (done.returncode, report["verdict"], report["nodes"], report["builds"]) == (0, "shrunk", ["/b"], 2)
    assert report["profile"] == {"a": RANGE["x"]} and all(one["only_parsed"] for one in report["tried"])
    assert (report["model"], report["bundle"]) == ("trtdoc-shrink/minimal.onnx", "trtdoc-shrink/report.zip")
    assert "build 1: 1 node → fails in the same way" in done.stderr
    again = subprocess.run(report["command"], cwd=tmp_path, capture_output=True, text=True)
    assert again.returncode and "Plugin not found" in again.stdout + again.stderr
    assert not (tmp_path / "trtdoc-shrink/work").exists()


def test_a_pattern_that_the_log_does_not_name_with_external_weights(tmp_path, kb):
    options = {"save_as_external_data": True, "location": "weights", "size_threshold": 0}
    model = CONV.save(tmp_path / "m.onnx", **options)
    before = [hashlib.sha256(path.read_bytes()).digest() for path in (model, tmp_path / "weights")]
    result = trtdoc.shrink(model, profile=RANGE, out=tmp_path / "out", kb=kb, bundle=False)
    assert result.nodes == ["/c", "/z", "/b"] and result.culprits == ["/c", "/b"]
    assert before == [hashlib.sha256(path.read_bytes()).digest() for path in (model, tmp_path / "weights")]
    (tmp_path / "weights").unlink()
    onnx.checker.check_model(onnx.load(result.model), full_check=True)
    assert "3 nodes of 28" in str(result) and "/c (Conv), at fault" in str(result)


def test_a_fault_in_a_branch_of_a_loop_with_no_names(tmp_path, kb):
    branches = """then_branch = t () => (float[1,4,L] p) { q = Neg(v)  r = acme.Mix(q)  p = Relu(r) },
        else_branch = e () => (float[1,4,L] o) { o = Abs(v) }"""
    body = f"""body = g (int64 i, bool on, float[1,4,L] v) => (bool more, float[1,4,L] next) {{
        more = Identity(on)  next = If<{branches}>(on) }}"""
    model = onnx.load(around(f"b = Loop<{body}>(n, yes, a)", "<int64 n = {3}, bool yes = {1}>").save(tmp_path / "m"))
    for node in model.graph.node:
        node.name = ""
    onnx.save(model, tmp_path / "m.onnx")
    result = trtdoc.shrink(tmp_path / "m.onnx", profile=RANGE, out=tmp_path / "out", kb=kb, bundle=False)
    assert (result.nodes, result.culprits, result.profile) == (["node_of_r"], ["node_of_r"], {"q": RANGE["x"]})


def test_a_failure_that_needs_its_if_keeps_it_and_loses_the_rest_of_the_branches(tmp_path, kb):
    branches = f"""then_branch = t () => (float[1,4,L] p) {{ {chain("a", "p", 5)} }},
        else_branch = e () => (float[1,4] o) {{ {chain("a", "u", 5)}  o = ReduceMax<axes=[2], keepdims=0>(u) }}"""
    test = "m = ReduceMax<keepdims=0>(a)  on = Cast<to=9>(m)"
    result = shrunk(around(f"{test}  b = If<{branches}>(on)"), tmp_path, kb)
    assert sorted(result.operators) == ["Identity", "If", "ReduceMax"] and result.culprits == ["/b"]


def test_an_input_that_is_no_constant_stays_an_input(tmp_path, kb):
    fault = "m = ArgMax<keepdims=0>(a)  k = ReduceMax<axes=[0], keepdims=0>(m)  j = ReduceMin(k)  b = ReduceSum(a, j)"
    result = shrunk(around(fault), tmp_path, kb)
    assert result.nodes == ["/b"] and [one.name for one in onnx.load(result.model).graph.input] == ["a", "j"]


def test_two_nodes_far_apart_are_joined_without_those_between(tmp_path, kb):
    fault = f"d = Concat<axis=2>(a, a)  {chain('d', 'e', 24)}  s = Shape(e)  b = Reshape(a, s)"
    result = shrunk(around(fault, length=2), tmp_path, kb)
    assert (result.nodes, result.stopped) == (["/d", "/s", "/b"], None)
    onnx.checker.check_model(onnx.load(result.model))


def test_nodes_that_share_a_name_and_are_out_of_order(tmp_path, kb):
    model = onnx.load(around("b = Add(a, w)", weights={"w": (5, 1)}).save(tmp_path / "m.onnx"))
    model.graph.node.reverse()
    for node in model.graph.node:
        node.name = "layer"
    onnx.save(model, tmp_path / "m.onnx")
    result = trtdoc.shrink(tmp_path / "m.onnx", profile=RANGE, out=tmp_path / "out", kb=kb, bundle=False)
    assert (result.operators, result.culprits, result.builds) == (["Add"], ["layer"], 2)
    assert nodes_among(tmp_path / "m.onnx", result.culprits) == ["layer"]  # as `confirm` lists them


@pytest.mark.parametrize(("fault", "culprits"), [("b = Add(a, w)", ["/b"]), ("b = Neg(a)", [])])
def test_a_damaged_weight_is_laid_on_its_reader_if_it_has_one(tmp_path, kb, fault, culprits):
    model = onnx.load(around(fault, length=1).save(tmp_path / "m.onnx"))
    model.graph.initializer.add(name="w", data_type=onnx.TensorProto.FLOAT, dims=[4, 1], raw_data=bytes(12))
    onnx.save(model, tmp_path / "m.onnx")
    result = trtdoc.shrink(tmp_path / "m.onnx", profile=RANGE, out=tmp_path / "out", kb=kb, bundle=False)
    assert (result.verdict, len(result.nodes), result.culprits) == ("shrunk", 1, culprits)


def test_limits_keep_the_best_so_far(tmp_path, kb):
    result = shrunk(CONV, tmp_path, kb, max_builds=1)
    assert (result.verdict, result.stopped, result.model, result.exit_code) == ("not-shrunk", "builds", None, 1)
    assert shrunk(CONV, tmp_path, kb, max_time=0.001).stopped == "time"

    def interrupt(number, tried):
        if number and tried.outcome == "same":
            raise KeyboardInterrupt

    settings = Settings(model=str(tmp_path / "m.onnx"), profile=RANGE)
    result = loop.shrink(Request(tmp_path / "stopped", settings, told=interrupt), kb)
    assert (result.verdict, result.stopped, result.exit_code, result.bundle) == ("shrunk", "interrupted", 130, None)
    assert 4 < len(onnx.load(result.model).graph.node) == len(result.nodes) < 28


def test_a_build_that_passes_or_fails_otherwise_than_its_log(tmp_path, kb):
    assert shrunk(around("b = Abs(a)", length=1), tmp_path, kb).verdict == "not-reproduced"
    (tmp_path / "old.log").write_text("[TRT] [E] 4: Network has dynamic or shape inputs, but no optimization profile")
    result = shrunk(CUSTOM, tmp_path, kb, log=tmp_path / "old.log")
    assert (result.verdict, result.exit_code) == ("not-reproduced", 1) and "log shows otherwise" in result.reason


def test_a_fault_of_the_settings_is_laid_on_no_node(tmp_path, kb):
    result = shrunk(around("b = Abs(a)", length=2), tmp_path, kb, profile=())
    assert (result.failure.id, result.profile, result.culprits) == ("no-optimization-profile", {}, [])
    assert "settings" in result.notes[0]


def test_a_file_that_is_no_model(tmp_path, kb):
    (tmp_path / "m.onnx").write_text("version https://git-lfs.github.com/spec/v1\n")
    result = trtdoc.shrink(tmp_path / "m.onnx", out=tmp_path / "out", kb=kb)
    assert (result.verdict, result.exit_code) == ("cannot-run", 2) and "cannot be cut" in result.reason


def test_a_polygraphy_command_gets_the_range_of_the_new_input(tmp_path, kb):
    pytest.importorskip("polygraphy")
    model = CUSTOM.save(tmp_path / "m.onnx")
    command = [Path(sys.executable).with_name("polygraphy"), "convert", model, "-o", tmp_path / "m.engine"]
    command += ["--trt-min-shapes", "x:[1,4,4]"]
    command += ["--trt-opt-shapes", "x:[1,4,8]", "--trt-max-shapes", "x:[1,4,16]", "--trt-outputs", "y"]
    result = trtdoc.shrink(command=command, out=tmp_path / "out", kb=kb, bundle=False)
    assert result.nodes == ["/b"] and result.model in result.command and "a:[1,4,16]" in result.command
    assert "--trt-outputs" not in result.command


def test_a_program(tmp_path, kb, monkeypatch):
    monkeypatch.chdir(lay_out(tmp_path))
    (tmp_path / "unsupported.onnx").replace(tmp_path / "dynamic.onnx")
    result = trtdoc.shrink(command=[sys.executable, "plain.py"], kb=kb, bundle=False)
    assert (result.nodes, result.operators) == (["node_of_y"], ["Det"])


def test_advice_gives_the_command_with_the_settings_of_the_build():
    error = "[E] Internal Error: MyelinCheckException: gvn.cpp:318: CHECK(graph().ssa_validation()) failed.\n"
    command = "&&&& RUNNING TensorRT.trtexec [TensorRT v100300] # trtexec --onnx=m.onnx --fp16\n"
    assert "trtdoc shrink -- trtexec --onnx=m.onnx --fp16" in [one.run for one in lead(command + error).remedies]
    parsed = "[TRT] [I] Input filename:   my model.onnx\n"
    assert "trtdoc shrink --model 'my model.onnx'" in [one.run for one in lead(parsed + error).remedies]
