"""Skipping lines gives the same report as parsing every one."""

import random
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forms import LINE_FORMS, reshape
from support import ENTRY, LOGS, NO_IMPLEMENTATION, STAMP, events_of, lead, log, report_of, team
from trtdoc.diagnosis.groups import text_of
from trtdoc.knowledge.base import open_knowledge
from trtdoc.log.events import Line
from trtdoc.log.reader import Reader
from trtdoc.log.skipping.interests import Interests
from trtdoc.log.skipping.literals import required
from trtdoc.log.skipping.sieve import Sieve

COMPLAINTS = [
    "[W] ", "[!] ", "[err] ", "[app|Warn] ", "[2026-12-25 06:31:44     BUG] ", "CRITICAL:app:", "FATAL - ", "error: ",
    "E1225 06:31:44.1 1 a.py:4] ", "W tensorflow/a.cc:38] ", "[E 241029 18:48:02 app:147] ", "[W:onnxruntime:, a.cc:1] ",
    "[libprotobuf ERROR a.cc:1] ", "a.cpp:1:2: error: ", "WARN ",
]  # fmt: skip

ENDINGS = ["##[error]Process completed with exit code 137.", "Killed", "zsh: abort  ./a", "KeyboardInterrupt", "已杀死"]
MISSING = "[W] Missing scale and zero-point for tensor {}, expect fall back to non-int8 implementation for any layer\n"


def same(data, **options):
    report = report_of(data, **options)
    assert report.to_dict() == report_of(data, shortcuts=False, **options).to_dict()
    return report


@pytest.mark.parametrize("name", sorted(path.name for path in LOGS.iterdir()))
def test_real_logs(name):
    assert same(log(name)).builds


def test_what_is_kept_from_earlier_logs_changes_no_report():
    reworded = f"{STAMP} [E] [TRT] Could not find an implementation for the node %s\n"
    logs = [
        *(log(path.name) for path in sorted(LOGS.glob("rtx-*.log"))),
        reworded % "a",
        reworded % "a",
        reworded % "b",
    ]
    shared = open_knowledge()
    for data in logs:
        assert report_of(data, kb=shared).to_dict() == report_of(data, kb=open_knowledge()).to_dict()
    assert report_of(logs[-1], kb=shared).builds[0].roots[0].match == "fuzzy"


@pytest.mark.parametrize("form", ["docker json", "stacked", "colour", "blank lines"])
def test_a_wrapped_verbose_log(form):
    head = b"".join(log("trtexec-verbose.log.gz").splitlines(keepends=True)[:1500])
    data, numbers = reshape(head + NO_IMPLEMENTATION.encode(), LINE_FORMS[form])
    assert same(data).builds[0].findings[0].line == numbers[1501]


@pytest.mark.parametrize("with_pcre2", [True, False])
@pytest.mark.parametrize("prefix", ["[V] ", "[X] ", "+ "])
def test_an_error_is_read_behind_a_prefix_that_is_otherwise_passed_over(prefix, with_pcre2, monkeypatch):
    if not with_pcre2:
        monkeypatch.setitem(sys.modules, "pcre2", None)
    idle = f"{prefix}step é is done\n" * 50
    for error in (NO_IMPLEMENTATION, "[TensorRT] ERROR: Could not find any implementation for node a\n"):
        [root] = same(idle + prefix + error + idle).builds[0].roots
        assert (root.id, root.line) == ("no-implementation", 51)


def test_an_error_is_read_behind_a_wrappers_time_and_verbose_level():
    idle = f"{STAMP} [V] step is done\n" * 50
    assert same(f"{idle}{STAMP} [V] {NO_IMPLEMENTATION}{idle}").builds[0].roots[0].line == 51


def test_an_overlong_verbose_line_gets_no_note():
    idle = f"{STAMP} [V] [TRT] Tactic: 0x1\n" * 50
    assert not same(f"{idle}{STAMP} [V] [TRT] {'x' * 70_000}\n{NO_IMPLEMENTATION}").notes


@pytest.mark.parametrize("name", sorted(path.name for path in LOGS.glob("*.gz")))
def test_most_of_a_verbose_log_is_not_parsed(name):
    assert len(list(Reader([log(name)], keep=()))) < log(name).count(b"\n") / 20


