"""What the whole site shows to each reader, read from its markup."""

import re
from functools import cache
from html.parser import HTMLParser
from itertools import product

import pytest

from site_team import team_only, write_team
from trtdoc.authoring.lint import faults_of
from trtdoc.builds.facts import Facts
from trtdoc.catalogue.names import PLATFORMS, numbered_causes
from trtdoc.catalogue.pages import render_site
from trtdoc.catalogue.readers import Readers, every_release
from trtdoc.knowledge.base import open_knowledge
from trtdoc.knowledge.templates import FieldWords
from trtdoc.versions import Version

HOLE = re.compile(r"<[a-z]\w*>|\{[a-z]\w*(\|bytes)?\}")
TWINS = """
title = "Twins"
signatures = ["widget twins found"]
explanation = "There are two."
examples = ["widget twins found"]
[[causes]]
title = "The same"
remedies = [{ kind = "fix-code", summary = "Use {widget_name}", python = "std::vector<float> v; // {node}", evidence = "inferred" }]
[[causes]]
title = "The same"
"""


class Node:
    def __init__(self, tag="", attributes=(), parent=None):
        self.tag, self.attributes, self.parent, self.children = tag, dict(attributes), parent, []
        self.marks = {tag, *(f".{name}" for name in self.attributes.get("class", "").split())}

    def all(self, mark):
        for child in self.children:
            if isinstance(child, Node):
                yield from [child] if mark in child.marks else []
                yield from child.all(mark)

    def ancestry(self):
        return [self, *self.parent.ancestry()] if self.parent else []

    @property
    def text(self):
        return "".join(child if isinstance(child, str) else child.text for child in self.children)

    def is_for(self, **reader):
        limits = [node.attributes["data-for"] for node in self.ancestry() if "data-for" in node.attributes]
        return all(admits(limit, **reader) for limit in limits)


class Tree(HTMLParser):
    def __init__(self, data):
        super().__init__()
        self.root = self.node = Node()
        self.feed(data.decode().partition("</header>")[2])

    def handle_starttag(self, tag, attributes):
        node = Node(tag, attributes, self.node)
        self.node.children.append(node)
        if tag not in ("br", "input"):
            self.node = node

    def handle_endtag(self, tag):
        self.node = self.node.parent or self.node

    def handle_data(self, data):
        self.node.children.append(data)


@cache
def admits(limit, **reader):
    def passes(test):
        key, negated, names = re.fullmatch(r"(\w+)(!?)=(.*)", test).groups()
        if key not in reader:
            return True
        holds = Version.parse(reader[key]).within if key == "release" else reader[key].__eq__
        return any(map(holds, names.split(","))) != bool(negated)

    return any(all(map(passes, alternative.split(";"))) for alternative in limit.split())


@pytest.fixture(scope="module")
def kb():
    return open_knowledge()


@pytest.fixture(scope="module")
def site(shipped_site):
    files = shipped_site.items()
    return {path: Tree(data).root for path, data in files if path.startswith(("entries/", "reference/"))}


@pytest.fixture(scope="module")
def entries(kb, site):
    return {name: site[f"entries/{name}.html"] for name in kb.ids()}


def shown(page, mark, **reader):
    return [node.text.strip() for node in page.all(mark) if node.is_for(**reader)]


def test_no_reader_is_given_an_option_that_their_trtexec_lacks(kb, entries):
    panels = [panel for page in entries.values() for panel in page.all(".panel")]
    lines = [line for panel in panels if panel.attributes["data-tool"] == "trtexec" for line in panel.all(".paste")]
    lines += [line for page in entries.values() for line in page.all(".paste") if line.text.startswith("trtexec ")]
    offered = set()
    for line, release in product(lines, every_release(kb.rows)[1:]):
        if line.is_for(tool="trtexec", release=str(release)):
            offered |= {(option, release) for option in re.findall(r"(?<![\w-])--\w+", line.text)}
    assert {("--workspace", Version((8, 2))), ("--memPoolSize", Version((10, 3)))} <= offered
    assert {(option, str(at)) for option, at in offered if not Facts(at, kb.rows).has_option(option)} == set()


def test_a_fix_with_lines_has_one_form_of_them_for_each_reader(kb, entries):
    releases = [str(release) for release in every_release(kb.rows)[1:]]
    for name, page in entries.items():
        for tabs, tool, release in product(page.all(".tabs"), ("trtexec", "python"), releases):
            if tabs.is_for(tool=tool, release=release):
                forms = [shown(panel, ".lines", release=release) for panel in tabs.all(".panel")]
                has_command = any(lines.parent is tabs.parent for lines in tabs.parent.all(".lines"))
                assert max(map(len, forms)) in ((0, 1) if has_command else (1,)), (name, tool, release)


@pytest.mark.parametrize(
    ("entry", "mark", "words", "given", "spared"),
    [
        ("unsupported-gpu", "h3", "Ada and Hopper", {"release": "8.4"}, {"release": "10.3"}),
        ("unsupported-gpu", ".paste", "pip install", {"platform": "linux"}, {"platform": "jetson"}),
        ("no-implementation", "h3", "Ultralytics", {"tool": "ultralytics"}, {"tool": "trtexec"}),
        ("no-implementation", ".order", "Build in FP16, which", {"release": "10.16"}, {"release": "11.0"}),
        ("no-implementation", ".order", "Move to TensorRT 10", {"release": "8.6"}, {"release": "10.3"}),
        (
            "no-implementation",
            ".order",
            "Move to TensorRT 10",
            {"release": "8.2", "platform": "linux"},
            {"release": "8.2", "platform": "jetson"},
        ),
        ("engine-wrong-gpu", "h3", "this Jetson", {"platform": "jetson"}, {"platform": "windows"}),
        ("tensorrt-library-missing", ".paste", "LD_LIBRARY_PATH", {"platform": "jetson"}, {"platform": "windows"}),
    ],
)
def test_what_cannot_apply_is_put_away(entries, entry, mark, words, given, spared):
    assert words in " ".join(shown(entries[entry], mark, **given))
    assert words not in " ".join(shown(entries[entry], mark, **spared))


