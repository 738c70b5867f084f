import gzip
import random
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from browser import accessibility_faults, chromium, watched_page
from queries import QUERIES
from site_team import MARKUP, team_only, write_team
from trtdoc.catalogue import write_catalogue
from trtdoc.diagnosis.lookups.references import named_in, references
from trtdoc.knowledge.base import open_knowledge

LOGS = Path(__file__).parents[1] / "logs"
PHONE = {"width": 360, "height": 740}
JAMMED = "[01/02/2025-10:00:00] [E] [TRT] The widget press jammed at station 12"
# A change of filter searches at once, where typing waits for a pause.
SEARCH = """texts => texts.map(text => {
    document.getElementById("query").value = text;
    document.getElementById("area").dispatchEvent(new Event("change"));
    return [...document.querySelectorAll("#results li:not(:has(.guess))")].map(row => row.dataset.id);
})"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The shipped site in `whole`, and a team's in `small`."""
    root = tmp_path_factory.mktemp("sites")
    write_catalogue(open_knowledge(), root / "whole")
    write_catalogue(team_only(write_team(root / "team")), root / "small")
    return root


@pytest.fixture
def page(browser, folder):
    with watched_page(browser, folder.as_uri(), permissions=["clipboard-read", "clipboard-write"]) as opened:
        opened.goto(f"{folder.as_uri()}/small/index.html")
        yield opened


@pytest.fixture(scope="module")
def search(browser, folder):
    with watched_page(browser, folder.as_uri()) as page:

        def run(site, *texts):
            if f"/{site}/index.html" not in page.url:
                page.goto(f"{folder.as_uri()}/{site}/index.html")
            return page.evaluate(SEARCH, list(texts))

        yield run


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
def test_what_a_search_finds(search, text, found):
    assert search("small", text) == [found]


def test_the_shipped_examples_find_their_own_entries(search):
    """`trtdoc kb lint` holds `explain` to the same examples, so this keeps the two matchers together."""
    examples = [(entry.id, text) for entry in open_knowledge().entries() for text in entry.examples]
    found = search("whole", *(text for _, text in examples))
    missed = [(name, text) for (name, text), ids in zip(examples, found, strict=True) if ids[:1] != [name]]
    # The browser does not match fuzzily.
    assert len(missed) <= len(examples) // 100, missed


def test_the_page_ranks_typed_words_as_the_command_does(page, folder, kb):
    chance = random.Random(0)
    titles = [entry.title.split()[-3:] for entry in chance.sample(kb.entries(), 40)]
    slipped = ["".join(char for char in " ".join(words) if chance.random() > 0.1) for words in titles]
    texts, keyed = [*QUERIES, *slipped, "my RTX 4090 and --workspace", "Shape num_bindings constructor"], references(kb)
    page.goto(f"{folder.as_uri()}/whole/index.html")
    found = page.evaluate(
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


def test_the_index_opens_on_common_failures_and_a_search_leads_to_a_reference_row(page, folder):
    page.goto(f"{folder.as_uri()}/whole/index.html")
    assert page.get_attribute("#browse li", "data-id") == "no-implementation"
    page.fill("#query", "gridsampel")
    assert results(page)[0].startswith("grid-sample") and "Read as: grid sample" in page.inner_text("#status")
    page.click("#references a")
    assert page.url.endswith("reference/operators.html?q=GridSample")


def test_a_pasted_log_leads_to_its_entry_and_back(page, folder):
    page.goto(f"{folder.as_uri()}/whole/index.html")
    paste(page, (LOGS / "trtexec-workspace-4G.log").read_text())
    assert results(page)[0] == "no-implementation"
    assert page.inner_text("#results .why").startswith("Line 100 ")
    page.click("#results a")
    assert page.inner_text("h1") == "Could not find any implementation for node <node>"
    page.go_back()
    assert results(page)[0] == "no-implementation"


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


@pytest.mark.parametrize(
    "options",
    [{"color_scheme": "light"}, {"color_scheme": "dark", "viewport": PHONE}],
    ids=["desktop-light", "phone-dark"],
)
def test_pages_are_accessible_and_fit_the_screen(browser, folder, options):
    paths = (
        "small/index.html", "small/entries/press-jammed.html", "whole/entries/workspace-too-small.html", "small/reference.html",
        "whole/reference/error_codes.html", "small/reference/operators.html", "small/reference/trtexec_options.html",
    )  # fmt: skip
    with watched_page(browser, folder.as_uri(), **options) as page:
        for path in paths:
            page.goto(f"{folder.as_uri()}/{path}")
            assert accessibility_faults(page) == [], path
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
        page.goto(f"{folder.as_uri()}/whole/index.html")
        page.fill("#query", (LOGS / "trtexec-workspace-4G.log").read_text())
        assert results(page)
        assert accessibility_faults(page) == []
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
