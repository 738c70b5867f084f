"""What counts as a log, in folders and archives."""

import gzip
import json
import os
import sys

import pytest

import trtdoc
from nights import LAYERNORM, ONNX, SHORT_PASS, WORKSPACE, folder, outcomes, states, tarred, zipped
from support import LOGS, team
from trtdoc.cli import diagnosing

pytestmark = pytest.mark.usefixtures("no_workers")
FILES = {"a.log": LAYERNORM, "sub/b.txt": SHORT_PASS, "sub/c.log.gz": gzip.compress(WORKSPACE), "m.bin": ONNX}
OUTCOMES = {"a.log": "failed", "sub/b.txt": "succeeded", "sub/c.log.gz": "failed"}


def test_outcomes_agree_with_check(capsys):
    names = sorted(str(path) for path in LOGS.glob("*.log"))
    diagnosing.check(names, "json")
    checked = {one["path"]: one["outcome"] for one in json.loads(capsys.readouterr().out)["logs"]}
    assert outcomes(trtdoc.summary(names)) == checked


def test_a_folder_holds_other_things_too(here):
    others = {
        "m.onnx": ONNX, "weights": ONNX, "a.out": ONNX, "model.pth.tar": zipped({"m/data.pkl": b"x"}), "empty": b"",
        "requirements.txt": b"tensorrt==10.3.0\n", "notes.md": LAYERNORM, "build.py": LAYERNORM, ".git/a.log": LAYERNORM,
    }  # fmt: skip
    night = folder(here / "n", FILES | others | {"lint.log": b"all good\n"})
    (night / "0-latest.log").symlink_to("a.log")
    (night / "sub" / "loop").symlink_to(night)
    (night / "up").symlink_to(here)
    (night / "dead.engine").symlink_to("nowhere")
    (night / "linked").symlink_to(folder(here / "elsewhere", {"d.log": SHORT_PASS}))
    os.mkfifo(night / "pipe.log")
    expected = OUTCOMES | {"lint.log": "unknown", "linked/d.log": "succeeded"}
    for options in ({}, {"tensorrt": "8.5"}):
        found = trtdoc.summary(["n", "n/a.log"], **options)
        assert outcomes(found) == {f"n/{name}": outcome for name, outcome in expected.items()}
        assert found.exit_code == 1 and "n/weights" in found.skipped


@pytest.mark.parametrize("indent", [None, 1])
def test_json_is_a_log_only_if_it_holds_one(here, indent):
    told = {"tool": "tensorrt-llm", "cause": "The process was killed, most likely for lack of host memory."}
    files = {"notes.json": told, "job.json": {"stdout": LAYERNORM.decode()}}
    folder(here / "n", {name: json.dumps(value, indent=indent).encode() for name, value in files.items()})
    assert outcomes(trtdoc.summary("n")) == {"n/job.json": "failed"}


def test_a_history_is_no_log(here):
    trtdoc.summary(folder(here / "n", {"a.log": LAYERNORM}), db="n/history")
    assert trtdoc.summary("n").skipped == ["n/history"]
    with pytest.raises(trtdoc.TrtdocError, match="give a history to --since"):
        trtdoc.summary("n/history")


def test_its_own_reports_are_no_logs(here):
    found = trtdoc.summary(folder(here / "n", {"a.log": (LOGS / "rtx-lfs-pointer.log").read_bytes()}))
    reports = {"s.txt": str(found), "s.json": json.dumps(found.to_dict()), "s": found.to_markdown()}
    folder(here / "n", {name: text.encode() for name, text in reports.items()})
    assert trtdoc.summary(here / "n").logs == found.logs


@pytest.mark.parametrize("kind", ["zip", "tar", "gz", "bz2", "xz", "zst"])
def test_an_archive_is_like_a_folder(here, kind):
    data = zipped(FILES) if kind == "zip" else tarred(FILES, kind if kind in ("gz", "bz2", "xz") else "")
    if kind == "zst":
        data = pytest.importorskip("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd").compress(
            data
        )
    folder(here, {"night": data})
    assert outcomes(trtdoc.summary("night")) == {f"night/{name}": outcome for name, outcome in OUTCOMES.items()}
    assert os.listdir(here) == ["night"]


