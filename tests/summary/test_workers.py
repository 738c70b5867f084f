"""The command, with real workers."""

import inspect
import json
import os
import pty
import select
import signal
import subprocess
import sys
import time

import pytest

import trtdoc
from nights import LAYERNORM, SHORT_PASS, WORKSPACE, folder, outcomes, tarred, zipped
from support import TRTDOC, run

# Stands for a file that takes a worker down, or holds it for ever.
TRAP = """
import os, sys, time

def trap(event, arguments):
    if event == "open" and sys.argv == ["-c"]:
        if str(arguments[0]).endswith("fatal.log"):
            os.kill(os.getpid(), 9)
        if str(arguments[0]).endswith("endless.log"):
            with open("worker", "w") as file:
                file.write(str(os.getpid()))
            time.sleep(600)

sys.addaudithook(trap)
"""


@pytest.fixture
def trapped(here):
    site = folder(here / "site", {"sitecustomize.py": TRAP.encode()})
    return {"PYTHONPATH": os.pathsep.join([str(site), *sys.path])}


def test_workers_share_archives_and_lose_no_log(here):
    files = {f"{number:02}.log": WORKSPACE if number % 3 else SHORT_PASS for number in range(24)}
    folder(here, {"a.zip": zipped(files), "b.tar": tarred(files)})
    found = trtdoc.summary(["a.zip", "b.tar"], since="b.tar", jobs=3)
    expected = {name: "failed" if text is WORKSPACE else "succeeded" for name, text in files.items()}
    assert list(outcomes(found).items()) == [
        (f"{a}/{name}", o) for a in ("a.zip", "b.tar") for name, o in expected.items()
    ]
    assert (found.since.failed, found.since.succeeded) == (16, 8)


def test_a_file_that_kills_its_worker_hides_no_other(here, trapped):
    folder(here / "n", {"a.log": LAYERNORM, "fatal.log": SHORT_PASS, "z.log": SHORT_PASS})
    done = run("summary", "n", "-", "--format", "json", "--jobs", "1", text=WORKSPACE, env=trapped)
    found = {one["path"]: one["outcome"] for one in json.loads(done.stdout)["logs"]}
    assert found == {"n/a.log": "failed", "n/fatal.log": "unreadable", "n/z.log": "succeeded", "-": "failed"}
    assert done.returncode == 2 and done.stderr.startswith("trtdoc: n/fatal.log: the process that read it crashed")


def test_progress_on_a_terminal_and_ctrl_c(here, trapped):
    folder(here / "n", {"a.log": SHORT_PASS, "endless.log": SHORT_PASS})
    ours, theirs = pty.openpty()
    command = [*TRTDOC, "summary", "n", "--jobs=1", "--db=h.db"]
    with subprocess.Popen(command, stderr=theirs, env=os.environ | trapped) as process:
        shown, deadline = b"", time.monotonic() + 120
        while not (b"1 of 2 files" in shown and os.path.exists("worker")) and time.monotonic() < deadline:
            shown += os.read(ours, 999) if select.select([ours], [], [], 1)[0] else b""
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130 and b"reading: 1 log" in shown
    os.close(ours), os.close(theirs)
    with pytest.raises(ProcessLookupError):
        os.kill(int((here / "worker").read_text()), 0)
    assert not (here / "h.db").exists()


@pytest.mark.parametrize("first", ["import trtdoc", "import trtdoc.summary.report"])
def test_the_function_and_the_package_both_work(first):
    code = f"{first}; from trtdoc import summary as a; from trtdoc.summary import summary as b; print(callable(a), b.__name__)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "True summary\n"
    assert "since" in inspect.signature(trtdoc.summary).parameters
