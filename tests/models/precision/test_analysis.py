import math

import numpy as np
import onnx
import pytest

from confirm_models import Case
from precision_cases import (
    EXP,
    PLANTED,
    SELECTED_MASK,
    analysed,
    between_products,
    blocks,
    kept,
    norm,
    number,
    numpy_error,
)
from rewrite_cases import build_errors
from trtdoc.models import precision
from trtdoc.models.inputs import seeded_inputs
from trtdoc.models.samples import Subject
from trtdoc.running.sandbox import Sandbox


@pytest.mark.parametrize("name", PLANTED)
def test_a_planted_fault_is_named_and_only_its_nodes_are_kept(name, tmp_path):
    case, first, keep = PLANTED[name]
    model = case.save(tmp_path / "m.onnx")
    found = analysed(model)
    assert (found.finding, kept(found), found.minimal) == ("mended", keep, True)
    place = found.places[0]
    assert f"{place.node.label} {place.fault} {place.source}" == first
    assert found.error_after < 0.01 < 0.02 < found.error_before
    assert found.products_in_fp16 == found.products > 0
    onnx.checker.check_model(found.copy, full_check=True)
    assert numpy_error(model, found.copy, seeded_inputs(model, {}, seed=9)) < 0.02


@pytest.mark.parametrize("name", ["one norm of twelve", "multiplied mask", "in a branch", "in a loop"])
def test_the_copy_builds(name, tmp_path):
    assert build_errors(analysed(PLANTED[name].case.save(tmp_path / "m.onnx")).copy) == []


def test_a_place_gives_the_range_on_the_users_inputs(tmp_path):
    model = Case(f"(float[1,2] x) => (float[1,2] y) {{ {norm('x', 'y')} }}").save(tmp_path / "m.onnx")
    assert analysed(model).finding == "harmless"
    np.savez(tmp_path / "own.npz", x=np.array([[3, -500]], np.float32))
    place = analysed(model, inputs=tmp_path / "own.npz").places[0]
    assert (place.low, place.high) == (9, 250000)
    assert place.summary == "/sqy (Mul): its result runs from 9 to 2.5e+05, beyond FP16's limit of 65504."


def test_harmless_fp16_keeps_nothing(tmp_path):
    found = analysed(blocks(bad=None).save(tmp_path / "m.onnx"))
    assert (found.finding, found.keep, found.places) == ("harmless", (), ())
    assert 0 < found.error_after < 0.005


def test_a_mask_that_only_feeds_a_softmax_is_named_as_harmless(tmp_path):
    found = analysed(SELECTED_MASK.save(tmp_path / "m.onnx"))
    assert (found.finding, found.keep) == ("harmless", ())
    assert [(place.node.name, place.harmful) for place in found.places] == [("/bias", False)]


def test_a_harmless_overflow_beside_a_harmful_one_stays_in_fp16(tmp_path):
    gate = f"{number('k', 1e3)} b = Mul(h, k)  q = Mul(b, b)  c = Mul(q, b)  u = Tanh(c)  t = Add(u, r)"
    found = analysed(between_products(f"{EXP.replace(' t = ', ' r = ')} {gate}").save(tmp_path / "m.onnx"))
    assert kept(found) == "e z r"
    assert [(place.node.name, place.harmful) for place in found.places] == [("/e", True), ("/q", False)]


def test_a_node_near_the_limit_is_kept_only_once_fp16_does_harm(tmp_path):
    near = f"{number('k', 3e4)} u = Tanh(r)  b = Mul(u, k)  t = Div(b, k)"
    alone = analysed(between_products(f"r = Identity(h) {near}").save(tmp_path / "m.onnx"))
    assert alone.finding == "harmless"
    assert "/b reaches" in alone.notes[0]
    both = analysed(between_products(f"{EXP.replace(' t = ', ' r = ')} {near}").save(tmp_path / "n.onnx"))
    assert kept(both) == "e z r b t"


def test_the_profiles_longest_input_is_run(tmp_path):
    graph = "(float[1,length] x) => (float[1,1] y) { a = Abs(x)  m = ReduceMean<axes = [1]>(a)  y = Sin(m) }"
    model = Case(graph).save(tmp_path / "m.onnx")
    assert analysed(model, {"x": [[1, 1], [1, 500], [1, 500]]}).finding == "harmless"
    assert kept(analysed(model, {"x": [[1, 1], [1, 500], [1, 100000]]})) == "m"


def test_seeded_tokens_hold_the_special_ones(tmp_path):
    model = Case("(int64[2,16] ids) => (float[2,16,4] y) { y = Gather(table, ids) }", {"table": (30000, 4)})
    precision.write_inputs(Subject((model.save(tmp_path / "m.onnx"),), {}, (), None), tmp_path / "in.npz")
    tokens = np.load(tmp_path / "in.npz")["ids"]
    assert (tokens[0, 0], tokens[0, -1]) == (0, 1)
    assert 8 < (tokens < 1000).sum() < 24


@pytest.mark.parametrize("token", [5, 10, 14])
def test_an_overflow_at_one_frequent_token_is_found(token, tmp_path):
    graph = f"(int64[1,32] ids) => (float[1,32,8] y) {{ h = Gather(table, ids)  {norm('h', 'n')}  y = MatMul(n, w) }}"
    proto = onnx.load(Case(graph, {"w": (8, 8)}).save(tmp_path / "m.onnx"))
    table = np.random.default_rng(0).standard_normal((30000, 8), np.float32)
    table[token] *= 1000
    proto.graph.initializer.append(onnx.numpy_helper.from_array(table, "table"))
    onnx.save(proto, tmp_path / "m.onnx")
    assert kept(analysed(tmp_path / "m.onnx")) == "sqn meann sumn rootn"
    precision.write_inputs(Subject((tmp_path / "m.onnx",), {}, (), None), tmp_path / "in.npz")
    assert token in np.load(tmp_path / "in.npz")["ids"]


