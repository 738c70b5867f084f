"""Which failures are one cause, and what a comparison says of each."""

import pytest

import trtdoc
from nights import LAYERNORM, ONNX, SHORT_PASS, WORKSPACE, folder, states, tarred, unknown
from support import log, team

pytestmark = pytest.mark.usefixtures("no_workers")
ALIKE = [
    ["Frobnicator gave up on node /enc/layer.3/Conv after 12 tries", "Frobnicator gave up on node stem after 7 tries",
     "Frobnicator gave up on node (Unnamed Layer* 9) [Shuffle] after 1,024 tries",
     "Frobnicator gave up on node {ForeignNode[a + b...Add_7]} after 3 tries",
     "Frobnicator gave up on node PWN(PWN(Sigmoid_1), Mul_2) after 3 tries",
     "Frobnicator gave up on node [CONVOLUTION]-[aten_ops.convolution.default]-[/conv1/convolution] after 3 tries",
     "Frobnicator gave up on node conv1 + relu + PWN(x) after 3 tries", "Frobnicator gave up on node 'my node' after 0x1f tries"],
    ["Frobnicator did not give up on node stem after 7 tries"],
    ["Frobnicator gave way on node stem after 7 tries"],
    ["Cannot spill tensor logits of shape [1,3,224,224] to /tmp/a/b.bin (512 MiB)",
     r"Cannot spill tensor output of shape [8, 77] to C:\Temp\c.bin (2 GiB)"],
    ["logits: the wobble is too wide", "/head/Add_3: the wobble is too wide"],
    ["Frob kernel deadbeef wobbles", "Frob kernel 12ab9f00 wobbles"],
    ["Frob call gave FROB_STATUS_ALLOC_FAILED"], ["Frob call gave FROB_STATUS_BAD_PARAM"],
    ["Frob has no attribute 'wobble_fast'"], ["Frob has no attribute 'wobble_slow'"],
    ["Frob stopped, condition: a.wobble_x <= 4"], ["Frob stopped, condition: b.wobble_y <= 4"],
    ["Frob lost tensor INPUT_IDS today", "Frob lost tensor mask today"],
    ["Frob cannot wobble int64"], ["Frob cannot wobble fp16"],
    ["Frob input rank is too wobbly"], ["Frob input size is too wobbly"],
    ["Frob wants libfoo.so.8", "Frob wants /usr/lib/libfoo.so.9"], ["Frob wants libbar.so.8"],
    [f"2: [frob.cpp::wob::{line}] Error Code 2: Internal Error (Assertion frob_count == 2 failed. )" for line in (12, 97)],
    ["2: [frob.cpp::wob::12] Error Code 2: Internal Error (Assertion frob_width == 2 failed. )"],
]  # fmt: skip


def compared(here, before, now, **options):
    return trtdoc.summary(folder(here / "now", now).name, since=folder(here / "before", before).name, **options)


def changes(found):
    return {(change.what, change.before, change.after) for change in found.changes}


def test_like_errors_group_and_unlike_ones_do_not(here):
    groups = [{f"n/{a}-{b}.log": unknown(text) for b, text in enumerate(texts)} for a, texts in enumerate(ALIKE)]
    folder(here, {name: text for group in groups for name, text in group.items()})
    found = trtdoc.summary("n")
    assert sorted(cause.logs for cause in found.causes) == sorted(map(list, groups))
    assert [cause.count for cause in found.causes] == sorted(map(len, groups), reverse=True)


def test_no_fix_is_claimed_for_a_log_that_needs_another(here):
    names = ["trtexec-workspace-4G.log", "polygraphy-workspace.log", "rtx-workspace-too-small.log"]
    names += ["trtexec-layernorm.log", "polygraphy-layernorm.log", "rtx-sequence-split.log"]
    found = trtdoc.summary(folder(here / "n", {name: log(name) for name in names}))
    given = {
        path: fix.summary for cause in found.causes for fix in (cause.fix, *cause.other_fixes) for path in fix.logs
    }
    assert given == {one.path: trtdoc.explain(one.path).root.remedies[0].summary for one in found.logs}
    for cause in found.causes:
        assert len({trtdoc.explain(path).root.cause for path in cause.logs}) == 1
    assert "(for 1 of 2)" in str(found)


