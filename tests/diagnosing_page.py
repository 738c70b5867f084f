"""Drives the catalogue's diagnosis in a browser, for the tests and for benchmarks/page_diagnosis.py."""

import json
import re
import threading
from collections import Counter
from contextlib import closing, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from trtdoc.catalogue.diagnosing.rows import WIDTH
from trtdoc.diagnosis.analysis import diagnose
from trtdoc.knowledge.base import open_knowledge
from trtdoc.output.text import render_text

# Gives the seconds until the page shows a diagnosis.
PASTE = """text => new Promise((done) => {
    const [clipboardData, shown, began] = [new DataTransfer(), document.getElementById("diagnosis"), performance.now()];
    clipboardData.setData("text/plain", text);
    document.getElementById("query").dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
    const check = () => shown.hidden && document.getElementById("notice").hidden ? setTimeout(check, 5) : done((performance.now() - began) / 1000);
    check();
})"""
REPORT = """() => new Promise((done) => {
    const details = document.querySelector("#diagnosis .json");
    details.addEventListener("toggle", () => { done(details.querySelector("code").textContent); details.open = false; }, { once: true });
    details.open = true;
})"""


class PlainServer(SimpleHTTPRequestHandler):
    """Like an old web server, it knows no type for WebAssembly or for modules."""

    extensions_map = {".wasm": "application/octet-stream", ".mjs": "application/octet-stream"}

    def log_message(self, *_):
        pass


@contextmanager
def served(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(PlainServer, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def paste(page, text):
    return page.evaluate(PASTE, text)


def choose(page, file):
    page.set_input_files("#file", file)
    page.wait_for_selector("#diagnosis > *")


def report_in(page):
    [report] = json.loads(page.evaluate(REPORT))["logs"]
    return report


def words(text):
    return Counter(re.findall(r"\w+", text.lower()))


def differences(page, log, report, folders=()):
    """Between the page and the `report` of the bytes `log`; and between its words and those in a terminal."""
    ours = report_in(page)
    found = [
        f"{key}: {str(ours.get(key))[:300]} in the page" for key in ours | report if ours.get(key) != report.get(key)
    ]
    kb = open_knowledge(folders)
    with closing(kb.db):
        printed = render_text(diagnose([log], kb, report["path"]), width=WIDTH)
    shown = " ".join(page.locator("#diagnosis > :is(.callout, .builds)").all_inner_texts())
    if missing := words(printed) - words(shown):
        found.append(f"the page lacks the words {list(missing)[:20]}")
    return found
