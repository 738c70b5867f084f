"""The first release's forms of the site's helpers. `moved.py` leads their old names here."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from markupsafe import Markup, escape

from trtdoc.builds.facts import Tables
from trtdoc.catalogue import cells, conditions, snippets
from trtdoc.catalogue import prose as html
from trtdoc.catalogue.readers import Readers
from trtdoc.catalogue.reference import Reference
from trtdoc.knowledge import templates
from trtdoc.knowledge.base import open_knowledge
from trtdoc.knowledge.model import Condition, Entry, Remedy, Table
from trtdoc.knowledge.templates import FieldWords

_CODE_COLUMNS = ("option", "pattern", "products", "trtexec", "polygraphy", "python", "trtexec_off", "python_off")


def describe(when: Condition, entries: Mapping[str, Entry]) -> Markup:
    return conditions.describe(when, entries, FieldWords(open_knowledge().rows("field_words")))


def with_placeholders(text: str, names: Iterable[str] | None = None) -> Markup:
    """Marks each `<name>`, or only those of these names."""
    return html.with_placeholders(text, html.PLACEHOLDER.findall(text) if names is None else _bracketed(names))


def to_paste(text: str) -> Markup:
    return html.to_paste(text, html.PLACEHOLDER.findall(text))


def prose(text: str, names: Iterable[str] = ()) -> Markup:
    marked = html.prose(text)
    for placeholder in _bracketed(names):
        marked = marked.replace(escape(placeholder), Markup("<var>{}</var>").format(placeholder))
    return marked


def filled(template: str) -> Markup:
    return prose(templates.fill(template, {}), templates.names_in(template))


def sentences(template: str) -> Markup:
    """A cause's summary, less the sentences that a table would supply whole."""
    names = [name for name in templates.names_in(template) if not name.endswith(("_note", "_advice"))]
    return prose(templates.fill_sentences(template, {name: f"<{name}>" for name in names}), names)


def _bracketed(names: Iterable[str]) -> set[str]:
    return {f"<{name}>" for name in names}


def layout(table: Table, entries: Sequence[Entry]) -> tuple[str, dict[str, Any]]:
    return Reference([table], {entry.id: entry for entry in entries}).page(table)


def cell(value: Any, column: str) -> Markup:
    if column in ("versions", "on"):
        return html.join([cells.releases(value)])
    return html.join([cells.each(cells.name)(value) if value and column in _CODE_COLUMNS else cells.plain(value)])


class Snippet(NamedTuple):
    code: str
    note: str = ""
    releases: str = ""


class Pasteable(NamedTuple):
    commands: list[str]
    tabs: dict[str, list[Snippet]]


class Speller:
    def __init__(self, tables: Tables) -> None:
        self._readers = Readers(tables)
        self._speller = snippets.Speller(tables, self._readers, FieldWords(tables("field_words")))

    def __call__(self, remedy: Remedy, cause: Condition) -> Pasteable:
        """Only for the releases to which the remedy and its cause apply, if the tables have any of them."""
        readers = self._readers
        audience = readers.everyone
        for when in (cause, remedy.when):
            audience &= readers.may_meet({key: when[key] for key in when.keys() & {"tensorrt"}})
        lines = self._speller(remedy, audience or readers.everyone)
        tabs = {tool: [Snippet(one.code, one.note, one.releases) for one in tab] for tool, tab in lines.tabs.items()}
        return Pasteable([command.code for command in lines.commands], tabs)