def test_a_log_with_several_builds_counts_once_for_each_cause(here):
    found = trtdoc.summary(folder(here, {"a.log": LAYERNORM + WORKSPACE + LAYERNORM}))
    assert found.totals.failed == 1 and states(found) == [("plugin-not-found", None, 1), ("no-implementation", None, 1)]


def test_new_still_and_gone(here):
    found = compared(here, {"a.log": LAYERNORM, "b.log": SHORT_PASS, "c.log": unknown("Frob broke")},
                     {"a.log": LAYERNORM, "b.log": WORKSPACE, "c.log": SHORT_PASS})  # fmt: skip
    assert states(found) == [("no-implementation", "new", 1), ("plugin-not-found", "still", 1), (None, "gone", 0)]
    assert found.exit_code == 1 and found.broke == ["now/b.log"] and "passes now: now/c.log" in str(found)


def test_a_known_cause_that_spreads_is_told_and_does_not_fail(here):
    found = compared(here, {"a.log": LAYERNORM, "b.log": SHORT_PASS}, {"a.log": LAYERNORM, "b.log": LAYERNORM})
    assert (found.exit_code, found.causes[0].spread) == (0, ["now/b.log"])
    assert "spread to what used to pass: now/b.log" in str(found)


@pytest.mark.parametrize(("now", "fate"), [({}, "missing"), ({"a.log": ONNX}, "unreadable")])
def test_gone_only_because_the_log_is(here, now, fate):
    found = compared(here, {"a.log": LAYERNORM, "b.log": SHORT_PASS}, now | {"b.log": SHORT_PASS})
    assert [(one.log, one.now) for one in found.causes[0].was_in] == [("before/a.log", fate)]
    assert f"log {fate}" in str(found) and f"log {fate}" in found.to_markdown()


def test_another_missing_operator_is_a_new_cause(here):
    found = compared(here, {"a.log": LAYERNORM}, {"a.log": LAYERNORM.replace(b"LayerNormalization", b"Mish")})
    assert [(cause.status, cause.operators) for cause in found.causes] == [
        ("new", ["Mish"]),
        ("gone", ["LayerNormalization"]),
    ]


def test_a_cause_that_is_ignored_tonight_is_not_gone(here):
    assert compared(here, {"a.log": LAYERNORM}, {"a.log": LAYERNORM}, ignore_paths="now/*").causes == []


def test_an_error_that_has_since_got_an_entry_is_not_new(here):
    trtdoc.summary(folder(here / "n1", {"a.log": unknown("build farm has no slot for resnet")}), db="h.db")
    folder(here / "n2", {"a.log": unknown("build farm has no slot for resnet")})
    assert states(trtdoc.summary("n2", since="h.db", kb=team(here / "kb"))) == [("farm-full", "still", 1)]


def model(name):
    return SHORT_PASS.replace(b"att.onnx", name.encode())


@pytest.mark.parametrize(
    ("before", "now", "pairs"),
    [
        ({"x/b.log": "x.onnx", "y/b.log": "y.onnx"}, {"x/b.log": "z.onnx", "y/b.log": "y.onnx"}, ["x/b.log", "y/b.log"]),
        ({"a-2026-12-24.log": "m.onnx", "b_20261224T0101.log": "m.onnx"},
         {"a-2026-12-25.log": "m.onnx", "b_20261225T0315.log": "m.onnx"}, ["a-2026-12-24.log", "b_20261224T0101.log"]),
        ({"mon/a.log": "m.onnx", "mon/b.log": "m.onnx"}, {"tue/a.log": "m.onnx", "b.log": "m.onnx"}, ["mon/b.log", "mon/a.log"]),
        ({"17.log": "/ci/17/x.onnx", "18.log": "y.onnx"}, {"31.log": "y.onnx", "32.log": "/ci/32/x.onnx"}, ["18.log", "17.log"]),
        ({"x/b.log": "x/model.onnx", "k.log": "k.onnx"}, {"k.log": "k.onnx", "y/b.log": "y/model.onnx"}, ["k.log", None]),
    ],
)  # fmt: skip
def test_pairing(here, before, now, pairs):
    found = compared(here, *({name: model(own) for name, own in night.items()} for night in (before, now)))
    assert [one.paired_with for one in found.logs] == [name and f"before/{name}" for name in pairs]


def test_jobs_that_were_numbered_anew_pair_by_model(here):
    before = {"0.log": model("a.onnx"), "1.log": model("b.onnx"), "2.log": model("c.onnx")}
    found = compared(here, before, {"0.log": model("b.onnx"), "1.log": model("a.onnx"), "2.log": model("d.onnx")})
    assert [log.paired_with for log in found.logs] == ["before/1.log", "before/0.log", "before/2.log"]


