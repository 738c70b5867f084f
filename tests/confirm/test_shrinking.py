"""How `confirm` finds the nodes at fault, and mends them, where the log names none."""

import json
import sys
from importlib import resources
from itertools import pairwise
from pathlib import Path

import pytest

pytest.importorskip("tensorrt_rtx")

import jsonschema

from confirm_models import Case
from program_cases import document, trtdoc
from trtdoc.confirm import confirm, search
from trtdoc.models.local.check import nodes_among
from trtdoc.models.node_values import nodes_of
from trtdoc.models.rewrites import rewrite


def chain(first, last, length=6):
    names = [first, *(f"{last}{index}" for index in range(length - 1)), last]
    return "  ".join(f"{b} = {'Sin' if i % 2 else 'Tanh'}({a})" for i, (a, b) in enumerate(pairwise(names)))


CRASHES = Case(
    f"""(float[1,4,8,8] x) => (float[?,?,?,?] y) {{
    {chain("x", "a")}  bad = DepthToSpace<blocksize=0>(a)  {chain("bad", "y")} }}"""
)
# TensorRT-RTX's compiler fails on a 1-D convolution that is added to zeros, and names no node.
CONV = Case(
    f"""(float[1,4,L] x) => (float[1,4,L] y) {{ {chain("x", "a")}
    c = Conv(a, w, b)  shape = Shape(c)  zeros = ConstantOfShape(shape)  sum = Add(c, zeros)  {chain("sum", "y")} }}""",
    {"w": (4, 4, 1), "b": (4,)},
    "x=1x4x4,1x4x8,1x4x16",
)


def test_a_crash_is_traced_to_its_node(tmp_path):
    CRASHES.save(tmp_path / "m.onnx")
    done = trtdoc(tmp_path, "confirm", "--model", "m.onnx")
    report = json.loads((tmp_path / "trtdoc-confirm" / "report.json").read_text())
    jsonschema.validate(report, json.loads((resources.files("trtdoc") / "confirm.schema.json").read_text()))
    assert (report["verdict"], report["fix"], report["culprits"]) == ("not-fixed", None, ["/bad"])
    assert "At fault in the original model: /bad\n" in done.stdout and "trtdoc shrink --model m.onnx\n" in done.stdout
    logs = [Path(tmp_path, one["log"]) for one in report["attempts"]]
    assert [int(log.stem) for log in logs if log.is_file()] == list(range(len(logs)))
    assert len(done.stderr.splitlines()) == len(logs) and report["attempts"][-1]["partial"]


def test_shrinking_keeps_to_the_limit_of_attempts(tmp_path):
    verdict = CRASHES.confirm(tmp_path, max_attempts=3)
    assert (len(verdict.attempts), verdict.culprits) == (3, [])


def test_the_command_for_shrink_starts_from_the_furthest_attempt(tmp_path):
    graph = "(float[3,2,2] x) => (float[3] y) { d = Det(x)  y = acme.Frobnicate(d) }"
    Case(graph).save(tmp_path / "m.onnx")
    report = document(trtdoc(tmp_path, "confirm", "--model", "m.onnx", "--format", "json"))
    assert report["culprits"] == ["/y"] and not any(one["partial"] for one in report["attempts"])
    shrunk = document(trtdoc(tmp_path, *report["follow_ups"][0]["command"][1:], "--format", "json"))
    assert shrunk["nodes"] == ["/y"]


def test_a_slow_build_is_restated_in_the_small_and_carried_back(tmp_path, monkeypatch):
    """The team's entry knows no remedy for this failure."""
    entry = tmp_path / "kb" / "build" / "myelin-conv1d-bias.toml"
    entry.parent.mkdir(parents=True)
    entry.write_text(
        'title = "A check failed"\nsignatures = ["CHECK(nbdims_bias == 4 || nbdims_bias == 5) failed"]\n'
        'explanation = "Unknown."\nexamples = ["[E] CHECK(nbdims_bias == 4 || nbdims_bias == 5) failed"]\n'
        'example_origin = "recorded"\n[[remedies]]\nkind = "edit-model"\nsummary = "Try"\nevidence = "inferred"\n'
    )
    monkeypatch.setattr(search, "_SLOW", 0)
    model = CONV.save(tmp_path / "m.onnx")
    verdict = confirm(kb=[tmp_path / "kb"], model=model, profile=CONV.profile, out=tmp_path / "out")
    assert [step.action["rewrite"] for step in verdict.fix.steps] == ["conv-as-2d"]
    assert verdict.fix.culprits == verdict.culprits == ["/c"]
    assert [one.result for one in verdict.attempts if not one.partial][1:] == ["built"]
    assert len(nodes_of(Path(verdict.fix.model))) > len(nodes_of(model))


def test_what_a_remedy_mends_at_once_is_not_shrunk(tmp_path, monkeypatch):
    monkeypatch.setattr(search, "_SLOW", 0)
    verdict = CONV.confirm(tmp_path)
    assert (verdict.verdict, len(verdict.attempts)) == ("fixed", 2)


def test_no_node_is_at_fault_for_a_builder_that_always_dies(tmp_path):
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\ncase "$1" in *build.py) kill -SEGV $$;; esac\nexec {sys.executable} "$@"\n')
    python.chmod(0o755)
    verdict = CRASHES.confirm(tmp_path, pythons=[str(python)])
    assert (verdict.verdict, verdict.culprits, verdict.follow_ups) == ("not-fixed", [], [])
    assert sum(one.partial for one in verdict.attempts) == 1


def test_a_node_that_a_rewrite_made_stands_for_the_one_that_it_replaced(tmp_path):
    source = Case("(float[3,2,2] x) => (float[3] y) { r = Relu(x)  d = Det(r)  y = Sin(d) }").save(tmp_path / "m.onnx")
    rewrite("expand-operators", source, copy := tmp_path / "copy.onnx")
    made = [node.name for node in nodes_of(copy) if node.name not in ("/r", "/y")]
    assert len(made) > 2 and all(nodes_among(source, [name], [copy]) == ["/d"] for name in made)