@pytest.fixture(scope="module")
def team_kb(tmp_path_factory):
    """One for all, since compiling it takes seconds."""
    folder = tmp_path_factory.mktemp("team")
    cause = '[[causes]]\ntitle = "A rack is down"\nwhen = { verbose = "Rack {rack:int} is offline" }\nsummary = "Rack {rack}."\n'
    team(folder, text=ENTRY + cause)
    team(folder, "farm-status", ENTRY.replace("has no slot", "gave status 7"))
    team(folder, "farm-assertion", ENTRY.replace("build farm has no slot for", "Assertion `p_slot' failed"))
    return open_knowledge([folder])


def test_what_is_kept_comes_from_the_entries(team_kb):
    noise = f"{STAMP} [V] [TRT] Tactic: 0x1 Time: 0.1\n{STAMP} [V] Trying\n" * 500
    text = f"{noise}{STAMP} [V] [TRT] Rack 7 is offline\n{noise}{STAMP} [E] build farm has no slot for a\n"
    finding = same(text, kb=team_kb).builds[0].findings[0]
    assert (finding.summary, finding.lines) == ("Rack 7.", [1001, 2002])


def test_a_verbose_line_decides_a_shipped_cause():
    verbose = f"{STAMP} [V] [TRT] Skipping tactic 3 due to insufficient memory on requested size of 289423360 detected for tactic 0x1.\n"
    finding = lead(f"{STAMP} [V] [TRT] Tactic: 0x1 Time: 0.1\n" * 50 + verbose + NO_IMPLEMENTATION)
    assert (finding.remedies[0].kind, finding.lines) == ("workspace", [51, 52])


def test_repeats_are_counted_and_hide_nothing():
    names = [f"t{n}" if n % 3 else f"(Unnamed Layer* {n}) [Shuffle]" for n in range(3000)]
    lines = [MISSING.format(name) for name in names]
    lines.insert(2000, NO_IMPLEMENTATION)
    root, warning = same("".join(lines)).builds[0].findings
    assert (root.id, root.line, warning.count) == ("no-implementation", 2001, 3000)


def test_many_different_messages_do_not_swallow_a_known_one():
    words = [f"{n:010b}".replace("0", "o").replace("1", "i") for n in range(700)]
    noise = "".join(f"[E] [TRT] {' '.join([word] * 8)}\n" for word in words)
    findings = same(noise + "[E] [TRT] Could not find any implementation for node a\n").builds[0].findings
    assert "no-implementation" in [finding.id for finding in findings]


def test_repeats_do_not_leak_into_the_next_build():
    build = "&&&& RUNNING TensorRT.trtexec # trtexec\n" + "".join(MISSING.format(n) for n in range(500))
    report = same((build + "&&&& PASSED TensorRT.trtexec # trtexec\n") * 2)
    assert [build.findings[0].count for build in report.builds] == [500, 500]


def test_a_skipped_last_line_leaves_the_build_as_it_is():
    assert same(f"{NO_IMPLEMENTATION}{STAMP} [I] done\n{STAMP} [I] done\n").builds[0].last_line == 1


def test_a_line_that_differs_only_in_digits_may_still_match(team_kb):
    assert (
        same("build farm gave status 0 for a\nbuild farm gave status 7 for a\n", kb=team_kb).builds[0].findings[0].line
        == 2
    )


def chatter(count, seed=0):
    """A service's own lines, none like another."""
    chance = random.Random(seed)

    def word():
        return "".join(chance.choices("bcdghjkmpqsvz", k=6))

    return [f"2026-12-25 06:31:44,{n % 1000:03} INFO api {word()} for {word()} took {n} ms\n" for n in range(count)]


def first_lines(kb):
    return [example.splitlines()[0] for entry in kb.entries() for example in entry.examples]


def test_an_applications_lines_are_not_parsed(kb):
    data = "".join(chatter(20_000)).encode()
    assert len(list(Reader([data], keep=(), interests=Interests(kb.matcher, (), (), 200)))) < 400


def test_lines_of_one_length_are_not_taken_for_wrapped_ones():
    lines = [f"{line.rstrip():<90}.\n" for line in chatter(100)]
    assert len(events_of("".join(lines))) == 100


