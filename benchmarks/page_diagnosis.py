"""Holds the catalogue's diagnosis, in Chromium, to `trtdoc explain`, and times it.

    python benchmarks/page_diagnosis.py tests/logs [FOLDER…]

The site is served over HTTP under a sub-path. Each log is chosen as a file, and each plain one is pasted too.
The page's report must equal `explain --format json`, and the page must show every word that `explain` prints.
Exits 1 on a difference, a request outside the site, a console error or a serious finding of axe-core.
"""

import argparse
import gzip
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from browser import accessibility_faults, chromium, watched_page  # noqa: E402
from diagnosing_page import choose, differences, paste, served  # noqa: E402

TRTDOC = [sys.executable, "-m", "trtdoc"]
NOT_LOGS = (".md", ".json", ".py", ".toml")
LARGE = 20_000_000
WATCH = """() => {
    window.longest = 0;
    const note = (task) => (longest = Math.max(longest, task.duration));
    new PerformanceObserver((tasks) => tasks.getEntries().forEach(note)).observe({ type: "longtask" });
}"""


def explained(logs: list[Path]) -> dict[Path, Any]:
    """The command's own reports, under the names that a browser gives the files."""
    reports = {}
    for folder in dict.fromkeys(log.parent for log in logs):
        command = [*TRTDOC, "explain", "--format", "json", "--", *(log.name for log in logs if log.parent == folder)]
        printed = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=False).stdout
        reports |= {folder / report["path"]: report for report in json.loads(printed)["logs"]}
    return reports


def pasteable(log: Path) -> str | None:
    try:
        return log.read_bytes().decode()
    except UnicodeDecodeError:
        return None


def compare(page: Any, reports: dict[Path, Any], axe_every: int) -> int:
    faults, seconds, checked = 0, [], 0
    for number, (log, report) in enumerate(reports.items()):
        choose(page, log)
        found = differences(page, log.read_bytes(), report)
        if text := pasteable(log):
            seconds.append(paste(page, text))
            found += differences(page, log.read_bytes(), report | {"path": "-"})
        if number % axe_every == 0:
            checked += 1
            found += [fault for fault in accessibility_faults(page) if fault[1] in ("serious", "critical")]
        faults += bool(found)
        for fault in found:
            print(f"{log}: {fault}", flush=True)
    print(f"{len(reports) - faults} of {len(reports)} logs agree; {len(seconds)} pasted too; axe-core on {checked}")
    if seconds:
        print(f"a later paste: median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s")
    return faults


def large_log(page: Any) -> None:
    """A real verbose log, repeated, and pasted through the clipboard."""
    one = gzip.decompress((ROOT / "tests/logs/trtexec-verbose.log.gz").read_bytes()).decode()
    page.evaluate("([one, size]) => navigator.clipboard.writeText(one.repeat(size / one.length + 1))", [one, LARGE])
    page.click("#clear")
    page.evaluate(WATCH)
    began = time.perf_counter()
    page.keyboard.press("ControlOrMeta+V")
    page.wait_for_selector("#diagnosis .build")
    took, longest = time.perf_counter() - began, page.evaluate("longest")
    print(f"{LARGE // 1_000_000} MB pasted: {took:.1f} s; the page's longest pause: {longest / 1000:.2f} s")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--axe-every", type=int, default=1, metavar="N", help="run axe-core on every Nth diagnosis")
    options = parser.parse_args()
    files = [path for folder in options.folders for path in sorted(folder.iterdir()) if path.is_file()]
    logs = [path for path in files if path.suffix and path.suffix not in NOT_LOGS]
    reports = explained(logs)
    with tempfile.TemporaryDirectory() as scratch, served(Path(scratch)) as origin, chromium() as browser:
        subprocess.run(
            [*TRTDOC, "catalogue", Path(scratch, "a", "b"), "--diagnose"], check=True, stdout=subprocess.PIPE
        )
        site = f"{origin}/a/b/"
        with watched_page(
            browser, (site, f"blob:{origin}/"), permissions=["clipboard-read", "clipboard-write"]
        ) as page:
            page.set_default_timeout(300_000)
            page.goto(site)
            print(f"the first paste: {paste(page, (ROOT / 'tests/logs/trtexec-workspace-4G.log').read_text()):.1f} s")
            faults = compare(page, reports, options.axe_every)
            large_log(page)
    return int(bool(faults) or len(reports) < len(logs))


if __name__ == "__main__":
    sys.exit(main())
