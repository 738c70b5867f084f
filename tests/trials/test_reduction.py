"""The parts of the search that need no build."""

import random

import onnx
import pytest

from confirm_models import Case
from support import lead
from trtdoc.builds.commands import dialect_of
from trtdoc.builds.facts import Facts
from trtdoc.models.cutting import read_sketch
from trtdoc.trials.reduction.bisecting import Ranking, locate, needed_of
from trtdoc.trials.reduction.clues import Names, clues_in
from trtdoc.trials.reduction.sameness import alike
from trtdoc.versions import Version

CHECK = "[E] Internal Error: MyelinCheckException: {}: CHECK({}) failed."
FOREIGN = (
    "[E] Error[10]: Error Code 10: Internal Error (Could not find any implementation for node {{ForeignNode[{}]}}.)"
)


def evenly(needed, rest):
    return Ranking(rest, [1.0] * (len(rest) + 1))


@pytest.mark.parametrize("seed", range(20))
def test_exactly_the_needed_items_are_found(seed):
    rng = random.Random(seed)
    needed = set(rng.sample(range(500), rng.randint(1, 4)))
    tests = []

    def fails(items):
        tests.append(items)
        return needed <= set(items)

    assert set(needed_of(fails, [], range(500), evenly)) == needed and len(tests) <= 9 * (len(needed) + 1)
    tests.clear()
    needed = {min(needed)}
    assert {locate(fails, evenly([], list(range(500))))} == needed
    assert len(tests) <= 9 and sum(map(len, tests)) < 510


def test_one_entry_covers_failures_that_differ():
    first = lead(CHECK.format("gvn.cpp:318", "graph().ssa_validation()"))
    other = lead(CHECK.format("gvn.cpp:318", "graph().is_ssa()"))
    assert other.id == first.id and not alike(first, other)
    assert alike(lead(FOREIGN.format("/a/Mul.../z/Add")), lead(FOREIGN.format("onnx::MatMul_7 + other")))


def test_an_unknown_error_is_the_same_with_other_names_and_sizes():
    text = "[TRT] [E] Error Code 2: Internal Error ({}: the frobnicator needs {} lanes, and has none to spare)"
    assert alike(lead(text.format("/a/b/Conv", 12)), lead(text.format("n_3", 4096)))
    assert not alike(lead(text.format("/a/b/Conv", 12)), lead(text.format("/a/b/Conv", 12).replace("needs", "ate all")))


def test_a_plain_name_counts_only_as_a_label(tmp_path):
    model = onnx.load(Case("(float[2] x) => (float[2] y) { a = Relu(x)  y = Exp(a) }").save(tmp_path / "m.onnx"))
    model.graph.node[0].name, model.graph.node[1].name = "volume", "head"
    onnx.save(model, tmp_path / "m.onnx")
    names = Names(read_sketch(tmp_path / "m.onnx", {}))
    assert list(names.in_text("IShuffleLayer head: reshape changes volume")) == ["head"]
    assert list(names.in_text("IConditionalOutputLayer head_OutputLayer: Must have")) == ["head"]


def test_options_forget_the_tensors_that_a_cut_lacks(kb):
    def forgotten(command):
        dialect = dialect_of(command.split()[0], command.split(), Facts(Version.parse("10.3.0"), kb.rows))
        dialect.forget({"x", "out:0"})
        return " ".join(dialect.argv())

    given = "trtexec --markDebug=x,a --loadInputs='out:0':f --inputIOFormats=fp16:chw,fp16:chw --outputIOFormats=a,b"
    assert forgotten(given) == "trtexec --markDebug=a --inputIOFormats=fp16:chw"
    given = "polygraphy run m.onnx --trt-outputs out:0 --tensor-dtypes x:float16 a:float16"
    assert forgotten(given) == "polygraphy run m.onnx --tensor-dtypes a:float16"


def test_what_a_log_names(tmp_path):
    graph = "(float[2,4] x) => (float[2,4] y) { a = Relu(x)  b = Softmax(a)  c = Neg(b)  d = Abs(c)  y = Exp(d) }"
    names = Names(read_sketch(Case(graph).save(tmp_path / "m.onnx"), {}))
    assert clues_in([lead(FOREIGN.format("/b.../d"))], names)[:3] == ([], [], range(1, 4))
    assert clues_in([lead(FOREIGN.format("/c_12"))], names)[:3] == ([2], ["/c"], None)
    assert clues_in([lead(CHECK.format("softmax_fusion.cpp:1", "a"))], names) == ([], [], None, {"Softmax"})
