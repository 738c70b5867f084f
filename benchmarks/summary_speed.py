"""Measures `trtdoc summary` against one `explain` for each log, and exits 1 if a limit is missed.

`docs/summary.md` has the figures.
"""

import argparse
import compileall
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import log_makers as make

import trtdoc
from trtdoc.summary.workers import allowed_cores

TRTDOC = [sys.executable, "-m", "trtdoc"]
MOST_SHARE_OF_EXPLAIN = 0.1
MOST_GROWTH = 1.25


class Run(NamedTuple):
    wall: float
    processor: float
    """Of the process and all that it started."""
    megabytes: float
    """The peak of the largest of them."""
    status: int


def measure(arguments: list[str], out: Path) -> Run:
    with out.open("wb") as file:
        start = time.perf_counter()
        _, ended, usage = os.wait4(subprocess.Popen([*TRTDOC, *arguments], stdout=file).pid, 0)
    wall, peak = time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Run(wall, usage.ru_utime + usage.ru_stime, peak, os.waitstatus_to_exitcode(ended))


def write_night(folder: Path, count: int) -> list[Path]:
    """The real logs that are not verbose, in turn. Each copy has its own model, node names and times."""
    real = [path.read_bytes() for path in sorted(make.LOGS.glob("*.log"))]
    folder.mkdir()
    paths = [folder / f"build-{number:05}.log" for number in range(count)]
    for number, path in enumerate(paths):
        word = "".join(chr(ord("a") + int(digit)) for digit in str(number)).encode()
        text = real[number % len(real)].replace(b".onnx", b"_%s.onnx" % word)
        text = re.sub(rb"(?<=[ \"\[])/(?=\w+[./]\w)", b"/%s/" % word, text)
        path.write_bytes(re.sub(rb"-06:\d\d:", b"-%02d:%02d:" % divmod(number % 1440, 60), text))
    return paths


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=int, default=1000)
    count = parser.parse_args().logs
    compileall.compile_dir(Path(trtdoc.__file__).parent, quiet=1)  # as pip does on installing
    with tempfile.TemporaryDirectory() as scratch:
        out, night, few = (Path(scratch) / name for name in ("out", "night", "few"))
        logs = write_night(night, count)
        write_night(few, count // 10)
        measure(["explain", str(logs[0])], out)  # fills the cache
        small = measure(["summary", str(few)], out)
        ours = measure(["summary", str(night), "--format=json"], out)
        failed = {Path(log["path"]) for log in json.loads(out.read_text())["logs"] if log["outcome"] == "failed"}
        theirs = [measure(["explain", str(log)], out) for log in logs]
    if failed != {log for log, run in zip(logs, theirs, strict=True) if run.status == 1}:
        sys.exit("summary and explain disagree on which logs failed")
    wall, processor = sum(run.wall for run in theirs), sum(run.processor for run in theirs)
    share, growth = ours.wall / wall, ours.megabytes / small.megabytes
    print(f"{count:,} logs, {len(failed):,} failed; {allowed_cores()} cores\n")
    print("| | `summary` | against | ratio | limit |\n| --- | --- | --- | --- | --- |")
    print(f"| wall time | {ours.wall:.1f} s | {wall:.0f} s | {share:.3f} | ≤ {MOST_SHARE_OF_EXPLAIN} |")
    print(f"| processor time | {ours.processor:.1f} s | {processor:.0f} s | {ours.processor / processor:.3f} | |")
    print(f"| peak memory | {ours.megabytes:.0f} MB | {small.megabytes:.0f} MB | {growth:.2f} | ≤ {MOST_GROWTH} |")
    return int(share > MOST_SHARE_OF_EXPLAIN or growth > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
