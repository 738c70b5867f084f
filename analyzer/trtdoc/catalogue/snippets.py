"""What to paste for a remedy, in each tool and each run of releases that writes it the same way."""

import json
import re
from itertools import groupby
from typing import NamedTuple, cast

from trtdoc.builds.actions import Action, without
from trtdoc.builds.commands import quote
from trtdoc.builds.facts import Tables
from trtdoc.builds.settings import Settings
from trtdoc.builds.spelling import Spelling, spell
from trtdoc.catalogue.readers import Audience, Readers
from trtdoc.diagnosis.lookups.releases import Target
from trtdoc.knowledge import templates
from trtdoc.knowledge.model import Remedy
from trtdoc.knowledge.templates import FieldWords
from trtdoc.versions import Version, is_range

_COMMAND_TOOLS = ("trtexec", "polygraphy")
TOOLS = (*_COMMAND_TOOLS, "python")

_PLACEHOLDER = re.compile(r"<[a-z][a-z. ]*>")
_LINUX_ONLY = re.compile(r"\b(?:sudo|apt|apt-cache|ldconfig|LD_[A-Z_]+|bin/pip)\b")
_FROM_PIP = re.compile(r"pip install (?:\S+ )*\"?tensorrt")


class Snippet(NamedTuple):
    code: str
    note: str = ""
    placeholders: tuple[str, ...] = ()
    """The parts of the code that the reader replaces."""
    releases: str = ""
    """In words. Empty if every release takes it."""
    audience: Audience = 0


class Pasteable(NamedTuple):
    audience: Audience
    """Those who can carry the remedy out."""
    commands: list[Snippet]
    """Commands that are the same whichever tool builds."""
    tabs: dict[str, list[Snippet]]
    """By tool, the newest form first."""
    withheld: bool = False
    """The remedy has a line that only a log, a file or the machine can fill in."""


