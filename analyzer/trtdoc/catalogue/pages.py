"""Renders every file of the site. The same knowledge gives the same bytes."""

import hashlib
import textwrap
from collections.abc import Iterator, Mapping
from importlib import resources
from typing import Any
from urllib.parse import quote

import jinja2
from markupsafe import Markup

from trtdoc.catalogue import conditions, names, prose
from trtdoc.catalogue.entry_parts import Arranger
from trtdoc.catalogue.readers import Audience, Readers
from trtdoc.catalogue.reference import Reference
from trtdoc.catalogue.search_data import search_script, words_script
from trtdoc.errors import TrtdocError
from trtdoc.knowledge.base import KnowledgeBase
from trtdoc.knowledge.model import TOOLS, Entry
from trtdoc.knowledge.templates import FieldWords

_DESCRIPTION = 200
_COMMONEST = 12


def render_site(
    kb: KnowledgeBase, base_url: str | None = None, diagnosis: Mapping[str, bytes] | None = None
) -> dict[str, bytes]:
    """Each file's content by its relative path. `diagnosis` holds the files that let the index explain a log."""
    if base_url is not None and (not prose.is_address(base_url) or set(base_url) & set("?#")):
        raise TrtdocError(f"--base-url: {base_url!r} is not an address such as https://example.com/errors/")
    site = _Site(kb, base_url and base_url.rstrip("/") + "/", diagnosis or {})
    files = dict(site.pages())
    if base_url:
        files["sitemap.xml"] = site.render("sitemap.xml", "sitemap.xml", paths=list(files))
    files |= site.redirects()
    return dict(sorted(({path: text.encode() for path, text in files.items()} | site.assets).items()))


class _Site:
    def __init__(self, kb: KnowledgeBase, base_url: str | None, diagnosis: Mapping[str, bytes]) -> None:
        self.whole_entries = list(kb.entries())
        self.entries = [entry.for_readers() for entry in self.whole_entries]
        self.readers, words = Readers(kb.rows), FieldWords(kb.rows("field_words"))
        self.releases = self.readers.releases
        self.arrange = Arranger(kb.rows, self.readers, words)
        ids = {entry.id for entry in self.entries}
        self.retired = {alias: kb.entry(alias) for entry in self.entries for alias in entry.aliases if alias not in ids}
        self.by_id = self.retired | {entry.id: entry for entry in self.entries}
        self.reference = Reference([kb.table(name) for name in kb.table_names()], self.by_id)
        self.tables = self.reference.tables
        self.diagnosis = sorted(diagnosis)
        self.assets = {**_shipped_assets(), **diagnosis}
        self.assets["assets/entries.js"] = search_script(self.entries, self.releases).encode()
        self.assets["assets/choices.js"] = self.readers.script().encode()
        self.assets["assets/search.js"] = words_script(kb).encode()
        self.common = [self.by_id.get(row["entry"]) for row in kb.rows("common_failures")]
        self._versions = {path: hashlib.sha256(data).hexdigest()[:10] for path, data in self.assets.items()}
        self.jinja = _environment()
        self.jinja.globals |= {"base_url": base_url, "tables": self.tables, "readers": self.readers}
        self.jinja.globals |= {"asset": self.asset, "only_for": self._only_for}
        self.jinja.filters["describe"] = lambda when: conditions.describe(when, self.by_id, words)
        self.jinja.filters["filled"] = lambda template: prose.prose(words.text(template))
        self.jinja.filters["sentences"] = lambda template: prose.prose(words.sentences(template))

    def asset(self, path: str) -> str:
        """A file's address from the site's root. It changes with the content, so no browser uses a stale copy."""
        return f"{path}?v={self._versions[path]}"

    def _only_for(self, audience: Audience, around: Audience) -> Markup:
        """The attribute for a part that is for fewer readers than what is around it."""
        if not around & ~audience & ~self.readers.unknown_release():
            return Markup()
        return Markup(' data-for="{}"').format(self.readers.written(audience))

    def render(self, template: str, path: str, **values: Any) -> str:
        return self.jinja.get_template(template).render(path=path, root="../" * path.count("/"), **values)

    def pages(self) -> Iterator[tuple[str, str]]:
        yield "index.html", self._index()
        yield "reference.html", self.render("reference.html", "reference.html", layout=self.reference.layout)
        for table in self.tables:
            template, values = self.reference.page(table)
            path = names.table_path(table.name)
            yield path, self.render(template, path, table=table, **values)
        for entry in self.whole_entries:
            path = names.entry_path(entry.id)
            yield path, self.render("entry.html", path, entry=entry, parts=self.arrange(entry), **self._around(entry))

    def redirects(self) -> dict[str, str]:
        paths = {names.entry_path(alias): entry for alias, entry in self.retired.items()}
        return {path: self.render("redirect.html", path, entry=entry) for path, entry in paths.items()}

    def _index(self) -> str:
        severities = list(names.SEVERITIES)
        areas: dict[str, list[Entry]] = {}
        for entry in sorted(self.entries, key=lambda entry: (severities.index(entry.severity), entry.title.lower())):
            areas.setdefault(entry.area, []).append(entry)
        return self.render(
            "index.html",
            "index.html",
            count=len(self.entries),
            areas={area: areas[area] for area in sorted(areas, key=lambda area: names.area_name(area).lower())},
            commonest=[entry for entry in self.common if entry and entry.severity == "error"][:_COMMONEST],
            tools=TOOLS,
            diagnosis={
                path.partition("/")[2]: {"href": self.asset(path), "size": len(self.assets[path])}
                for path in self.diagnosis
            },
            releases=[names.release_key(release) for release in self.releases],
        )

    def _around(self, entry: Entry) -> dict[str, Any]:
        def known(ids: tuple[str, ...]) -> list[Entry]:
            found = {self.by_id[name].id: self.by_id[name] for name in ids if name in self.by_id}
            return [other for other in found.values() if other.id != entry.id]

        runs = (run.tensorrt for remedy in entry.all_remedies() for run in remedy.runs)
        return {
            "follows": known(entry.follows),
            "related": known(entry.related),
            "reproduced_on": list(dict.fromkeys(runs)),
            "description": textwrap.shorten(f"{entry.title}. {entry.explanation}".replace("`", ""), _DESCRIPTION),
        }


def _shipped_assets() -> dict[str, bytes]:
    return {
        f"assets/{asset.name}": asset.read_text(encoding="utf-8").encode()
        for asset in resources.files(__package__).joinpath("assets").iterdir()
        if asset.name.endswith((".css", ".js", ".mjs", ".svg"))
    }


def _environment() -> jinja2.Environment:
    jinja = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: (
            prose.clean(value) if isinstance(value, str) and not isinstance(value, Markup) else value
        ),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    filters = (
        prose.prose, prose.message, prose.message_text, prose.link,
        prose.with_placeholders, prose.to_paste, names.tool_name, names.area_name, names.anchor, names.entry_path,
        names.table_path, conditions.release_range, quote,
    )  # fmt: skip
    jinja.filters |= {function.__name__: function for function in filters}
    jinja.globals |= {"SEVERITIES": names.SEVERITIES, "EVIDENCE": names.EVIDENCE, "ORIGINS": names.ORIGINS}
    jinja.globals["PLATFORMS"] = names.PLATFORMS
    return jinja
