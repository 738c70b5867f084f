"""Turns an entry's remedies into advice for one build."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any, cast

from trtdoc.builds.actions import Action
from trtdoc.builds.commands import quote
from trtdoc.builds.fusions import layers_in
from trtdoc.builds.parsing import as_options
from trtdoc.builds.settings import Settings
from trtdoc.builds.spelling import Spelling, spell
from trtdoc.diagnosis.findings.names import short_name, shown
from trtdoc.diagnosis.ranking import Ranked
from trtdoc.diagnosis.report import Advice
from trtdoc.diagnosis.situation import Situation
from trtdoc.knowledge import templates
from trtdoc.knowledge.base import KnowledgeBase
from trtdoc.knowledge.model import Cause, Entry, Remedy

_SHRINK = "trtdoc shrink --model {model}"
_READ = 3
"""The remedies that a report shows unless asked for all."""


def remedies_for(entry: Entry, causes: Sequence[Cause], decided: bool, item: Ranked, kb: KnowledgeBase) -> list[Advice]:
    """The causes' remedies, taking turns, and then those for any cause."""

    def offer(remedies: Sequence[Remedy]) -> list[Advice]:
        return list(filter(None, (_advise(remedy, item, item.judge.situation, kb) for remedy in remedies)))

    offers = [offer(cause.remedies) for cause in causes]
    if len(causes) > 1:
        offers = [[replace(one, cause=cause.title) for one in own] for cause, own in zip(causes, offers, strict=True)]
    elif causes and not decided:
        offers = [[presumed(one, causes[0].title) for one in offers[0]]]
    in_turn = [advice for turn in zip_longest(*offers) for advice in turn if advice]
    return _varied(without_repeats([*in_turn, *offer(entry.remedies)]))


def _varied(remedies: list[Advice]) -> list[Advice]:
    """Only the first few are read, so a second remedy of one kind for one cause yields its place there to another kind.

    One that trtdoc can carry out or has reproduced keeps its place.
    """
    first: list[Advice] = []
    rest: list[Advice] = []
    for advice in remedies:
        is_repeat = any(other.kind == advice.kind and other.cause == advice.cause for other in first)
        yields = is_repeat and not (advice.action or advice.reproduced_on)
        (rest if yields or len(first) == _READ else first).append(advice)
    return [*first, *rest]


def presumed(advice: Advice, cause: str) -> Advice:
    """Advice for a cause that is only the likeliest. Evidence that it mends that cause is none for the cause itself."""
    return replace(advice, cause=cause, evidence="inferred", reproduced_on=[])


def without_repeats(remedies: Iterable[Advice]) -> list[Advice]:
    unique: dict[str, Advice] = {}
    for advice in remedies:
        unique.setdefault(repr(advice.action) if advice.action else advice.summary, advice)
    return list(unique.values())


def _advise(remedy: Remedy, item: Ranked, situation: Situation, kb: KnowledgeBase) -> Advice | None:
    grounds = item.judge.holds(remedy.when, item.grounds.fields)
    if grounds is None or (remedy.unless and item.judge.holds(remedy.unless, grounds.fields)):
        return None
    fields = situation.fields_with(grounds.fields)
    advice = Advice(
        remedy.kind,
        templates.fill(remedy.summary, fields, shown),
        remedy.evidence,
        cost=templates.fill(remedy.cost, fields, short_name) or None,
        action=cast(Action, templates.fill_action(remedy.action, fields)),
        sources=list(remedy.sources),
        reproduced_on=list(dict.fromkeys(run.tensorrt for run in remedy.runs)),
    )
    settings = situation.settings
    if item.group.entry and item.group.entry.tools == ("trtexec",) and not settings.argv:
        settings = replace(settings, tool="trtexec")  # the message tells more than the form of its prefix
    if remedy.writes:
        # The action goes with a model that only the user can make, so `confirm` is not given it, unless it can too.
        action = advice.action | Action(use_model=remedy.writes)
        advice.action = Action(mixed_precision=True) if action.get("mixed_precision") else Action()
        spelling = spell(action, settings, situation.version, kb.rows)
        _paste(advice, replace(spelling or Spelling(), summary=None), situation)
    elif advice.action:
        spelling = spell(_for_every_layer(advice.action, item), settings, situation.version, kb.rows)
        if spelling is None:
            return None
        _paste(advice, spelling, situation)
    if advice.run and item.role == "warning" and item.group.entry:  # it builds, so `confirm` must be told what to end
        advice.run = advice.run.replace("trtdoc confirm ", f"trtdoc confirm --warning {item.group.entry.id} ", 1)
    advice.run = templates.fill_shell(remedy.run, fields, quote) or advice.run
    if remedy.run == _SHRINK:
        advice.run = _shrinking(situation.settings, fields) or advice.run
    advice.python = advice.python or templates.fill_python(remedy.python, fields)
    return advice


def _for_every_layer(action: Action, item: Ranked) -> Action:
    """A warning is repeated for each layer that falls back, and the lines to paste free them all."""
    layers = layers_in(item.group.names) if "free_layer" in action and item.role == "warning" else []
    return action | Action(free_layer=layers) if layers else action


def _shrinking(settings: Settings, fields: Mapping[str, Any]) -> str | None:
    """`trtdoc shrink` with the settings of the build, which its failure may need."""
    if settings.argv:
        return quote(["trtdoc", "shrink", "--", *settings.argv])
    known = replace(settings, model=fields.get("model"), plugins=[])
    return quote(["trtdoc", "shrink", *as_options(known)]) if known.model else None


def _paste(advice: Advice, spelling: Spelling, situation: Situation) -> None:
    advice.command, advice.options = spelling.command, list(spelling.options)
    advice.run = quote(spelling.run) if spelling.run else None
    if spelling.run and spelling.run[0] == "trtdoc" and situation.settings.argv:  # keeps the user's other settings
        outputs = ["--outputs"] if advice.action.get("check_outputs") else []
        advice.run = quote(["trtdoc", "confirm", *outputs, "--", *situation.settings.argv])
    advice.python, advice.note = list(spelling.python), spelling.note
    advice.summary = spelling.summary or advice.summary
