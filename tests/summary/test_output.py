import html
import json
import re
from importlib.resources import files

import jsonschema
import pytest
from markdown_it import MarkdownIt

import trtdoc
from nights import LAYERNORM, ONNX, SHORT_PASS, WORKSPACE, folder, unknown
from support import LOGS
from trtdoc.output.summary.text import summary_text

pytestmark = pytest.mark.usefixtures("no_workers")
ODD = "a`b` <img src=x> *c* [d](e) | @f.log"


@pytest.fixture
def crowded(here):
    words = [first + second for first in "bcdfg" for second in ("alm", "ond", "urst", "ix")]
    now = {f"{'deep/' * 20}{word}.log": unknown(f"The {word} is {'very ' * 90}wobbly") for word in words}
    now |= {path.name: path.read_bytes() for path in LOGS.glob("trtexec-*.log")} | {f"{n}.log": ONNX for n in range(5)}
    now["many.log"] = WORKSPACE.replace(b"--onnx", " ".join(f"--{word}" for word in words).encode() + b" --onnx")
    folder(
        here / "before", {"many.log": SHORT_PASS, "lost.log": unknown("Frob broke"), "trtexec-layernorm.log": LAYERNORM}
    )
    return trtdoc.summary(folder(here / "now", now).name, since="before")


def test_one_screen_with_a_way_to_see_all(crowded):
    for width in (60, 80, 100):
        lines = summary_text(crowded, width).splitlines()
        assert len(lines) <= 24 and max(map(len, lines)) <= width and lines[-1].endswith("(--all)")
        assert re.search(r"Hidden:  \d+ causes \(\d+ new\)", "\n".join(lines))
    everything = summary_text(crowded, everything=True)
    assert all(one.path in everything for one in crowded.logs)
    assert all(change.after in everything for change in crowded.changes if change.after)
    schema = json.loads((files("trtdoc") / "summary.schema.json").read_text())
    jsonschema.validate(json.loads(json.dumps(crowded.to_dict())), schema)
    assert set(crowded.to_dict()) == set(schema["required"])
    assert set(crowded.to_dict()["causes"][0]) == set(schema["$defs"]["cause"]["required"])


def test_a_small_night_has_the_line_to_paste(here):
    found = trtdoc.summary(folder(here, {"a.log": WORKSPACE, "b.log": SHORT_PASS}))
    assert str(found).startswith("FAILED  2 logs · 1 failed · 1 passed\n")
    assert "trtexec --onnx=att.onnx --memPoolSize=workspace:4096\n" in str(found)


def test_users_text_stays_text(here):
    message = "Frob </code> ``` <script>x</script> **broke** www.example.com #1"
    folder(here, {f"before/{ODD}": SHORT_PASS, f"now/{ODD}": unknown(message), "now/\x1b[2J\n# h.log": LAYERNORM})
    found = trtdoc.summary("now", since="before")
    page = MarkdownIt("commonmark").enable("table").render(found.to_markdown())
    assert set(re.findall(r"<(\w+)", page)) <= {"h2", "h3", "p", "ul", "li", "code", "strong", "pre"}
    spans = [html.unescape(span) for span in re.findall("<code>(.*?)</code>", page)]
    assert f"now/{ODD}" in spans and message in spans
    assert "\x1b" not in str(found) + found.to_markdown()
