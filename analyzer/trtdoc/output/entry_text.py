"""An entry as text, for `trtdoc show`."""

from typing import cast

from trtdoc.builds.actions import Action
from trtdoc.builds.commands import quote
from trtdoc.builds.settings import Settings
from trtdoc.builds.spelling import spell
from trtdoc.knowledge import templates
from trtdoc.knowledge.base import KnowledgeBase
from trtdoc.knowledge.model import Entry, Remedy
from trtdoc.knowledge.templates import FieldWords
from trtdoc.output.screen import Screen

ORIGINS = {"recorded": "As recorded", "cited": "As reported", "source": "As its source spells it"}


def render_entry(entry: Entry, kb: KnowledgeBase, width: int = 80, colour: bool = False) -> str:
    entry = entry.for_readers()
    screen, words = Screen(width, colour), FieldWords(kb.rows("field_words"))
    screen.say(entry.title, f"{entry.id}: ", style="bold", lead_style="cyan", hang=2)
    releases = [f"TensorRT {', '.join(entry.versions)}"] if entry.versions else []
    tags = [entry.area, entry.severity, *["catch-all"] * entry.generic, *entry.tools, *releases]
    screen.say(" · ".join(tags), style="dim")
    screen.blank()
    screen.say(f"{ORIGINS[entry.example_origin]}:")
    for line in entry.examples[0].splitlines()[:8]:
        screen.clipped(line, "  │ ", rows=4)
    screen.blank()
    screen.say(entry.explanation)
    for number, cause in enumerate(entry.causes, 1):
        screen.blank()
        screen.say(cause.title, f"Cause {number}: ", style="bold", lead_style="bold")
        if cause.tell:
            screen.say(cause.tell, "  ")
        _remedies(screen, cause.remedies, kb, words)
    if entry.remedies:
        screen.blank()
        screen.say("For any cause" if entry.causes else "What to do", style="bold")
        _remedies(screen, entry.remedies, kb, words)
    for myth in entry.myths:
        screen.blank()
        screen.say(words.text(f"{myth.advice.rstrip('.')}. {myth.why}"), "Does not work: ", lead_style="yellow", hang=2)
    screen.blank()
    if entry.settle:
        screen.say(words.text(entry.settle), "To tell: ")
    if entry.related:
        screen.say(", ".join(entry.related), "Related: ")
    for source in entry.sources:
        screen.verbatim(source, "Source:  ", style="")
    return screen.text()


def _remedies(screen: Screen, remedies: tuple[Remedy, ...], kb: KnowledgeBase, words: FieldWords) -> None:
    margin = " " * 7
    for number, remedy in enumerate(remedies):
        lead = "  or   " if number else "  fix  "
        screen.say(words.text(remedy.summary), lead, lead_style="green", tail=remedy.evidence)
        pasted = [templates.fill_shell(remedy.run, {}, quote)] if remedy.run else []
        action = cast(Action, templates.fill_action(remedy.action, {}))
        for tool in ("trtexec", "polygraphy", "python") if remedy.action else ():
            if spelling := spell(action, Settings(tool=tool), None, kb.rows):
                pasted += [f"{tool} … {quote(spelling.options)}"] if spelling.options else spelling.python
                pasted += [quote(spelling.run)] if spelling.run else []
        for line in [*dict.fromkeys(pasted), *templates.fill_python(remedy.python, {})]:
            screen.verbatim(line, margin)
        if remedy.cost:
            screen.say(f"Cost: {words.text(remedy.cost)}", margin, style="dim")
        for run in remedy.runs:
            screen.say(f"Run on TensorRT {run.tensorrt}, {run.device}: recipe {run.recipe}", margin, style="dim")
        for source in remedy.sources:
            screen.verbatim(source, margin, style="dim")
