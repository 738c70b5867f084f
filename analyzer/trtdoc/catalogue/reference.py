"""The reference tables, arranged for reading. A column that trtdoc does not know is shown as it is."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from markupsafe import Markup

from trtdoc.builds.facts import Row
from trtdoc.catalogue import cells
from trtdoc.catalogue.columns import Column, Layout, column, layouts
from trtdoc.catalogue.names import anchor, entry_path
from trtdoc.catalogue.prose import code, prose
from trtdoc.knowledge.model import Entry, Table
from trtdoc.versions import Version, numbers

_RELEASE = re.compile(r"\d+(?:\.\d+)*")
_ERROR_CODE = re.compile(r"Error Code (\d+):")
_PARSER_CODE = re.compile(r"\[(\d+)\] [A-Z]")
_KEY = re.compile(r"`(\w+)")
_SENTENCE_END = re.compile(r"(?<=\.)\s+")


class ShownRow(NamedTuple):
    cells: list[str]
    globs: list[str]


class Group(NamedTuple):
    rows: list[ShownRow]
    anchor: str = ""
    label: str = ""
    title: str = ""


class Reference:
    def __init__(self, tables: Sequence[Table], entries: Mapping[str, Entry]) -> None:
        self._entries = entries
        self._layouts = layouts(self._entry_link)
        order = {name: place for place, name in enumerate(self._layouts)}
        self.tables = sorted(tables, key=lambda table: order.get(table.name, len(order)))
        gpus = (row for table in tables if table.name == "gpus" for row in table.rows)
        self._boards = {row["sm"]: row.get("name") for row in gpus}

    def layout(self, table: Table) -> Layout:
        return self._layouts.get(table.name, Layout("", []))

    def page(self, table: Table) -> tuple[str, dict[str, Any]]:
        """The template for a table, and what it needs besides the table."""
        layout = self.layout(table)
        rows = list(map(self._with_boards, table.rows)) if table.name == "jetpack" else table.rows
        if table.name in ("jetpack", "releases"):  # stored oldest first
            rows = rows[::-1]
        columns = _columns(layout, rows)
        values = {
            "purpose": layout.purpose,
            "note": _for_readers(table) if layout.purpose else table.note,
            "headings": [one.heading for one in columns],
            "groups": [Group(_shown(rows, columns, layout))],
        }
        if table.name == "operators":
            return "table.html", values | {"groups": _by_first_release(rows, columns, layout)}
        if table.name == "trtexec_options":
            return "options.html", values | {"changes": _changes(rows)}
        if table.name == "error_codes":
            entries = list({entry.id: entry for entry in self._entries.values()}.values())
            found = {"by_code": _with_code(entries, _ERROR_CODE), "by_status": _with_code(entries, _PARSER_CODE)}
            return "codes.html", values | found
        return "table.html", values

    def _entry_link(self, name: str) -> str:
        if name not in self._entries:
            return code(name)
        entry = self._entries[name]
        return Markup('<a href="../{}">{}</a>').format(entry_path(entry.id), prose(entry.title))

    def _with_boards(self, row: Row) -> Row:
        return row | {"sms": [self._boards.get(str(sm)) or sm for sm in row.get("sms", ())]}


def _columns(layout: Layout, rows: list[Row]) -> list[Column]:
    keys = dict.fromkeys(key for row in rows for key in row)
    known = [one for one in layout.columns if keys.keys() & one.keys]
    covered = {key for one in known for key in one.keys}
    return known + [column(key, cells.heading(key)) for key in keys if key not in covered]


def _shown(rows: list[Row], columns: list[Column], layout: Layout) -> list[ShownRow]:
    def globs(row: Row) -> list[str]:
        found = row.get(layout.globs, []) if layout.globs else []
        return [glob for glob in ([found] if isinstance(found, str) else found) if set(glob) & set("*?[")]

    return [ShownRow([one.show(row) for one in columns], globs(row)) for row in rows]


def _for_readers(table: Table) -> str:
    """The note, less the sentences on the file's keys: the page has headings in their place."""
    keys = {key for row in table.rows for key in row}
    return " ".join(text for text in _SENTENCE_END.split(table.note) if not keys.intersection(_KEY.findall(text)))


def _by_first_release(rows: list[Row], columns: list[Column], layout: Layout) -> list[Group]:
    """Newest first, and last the operators that no release has."""
    by_since: dict[str, list[Row]] = {}
    for row in rows:
        by_since.setdefault(row.get("since", ""), []).append(row)
    return [
        Group(
            _shown(by_since[since], columns, layout),
            anchor(since or "none", "since"),
            label=since or "None known",
            title=f"From TensorRT {cells.first_release(since)}" if since else "In no known release",
        )
        for since in sorted(by_since, key=lambda since: numbers(since) if since else (), reverse=True)
    ]


def _changes(rows: list[Row]) -> list[tuple[Version, list[str], Version, list[str]]]:
    """Newest first: a release and the options that it added, then the release before and those that ended there."""
    bounds = {bound for row in rows for span in row["versions"] for bound in _RELEASE.findall(span)}
    releases = [Version(parts) for parts in sorted(set(map(numbers, bounds)))]
    has = {row["option"]: [any(map(release.within, row["versions"])) for release in releases] for row in rows}
    changes = []
    for at in range(len(releases) - 1, 0, -1):
        added = [option for option, present in has.items() if present[at] and not present[at - 1]]
        # A range names the last release with an option, and the next may not be among these.
        gone = [option for option, present in has.items() if present[at - 1] and not present[at]]
        if added or gone:
            changes.append((releases[at], added, releases[at - 1], gone))
    return changes


def _with_code(entries: Sequence[Entry], pattern: re.Pattern[str]) -> dict[str, list[Entry]]:
    """The entries whose examples show each number."""
    found: dict[str, list[Entry]] = {}
    for entry in entries:
        for number in sorted(set(pattern.findall("\n".join(entry.examples)))):
            found.setdefault(number, []).append(entry)
    return found
