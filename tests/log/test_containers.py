"""Logs inside notebooks, archives, strings and other programs' loggers."""

import io
import json
import logging
import subprocess
import zipfile

import pytest

from forms import ENCODINGS
from support import ENTRY, NO_IMPLEMENTATION, STAMP, TRTDOC, events_of, lead, log, report_of, run, team
from trtdoc.errors import TrtdocError
from trtdoc.knowledge.base import open_knowledge
from trtdoc.log import limits

FAILED = log("trtexec-workspace-4G.log").decode()
PASSED = log("trtexec-passed.log").decode()
PARSER = log("rtx-sequence-split.log").decode()
REMOVED = "'tensorrt_bindings.tensorrt.IBuilderConfig' object has no attribute 'max_workspace_size'"


def causes(text, **options):
    roots = [finding for build in report_of(text, **options).builds for finding in build.roots]
    return [(finding.id, finding.cause, [advice.command for advice in finding.remedies]) for finding in roots]


def stream(text, name="stdout"):
    return {"output_type": "stream", "name": name, "text": text.splitlines(keepends=True)}


def notebook(*outputs, source="build()", indent=1):
    cells = [{"cell_type": "code", "source": [source], "outputs": list(each)} for each in outputs]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": [source]}, *cells], "nbformat": 4}, indent=indent)


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize("indent", [1, None])
def test_a_notebook_is_placed_by_cell_and_line(indent):
    text = notebook([stream("ready\n")], [stream(FAILED[:4000]), stream(FAILED[4000:])], indent=indent)
    finding = lead(text)
    assert causes(text) == causes(FAILED)
    assert finding.place == {"cell": 3, "line": lead(FAILED).line}
    assert "Could not find any implementation" in text.split("\n")[finding.line - 1]


def test_every_form_of_report_names_the_cell(tmp_path):
    (tmp_path / "a.ipynb").write_text(notebook([stream(NO_IMPLEMENTATION)]))
    for words in (["explain"], ["check"], *(["check", "--format", form] for form in ("markdown", "sarif", "github"))):
        assert "n cell 2" in run(*words, tmp_path / "a.ipynb").stdout


def test_what_a_notebook_only_quotes_is_no_failure():
    assert report_of(notebook([stream(PASSED)], source=NO_IMPLEMENTATION)).outcome == "succeeded"


