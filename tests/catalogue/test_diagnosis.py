"""The diagnosis in the index page: real Pyodide, in real Chromium, over HTTP under a sub-path."""

import gzip
import json
import lzma
import os
import shutil
import zipfile
from urllib.parse import parse_qs, urlsplit

import jsonschema
import pytest

from browser import faults_on_desktop_and_phone, watched_page
from diagnosing_page import choose, differences, paste, report_in, served
from site_team import MARKUP
from support import LOGS, NO_IMPLEMENTATION, log, report_of, run, team
from trtdoc import paths
from trtdoc.catalogue.diagnosing import runtime
from trtdoc.catalogue.diagnosing.archive import python_archive
from trtdoc.catalogue.diagnosing.links import choice_of, links_of
from trtdoc.errors import TrtdocError

HEIGHTS = "parts => parts.map(part => part.offsetHeight)"
WORKSPACE = log("trtexec-workspace-4G.log")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """Holds the `site`, made with the `team`'s entry, and the command's `output`."""
    if not shutil.which("npm") and not os.environ.get("CI"):
        pytest.skip("npm fetches Pyodide")
    root = tmp_path_factory.mktemp("diagnosing")
    options = ["--kb", team(root / "team"), "--base-url", "https://example.com", "--format", "json"]
    done = run("catalogue", root / "site", "--diagnose", *options)
    assert (done.returncode, done.stderr) == (0, "")
    (root / "output").write_text(done.stdout)
    return root


@pytest.fixture(scope="module")
def origin(root):
    with served(root) as address:
        yield address


@pytest.fixture(scope="module")
def page(browser, origin):
    """One for all, since Pyodide takes seconds to start."""
    within = (f"{origin}/site/", f"blob:{origin}/")
    with watched_page(browser, within, permissions=["clipboard-read", "clipboard-write"]) as opened:
        opened.set_default_timeout(120_000)
        opened.goto(f"{origin}/site/")
        assert opened.workers == []
        yield opened


def first_id(page):
    return report_in(page)["builds"][0]["findings"][0]["id"]


@pytest.mark.parametrize("name", ["trtexec-workspace-4G.log", "rtx-minilm-quantized.log", "trtexec-passed.log"])
def test_a_pasted_log_gets_what_explain_says(page, name):
    paste(page, log(name).decode())
    assert differences(page, log(name), report_of(log(name)).to_dict()) == []
    assert not urlsplit(page.url).query


def test_the_comparison_sees_a_difference(page):
    paste(page, WORKSPACE.decode())
    passed = log("trtexec-passed.log")
    assert len(differences(page, passed, report_of(passed).to_dict())) == 3


def test_files_are_read_as_they_were_saved(page):
    text = WORKSPACE.decode()
    cell = {"cell_type": "code", "source": [], "outputs": [{"output_type": "stream", "name": "stdout", "text": text}]}
    files = {
        "a.log.gz": gzip.compress(WORKSPACE),
        "a.xz": lzma.compress(WORKSPACE),
        "powershell.txt": text.encode("utf-16"),
        "a.ipynb": json.dumps({"cells": [cell], "nbformat": 4}, indent=1).encode(),
    }
    for name, data in files.items():
        choose(page, {"name": name, "mimeType": "application/octet-stream", "buffer": data})
        assert differences(page, data, report_of(data, path=name).to_dict()) == [], name
        assert first_id(page) == "no-implementation"
    choose(page, {"name": "a.png", "mimeType": "image/png", "buffer": b"\x89PNG\r\n\x1a\n" + bytes(99)})
    assert page.inner_text("#diagnosis").startswith("a.png: this is a binary file, not a log")


def test_a_dropped_file_with_a_teams_error(page):
    page.evaluate("""() => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File(["[E] build farm has no slot for bert"], "night.log"));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    }""")
    assert page.inner_text("#diagnosis .fix code") == "farm queue bert | tee queued.txt"


def test_a_logs_markup_stays_text(page):
    paste(page, f"[E] [TRT] {MARKUP}\n[E] build farm has no slot for {MARKUP}")
    page.check("#diagnosis .more input")
    assert MARKUP.removesuffix("amp;") in page.inner_text("#diagnosis .quotes >> nth=0")
    assert page.locator("main img, marquee").count() == 0


def test_a_newer_paste_takes_the_place_of_an_older(page):
    page.evaluate(
        """texts => texts.forEach(text => {
            const clipboardData = new DataTransfer();
            clipboardData.setData("text/plain", text);
            document.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
        })""",
        [log("trtexec-verbose.log.gz").decode(), log("rtx-lfs-pointer.log").decode(), NO_IMPLEMENTATION],
    )
    page.wait_for_selector("#diagnosis .build")
    assert report_in(page) == report_of(NO_IMPLEMENTATION).to_dict()


def test_the_chosen_tool_supplies_what_the_log_omits(page):
    paste(page, NO_IMPLEMENTATION)
    page.select_option("#tool", "polygraphy")
    page.wait_for_selector("#diagnosis .build")
    assert report_in(page) == report_of(NO_IMPLEMENTATION, tool="polygraphy").to_dict()
    page.click("#clear")


def test_the_worker_comes_from_a_blob_so_that_the_pages_policy_binds_it(page, origin):
    paste(page, NO_IMPLEMENTATION)
    assert page.workers[-1].url.startswith(f"blob:{origin}/")


