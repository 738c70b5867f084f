import gzip
import random
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from browser import faults_on_desktop_and_phone, watched_page
from queries import QUERIES
from site_team import MARKUP, team_only, write_team
from trtdoc.catalogue import write_catalogue
from trtdoc.catalogue.folder import update_folder
from trtdoc.diagnosis.lookups.references import named_in, references

LOGS = Path(__file__).parents[1] / "logs"
JAMMED = "[01/02/2025-10:00:00] [E] [TRT] The widget press jammed at station 12"
# A change of filter searches at once, where typing waits for a pause.
SEARCH = """text => {
    document.getElementById("query").value = text;
    document.getElementById("area").dispatchEvent(new Event("change"));
    return [...document.querySelectorAll("#results li:not(:has(.guess))")].map(row => row.dataset.id);
}"""
FIRST_MATCHES = """texts => {
    const matcher = new Signatures.Matcher(ENTRIES);
    return texts.map(text => Logs.read(text, matcher).found[0]?.entry.id);
}"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory, shipped_site):
    """The shipped site in `whole`, and a team's in `small`."""
    root = tmp_path_factory.mktemp("sites")
    update_folder(root / "whole", shipped_site)
    write_catalogue(team_only(write_team(root / "team")), root / "small")
    return root


@pytest.fixture(scope="module")
def index(browser, folder):
    """Gives a site's index in the one page that it keeps, since opening one costs more than most tests."""
    with watched_page(browser, folder.as_uri(), permissions=["clipboard-read", "clipboard-write"]) as page:

        def opened(site):
            if f"/{site}/index.html" not in page.url:
                page.goto(f"{folder.as_uri()}/{site}/index.html")
            page.dispatch_event("#clear", "click")
            return page

        yield opened


@pytest.fixture
def page(index):
    return index("small")


@pytest.fixture
def whole(index):
    return index("whole")


def results(page):
    page.wait_for_selector("#status:not(:empty)")
    return page.eval_on_selector_all("#results li", "rows => rows.map(row => row.dataset.id)")


def paste(page, text):
    page.focus("#query")
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    page.keyboard.press("ControlOrMeta+V")


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (JAMMED, ["press-jammed"]),
        ("\x1b[31mWIDGET  press\x1b[0m\tjammed at station 1\r\n", ["press-jammed"]),
        ("[E] the widget press jam\nmed at station 1", ["press-jammed"]),
        ("[E] the widget press\n[E] jammed at station 1", []),
        ("[E] the widget press jammed at station seven\nbye", []),
        ("[E] widget conveyor belt slipped off roller 35\nbye", []),
        ("[E] ERROR: a.cpp:1 In function pressWidget:\n[6] Assertion failed: oiled", ["press-jammed"]),
        (
            "In node 3 with name: /a and operator: P (pressWidget): INVALID_NODE: Assertion failed: oiled",
            ["press-jammed"],
        ),
        ("[E] ERROR: a.cpp:1 In function other:\n[6] Assertion failed: oiled", []),
        ("terminate called after throwing an instance of 'widget::Jam'\n  what():  stuck fast", ["press-jammed"]),
        (f"[V] no widgets arrive\n{JAMMED}", ["press-jammed"]),
        (f"[W] no widgets arrive\n{JAMMED}", ["press-jammed", "press-starved"]),
        (f"[E] no widgets arrive\n{JAMMED}", ["press-starved", "press-jammed"]),
        ("[E] no widgets arrive\n[E] widget conveyor belt slipped off roller 3", ["press-belt", "press-starved"]),
        (
            f"[W] widget press runs warm\n[E] widget line has stopped\n[E] widget fault\n{JAMMED}",
            ["press-jammed", "press-fault", "press-gave-up", "press-warm"],
        ),
        (f"[W] widget press runs warm after: {JAMMED[31:]}\nbye", ["press-warm", "press-jammed"]),
        ("lubric", ["press-jammed"]),
        ("slipped belts", ["press-belt"]),
        ("belt 4711", ["press-belt"]),
        ("old-press", ["press-jammed"]),
        ("(*[\\", []),
    ],
)
def test_what_a_search_finds(page, text, found):
    assert page.evaluate(SEARCH, text) == found


