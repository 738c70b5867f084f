"""The site's helpers of the first release give what they gave."""

from trtdoc.output.site import conditions, prose, reference, render_site, snippets

from site_team import team_only, write_team
from trtdoc.catalogue import pages


def test_text():
    assert prose.with_placeholders("<a> & <b>") == "<var>&lt;a&gt;</var> &amp; <var>&lt;b&gt;</var>"
    assert prose.with_placeholders("<a> <b>", names=["b"]) == "&lt;a&gt; <var>&lt;b&gt;</var>"
    assert prose.to_paste("a --b=<c>") == "<span>a </span><span>--b=<var>&lt;c&gt;</var></span>"
    assert prose.filled("`{op}` or {op} <b>") == "<code><var>&lt;op&gt;</var></code> or <var>&lt;op&gt;</var> &lt;b&gt;"
    assert prose.sentences("It is {op}. {op_note}") == "It is <var>&lt;op&gt;</var>."
    assert conditions.describe({"field": {"op": ["If"]}}, {}) == "the operator is <code>If</code>"


def test_tables(kb):
    assert reference.cell(["--a", "--b"], "option") == "<code>--a</code>, <code>--b</code>"
    assert reference.cell(["8.4+"], "versions").striptags() == "8.4 and later"
    assert reference.cell(True, "other") == "yes"
    template, values = reference.layout(kb.table("error_codes"), kb.entries())
    assert template == "codes.html" and kb.entry("no-implementation") in values["by_code"]["10"]


def test_a_site_and_its_lines_to_paste(tmp_path):
    kb = team_only(write_team(tmp_path))
    assert "entries/press-jammed.html" in render_site(kb) and render_site is pages.render_site
    remedy = next(one for one in kb.entry("press-jammed").all_remedies() if "set_workspace" in one.action)
    commands, tabs = snippets.Speller(kb.rows)(remedy, {"tensorrt": ["<8.4"]})
    assert (commands, tabs["trtexec"]) == ([], [snippets.Snippet("--workspace=4096", "", "7.0 to 8.2")])