@pytest.mark.parametrize("name", ["", "layer"])
def test_nodes_need_no_names_of_their_own(name, tmp_path):
    proto = onnx.load(blocks().save(tmp_path / "m.onnx"))
    for node in proto.graph.node:
        node.name = name
    onnx.save(proto, tmp_path / "m.onnx")
    found = analysed(tmp_path / "m.onnx")
    assert [(node.name, node.label) for node in found.keep] == [
        (name, f"node_of_{one}n7") for one in ("sq", "mean", "sum", "root")
    ]
    precision.write_labelled(tmp_path / "m.onnx", tmp_path / "labelled.onnx")
    labelled = onnx.load(tmp_path / "labelled.onnx").graph.node
    assert [labelled[node.index].name for node in found.keep] == [node.label for node in found.keep]


def test_nodes_that_the_user_holds_in_fp32_are_not_asked_for_again(tmp_path):
    assert kept(analysed(between_products(EXP).save(tmp_path / "m.onnx"), held=["/e"])) == "z t"


def test_a_search_without_time_is_right_and_says_that_it_may_not_be_minimal(tmp_path):
    found = analysed(blocks().save(tmp_path / "m.onnx"), seconds=0)
    assert (found.finding, found.minimal) == ("mended", False)
    assert found.error_after < 0.01
    assert found.products_in_fp16 == 12


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (f"{number('zero', 0.0)} t = Mul(h, zero)", "the same for every input"),
        ("t = acme.Secret(h)", "cannot load"),
    ],
)
def test_outputs_that_can_show_nothing_give_no_answer(body, reason, tmp_path):
    found = analysed(between_products(body).save(tmp_path / "m.onnx"))
    assert (found.finding, found.keep, found.copy, found.error_before) == ("unknown", (), None, None)
    assert reason in found.summary


def test_a_file_that_is_no_model_gives_no_answer(tmp_path):
    (tmp_path / "m.onnx").write_text("version https://git-lfs.github.com/spec/v1")
    assert analysed(tmp_path / "m.onnx").finding == "unknown"


def test_an_fp16_output_that_cannot_hold_the_result_is_unmendable(tmp_path):
    graph = "(float16[4,8] x) => (float16[4,8] y) { a = Exp(x)  b = Mul(a, a)  y = Exp(b) }"
    np.savez(tmp_path / "own.npz", x=np.linspace(0, 2, 32, dtype=np.float16).reshape(4, 8))
    found = analysed(Case(graph).save(tmp_path / "m.onnx"), inputs=tmp_path / "own.npz")
    assert (found.finding, found.keep, found.copy, found.places[0].node.name) == ("unmendable", (), None, "/y")


def test_a_model_that_needs_fp32_everywhere_is_not_called_mended(tmp_path):
    graph = f"(float[4,8] x) => (float[4,8] y) {{ {number('g', 1e6)} s = Mul(x, g)  y = MatMul(s, w) }}"
    found = analysed(Case(graph, {"w": (8, 8)}).save(tmp_path / "m.onnx"))
    assert (found.finding, found.copy) == ("fp32-only", None)


def test_an_analysis_crosses_from_the_sandbox(tmp_path):
    sandbox = Sandbox()
    try:
        found = sandbox.call(
            precision.analyse, Subject((between_products(EXP).save(tmp_path / "m.onnx"),), {}, (), None)
        )
    finally:
        sandbox.close()
    assert (kept(found), found.error_before) == ("e z t", math.inf)


def test_a_fault_that_only_a_smooth_signal_shows(tmp_path):
    graph = """(float[1,1,2048] x) => (float[1,1,2044] y) <float[1,1,5] w = {1, -4, 6, -4, 1}> { y = Conv(x, w) }"""
    assert analysed(Case(graph).save(tmp_path / "m.onnx")).finding == "fp32-only"


@pytest.mark.parametrize("draw", ["RandomNormalLike(h)", "RandomUniformLike<seed=3.0>(h)", "Bernoulli(chance)"])
def test_a_model_that_draws_random_numbers_is_compared_on_the_same_draws(draw, tmp_path):
    noisy = f"chance = Sigmoid(h)  n = {draw}  noisy = Add(chance, n)  {number('k', 1e3)}"
    case = between_products(f"{noisy}  large = Mul(noisy, k)  {norm('large', 't')}")
    found = analysed(case.save(tmp_path / "m.onnx"))
    assert (found.finding, found.places[0].node.name) == ("mended", "/sqt")
    assert found.error_after < 0.01 and found.products_in_fp16 == found.products


def test_an_error_near_the_tolerance_is_not_called_safe(tmp_path):
    graph = "(float[8,64] x) => (float[8,64] y) <float far = {100}> { moved = Add(x, far)  y = Sub(moved, far) }"
    found = analysed(Case(graph).save(tmp_path / "m.onnx"))
    assert found.finding == "harmless" and "other inputs may pass it" in found.summary


def test_axes_in_an_external_file_hide_no_fault(tmp_path):
    case = Case("""(float[2,512] x) => (float[2,1] y) <float k = {300}> {
        a = Abs(x)  large = Mul(a, k)  total = ReduceSum(large, axes)  y = Div(total, k) }""")
    model = onnx.load(case.save(tmp_path / "m.onnx"))
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.array([1]), "axes"))
    del model.graph.value_info[:]
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, size_threshold=0)
    found = analysed(tmp_path / "m.onnx")
    assert (found.finding, kept(found), found.notes) == ("mended", "total y", ())
