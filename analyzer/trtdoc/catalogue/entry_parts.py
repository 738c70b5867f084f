"""An entry's causes and fixes as its page shows them: in words that need no log, each with the readers it is for."""

from collections.abc import Iterable
from typing import NamedTuple

from trtdoc.builds.facts import Tables
from trtdoc.catalogue.names import numbered_causes
from trtdoc.catalogue.readers import Audience, Readers
from trtdoc.catalogue.snippets import Pasteable, Speller
from trtdoc.knowledge.model import Cause, Entry, Remedy
from trtdoc.knowledge.templates import FieldWords
from trtdoc.versions import is_range

_FIXES_AT_A_GLANCE = 5


class Fix(NamedTuple):
    remedy: Remedy
    lines: Pasteable
    tables: list[str]
    """Where to look up what the remedy leaves open."""


class CausePart(NamedTuple):
    cause: Cause
    anchor: str
    audience: Audience
    fixes: list[Fix]
    tables: list[str]


class EntryParts(NamedTuple):
    from_log: list[CausePart]
    observed: list[CausePart]
    """The causes that only a look at a file or the machine decides."""
    fixes: list[Fix]
    """For any cause."""
    is_short: bool
    """Its causes stand open."""


class Arranger:
    def __init__(self, tables: Tables, readers: Readers, words: FieldWords) -> None:
        self._readers, self._words = readers, words
        self._lines = Speller(tables, readers, words)

    def __call__(self, entry: Entry) -> EntryParts:
        causes = [self._cause(anchor, cause) for anchor, cause in numbered_causes(entry)]
        fixes = sum(len(cause.remedies) for cause in entry.causes)
        return EntryParts(
            [part for part in causes if "observed" not in part.cause.when],
            [part for part in causes if "observed" in part.cause.when],
            self._fixes(entry.remedies, self._readers.everyone),
            is_short=len(causes) == 1 or (len(causes) == 2 and fixes <= _FIXES_AT_A_GLANCE),
        )

    def _cause(self, anchor: str, cause: Cause) -> CausePart:
        audience = self._readers.may_meet(cause.when) & ~self._past(cause)
        fixes = self._fixes(cause.remedies, audience)
        linked = {table for fix in fixes for table in fix.tables}
        tables = [table for table in self._words.tables([cause.summary]) if table not in linked]
        return CausePart(cause, anchor, audience, fixes, tables)

    def _past(self, cause: Cause) -> Audience:
        """A cause whose best fix is always to move to one release is over for those who have it."""
        for best in cause.remedies[:1]:
            span = f"{best.action.get('upgrade')}+"
            if is_range(span) and not (best.when or best.unless or "tensorrt" in cause.when):
                return self._readers.surely_meet({"tensorrt": [span]})
        return 0

    def _fixes(self, remedies: Iterable[Remedy], audience: Audience) -> list[Fix]:
        fixes = []
        for remedy in remedies:
            offered = audience & self._readers.may_meet(remedy.when) & ~self._readers.surely_meet(remedy.unless)
            texts = [remedy.summary, remedy.run, *map(str, remedy.action.values())]
            fixes.append(Fix(remedy, self._lines(remedy, offered), self._words.tables(texts)))
        return fixes