@pytest.mark.parametrize("name", ["AttributeError", "InvalidArgument"])
def test_a_notebooks_traceback(name):
    traceback = [
        "\x1b[0;31m" + "-" * 75,
        f"\x1b[0;31m{name}\x1b[0m        Traceback (most recent call last)",
        "Cell \x1b[0;32mIn[3], line 2\x1b[0m\n      1 import a\n----> 2 build()\n",
        "File ~/env/tensorrt/build.py:12, in build(path)\n     11 raise ValueError: no\n---> 12 go()\n",
        "/opt/old.py in compile(module)\n---> 60 go()\n",
        f"\x1b[0;31m{name}\x1b[0m: {REMOVED}",
    ]
    text = notebook([{"output_type": "error", "ename": name, "evalue": REMOVED, "traceback": traceback}])
    event = events_of(text)[-1]
    assert event.fields == {"type": name, "frames": ["Cell In[3]", "~/env/tensorrt/build.py", "/opt/old.py"]}
    assert [cause[0] for cause in causes(text)] == ["removed-max-workspace-size"]


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (notebook([stream(FAILED)])[:3000], "not valid JSON"),
        ('{"cells": [1]}', "format 4"),
        (zipped({"a.txt": FAILED})[:500], "cut short"),
        (zipped({"m/data.pkl": b"\x80\x02", "m/version": "3"}), "PyTorch checkpoint"),
        (zipped({"a.png": b"\x89PNG\0\1"}), "no text"),
        (zipped({"a.txt": b"\n" * (5 << 20)}), f"{limits.COMPRESSION_RATIO} to 1"),
        (ENCODINGS["xz"](FAILED.encode())[:30] + b"\xff" * 200, "damaged"),
        (ENCODINGS["zstd"](b"\n" * (64 << 20)), "zstdcat"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_what_cannot_be_read_is_refused(data, problem):
    with pytest.raises(TrtdocError, match=problem):
        report_of(data)


def test_a_zip_of_ci_logs():
    cut = FAILED[: FAILED.index("&&&& FAILED")].partition("\n")[2]
    files = {
        "0_build.txt": cut,
        "build/3_engine.txt": cut,
        "a.png": b"\x89PNG\0\1",
        "1_lint.txt": "ok",
        "2_b.txt": PASSED,
    }
    failed, passed = report_of(zipped(files)).builds
    assert (failed.outcome, passed.outcome) == ("failed", "succeeded")
    assert failed.roots[0].place == {"file": "0_build.txt", "line": lead(cut).line}


ONE_LINE = {
    "ansible": lambda text: (
        "fatal: [gpu1]: FAILED! => " + json.dumps({"stdout": text, "stdout_lines": text.split("\n")})
    ),
    "json string": json.dumps,
    "indented json": lambda text: json.dumps({"result": {"rc": 1, "output": text}}, indent=2),
    "array of records": lambda text: json.dumps([{"data": line} for line in text.splitlines(keepends=True)]),
    "repr": repr,
    "list of lines": lambda text: repr(text.splitlines()),
    "list in a record": lambda text: json.dumps({"lines": text.splitlines(keepends=True)}),
    "printed bytes": lambda text: "\n".join(map(repr, text.encode().splitlines(keepends=True))),
    "printed records": lambda text: "\n".join(repr({"level": "info", "msg": line}) for line in text.splitlines()),
    "airflow": lambda text: "".join(
        f"[2026-12-25T06:31:34.1+0000] {{a.py:93}} INFO - {line}\n" for line in text.splitlines()
    ),
    "subprocess": lambda text: repr(subprocess.CompletedProcess(["build"], 1, f"\x1b[0m{text}".encode())),
    "repr in a record": lambda text: json.dumps({"level": "info", "msg": f"output: {text!r}"}),
}


@pytest.mark.parametrize("form", ONE_LINE)
def test_a_log_in_one_string(form):
    for text in (FAILED, PARSER):
        assert causes(ONE_LINE[form](text)) == causes(text)
    assert report_of(ONE_LINE[form](PASSED)).outcome == "succeeded"


@pytest.mark.parametrize("indent", [2, "\t"])
def test_records_that_were_printed_over_several_lines(indent):
    records = [{"timestamp": 1, "message": line} for line in PARSER.splitlines()]
    assert causes(json.dumps({"events": records}, indent=indent)) == causes(PARSER)


@pytest.mark.parametrize("indent", [0, "\t"])
def test_indented_json_behind_other_text(indent):
    for value in ([{"message": line} for line in PARSER.splitlines()], {"lines": PARSER.splitlines()}):
        assert causes("$ fetch-logs\n" + json.dumps(value, indent=indent)) == causes(PARSER)


@pytest.mark.parametrize("value", [{"text": "Killed"}, {"on_error": {"message": "ERROR: failed to build the engine"}}])
def test_json_that_a_program_prints_is_not_its_log(value):
    built = f"{STAMP} [TRT] [I] Engine generation completed in 3.2 seconds.\n"
    assert report_of(built + json.dumps(value, indent=2)).outcome == "succeeded"


@pytest.mark.parametrize("tag", ["<br>", "<BR />", "</br>"])
def test_a_page_whose_only_line_ends_are_breaks(tag):
    assert causes(tag.join(PARSER.splitlines())) == causes(PARSER)


def test_lines_keep_the_files_numbers_around_a_long_string():
    long = f"{STAMP} [V] [TRT] Tactic: 0x1 Time: 0.1\n" * 20_000
    builds = report_of(f"start\n{json.dumps(long + FAILED + long)}\n\n{FAILED}").builds
    assert [build.roots[0].line for build in builds] == [2, 3 + lead(FAILED).line]


@pytest.mark.parametrize(
    "message",
    [
        "Cannot open 'C:\\new\\net.onnx'",
        'doc_string: "File \\"a.py\\", line 3\\n    x = y\\n"',
        'the server said {"message": "busy"}',
        "a &amp b && c",
        "Unknown option: –fp16",
    ],
)
def test_text_that_only_resembles_a_container_stays(message):
    assert [event.message for event in events_of(f"{STAMP} [E] {message}\n")] == [message]


def test_tritons_quoted_message():
    [event] = events_of('E1225 06:31:44.123456 1 logging.cc:40] "no tensor \\"x\\""\n')
    assert (event.level, event.message) == ("error", 'no tensor "x"')


def test_a_dash_that_was_typed_is_the_cause_and_one_that_a_forum_made_is_not():
    text = "&&&& RUNNING TensorRT.trtexec [TensorRT v100300] # trtexec {}onnx=a.onnx –workspace=4\n[E] Unknown option: –workspace 4\n"
    assert "dash" in lead(text.format("--")).cause and "removed" in lead(text.format("–")).cause


@pytest.mark.parametrize(("width", "path"), [(80, True), (100, False), (140, True)])
def test_richs_handler(width, path):
    rich_logging, console = pytest.importorskip("rich.logging"), pytest.importorskip("rich.console")
    for text in (FAILED, PARSER, log("rtx-workspace-too-small.log").decode()):
        out = io.StringIO()
        handler = rich_logging.RichHandler(console=console.Console(file=out, width=width), show_path=path)
        for line in text.splitlines():
            handler.emit(logging.LogRecord("build", logging.INFO, "build.py", 9, line, None, None))
        assert causes(out.getvalue()) == causes(text)


@pytest.mark.parametrize("width", [60, 80, 200])
def test_richs_traceback(width):
    out = io.StringIO()
    console = pytest.importorskip("rich.console").Console(file=out, width=width)
    try:
        raise AttributeError(REMOVED)
    except AttributeError:
        console.print_exception(width=width, show_locals=True)
    assert [cause[0] for cause in causes(out.getvalue() + "done\n")] == ["removed-max-workspace-size"]


@pytest.mark.parametrize(
    ("line", "level"),
    [
        ("DEBUG:builder:[TRT] [E] it", "error"),
        ("[INFO] [TensorRT] ERROR: it", "error"),
        ("DEBUG:builder:stderr said [TRT] [E] it", "error"),
        ("[debug] E1225 06:31:44.123456 1 logging.cc:43] it", "error"),
        (f"ERROR:builder:{STAMP} [TRT] [W] it", "warning"),
        (f"ERROR:builder:{STAMP} [V] [TRT] it", "verbose"),
        (f"{STAMP} [V] [TRT] node [E] it", "verbose"),
        ("DEBUG:builder:Error: no optional module", "verbose"),
        ("INFO:error_handler:it", "info"),
        ("    [--log_verbose | --nolog_verbose] [--debug | --nodebug]", None),
    ],
)
def test_each_layer_has_its_own_level(line, level):
    assert [event.level for event in events_of(line)] == [level]


def test_a_wrapper_that_logs_every_line_as_an_error():
    assert causes("".join(f"ERROR:builder:{line}\n" for line in PARSER.splitlines())) == causes(PARSER)


def test_a_wrappers_own_error_keeps_its_level():
    assert events_of(f"ERROR:app:{STAMP} [I] start\nERROR:app:no engine was built\n")[1].level == "error"


def test_one_ranks_success_does_not_hide_anothers_crash():
    banner = "&&&& {} TensorRT.trtexec [TensorRT v8502] # trtexec --onnx=a.onnx"
    lines = [f"0: {banner.format('RUNNING')}", f"1: {banner.format('RUNNING')}", "0: Segmentation fault"]
    builds = report_of("\n".join([*lines, f"1: {banner.format('PASSED')}"])).builds
    assert [build.outcome for build in builds] == ["failed", "succeeded"]


def test_an_errors_code_is_no_rank():
    error = "10: [a.cpp::b::1] Error Code 10: Internal Error (why)"
    events = events_of(f"0: {STAMP} [I] start\n{error}\n0: {error}\n")
    assert {event.line: event.origin for event in events} == {1: "0", 2: "", 3: "0"}


def test_a_traceback_that_torchrun_labelled_is_of_the_same_build():
    lines = ["Traceback (most recent call last):", '  File "a.py", line 1, in f', "RuntimeError: no engine"]
    text = NO_IMPLEMENTATION + "".join(f"[rank{rank}]: {line}\n" for line in lines for rank in (0, 1))
    assert sorted((event.kind, event.origin) for event in events_of(text)) == [("error", ""), *[("exception", "")] * 2]


@pytest.mark.parametrize("options", [[], ["--encoding", "gbk"]])
def test_a_chinese_console(options):
    done = run(
        "check", *options, text="'trtexec' 不是内部或外部命令，也不是可运行的程序\r\n或批处理文件。\r\n".encode("gbk")
    )
    assert done.returncode == 1 and "trtexec-not-found" in done.stdout


def test_an_encoding_keeps_a_name():
    data = NO_IMPLEMENTATION.replace("Conv_0", "卷积").encode("gbk")
    assert lead(data, encoding="gbk").fields["node"] == "卷积"
    for name in ("klingon", "base64"):
        with pytest.raises(TrtdocError, match="no encoding"):
            report_of(data, encoding=name)


def test_an_entrys_extension_may_be_in_capitals(tmp_path):
    (team(tmp_path) / "farm-full.toml").rename(tmp_path / "farm-full.TOML")
    assert lead("[E] build farm has no slot for a", kb=open_knowledge([tmp_path])).title in ENTRY


@pytest.mark.parametrize("fault", ["configuration", "binary", "option"])
def test_tee_passes_everything_through_when_trtdoc_fails(tmp_path, fault):
    if fault == "configuration":
        (tmp_path / "pyproject.toml").write_text('[tool.trtdoc]\nfail-on = "WARNING"\n')
    data = (b"\x7fELF\0\1\n" if fault == "binary" else b"") + FAILED.encode() * 200
    words = ["explain", "--tee", *["--tensorr=10"] * (fault == "option")]
    done = subprocess.run([*TRTDOC, *words], input=data, capture_output=True, cwd=tmp_path)
    assert (done.returncode, done.stdout.rstrip()) == (2, data.rstrip())
    assert b"No such option" in done.stderr if fault == "option" else done.stderr.count(b"\n") == 1
