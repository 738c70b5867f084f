"""A report claims no more than the log shows, and keeps the sentence that gives the reason."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import ENTRY, NO_IMPLEMENTATION, STAMP, lead, report_of, team
from trtdoc.knowledge.base import open_knowledge
from trtdoc.output.markdown import render_markdown
from trtdoc.output.sarif import render_sarif
from trtdoc.output.screen import abridged
from trtdoc.output.text import render_text

RESHAPE = "[TRT] [E] Error Code 4: Shape Error (reshape changes volume. Reshaping [1,1,1,1] to [1,512].)\n"
PASSED = "&&&& PASSED TensorRT.trtexec [TensorRT v8600] # trtexec --onnx=m.onnx\n"


def opening(opset, version="8.6.0"):
    return f"{STAMP} [TRT] [I] TensorRT version: {version}\n{STAMP} [TRT] [I] Opset version:    {opset}\n"


def banner(options, version="110000"):
    return f"&&&& RUNNING TensorRT.trtexec [TensorRT v{version}] # trtexec --onnx=m.onnx {options}\n"


def test_a_newer_opset_is_the_likeliest_cause_of_a_wrong_shape():
    report = report_of(opening(20) + RESHAPE)
    root = report.builds[0].findings[0]
    assert (root.cause, root.candidates) == (None, ["The model's opset is newer than this parser"])
    assert (root.remedies[0].summary, root.remedies[0].action) == (
        "Convert the model to opset 17",
        {"rewrite": "convert-opset"},
    )
    for text in (render_text(report, everything=True), render_markdown(report)):
        assert "Most likely: The model's opset" in text and "reproduced" not in text


def test_it_is_a_suspect_for_any_other_failure():
    plain, root = lead(opening(17) + NO_IMPLEMENTATION), lead(opening(20) + NO_IMPLEMENTATION)
    assert plain.suspects == [] and "opset 20" in root.suspects[0]
    assert root.remedies[0] == plain.remedies[0]
    assert {"rewrite": "convert-opset"} in [advice.action for advice in root.remedies]


@pytest.mark.parametrize(
    ("opset", "version", "warned"),
    [(20, "8.6.0", True), (17, "8.6.0", False), (20, "1.7.1", False), (99, "99.0", False)],
)
def test_it_is_a_warning_on_a_build_that_passed(opset, version, warned):
    report = report_of(opening(opset, version) + PASSED)
    assert report.outcome == "succeeded"
    found = [(finding.id, finding.role, finding.line) for finding in report.builds[0].findings]
    assert found == [("opset-newer-than-parser", "warning", 2)] * warned


CAUSES = """
[[causes]]
title = "A holiday"
when = { log = "closed today" }

[[causes]]
title = "Rush hour"
%s

