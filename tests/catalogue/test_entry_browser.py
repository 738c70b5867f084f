"""Entry and reference pages in Chromium."""

import hashlib
import re
from urllib.parse import urlsplit

import pytest

from browser import faults_on_desktop_and_phone, watched_page
from trtdoc import paths
from trtdoc.catalogue.folder import update_folder
from trtdoc.catalogue.names import row_address, table_path
from trtdoc.catalogue.pages import render_site
from trtdoc.knowledge.base import KnowledgeBase
from trtdoc.knowledge.compiler import gather, in_memory

KEPT = ("no-implementation", "unsupported-gpu", "magic-tag", "workspace-too-small")
LONG = "entries/no-implementation.html"
# Shows each table's page in turn, and gives those in which a cell reaches past the sheet.
CUT_OFF = """pages => Object.keys(pages).filter(name => {
    const right = element => element.getBoundingClientRect().right;
    document.body.replaceWith(new DOMParser().parseFromString(pages[name], "text/html").body);
    const edge = right(document.querySelector(".sheet"));
    return [...document.querySelectorAll("tbody :is(th, td, code)")].some(cell => right(cell) > edge);
})"""


def knowledge(names):
    content = gather([paths.SHIPPED])
    content.entries = {name: content.entries[name] for name in names}
    return KnowledgeBase(in_memory(content))


@pytest.fixture(scope="module")
def kb():
    return knowledge(KEPT)


@pytest.fixture(scope="module")
def files(kb):
    return render_site(kb)


@pytest.fixture(scope="module")
def site(files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    update_folder(folder, files)
    return folder.as_uri()


@pytest.fixture(scope="module")
def tab(browser, site):
    with watched_page(browser, site) as opened:
        yield opened


@pytest.fixture
def page(tab):
    """The same for each test, since a new one costs more than most of them."""
    yield tab
    tab.evaluate("localStorage.clear()")


def seen(page, selector):
    script = "nodes => nodes.filter(node => node.checkVisibility()).map(node => node.textContent)"
    return page.eval_on_selector_all(selector, script)


def choice(page):
    return [page.input_value(f"#{key}") for key in ("tool", "release", "platform")]


def test_the_choice_decides_the_lines_and_follows_the_reader(page, site):
    page.goto(f"{site}/{LONG}?tool=trtexec&release=10.3.0&platform=jetson#cause-2")
    assert choice(page) == ["trtexec", "10.3", "jetson"]
    assert seen(page, ".paste code") == ["--memPoolSize=workspace:4096"]
    page.select_option("#release", "8.2")
    assert seen(page, ".paste code") == ["--workspace=4096"]
    page.click("#cause-2 [role=tab]:text('Polygraphy')")
    assert seen(page, ".paste code")[0].startswith("--workspace ")
    assert urlsplit(page.url)[3:] == ("tool=polygraphy&release=8.2&platform=jetson", "cause-2")
    with page.expect_navigation():
        page.click("aside a[href*=workspace-too-small]")
    assert "release=8.2" in page.url
    page.goto(f"{site}/entries/magic-tag.html")
    assert choice(page) == ["polygraphy", "8.2", "jetson"]
    page.goto(f"{site}/entries/magic-tag.html?release=8.3&tool=nonsense")
    assert choice(page) == ["", "8.2", ""]


def test_what_is_put_away_can_be_shown_and_a_linked_cause_always_is(page, site):
    page.goto(f"{site}/entries/unsupported-gpu.html?release=10.3")
    assert seen(page, ".order:not(.myths *)") == []
    assert not [title for title in seen(page, "h3") if title.startswith("Ada")]
    assert page.inner_text("#reader [role=status]").startswith("1 cause")
    page.click("text=Show all")
    assert len(seen(page, "h3")) == 8
    page.click("#reader button")
    page.evaluate("location.hash = 'cause-4'")
    page.wait_for_selector("#cause-4[open] #not-yours")
    page.click("#cause-5 > summary")
    assert seen(page, "#cause-5 .order")[0].startswith("Upgrade to TensorRT 10.8")


def test_without_scripts_the_linked_cause_is_open_and_on_paper_all_are(browser, site):
    with watched_page(browser, site, java_script_enabled=False) as page:
        page.goto(f"{site}/entries/unsupported-gpu.html#cause-5")
        assert "Upgrade to TensorRT 10.8" in page.inner_text("article")
        assert "Go back to TensorRT 8.5" not in page.inner_text("article")
        page.emulate_media(media="print")
        assert "Go back to TensorRT 8.5" in page.inner_text("article")


def test_finding_text_opens_its_cause(page, site):
    """A link to text reveals what holds it just as the browser's Find does, which a test cannot press."""
    page.goto(f"{site}/entries/unsupported-gpu.html#:~:text=the%20last%20with%20Volta")
    assert page.wait_for_selector(".cause[open]").get_attribute("id") == "cause-3"


@pytest.mark.parametrize(
    ("table", "name", "first"),
    [
        ("gpus", "4090", "Ada Lovelace"),
        ("gpus", "NVIDIA GeForce RTX 5070 Ti", "Blackwell"),
        ("operators", "Conv", "Conv"),
        ("foreign_operators", "MMCVRoiAlignSomething", "MMCV…"),
        ("trtexec_options", "--workspace", "--workspace"),
        ("python_names", "ICudaEngine.num_bindings", "ICudaEngine"),
        ("cpp_names", "IBuilder::buildCudaEngine()", "IBuilder"),
    ],
)
def test_a_rows_address_shows_that_row(page, site, table, name, first):
    page.goto(f"{site}/{row_address(table, name)}")
    assert seen(page, "th[scope=row]") == [first]


def test_a_filter_survives_a_reload_and_can_be_loosened(page, site):
    page.goto(f"{site}/reference/operators.html")
    page.fill("#narrow", "conv")
    page.reload()
    assert seen(page, "th[scope=row]") == ["Conv"]
    page.click(".narrow button")
    assert "ConvTranspose" in seen(page, "th[scope=row]")


def test_no_column_is_cut_off(page, kb, files, site):
    page.goto(f"{site}/reference.html")
    pages = {name: re.sub("<img.*?>", "", files[table_path(name)].decode()) for name in kb.table_names()}
    for width in (360, 900):
        page.set_viewport_size({"width": width, "height": 740})
        assert page.evaluate(CUT_OFF, pages) == [], width


@pytest.mark.parametrize(
    "path", [f"{LONG}?tool=trtexec&release=8.6&platform=jetson#cause-5", "reference/gpus.html?q=rtx"]
)
def test_pages_for_a_reader_are_accessible(page, site, path):
    page.goto(f"{site}/{path}")
    assert faults_on_desktop_and_phone(page) == []


def test_an_assets_address_has_a_digest_of_its_content(files):
    pages = "".join(files[path].decode() for path in (LONG, "reference.html", "reference/gpus.html"))
    for path, version in set(re.findall(r'(assets/[\w.]+)([^"]*)"', pages)):
        assert version == f"?v={hashlib.sha256(files[path]).hexdigest()[:10]}"
    assert "assets/entry.js" in pages