def test_an_archive_pairs_with_a_folder_and_the_last_night_given_wins(here):
    folder(here, {"mon.tgz": tarred({"a.log": SHORT_PASS, "b.log": SHORT_PASS}, "gz"), "tue/a.log": SHORT_PASS})
    found = trtdoc.summary(folder(here / "wed", {"a.log": WORKSPACE, "b.log": WORKSPACE}), since=["mon.tgz", "tue"])
    assert [one.paired_with for one in found.logs] == ["tue/a.log", "mon.tgz/b.log"] and found.missing == []


def test_earlier_logs_inside_tonights_folder_are_not_tonights(here):
    folder(here, {"a.log": SHORT_PASS, "old/a.log": LAYERNORM})
    assert states(trtdoc.summary(".", since="old")) == [("plugin-not-found", "gone", 0)]


def smi(driver, cuda):
    return f"| NVIDIA-SMI {driver}      Driver Version: {driver}   CUDA Version: {cuda}     |\n".encode()


def test_it_built_last_week(here):
    bad = WORKSPACE.replace(b"--memPoolSize", b"--fp16 --saveEngine=/2/m.engine --memPoolSize")
    for old, new in {"8.5.2": "10.3.0", "H200": "L4", "version:    13": "version:    17", "2.11.0": "2.12.0"}.items():
        bad = bad.replace(old.encode(), new.encode())
    folder(here, {"good.log": smi("535.104.05", "12.2") + SHORT_PASS, "bad.log": smi("550.54.15", "12.4") + bad})
    assert changes(trtdoc.summary("bad.log", since="good.log")) == {
        ("tensorrt", "8.5.2", "10.3.0"), ("cuda", "12.2", "12.4"), ("driver", "535.104.05", "550.54.15"),
        ("gpu", "NVIDIA H200", "NVIDIA L4"), ("opset", "13", "17"), ("producer", "pytorch 2.11.0", "pytorch 2.12.0"),
        ("options", None, "--fp16"), ("options", "--duration=1", None),
        ("options", "--memPoolSize=workspace:4096", "--memPoolSize=workspace:4G"),
        ("warning", None, "tactic-skipped-for-memory"),
    }  # fmt: skip


@pytest.mark.parametrize(
    ("before", "now", "differs"),
    [
        ("--layerPrecisions=/a/Pow:fp32", "--layerPrecisions=/b/Pow:fp32", True),
        ("--shapes=in/a:1x3,in/b:1x3", "--shapes=in/a:64x3,in/b:1x3", True),
        ("--plugins=/1/a.so,/1/b.so", "--plugins=/2/b.so", True),
        ("--plugins=/1/a.so,/1/b.so", "--plugins=/2/a.so,/2/b.so", False),
        ("--calib=C:/1/a.cache", "--calib=D:/2/a.cache", False),
    ],
)
def test_only_a_files_folder_is_no_change(here, before, now, differs):
    logs = [SHORT_PASS.replace(b"--duration=1", option.encode()) for option in (before, now)]
    found = compared(here, {"a.log": logs[0]}, {"a.log": logs[1]})
    assert changes(found) == ({("options", before, now)} if differs else set())


def test_a_fact_that_one_log_does_not_state_is_no_change(here):
    found = compared(here, {"a.log": smi("535.104.05", "12.2") + SHORT_PASS}, {"b.log": unknown("Frob broke")})
    assert (found.changes, found.broke) == ([], ["now/b.log"]) and "no change that both logs state" in str(found)


def test_options_without_a_command(here):
    good = log("polygraphy-int8-passed.log")
    bad = good[: good.index(b"[W] Using Preview")].replace(b"[INT8]", b"[FP16, INT8]") + unknown("Frob broke")
    assert changes(compared(here, {"a.log": good}, {"a.log": bad})) == {("options", None, "FP16")}


def test_the_build_that_broke_is_compared_with_its_own_model(here):
    other = model("other.onnx").replace(b"version:    13", b"version:    11")
    found = compared(here, {"a.log": SHORT_PASS + other + LAYERNORM}, {"a.log": other + WORKSPACE + LAYERNORM})
    assert found.broke == ["now/a.log"] and {change.what for change in found.changes} == {"options", "warning"}
