import os
import posixpath
import subprocess
import sys
from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

import pytest

from site_team import EXCERPT, MARKUP, team_only, write_team
from trtdoc.catalogue.conditions import describe
from trtdoc.catalogue.folder import MANIFEST
from trtdoc.catalogue.pages import render_site
from trtdoc.catalogue.prose import message_text
from trtdoc.errors import TrtdocError
from trtdoc.knowledge.base import open_knowledge
from trtdoc.knowledge.templates import FieldWords


class Page(HTMLParser):
    def __init__(self, data):
        super().__init__()
        self.tags, self._texts = [], []
        self.feed(data.decode())
        self.text = " ".join("".join(self._texts).split())
        self.ids = [attributes["id"] for _, attributes in self.tags if "id" in attributes]

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self._texts.append(data)


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    return write_team(tmp_path_factory.mktemp("team"))


@pytest.fixture(scope="module")
def kb(team):
    return open_knowledge([team])


@pytest.fixture(scope="module")
def files(kb):
    return render_site(kb)


@pytest.fixture(scope="module")
def pages(files):
    return {path: Page(data) for path, data in files.items() if path.endswith(".html")}


def test_every_entry_and_table_has_a_page_that_an_index_links(kb, pages):
    def linked(path):
        return {attributes["href"] for tag, attributes in pages[path].tags if tag == "a"}

    assert {f"entries/{name}.html" for name in kb.ids()} <= linked("index.html") & pages.keys()
    assert {f"reference/{name}.html" for name in kb.table_names()} <= linked("reference.html") & pages.keys()


def test_no_link_is_dead_or_absolute_and_nothing_loads_from_outside(files, pages):
    assets = {path for path in files if path.startswith("assets/")}
    for path, page in pages.items():
        assert len(page.ids) == len(set(page.ids)), path
        for tag, attributes in page.tags:
            address = urlsplit(attributes.get("href") or attributes.get("src") or "")
            if address.scheme or address.netloc:
                assert tag == "a" and address.scheme in ("http", "https"), (path, address)
                continue
            target = posixpath.normpath(posixpath.join(path, "..", unquote(address.path))) if address.path else path
            assert target in pages or target in assets, (path, address)
            assert not address.fragment or address.fragment in pages[target].ids, (path, address)


@pytest.mark.parametrize(
    "said",
    [
        "widget press jammed at station <station> – The widget press jammed",
        "Not from a log: the message as its source code spells it",
        "How to tell: a line of the log has wanted … bytes, and the workspace limit is less than the wanted, and the build asks for FP16 or INT8.",
        "it ignores the G in 4G and sets 4 MiB.",
        "The press is old It creaks.",
        "TensorRT 8.4 and later --memPoolSize=workspace:4096",
        "--pool-limit workspace:",
        "config.set_memory_pool_limit(",
        f"on TensorRT 8.5.2, Test GPU {EXCERPT}",
        "Reported example/press#12",
        "Advice that does not work Kick it It kicks back.",
        "7.0 to 8.6. Reproduced on 8.5.2",
        "Related The press gave up",
    ],
)
def test_an_entrys_page_says(pages, said):
    assert said in pages["entries/press-jammed.html"].text


def test_a_fix_is_spelled_only_for_the_releases_of_its_cause(pages):
    fix = pages["entries/press-jammed.html"].text.rpartition("Give the old press more room")[2]
    assert "TensorRT 7.0 to 8.2 --workspace=4096" in fix
    assert "--memPoolSize" not in fix


@pytest.mark.parametrize("path", ["entries/markup.html", "index.html", "reference/index.html", "reference.html"])
def test_a_teams_text_stays_text(pages, path):
    page = pages[path]
    assert MARKUP in page.text
    assert "\u202e" not in page.text
    assert "marquee" not in dict(page.tags)
    assert not [name for _, attributes in page.tags for name in attributes if name.startswith("on")]