def test_the_shipped_examples_find_their_own_entries(whole, kb):
    """`trtdoc kb lint` holds `explain` to the same examples, so this keeps the two matchers together."""
    examples = [(entry.id, text) for entry in kb.entries() for text in entry.examples]
    found = whole.evaluate(FIRST_MATCHES, [text for _, text in examples])
    missed = [(name, text) for (name, text), first in zip(examples, found, strict=True) if first != name]
    # The browser does not match fuzzily.
    assert len(missed) <= len(examples) // 100, missed


def test_the_page_ranks_typed_words_as_the_command_does(whole, kb):
    chance = random.Random(0)
    titles = [entry.title.split()[-3:] for entry in chance.sample(kb.entries(), 40)]
    slipped = ["".join(char for char in " ".join(words) if chance.random() > 0.1) for words in titles]
    texts, keyed = [*QUERIES, *slipped, "my RTX 4090 and --workspace", "Shape num_bindings constructor"], references(kb)
    found = whole.evaluate(
        """texts => {
            const index = new Words.Index(ENTRIES);
            return texts.map(text => [index.search(text), Words.references(text)]).map(([found, rows]) =>
                [found.hits.map(hit => [hit.entry.id, hit.lacks]), found.readAs, rows.map(row => [row.name, row.says])]);
        }""",
        texts,
    )
    for text, (hits, read_as, rows) in zip(texts, found, strict=True):
        assert (list(map(tuple, hits)), read_as) == kb.index.search(text), text
        assert rows == [[row.name, row.says] for row in named_in(text, keyed)], text


def test_a_pasted_log_leads_to_its_entry_and_back(whole):
    paste(whole, (LOGS / "trtexec-workspace-4G.log").read_text())
    assert results(whole)[0] == "no-implementation"
    assert whole.inner_text("#results .why").startswith("Line 100 ")
    whole.click("#results a")
    assert whole.inner_text("h1") == "Could not find any implementation for node <node>"
    whole.go_back()
    assert results(whole)[0] == "no-implementation"


def test_the_index_opens_on_common_failures_and_a_search_leads_to_a_reference_row(whole):
    assert whole.get_attribute("#browse li", "data-id") == "no-implementation"
    whole.fill("#query", "gridsampel")
    assert results(whole)[0].startswith("grid-sample")
    assert "Readas:gridsample" in whole.inner_text("#status").replace(" ", "")
    whole.select_option("#release", "8.2")
    whole.click("#references a")
    assert whole.url.endswith("reference/operators.html?q=GridSample&release=8.2")


def test_a_long_log_is_read_without_being_shown(page):
    log = gzip.decompress((LOGS / "trtexec-verbose.log.gz").read_bytes()).decode()
    paste(page, f"{log}\n{JAMMED}")
    assert results(page) == ["press-jammed"]
    assert page.input_value("#query") == ""
    page.click("#clear")
    assert page.is_visible("#browse")


@pytest.mark.parametrize(
    "text", ["[E] [TRT] conveyor belt of the widget has slipped off its roller", "belt slipped badly"]
)
def test_a_close_wording_is_not_passed_off_as_a_match(page, text):
    page.fill("#query", text)
    assert results(page) == ["press-belt"]
    assert page.inner_text("#status").startswith("No entry matches in full.")
    assert page.inner_text("#results .why").startswith(("Not a match.", "Lacks: badly"))


def test_filters(page):
    def filtered(**chosen):
        for name, label in chosen.items():
            page.select_option(f"#{name}", label=label)
        found = results(page)
        page.click("#clear")
        return found

    team = set(filtered(area="Team"))
    assert "markup" not in team and len(team) == 6
    assert filtered(severity="Warning") == ["press-warm"]
    assert filtered(tool="Triton")[0] == filtered(release="8.6")[0] == "press-jammed"
    for other in ({"tool": "trtexec"}, {"release": "10.0"}, {"release": "RTX"}):
        assert set(filtered(area="Team", **other)) == team - {"press-jammed"}
    page.fill("#query", JAMMED)
    page.select_option("#severity", "warning")
    assert page.inner_text("#status") == "No entry matches. The filters hide 1."


