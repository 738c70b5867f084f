"""Makes the README's pictures from real runs: `python scripts/screenshots.py`.

It needs the `test` extra, Chromium, npm, and a system with pseudo-terminals.
"""

import contextlib
import io
import os
import pty
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright
from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from diagnosing_page import paste, served  # noqa: E402

LOG = ROOT / "tests/logs/trtexec-workspace-4G.log"
IMAGES = ROOT / "docs/images"
TRTDOC = (sys.executable, "-m", "trtdoc")
COLUMNS = 92
PALETTE = [
    (23, 28, 26), (255, 130, 120), (99, 211, 160), (237, 193, 107),
    (151, 191, 247), (208, 170, 247), (110, 205, 220), (226, 232, 228),
]  # fmt: skip
WINDOW = """<body style="margin: 0"><pre style="display: inline-block; margin: 0; padding: 18px 22px;
border-radius: 10px; background: {background}; color: {foreground};
font: 14px/1.3 'DejaVu Sans Mono', monospace">{code}</pre>"""


def in_terminal(*arguments: str, folder: Path) -> str:
    """What trtdoc prints to a terminal, colours included."""
    ours, theirs = pty.openpty()
    env = os.environ | {"COLUMNS": str(COLUMNS), "TERM": "xterm", "NO_COLOR": ""}
    printed = b""
    with subprocess.Popen([*TRTDOC, *arguments], cwd=folder, env=env, stdout=theirs) as process:
        os.close(theirs)
        with contextlib.suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(ours, 4096):
                printed += chunk
    os.close(ours)
    if process.returncode != 1 or not printed:
        sys.exit(f"trtdoc {arguments[0]} did not report a failed build (exit {process.returncode})")
    return printed.decode().replace("\r\n", "\n").rstrip()


def terminal(browser: Browser, scratch: Path) -> None:
    shutil.copy(LOG, scratch / "build.log")
    arguments = ("explain", "build.log")
    console = Console(record=True, width=COLUMNS, file=io.StringIO())
    console.print(Text(f"$ trtdoc {' '.join(arguments)}", "bold"))
    console.print(Text.from_ansi(in_terminal(*arguments, folder=scratch)), soft_wrap=True, end="")
    theme = TerminalTheme(PALETTE[0], PALETTE[-1], PALETTE)
    page = browser.new_page(device_scale_factor=1.5)
    page.set_content(console.export_html(theme=theme, code_format=WINDOW, inline_styles=True))
    page.locator("pre").screenshot(path=IMAGES / "terminal.png", omit_background=True)


def catalogue(browser: Browser, scratch: Path) -> None:
    """The index with the log's diagnosis, beside the cause that it links to."""
    subprocess.run([*TRTDOC, "catalogue", scratch / "site", "--diagnose"], check=True, stdout=subprocess.DEVNULL)
    page = browser.new_page(viewport={"width": 970, "height": 780})
    with served(scratch / "site") as address:
        page.goto(address)
        paste(page, LOG.read_text(encoding="utf-8").rstrip())
        page.locator("#query").blur()
        page.screenshot(path=scratch / "index.png")
        page.set_viewport_size({"width": 560, "height": 780})
        page.emulate_media(color_scheme="dark")
        with page.expect_navigation():
            page.click("#diagnosis h3 a")
        page.screenshot(path=scratch / "entry.png")
    frame = "border: 1px solid #888; border-radius: 10px"
    pictures = "".join(f'<img src="{name}.png" style="{frame}">' for name in ("index", "entry"))
    (scratch / "pair.html").write_text(f'<div style="display: inline-flex; gap: 14px">{pictures}</div>')
    page = browser.new_page(viewport={"width": 1600, "height": 800})
    page.goto((scratch / "pair.html").as_uri())
    page.locator("div").screenshot(path=IMAGES / "catalogue.png", omit_background=True)


def main() -> None:
    IMAGES.mkdir(parents=True, exist_ok=True)
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as scratch:
        path = shutil.which("chromium") or shutil.which("google-chrome")
        browser = playwright.chromium.launch(executable_path=path, chromium_sandbox=os.geteuid() != 0)
        terminal(browser, Path(scratch))
        catalogue(browser, Path(scratch))


if __name__ == "__main__":
    main()
