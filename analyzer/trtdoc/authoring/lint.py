"""Checks entries against the whole base, by diagnosing their examples as any log would be."""

from collections import Counter
from collections.abc import Iterator

from trtdoc.diagnosis.analysis import diagnose
from trtdoc.diagnosis.collector import Recogniser
from trtdoc.knowledge.base import KnowledgeBase
from trtdoc.knowledge.model import Condition, Entry
from trtdoc.knowledge.signature import signature
from trtdoc.knowledge.templates import names_in
from trtdoc.log.reader import Reader

PROVIDED = frozenset([
    "code", "class", "file", "function", "source_line", "assertion", "node", "op", "index", "inputs", "outputs", "type",
    "domain", "status", "tensorrt", "gpu", "sm", "cuda", "driver", "opset", "producer", "model", "engine", "workspace",
    "gpu_memory", "workspace_note", "op_since", "op_opset", "op_opset_before", "op_project", "op_advice", "sm_name",
    "sm_first", "sm_last", "current_release", "engine_release", "option_note", "precision", "api", "api_status",
    "api_language", "api_releases", "api_instead", "package", "library_file", "library_part", "library_pip",
    "library_apt", "library_jetpack", "parser_opset", "opset_since",
])  # fmt: skip


def faults_of(entry: Entry, kb: KnowledgeBase, ids: set[str]) -> Iterator[str]:
    """Each as `field: problem`."""
    yield from _references(entry, ids)
    yield from _unknown_fields(entry, kb, ids)
    titles = Counter(cause.title for cause in entry.causes)
    yield from (f"causes: {count} have the title {title!r}" for title, count in titles.items() if count > 1)
    matched = _diagnosed if entry.when else _matched
    for index, example in enumerate(entry.examples):
        found = matched(example, kb)
        if entry.id not in found:
            yield f"examples[{index}]: leads to {', '.join(found) or 'no entry'}"
    for index, text in enumerate(entry.near_misses):
        if entry.id in matched(text, kb):
            yield f"near_misses[{index}]: leads to this entry"
    if any(
        text.startswith("TODO") for text in (entry.title, entry.explanation, *(r.summary for r in entry.all_remedies()))
    ):
        yield "title, explanation or remedies: a TODO of the draft is left"
    if entry.severity == "error" and not entry.all_remedies() and not entry.generic:
        yield "remedies: an error that is not generic needs at least one"
    diagnose([entry.examples[0].encode()], kb, tool="python")  # its conditions and templates must run


def _matched(text: str, kb: KnowledgeBase) -> list[str]:
    recognise = Recogniser(kb.matcher)
    hits = (recognise(event)[0] for event in Reader([text.encode()]))
    return list(dict.fromkeys(hit.entry.id for hit in hits if hit))


def _diagnosed(text: str, kb: KnowledgeBase) -> list[str]:
    return [found.id for build in diagnose([text.encode()], kb).builds for found in build.findings if found.id]


def _named_in(conditions: list[Condition], *keys: str) -> list[str]:
    return [name for when in conditions for key in keys for name in when.get(key, ())]


def _references(entry: Entry, ids: set[str]) -> Iterator[str]:
    named = {
        "related": entry.related,
        "follows": entry.follows,
        "explains": entry.explains,
        "when": _named_in(entry.conditions(), "seen", "unseen"),
    }
    for field, names in named.items():
        yield from (f"{field}: no entry has the id {name!r}" for name in names if name not in ids and name != "*")
    yield from (f"aliases: {name!r} is the id of an entry" for name in entry.aliases if name in ids)


def _unknown_fields(entry: Entry, kb: KnowledgeBase, ids: set[str]) -> Iterator[str]:
    conditions = entry.conditions()
    sources = [*entry.signatures, *_named_in(conditions, "message", "log", "verbose")]
    sources += [text for name in _named_in(conditions, "seen") if name in ids for text in kb.entry(name).signatures]
    known = PROVIDED.union(*(signature(source).names for source in sources))
    observed = [row for row in kb.rows("observations") if row["name"] in _named_in(conditions, "observed")]
    known |= {name for row in observed for name in (*names_in(row["says"]), *row.get("fields", ()))}
    texts = {"settle": [entry.settle], "causes.summary": [cause.summary for cause in entry.causes]}
    texts["remedies"] = [
        text
        for remedy in entry.all_remedies()
        for text in (remedy.summary, remedy.run, remedy.python, remedy.cost, *map(str, remedy.action.values()))
    ]
    for field, group in texts.items():
        for name in sorted({name for text in group for name in names_in(text)} - known):
            yield f"{field}: nothing provides the field {{{name}}}"
    for title in (entry.title, *(cause.title for cause in entry.causes)):
        if names_in(title):
            yield f"title: {title!r} cannot have fields"