[[causes.remedies]]
kind = "fix-code"
summary = "Wait"
unless = { log = "waited for" }
evidence = "reported"
sources = ["https://example.com/1"]
"""
FARM = "[E] build farm has no slot for resnet\n"


@pytest.mark.parametrize(
    ("condition", "shown"),
    [
        ("", False),
        ('when = { not_log = "at night" }', False),
        ('when = { message = "for resnet" }\nlikeliest = true', False),
        ('when = { message = "for resnet" }', True),
        ("likeliest = false", True),
    ],
)
def test_a_cause_that_is_left_over_borrows_no_evidence(tmp_path, condition, shown):
    kb = open_knowledge([team(tmp_path, text=ENTRY + CAUSES % condition)])
    found = lead(FARM, kb=kb)
    assert (found.cause, found.candidates) == (("Rush hour", []) if shown else (None, ["Rush hour"]))
    assert (found.remedies[0].summary, found.remedies[0].evidence) == ("Wait", "reported" if shown else "inferred")
    assert "Wait" not in [advice.summary for advice in lead("[I] waited for an hour\n" + FARM, kb=kb).remedies]


def test_every_order_to_change_the_opset_has_a_condition_on_it(kb):
    order = re.compile(r"Export at (an )?opset (below )?[\d{]")
    unguarded = [
        (entry.id, remedy.summary)
        for entry in kb.entries()
        for remedy in entry.all_remedies()
        if order.match(remedy.summary) and "opset" not in str([remedy.when, remedy.unless])
    ]
    assert unguarded == []


@pytest.mark.parametrize("opset", [13, 17])
def test_the_opset_that_the_model_has_is_not_advised(kb, opset):
    found = lead(opening(opset) + kb.entry("layernorm-in-fp16").examples[0])
    assert any("opset 17" in advice.summary for advice in found.remedies) == (opset == 13)


@pytest.mark.parametrize(("name", "cast"), [("orig_im_size", True), ("scales", False), ("downsample_ratio", False)])
def test_an_input_of_ratios_is_not_made_an_integer(name, cast):
    found = lead(f"[TRT] [E] Network input {name} is a shape tensor and must have type Int32 or Int64.")
    assert any(advice.action == {"rewrite": "types"} for advice in found.remedies) == cast


@pytest.mark.parametrize(
    ("option", "words"),
    [("--fp16", "--keep_io_types"), ("--bf16", "--low_precision_type bf16"), ("--int8", "--quantize_mode int8")],
)
def test_a_precision_on_11_gets_a_conversion_and_the_build_of_its_result(option, words):
    advice = lead(banner(f"{option} --buildOnly") + f"{STAMP} [E] Unknown option: {option}\n").remedies[0]
    written = re.search(r"--output_path (\S+)", advice.run)[1]
    assert words in advice.run and "nvidia-modelopt" in advice.cost
    action = {"mixed_precision": True} if option == "--fp16" else {}
    assert (advice.command, advice.action) == (["trtexec", f"--onnx={written}", "--skipInference"], action)


def test_a_message_that_only_trtexec_prints_is_answered_for_trtexec():
    assert "Polygraphy" not in str(lead("[E] Unknown option: --workspace 4096").remedies)


def test_a_long_message_keeps_its_reason():
    middle = ", ".join(f"attribute_{number}=1" for number in range(60))
    text = f"[TRT] [E] Error Code 1: Internal Error (Inference of /up/Resize, {middle}. Its dims should be positive)"
    quotation = " ".join(re.findall(r"│ (.*)", render_text(report_of(text))))
    assert "/up/Resize" in quotation and quotation.endswith("Its dims should be positive") and len(quotation) < 400


@given(st.lists(st.text("abc/.", min_size=1, max_size=200), max_size=60), st.integers(40, 300))
def test_any_message_is_abridged_to_its_room_and_its_end(words, room):
    short = abridged(" ".join([*words, "failed. It is too large"]), room)
    assert short.endswith("It is too large") and len(short) <= 1.5 * room + 3


def test_sarif_has_the_fingerprint_that_github_reads(kb):
    def fingerprint(text):
        result = json.loads(render_sarif([report_of(text)], kb))["runs"][0]["results"][0]
        return result["partialFingerprints"]["primaryLocationLineHash"]

    later = "\n" + NO_IMPLEMENTATION.replace("06:31", "07:02")
    assert fingerprint(NO_IMPLEMENTATION) == fingerprint(later) != fingerprint(RESHAPE)


@pytest.mark.parametrize(("other", "holds"), [("closed today", True), ("on strike", True), ("open today", False)])
def test_one_cause_can_be_shown_in_several_ways(tmp_path, other, holds):
    either = 'when = { any = [{ log = "closed today" }, { log = "on strike" }], message = "resnet" }'
    text = ENTRY + CAUSES.replace('when = { log = "closed today" }', either) % ""
    found = lead(f"[I] the farm is {other}\n" + FARM, kb=open_knowledge([team(tmp_path, text=text)]))
    assert (found.cause, [quoted.line for quoted in found.quotes]) == (("A holiday", [1, 2]) if holds else (None, [2]))


def test_no_two_decided_causes_end_in_the_same_advice(kb):
    for entry in kb.entries():
        advice = [[one.summary for one in cause.remedies] for cause in entry.causes if cause.when and cause.remedies]
        assert len(set(map(tuple, advice))) == len(advice), entry.id


def test_an_operator_that_rtx_refuses_by_name_is_told_by_whose_it_is():
    found = lead(
        "[TRT] [E] In node 22 (parseNodeStaticCheck): INTERNAL_ERROR: Op type ReorderOutput is not supported in TensorRT-RTX."
    )
    assert found.cause == "The model holds ONNX Runtime's own operators"
    assert not any(advice.action for advice in found.remedies)