@pytest.mark.parametrize("pack", [zipped, lambda files: tarred(files, "gz")])
def test_an_archive_that_shrinks_far_more_than_one_log(here, pack):
    folder(here, {"night": pack({"m.engine": bytes(8 << 20), "a.log": LAYERNORM})})
    assert outcomes(trtdoc.summary("night")) == {"night/a.log": "failed"}


def test_archives_inside_one_another(here):
    folder(here, {"n/a.zip": zipped({"logs.tgz": tarred({"./a.log": LAYERNORM}, "gz"), "b.log": SHORT_PASS})})
    assert outcomes(trtdoc.summary("n")) == {"n/a.zip/logs.tgz/a.log": "failed", "n/a.zip/b.log": "succeeded"}


@pytest.mark.parametrize("cut", ["at a header", "in a file", "checksum"])
def test_an_archive_that_was_cut_is_no_pass(here, cut):
    whole = tarred({"a.log": SHORT_PASS, "b.log": LAYERNORM})
    second = whole.index(b"b.log\0")
    data = {"at a header": whole[:second], "in a file": whole[: second + 600], "checksum": gzip.compress(whole)[:-4]}
    found = trtdoc.summary(folder(here, {"n.tar": data[cut]}) / "n.tar")
    assert (found.totals.succeeded, found.exit_code, len(found.unreadable)) == (1, 2, 1)
    assert "cut short" in found.unreadable[0].error


def test_one_unreadable_file_hides_no_other(here):
    bad = {"a.log.gz": b"\x1f\x8b" + b"x" * 99, "b.log": ONNX, "c.zip": zipped(FILES)[:-30]}
    (folder(here / "n", bad | {"z.log": LAYERNORM}) / "dead.log").symlink_to("nowhere")
    folder(here, {"models/m.onnx": ONNX})
    found = trtdoc.summary(["absent", "n", "models"])
    assert states(found) == [("plugin-not-found", None, 1)] and found.exit_code == 2
    assert {one.path for one in found.unreadable} == {"absent", "models", "n/dead.log", *(f"n/{name}" for name in bad)}


@pytest.mark.parametrize(
    ("path", "words"), [("absent", "no such file"), ("n", "no log in it"), ("m.zip", "no log in it")]
)
def test_nothing_to_read_is_no_pass(here, path, words):
    folder(here, {"n/m.onnx": ONNX, "m.zip": zipped({"m.onnx": ONNX}), "good.log": SHORT_PASS})
    with pytest.raises(trtdoc.TrtdocError, match=words):
        trtdoc.summary(path)
    with pytest.raises(trtdoc.TrtdocError, match=f"nothing to compare with: .*{words}"):
        trtdoc.summary("good.log", since=path)


def test_the_configuration_and_its_ignores(here):
    table = b'[tool.trtdoc]\nignore = ["plugin-not-found"]\n[tool.trtdoc.per-path-ignores]\n"n/sub/*" = ["*"]\n'
    folder(here / "n", FILES)
    assert trtdoc.summary("n", ignore="plugin-not-found", ignore_paths="n/sub/*").exit_code == 0
    folder(here, {"pyproject.toml": table})
    found = trtdoc.summary("n")
    assert (found.causes, found.totals.failed, found.exit_code) == ([], 0, 0)
    with pytest.raises(trtdoc.TrtdocError, match="did you mean plugin-not-found"):
        trtdoc.summary("n", ignore=["plugin-not-fund"])


def test_warnings_and_unfinished_logs_fail_on_request(here):
    cut = SHORT_PASS[: SHORT_PASS.index(b"\n&&&& PASSED")]
    folder(
        here / "n", {"cut.log": cut, "empty.log": b"", "int8.log": (LOGS / "polygraphy-int8-passed.log").read_bytes()}
    )
    assert trtdoc.summary("n").exit_code == 0
    unfinished = trtdoc.summary("n", require_success=True)
    assert [cause.title for cause in unfinished.causes] == ["The build never finished", "The log is empty"]
    warned = trtdoc.summary("n", fail_on="warning")
    assert warned.exit_code == 1 and {cause.role for cause in warned.causes} == {"warning"}


def test_a_teams_entries(here):
    folder(here, {"a.log": b"[12/25/2026-06:31:44] [E] [TRT] build farm has no slot for resnet\n"})
    [cause] = trtdoc.summary("a.log", kb=team(here / "kb")).causes
    assert (cause.id, cause.fix.shell) == ("farm-full", ["farm queue resnet | tee queued.txt"])
