"""Typed words find their entry however they are spelt, and the reference rows that they name."""

import json
import random
import re

import jsonschema
import pytest

import trtdoc
from queries import QUERIES
from support import run, team
from trtdoc import paths
from trtdoc.diagnosis.lookups.references import named_in, references
from trtdoc.knowledge.base import open_knowledge
from trtdoc.knowledge.globs import readable


def first(kb, words):
    return [entry.id for entry in kb.search(words, 3)]


@pytest.mark.parametrize(("words", "name"), QUERIES.items())
def test_everyday_and_misspelt_words(kb, words, name):
    assert name in first(kb, words)


def test_a_title_with_two_letters_swapped_finds_its_entry(kb):
    chance, missed = random.Random(0), []
    for entry in chance.sample(kb.entries(), 100):
        longest = max(re.findall("[a-z]+", entry.title), key=len)
        at = chance.randrange(1, len(longest) - 1)
        slipped = entry.title.replace(longest, longest[:at] + longest[at + 1] + longest[at] + longest[at + 2 :])
        missed += [slipped] * (entry.id not in first(kb, slipped))
    assert missed == []


def test_what_was_corrected_and_what_an_entry_lacks_are_told(kb):
    found = kb.index.search("magik tag zzzqqq")
    assert (found.read_as, found.hits[0]) == ("magic tag zzzqqq", ("magic-tag", ["zzzqqq"]))
    assert kb.index.search("magic tags").read_as == ""


@pytest.mark.parametrize("words", ["zzzqqq", "", "the", "(*[\\", "x" * 100_000], ids=len)
def test_words_of_no_entry_find_none(kb, words):
    assert kb.search(words) == []


def test_the_tables_name_only_entries_that_exist(kb):
    named = {name for row in kb.rows("search_words") for name in row.get("entries", ())}
    assert named | {row["entry"] for row in kb.rows("common_failures")} <= set(kb.ids())


def test_a_teams_words_lead_to_its_entry(tmp_path):
    team(tmp_path)
    (tmp_path / "tables").mkdir()
    rows = 'rows = [{ typed = ["queue jam"], entries = ["farm-full", "retired"] }]'
    (tmp_path / "tables" / "search_words.toml").write_text(f'title = "Ours"\n{rows}\n')
    assert first(open_knowledge([tmp_path]), "qeueu jam")[0] == "farm-full"


@pytest.fixture(scope="module")
def keyed(kb):
    return references(kb)


@pytest.mark.parametrize(
    ("words", "rows"),
    [
        ("grid sample fails", [("operators", "GridSample")]),
        ("my 4090", [("gpus", "RTX 4090")]),
        ("sm_120", [("gpus", "SM 12.0")]),
        ("trtexec --workspace", [("trtexec_options", "--workspace")]),
        ("engine.NUM_BINDINGS", [("python_names", "num_bindings")]),
        ("enqueuev2", [("cpp_names", "enqueueV2")]),
        ("Shape", [("operators", "Shape")]),
        ("the shape has no name or value", []),
        ("INT64 weights on the DLA with cudnn", []),
    ],
)
def test_the_rows_that_words_name(keyed, words, rows):
    assert [(row.table, row.name) for row in named_in(words, keyed)] == rows


def test_an_option_is_a_word_to_search_for():
    said = " ".join(run("search", "--noCudaGraph", "--limit", "1").stdout.split())
    assert said.startswith("unknown-option") and "--noCudaGraph: A trtexec option of TensorRT 11.0 and later." in said


def test_an_older_option_is_not_given_as_advice(keyed):
    assert named_in("--memPoolSize", keyed)[0].says.endswith(". Before 8.4, --workspace did this job.")


@pytest.mark.parametrize("words", ["tensor is bigger", "request denied"])
def test_a_short_word_is_not_taken_for_a_distant_one(kb, words):
    assert kb.index.search(words).read_as == ""


def test_the_results_as_json_and_from_python():
    document = json.loads(run("search", "magik", "tag", "4090", "--limit", "1", "--format", "json").stdout)
    jsonschema.validate(document, json.loads((paths.PACKAGE / "search.schema.json").read_text()))
    assert (document["read_as"], [entry["id"] for entry in document["entries"]]) == ("magic tag 4090", ["magic-tag"])
    assert [row["name"] for row in document["references"]] == ["RTX 4090"]
    assert trtdoc.search("magik tag 4090", limit=1).to_dict() == document


def test_the_names_of_a_glob():
    assert readable("*RTX 40[8-9]0*") == ["RTX 4080", "RTX 4090"]
    assert readable("*A100[ -]*") == ["A100"]
