"""The ways in which people save a log. Each turns one line into the lines that stand for it, the line itself first."""

import bz2
import codecs
import gzip
import html
import json
import lzma
import re
import sys
import textwrap

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


def _prefix(text):
    return lambda line: [text + line]


def _hard_wrap(width):
    return lambda line: [line[at : at + width] for at in range(0, len(line), width)] or [""]


def _word_wrap(width):
    return lambda line: textwrap.wrap(line, width, drop_whitespace=False, break_on_hyphens=False) or [""]


PREFIXES = {
    "colour": lambda line: [f"\x1b[1;31m{line[:5]}\x1b[38;5;9m{line[5:]}\x1b[0m"],
    "progress bar": lambda line: [f"\r 10%|█ | 1/10\r 50%|█████ | 5/10\r\x1b[K{line}"],
    "blank lines": lambda line: [line, ""],
    "quote": _prefix("> "),
    "indent": _prefix("    "),
    "tab": _prefix("\t"),
    "compose": _prefix("builder-1  | "),
    "buildkit": _prefix("#12 34.56 "),
    "kubectl": _prefix("[pod/builder-7d9f/main] 2026-12-25T06:31:44.123456789Z "),
    "containerd": _prefix("2026-12-25T06:31:44.123456789+01:00 stderr F "),
    "github actions": _prefix("2026-12-25T06:31:44.1234567Z "),
    "gh run view": _prefix("build\tBuild the engine\t2026-12-25T06:31:44.1234567Z "),
    "jenkins": _prefix("[2026-12-25T06:31:44.123Z] "),
    "jenkins clock": _prefix("06:31:44  "),
    "journald": _prefix("Dec 25 06:31:44 orin build.sh[4242]: "),
    "journald precise": _prefix("Dec 25 06:31:44.123456 orin build.sh[4242]: "),
    "ros logger": _prefix("[detector-1] [INFO] [1798180304.123456789] [detector]: "),
    "open mpi 5": _prefix("[prterun-box-4242@1,0]<stdout>: "),
    "ros launch": _prefix("[detector_node-3] "),
    "open mpi": _prefix("[1,0]<stderr>:"),
    "mpich": _prefix("[0] "),
    "slurm": _prefix("0: "),
    "torchrun": _prefix("[rank0]: "),
}
WRAPPERS = {
    "logging at debug": _prefix("DEBUG:builder:"),
    "logging with a time": _prefix("2026-12-25 06:31:34,123 - trt_build - DEBUG - "),
    "bracketed level": _prefix("[2026-12-25 06:31:34.123] [build] [info] "),
    "loguru": _prefix("2026-12-25 06:31:34.123 | DEBUG    | __main__:build:42 - "),
    "iso time": _prefix("2026-12-25T06:31:34.123 INFO builder: "),
    "pdsh": _prefix("node1: "),
    "json lines": lambda line: [json.dumps({"time": "2026-12-25T06:31:34Z", "level": "debug", "message": line})],
    "logfmt": lambda line: [f"ts=2026-12-25T06:31:34Z level=info msg={json.dumps(line)} job=build"],
    "html": lambda line: [html.escape(line)],
    "html with breaks": lambda line: [html.escape(line) + "<br>"],
    "forum": lambda line: [
        re.sub(r'"([^"]*)"', r"“\1”", line).replace("---", "—").replace(" --", " –").replace(" -> ", " → ")
    ],
}
LINE_FORMS = (
    PREFIXES
    | WRAPPERS
    | {
        "docker json": lambda line: [
            json.dumps({"log": line + "\n", "stream": "stderr", "time": "2026-12-25T06:31:44Z"})
        ],
        "docker json in ci": lambda line: ["2026-12-25T06:31:44.1234567Z " + json.dumps({"log": line + "\n"})],
        "stacked": _prefix("> 2026-12-25T06:31:44.1234567Z #12 34.56 builder-1  | [1,0]<stderr>:"),
    }
)
_POWERSHELL_NOTE = [
    "At line:1 char:1",
    "+ trtexec --onnx=other.onnx 2>&1 > build.log",
    "+ ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~",
    "    + CategoryInfo          : NotSpecified: (:String) [], RemoteException",
    "    + FullyQualifiedErrorId : NativeCommandError",
    " ",
]
WRAPS = {
    "hard at 120": _hard_wrap(120),
    "hard at 80": _hard_wrap(80),
    "words at 119": _word_wrap(119),
    "words at 79": _word_wrap(79),
}
ENCODINGS = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "bom": lambda data: codecs.BOM_UTF8 + data,
    "utf-16": lambda data: data.decode().replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": lambda data: codecs.BOM_UTF16_BE + data.decode().encode("utf-16-be"),
    "utf-16 without a mark": lambda data: data.decode().encode("utf-16-le"),
    "gbk": lambda data: data + "正在构建引擎\n".encode("gbk"),
    "latin-1": lambda data: data.replace(b"Doc string:", "Doc string: café".encode("latin-1")) + b"\xe9\n",
    "nul padding": lambda data: data + b"\0" * 5000,
    "returns alone": lambda data: data.replace(b"\n", b"\r"),
    "xz": lambda data: lzma.compress(data, preset=0),
    "bzip2": bz2.compress,
    "zstd": zstd.compress,
    "gzip": gzip.compress,
    "gzip in two members": lambda data: gzip.compress(data[:100]) + gzip.compress(data[100:]),
    "gzip of utf-16": lambda data: gzip.compress(data.decode().encode("utf-16")),
    "no last newline": lambda data: data.rstrip(b"\n"),
}


def reshape(data, form, before=(), after=()):
    """The log in this form, and the new number of each old line."""
    lines, numbers = list(before), {}
    for number, line in enumerate(data.decode().split("\n")[:-1], 1):
        numbers[number] = len(lines) + 1
        lines += form(line)
    return "\n".join([*lines, *after, ""]).encode(), numbers


def powershell(data, wrap, only_errors):
    """As `python build.py 2>&1 > build.log` leaves it: the first error becomes a record, and lines are wrapped."""
    waiting = [True]

    def form(line):
        if "[E]" in line and waiting and waiting.pop():
            return [*wrap(f"python.exe : {line}"), *_POWERSHELL_NOTE]
        return [line] if only_errors and ("[I]" in line or line.startswith("&&&&")) else wrap(line)

    text, numbers = reshape(data, form)
    return ENCODINGS["utf-16"](text), numbers