@pytest.mark.parametrize("seed", range(3))
def test_the_entries_examples_are_found_among_an_applications_lines(kb, seed):
    chance, lines = random.Random(seed), chatter(1200, seed)
    for example in chance.sample([example for entry in kb.entries() for example in entry.examples], 40):
        lines.insert(chance.randrange(300, len(lines)), example.rstrip("\n") + "\n")
    assert same("".join(lines)).outcome == "failed"


def test_the_sieve_keeps_every_line_that_says_something(kb):
    real = [line for path in LOGS.glob("*.log") for line in path.read_text(encoding="utf-8").splitlines()]
    bare = [Line(1, line).message for line in [*first_lines(kb), *real]]
    levelled = [*(f"{prefix}something" for prefix in COMPLAINTS), *ENDINGS]
    lines = sorted({line.rstrip() for line in [*first_lines(kb), *bare, *levelled]})
    block = "".join(f"{line}\n" for line in lines).encode()
    kept = Sieve(Interests(kb.matcher, (), (), 0), block).kept(block)
    left_out = set(lines) - {block[at:].partition(b"\n")[0].decode() for at in kept}
    assert len(left_out) > 50
    for line in (Line(1, text) for text in left_out):
        event = line.event()
        assert event.kind in ("text", "node_field", "noise") and event.level not in ("error", "warning"), line.text
        assert not (event.tagged or event.time) and kb.matcher.exact(text_of(event)) == (None, {}), line.text


def test_a_mark_among_an_applications_lines_is_seen():
    lines = chatter(1500)
    lines.insert(1000, "loading /usr/lib/aarch64-linux-gnu/TEGRA/libx.so for deepstream\n")
    assert same("".join(lines) + NO_IMPLEMENTATION).builds[0].tool == "deepstream"


@settings(max_examples=25, derandomize=True)
@given(st.data())
def test_an_example_is_read_after_many_lines_that_differ_from_it_in_one_word(kb, data):
    example = data.draw(st.sampled_from([line for line in first_lines(kb) if len(line) < 200]))
    words = example.split(" ")
    at = data.draw(st.integers(len(words) // 2, len(words) - 1))
    form = data.draw(st.sampled_from(["n_{}", "{}", "t{}x"]))
    others = [" ".join([*words[:at], form.format(n), *words[at + 1 :]]) for n in range(70)]
    same("\n".join(["[I] [TRT] start", *others, example, *others[:3], ""]))


def test_a_more_specific_assertion_is_read_after_many_others(team_kb):
    names = [*(f"p_{n}x" * (1 + n % 2) for n in range(70)), "p_slot", "p_1x", "p_2x"]
    text = "[I] [TRT] start\n" + "".join(
        f"app: main.cpp:10: void build(): Assertion `{name}' failed.\n" for name in names
    )
    assert "farm-assertion" in [finding.id for finding in same(text, kb=team_kb).builds[0].findings]


@pytest.mark.parametrize(
    ("pattern", "texts"),
    [
        (r"Engine (built|made) in \d+ sec", {"enginebuiltin0", "enginemadein0"}),
        (r"(optional )?Exit(: |$)", {"exit:", "exit\n", "optionalexit:", "optionalexit\n"}),
        (r"\S+(?=: Error Code)", {":errorcode"}),
        (r"known|\w+", {""}),
        (r"(?!never)(maybe)*", {""}),
    ],
)
def test_what_a_pattern_requires(pattern, texts):
    assert required(pattern) == {text.encode() for text in texts}


def test_a_mark_with_other_letters_is_seen_in_any_case(kb):
    data = "".join([*chatter(1500), "ÉTAT du moteur\n", *chatter(10)]).encode()
    events = Reader([data], keep=(), interests=Interests(kb.matcher, ["état du moteur"], (), 200))
    assert "ÉTAT du moteur" in [event.message for event in events]


def test_every_line_is_read_where_pythons_pattern_parser_has_changed(monkeypatch):
    monkeypatch.setattr("trtdoc.log.skipping.literals._parser", None)
    assert lead("".join(chatter(1500)) + NO_IMPLEMENTATION).line == 1501


def test_a_ranks_first_line_is_read_although_another_rank_printed_the_same():
    lines = [f"{rank}: {STAMP} [I] === Model Options ===" for rank in (0, 1)]
    same("\n".join([*lines, f"0: {STAMP} [I] Format: ONNX", "1: build failed (exit status: 1)", ""]))