class Speller:
    def __init__(self, tables: Tables, readers: Readers, words: FieldWords) -> None:
        self._tables, self._readers, self._words = tables, readers, words
        self._numbered = [release for release in readers.releases if not release.rtx]
        # As in a diagnosis, every other tool is given the lines of the Python API.
        self._users = {tool: readers.having([tool]) for tool in _COMMAND_TOOLS}
        self._users["python"] = readers.everyone & ~readers.having(_COMMAND_TOOLS)
        self._known: dict[tuple[str, Audience], Pasteable] = {}
        self._spelled: dict[str, dict[str, dict[Version, Spelling]]] = {}
        self._stuck: dict[str, Audience] = {}

    def __call__(self, remedy: Remedy, audience: Audience) -> Pasteable:
        """The lines for those in `audience`."""
        # Which option is meant is known only from a log.
        open_action = without(cast(Action, remedy.action), "respell_option")
        action = cast(Action, templates.fill_action(open_action, self._words.placeholders))
        key = json.dumps(action, sort_keys=True), audience
        if key not in self._known:
            self._known[key] = self._for_action(action, audience)
        audience, commands, tabs, _ = self._known[key]
        run, python = (line if self._words.can_paste(line) else "" for line in (remedy.run, remedy.python))
        if run:
            text = templates.fill_shell(run, self._words.placeholders, quote)
            own = self._own(run, text)._replace(audience=self._can_run(text, remedy.kind))
            commands = [own, *(command for command in commands if command.code != text)]
        if python and "python" not in tabs:
            text = "\n".join(templates.fill_python(python, self._words.placeholders))
            tabs = tabs | {"python": [self._own(python, text)]}
        return Pasteable(audience, commands, tabs, withheld=(run, python) != (remedy.run, remedy.python))

    def _own(self, template: str, text: str) -> Snippet:
        """An entry's own lines. Only their fields are placeholders, so `vector<float>` is none."""
        marked = [self._words.placeholders.get(name) for name in templates.names_in(template)]
        return Snippet(text, placeholders=tuple(filter(None, marked)), audience=self._readers.everyone)

    def _can_run(self, line: str, kind: str) -> Audience:
        lacking = ["windows"] if _LINUX_ONLY.search(line) else []
        if kind == "change-tensorrt" and _FROM_PIP.search(line):
            lacking.append("jetson")
        return self._readers.everyone & ~self._readers.having(lacking)

    def _for_action(self, action: Action, audience: Audience) -> Pasteable:
        if not action:
            return Pasteable(audience, [], {})
        readers, spelled = self._readers, self._spellings(action)
        able = readers.unknown_release()
        for tool, by_release in spelled.items():
            able |= self._users[tool] & readers.on(by_release)
        if "upgrade" in action:
            able &= ~self._stuck_on_jetson(str(action["upgrade"]))
        audience &= able
        lines = [quote(one.run) for by_release in spelled.values() for one in by_release.values() if one.run]
        commands = [_written(line)._replace(audience=readers.everyone) for line in dict.fromkeys(lines)]
        tabs = {tool: self._snippets(tool, spelled[tool], audience) for tool in TOOLS}
        return Pasteable(audience, commands, {tool: snippets for tool, snippets in tabs.items() if snippets})

    def _spellings(self, action: Action) -> dict[str, dict[Version, Spelling]]:
        """By tool, for each release that can carry the action out."""
        key = json.dumps(action, sort_keys=True)
        if key not in self._spelled:
            self._spelled[key] = {
                tool: {
                    release: spelling
                    for release in self._readers.releases
                    if (spelling := spell(action, Settings(tool=tool, model="model.onnx"), release, self._tables))
                }
                for tool in TOOLS
            }
        return self._spelled[key]

    def _stuck_on_jetson(self, upgrade: str) -> Audience:
        """Those whose board runs no JetPack with the release to move to."""
        if upgrade not in self._stuck:
            spans = [f"{upgrade}+" if is_range(f"{upgrade}+") else "0+"]
            boards = (Target(self._tables, have, platforms=frozenset({"jetson"})) for have in self._numbered)
            stuck = [board.have for board in boards if board.have and board.offer(spans, upgrade=True) is None]
            self._stuck[upgrade] = self._readers.on(stuck) & self._readers.having(["jetson"])
        return self._stuck[upgrade]

    def _snippets(self, tool: str, spelled: dict[Version, Spelling], audience: Audience) -> list[Snippet]:
        readers, rtx = self._readers, self._readers.releases[0]
        # Anybody can use the API, and TensorRT-RTX's executable is given its lines in place of trtexec's.
        users = audience if tool == "python" else audience & self._users[tool]
        texts = {at: _text(one, tool) for at, one in spelled.items() if users & readers.on([at])}
        runs = [(text, list(run)) for text, run in groupby(self._numbered, texts.get) if text]
        snippets = [text._replace(releases=self._span(run), audience=readers.on(run)) for text, run in runs]
        if own := texts.get(rtx):
            twin = next((at for at, (text, _) in enumerate(runs) if text == own), None)
            if twin is None:
                return [*snippets, own._replace(releases="RTX", audience=readers.on([rtx]))]
            span = snippets[twin].releases
            also = snippets[twin].audience | readers.on([rtx])
            snippets[twin] = own._replace(releases=span and f"{span}, and RTX", audience=also)
        return snippets

    def _span(self, run: list[Version]) -> str:
        last, first = run[0], run[-1]
        if last == self._numbered[0]:
            return "" if first == self._numbered[-1] else f"{first} and later"
        return str(first) if first == last else f"{first} to {last}"


def _text(spelling: Spelling, tool: str) -> Snippet | None:
    code = "\n".join(spelling.python) if tool == "python" else quote(spelling.options)
    return _written(code, spelling.note or "") if code or spelling.note else None


def _written(code: str, note: str = "") -> Snippet:
    """Lines that `builds` wrote, in which angle brackets always stand for a value."""
    return Snippet(code, note, tuple(dict.fromkeys(_PLACEHOLDER.findall(code + note))))