def test_a_keyboard_searches_switches_tabs_and_copies(page):
    page.locator("#query").blur()
    page.keyboard.press("/")
    page.keyboard.type("jammed")
    page.keyboard.press("Enter")
    # On a slow machine the page's own first update comes this late, and must not take the focus away.
    page.evaluate("() => new Promise((done) => { dispatchEvent(new Event('pageshow')); setTimeout(done); })")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    shown = page.locator("#cause-1 [role=tabpanel]:visible")
    assert shown.locator("code").first.inner_text() == "--memPoolSize=workspace:4096"
    page.focus("#cause-1 [aria-selected=true]")
    for key in ("ArrowLeft", "Tab", "Enter"):
        page.keyboard.press(key)
    page.wait_for_selector("text=Copied")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.startswith("config.set_memory_pool_limit(") and copied == shown.locator("code").first.inner_text()
    page.reload()
    assert page.locator("[aria-selected=true]").all_inner_texts() == ["Python", "Python"]
    page.click("#cause-1 [role=tab]:text('Polygraphy')")
    assert shown.locator("code").first.inner_text().startswith("--pool-limit")


def test_markup_in_an_entry_or_a_log_stays_text(page):
    page.fill("#query", f"[E] {MARKUP}\nbye")
    assert results(page) == ["markup"]
    assert MARKUP in page.inner_text("#results .why")
    assert page.locator("main img, marquee").count() == 0
    page.click("#results a")
    assert page.inner_text("h1") == MARKUP
    assert page.locator("main img, marquee").count() == 0


def test_a_reference_table_is_filtered(page, folder):
    page.goto(f"{folder.as_uri()}/small/reference/operators.html")
    page.fill("#narrow", "layernormal")
    assert page.locator("tbody th:visible").all_inner_texts() == ["From TensorRT 8.6", "LayerNormalization"]


def test_without_scripts_all_is_there_to_read(browser, folder):
    with watched_page(browser, folder.as_uri(), java_script_enabled=False) as page:
        page.goto(f"{folder.as_uri()}/small/index.html")
        assert page.is_hidden("#query")
        page.click("text=The widget press jammed")
        text = page.inner_text("#cause-1")
        assert all(part in text for part in ("--memPoolSize", "--pool-limit", "set_memory_pool_limit"))


def test_it_works_under_a_sub_path_and_a_retired_id_redirects(browser, folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        base = f"http://127.0.0.1:{server.server_port}/small/"
        try:
            with watched_page(browser, base) as page:
                page.goto(f"{base}entries/old-press.html", wait_until="commit")
                page.wait_for_url(f"{base}entries/press-jammed.html")
                with page.expect_navigation():
                    page.click("text=Find an error")
                requests = []
                page.on("request", lambda request: requests.append(request.url))
                page.fill("#query", JAMMED)
                assert results(page) == ["press-jammed"]
                assert [url for url in requests if "icon.svg" not in url] == []
        finally:
            server.shutdown()


def test_pages_are_accessible_and_fit_the_screen(page, folder):
    assert faults_on_desktop_and_phone(page) == []
    paste(page, f"[E] conveyor belt of the widget has slipped off its roller\n[W] widget press runs warm\n{JAMMED}")
    assert results(page) and faults_on_desktop_and_phone(page) == []
    paths = (
        "small/entries/press-jammed.html", "small/reference.html", "whole/reference/error_codes.html",
        "small/reference/operators.html?q=norm", "small/reference/trtexec_options.html?q=plugins",
    )  # fmt: skip
    for path in paths:
        page.goto(f"{folder.as_uri()}/{path}")
        assert faults_on_desktop_and_phone(page) == [], path