def test_the_reference_pages_are_arranged_by_release(pages):
    operators = pages["reference/operators.html"].text
    assert (
        operators.index("From TensorRT 8.6")
        < operators.index("LayerNormalization8.617")
        < operators.index("From TensorRT 8.5")
    )
    options = pages["reference/trtexec_options.html"].text
    assert "--buildOnly7.0 to 9.3Replaced by --skipInference." in options
    assert "--memPoolSize8.4 and laterBefore 8.4, --workspace did this job." in options
    assert "--buildOnly" in options.partition("Gone after 9.3:")[2].partition("New:")[0]
    assert "../entries/no-implementation.html" in [
        found.get("href") for _, found in pages["reference/error_codes.html"].tags
    ]


def test_a_teams_table_of_its_own_name_is_shown_as_it_is(tmp_path):
    (write_team(tmp_path) / "tables/paints.toml").write_text('rows = [{ colour = "mauve" }]')
    assert "Colour mauve" in Page(render_site(team_only(tmp_path))["reference/paints.html"]).text


def test_a_base_url_adds_a_sitemap_of_the_pages_without_redirects(team):
    kb, base = team_only(team), "https://example.com/a&b"
    assert "sitemap.xml" not in render_site(kb)
    files = render_site(kb, base)
    listed = {url[0].text for url in ElementTree.fromstring(files["sitemap.xml"])}
    pages = {path for path in files if path.endswith(".html")} - {"index.html", "entries/old-press.html"}
    assert listed == {f"{base}/{path}" for path in ("", *pages)}
    canonical = ("link", {"rel": "canonical", "href": f"{base}/entries/press-jammed.html"})
    assert canonical in Page(files["entries/press-jammed.html"]).tags
    assert canonical in Page(files["entries/old-press.html"]).tags


@pytest.mark.parametrize(
    "address", ["", "example.com", "javascript:alert(1)", "https://example.com/?a", 'https://a/"b']
)
def test_a_base_url_must_be_an_address(kb, address):
    with pytest.raises(TrtdocError, match="--base-url"):
        render_site(kb, address)


def test_another_run_gives_the_same_bytes(team, files, tmp_path):
    command = [sys.executable, "-m", "trtdoc", "catalogue", tmp_path, "--kb", team]
    subprocess.run(command, check=True, env=os.environ | {"PYTHONHASHSEED": "1"})
    written = (path for path in tmp_path.rglob("*") if path.is_file() and path.name != MANIFEST)
    assert {path.relative_to(tmp_path).as_posix(): path.read_bytes() for path in written} == files


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("{}Conv{}: bad {size:int}", "Conv…: bad <size>"),
        ("set {{a}} of  {}", "set {a} of"),
        ("{op:word} failed", "<op> failed"),
    ],
)
def test_a_signature_reads_as_a_message(source, text):
    assert message_text(source) == text


@pytest.mark.parametrize(
    ("when", "words"),
    [
        ({"tensorrt": ["<8.4", "10.0+", "rtx"]}, "the release is older than 8.4, 10.0 and later or TensorRT-RTX"),
        (
            {"not_log": ["out of memory"], "failed": False},
            "no line has out of memory, and no other error failed the build",
        ),
        (
            {"field": {"op": ["If", "Loop"]}, "platform": ["jetson"]},
            "it runs on a Jetson, and the operator is If or Loop",
        ),
        (
            {"command": ["--uff=*"], "field": {"op": ["Range_[0-9]*"]}},
            "the command has --uff=…, and the operator is Range_…",
        ),
        ({"compare": ["opset >= 17"]}, "the model's opset is at least 17"),
        ({"unseen": ["press-warm"], "tool": ["cpp"]}, "the log does not show The press is warm, and the tool is C++"),
    ],
)
def test_a_condition_reads_as_words(kb, when, words):
    entries = {"press-warm": kb.entry("press-warm")}
    assert describe(when, entries, FieldWords(kb.rows("field_words"))).striptags() == words
