"""What the index keeps in its address and its history, and what its finder says of a log."""

from urllib.parse import parse_qs, urlsplit

import pytest

from browser import watched_page
from site_team import team_only, write_team
from trtdoc.catalogue import write_catalogue

JAMMED = "[E] The widget press jammed at station 12"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("index")
    write_catalogue(team_only(write_team(root / "team")), root / "site")
    return root / "site"


@pytest.fixture
def page(browser, site):
    with watched_page(browser, site.as_uri(), permissions=["clipboard-read", "clipboard-write"]) as opened:
        opened.goto((site / "index.html").as_uri())
        yield opened


def paste(page, text):
    page.focus("#query")
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    page.keyboard.press("ControlOrMeta+V")
    page.wait_for_selector("#status:not(:empty)")


def query_of(address):
    return {key: value for key, [value] in parse_qs(urlsplit(address).query).items()}


def test_a_typed_search_and_its_filters_can_be_shared(page, browser, site):
    page.type("#query", "press jammed")
    chosen = {"tool": "triton", "release": "8.6", "platform": "jetson"}
    for name, value in (chosen | {"severity": "error"}).items():
        page.select_option(f"#{name}", value)
    assert query_of(page.url) == {"q": "press jammed", "severity": "error", **chosen}
    with watched_page(browser, site.as_uri()) as other:
        other.goto(page.url)
        assert (other.input_value("#query"), other.input_value("#severity")) == ("press jammed", "error")
        link = other.get_attribute("#results a", "href")
        assert "entries/press-jammed.html" in link and query_of(link) == chosen


@pytest.mark.parametrize("text", ["jammed", JAMMED, "[I] waiting\n" * 30_000 + JAMMED], ids=["word", "line", "large"])
def test_a_paste_stays_out_of_the_address_and_survives_back(page, text):
    page.type("#query", "belt")
    page.wait_for_url("**q=belt")
    page.keyboard.press("ControlOrMeta+A")
    paste(page, text)
    page.keyboard.press("Enter")
    page.wait_for_selector("#results li[data-id=press-jammed] a:focus")
    assert query_of(page.url) == {}
    with page.expect_navigation():
        page.keyboard.press("Enter")
    for come_back in (page.go_back, page.reload):
        come_back()
        assert page.get_attribute("#results li", "data-id") == "press-jammed"
        assert query_of(page.url) == {}


def test_an_edited_log_is_still_a_log_until_it_is_replaced(page):
    paste(page, JAMMED)
    page.keyboard.type("3")
    page.keyboard.press("Enter")
    assert page.input_value("#query") == f"{JAMMED}3" and query_of(page.url) == {}
    page.focus("#query")
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.type("belt")
    page.wait_for_url("**q=belt")


def test_the_finder_claims_no_cause(page):
    paste(page, f"{JAMMED}\nbye")
    assert "the entry, not the cause" in page.inner_text("#status")
    for passed in ("[W] widget press runs warm\nbye", f"{JAMMED}\n&&&& PASSED TensorRT.trtexec # trtexec"):
        paste(page, passed)
        assert "1 entry in this log" in page.inner_text("#status") and "cause" not in page.inner_text("#status")


def test_a_results_text_can_be_selected(page):
    paste(page, f"{JAMMED}\nbye")
    page.click("#results .why", click_count=3)
    assert JAMMED in page.evaluate("getSelection().toString()")