def test_every_fix_is_for_somebody(kb, entries):
    releases = [str(release) for release in every_release(kb.rows)]
    for name, page in entries.items():
        for order in page.all(".order"):
            if not any(order.is_for(release=release) for release in releases):
                part = next((node for node in order.ancestry() if ".cause" in node.marks), order.parent)
                assert re.search(r"TensorRT [567]\b|older than 7|not stated in the log", part.text), (name, order.text)


def test_a_set_of_readers_is_written_so_that_it_reads_back(kb):
    readers = Readers(kb.rows)
    when = {"any": [{"tool": ["cpp"], "tensorrt": ["<8.0", "10.3+"]}, {"platform": ["jetson"], "tensorrt": ["8.5.2"]}]}
    audience = readers.may_meet(when)
    assert audience & readers.having(["8.5"]) and not readers.surely_meet(when) & readers.having(["8.5"])
    for tool, release, platform in product(("cpp", "triton"), ("7.0", "8.0", "8.5", "10.2", "10.10", "rtx"), PLATFORMS):
        is_in = audience & readers.having([tool]) & readers.having([release]) & readers.having([platform])
        assert admits(readers.written(audience), tool=tool, release=release, platform=platform) == bool(is_in)


def test_every_cause_has_a_place_and_keeps_its_number(kb, entries):
    for entry in kb.entries():
        placed = {cause.attributes["id"]: next(cause.all("h3")).text for cause in entries[entry.id].all(".cause")}
        titles = {anchor: cause.title.replace("`", "") for anchor, cause in numbered_causes(entry)}
        assert list(placed) == list(titles) and len(set(titles.values())) == len(entry.causes), entry.id
        assert all(placed[anchor].startswith(title) for anchor, title in titles.items())
        from_log = entry.for_readers().causes
        assert tuple(cause for _, cause in numbered_causes(entry))[: len(from_log)] == from_log


def test_a_long_entry_opens_with_no_fix_in_sight(entries):
    long = [page for page in entries.values() if len(list(page.all(".cause"))) > 2]
    assert entries["unsupported-gpu"] in long
    assert not [cause for page in long for cause in page.all(".cause") if "open" in cause.attributes]
    assert "ignores the G in 4G" in " ".join(shown(entries["no-implementation"], ".tell"))


def test_no_sentence_has_a_hole_and_a_line_says_what_to_fill_in(entries):
    for name, page in entries.items():
        for node in (*page.all(".body"), *page.all(".fixes"), *page.all(".myths")):
            for sentence in node.all("p"):
                quoted = sentence.text.startswith(("It is this cause if", "How to tell", "Only if"))
                assert quoted or not HOLE.search(sentence.text), (name, sentence.text)
                assert not quoted or not list(sentence.all("var")), (name, sentence.text)
        for lines in page.all(".lines"):
            assert not re.search(r"<\w+_\w+>", lines.text), (name, lines.text)
            assert list(lines.all(".note")) or not list(lines.all("var")), (name, lines.text)


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("Export at opset {op_opset_before} or lower", "Export at an opset older than the operator"),
        ("`{op}` is odd. Replace `{op}`", "The operator is odd. Replace the operator"),
        ("Oil {press_part}", "Oil the press part"),
    ],
)
def test_a_field_reads_as_words(kb, template, words):
    assert FieldWords(kb.rows("field_words")).text(template) == words


def test_each_phrase_is_in_an_entry_and_each_table_to_look_in_exists(kb):
    entries, rows = list(kb.entries()), kb.rows("field_words")
    text = " ".join(part.summary for entry in entries for part in (*entry.causes, *entry.all_remedies()))
    assert [row["phrase"] for row in rows if row.get("phrase", "") not in text] == []
    assert {row["table"] for row in rows if "table" in row} <= set(kb.table_names())


def test_a_teams_twin_causes_are_a_fault_of_lint_only_and_its_code_is_no_placeholder(tmp_path):
    (write_team(tmp_path) / "twins.toml").write_text(TWINS)
    kb = team_only(tmp_path)
    assert "causes: 2 have the title 'The same'" in faults_of(kb.entry("twins"), kb, set(kb.ids()))
    page = Tree(render_site(kb)["entries/twins.html"]).root
    assert shown(page, "h3") == ["The same", "The same"]
    assert shown(page, ".paste") == ["std::vector<float> v; // <layer name>"]
    assert shown(page, "var") == ["<layer name>"]


def test_reference_pages_show_names_and_not_keys_or_globs(kb, site):
    for name in kb.table_names():
        page, keys = site[f"reference/{name}.html"], {key for row in kb.rows(name) for key in row}
        headings = {cell.text for head in page.all("thead") for cell in head.all("th")}
        assert headings and not headings & (keys - {"trtexec"}) and "_" not in "".join(headings), name
        assert all(cell.attributes.get("data-label") for cell in page.all("td") if cell.text.strip()), name
    for name in ("gpus", "foreign_operators", "operator_limits", "settings"):
        assert not re.search(r"\*|\[\d-\d\]|\{\w+\}", "".join(shown(site[f"reference/{name}.html"], "tbody"))), name
    assert next(row for row in shown(site["reference/gpus.html"], "tr") if "RTX 4090" in row).startswith("Ada")