def test_from_a_paste_to_the_fix_and_its_cause_and_back(page):
    page.evaluate("text => navigator.clipboard.writeText(text)", WORKSPACE.decode())
    page.focus("#query")
    page.keyboard.press("ControlOrMeta+V")
    page.keyboard.press("Enter")
    page.wait_for_selector("#diagnosis h3 a:focus")
    assert faults_on_desktop_and_phone(page) == []
    assert len(set(page.eval_on_selector_all("#diagnosis .fix code span", HEIGHTS))) == 1, "an option is broken"
    page.click("#diagnosis .fix button")
    page.wait_for_selector("text=Copied")
    assert page.evaluate("navigator.clipboard.readText()") == "trtexec --onnx=att.onnx --memPoolSize=workspace:4096"
    with page.expect_navigation():
        page.click("#diagnosis h3 a")
    address = urlsplit(page.url)
    assert parse_qs(address.query) == {"tool": ["trtexec"], "release": ["8.5"]}
    assert report_of(WORKSPACE).builds[0].roots[0].cause in page.inner_text(f"#{address.fragment}")
    with page.expect_worker():  # for the next log
        page.go_back()
    assert "The node needs 276 MiB" in page.inner_text("#diagnosis .build")
    page.goto("about:blank")


@pytest.mark.parametrize("broken", ["worker.js", "trtdoc.zip"])
def test_a_failed_load_says_so_and_finds_the_entry(browser, root, origin, broken):
    file = root / "site/diagnose" / broken
    whole = file.read_bytes()
    file.write_bytes(whole[: len(whole) // 2])
    try:
        with browser.new_context() as context:
            page = context.new_page()
            page.goto(f"{origin}/site/")
            paste(page, WORKSPACE.decode())
            assert page.inner_text("#notice").startswith("The diagnosis could not run")
            assert page.get_attribute("#results li", "data-id") == "no-implementation"
    finally:
        file.write_bytes(whole)


def test_from_a_file_it_says_what_is_missing(browser, root):
    with watched_page(browser, root.as_uri()) as page:
        page.goto((root / "site/index.html").as_uri())
        page.set_input_files("#file", LOGS / "trtexec-workspace-4G.log")
        assert page.get_attribute("#results li", "data-id") == "no-implementation"
        assert "Served over HTTP" in page.inner_text("#notice")


def test_a_link_carries_a_jetson_and_leads_to_each_open_cause(kb):
    [build] = report_of(f"[I] Selected Device: Orin\n[I] TensorRT version: 8.6.2\n{NO_IMPLEMENTATION}").builds
    assert choice_of(build).items() >= {"release": "8.6", "platform": "jetson"}.items()
    [finding] = build.roots
    links = links_of(finding, kb)
    assert finding.candidates and len({links[title] for title in finding.candidates}) == len(finding.candidates)


def test_what_the_command_writes(root):
    document = json.loads((root / "output").read_text())
    jsonschema.validate(document, json.loads((paths.PACKAGE / "catalogue.schema.json").read_text()))
    assert document["pyodide"] == runtime.VERSION
    assert "https://example.com/entries/magic-tag.html" in (root / "site/sitemap.xml").read_text()
    licences = (root / "site/diagnose/licences.txt").read_text()
    assert "Mozilla Public License 2.0" in licences and licences.count("Permission is hereby granted") == 2
    with zipfile.ZipFile(root / "site/diagnose/trtdoc.zip") as archive:
        assert os.fsencode(root) not in archive.read("trtdoc/data/kb.sqlite")


def test_the_same_knowledge_gives_the_same_archive(kb):
    assert python_archive(kb) == python_archive(kb)


def test_the_runtime_comes_from_the_cache_or_a_folder_without_npm(root, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    files = runtime.runtime_files()
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    assert runtime.runtime_files(tmp_path) == files and files.keys() == runtime.DIGESTS.keys()
    (tmp_path / "pyodide.asm.wasm").write_bytes(files["pyodide.asm.wasm"][:-1])
    with pytest.raises(TrtdocError, match=r"pyodide\.asm\.wasm: its digest is not that of"):
        runtime.runtime_files(tmp_path)
    with pytest.raises(TrtdocError, match="no such file or directory; --pyodide takes the folder"):
        runtime.runtime_files(tmp_path / "nowhere")


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for npm is a shell script")
@pytest.mark.parametrize(
    ("npm", "said"),
    [
        (None, "npm, which is not on PATH"),
        ("echo other > pyodide.tgz", "has the digest"),
        ("printf 'npm error code E404\\nnpm error 404 Not Found - GET x\\n' >&2; exit 1", r"\(404 Not Found - GET x\)"),
    ],
)
def test_a_runtime_that_cannot_be_had_is_a_clear_error(tmp_path, monkeypatch, npm, said):
    damaged = tmp_path / f"pyodide-{runtime.VERSION}.tgz"
    damaged.write_bytes(b"cut short")
    if npm:
        (tmp_path / "npm").write_text(f"#!/bin/sh\n{npm}\n")
        (tmp_path / "npm").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("TRTDOC_CACHE", str(tmp_path))
    with pytest.raises(TrtdocError, match=f"{said}.*--pyodide"):
        runtime.runtime_files()
    assert damaged.read_bytes() == b"cut short"
