"""Which readers a part of a page is for. A reader is a tool, a release and a platform.

A set of readers is an integer with one bit for each. A page carries it as `data-for`, and the script only tests
whether the reader is in it.
"""

import json
from collections.abc import Iterable, Sequence
from itertools import groupby, product

from trtdoc.builds.facts import Tables, releases
from trtdoc.catalogue.names import PLATFORMS, release_key, tool_name
from trtdoc.knowledge.model import TOOLS, Condition
from trtdoc.versions import Version, numbers

Audience = int

_UNKNOWN = "unknown"
"""The release of a log that names none. Only a reader who has chosen no release is taken for it."""
_PATCHES = range(10)
_DECIDED_BY_READER = {"tool", "tensorrt", "platform", "any"}


def every_release(tables: Tables) -> list[Version]:
    """TensorRT-RTX, and then the newest first."""
    listed = {Version(numbers(row["release"])[:2]) for row in tables("releases")}
    return [Version((), rtx=True), *sorted(listed | set(releases(tables)), reverse=True)]


class Readers:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self.releases = every_release(tables)
        self._keys = [*map(release_key, self.releases), _UNKNOWN]
        self._bits: dict[str, Audience] = {}
        for place, reader in enumerate(product(PLATFORMS, TOOLS, self._keys)):
            for name in reader:
                self._bits[name] = self._bits.get(name, 0) | 1 << place
        self.everyone = self.having(PLATFORMS)
        self._spans: dict[tuple[str, bool], Audience] = {}
        self._written: dict[Audience, str] = {}

    def having(self, names: Iterable[str]) -> Audience:
        """Those with any of these tools, releases or platforms."""
        return _union(self._bits.get(name, 0) for name in names)

    def on(self, versions: Iterable[Version]) -> Audience:
        return self.having(map(release_key, versions))

    def unknown_release(self) -> Audience:
        return self._bits[_UNKNOWN]

    def may_meet(self, when: Condition) -> Audience:
        """Those for whom a condition can hold. What only a log shows rules nobody out."""
        return self._meeting(when, surely=False)

    def surely_meet(self, when: Condition) -> Audience:
        return self._meeting(when, surely=True) if when else 0

    def _meeting(self, when: Condition, surely: bool) -> Audience:
        if surely and when.keys() - _DECIDED_BY_READER:
            return 0
        audience = self.everyone
        for key in when.keys() & {"tool", "platform"}:
            audience &= self.having(when[key])
        if "tensorrt" in when:
            audience &= _union(self._within(span, surely) for span in when["tensorrt"])
        if "any" in when:
            audience &= _union(self._meeting(one, surely) for one in when["any"])
        return audience

    def _within(self, span: str, surely: bool) -> Audience:
        """A release stands for all of its patches, and a range may hold only some."""
        if (span, surely) not in self._spans:
            test = all if surely else any
            found = [at for at in self.releases if test(_patch(at, patch).within(span) for patch in _PATCHES)]
            self._spans[span, surely] = self.on(found) | (self.unknown_release() if span == _UNKNOWN else 0)
        return self._spans[span, surely]

    def written(self, audience: Audience) -> str:
        """Alternatives apart by spaces, each such as `tool=trtexec;release=8.4-10.16,rtx;platform!=windows`."""
        if audience not in self._written:
            self._written[audience] = " ".join(self._alternatives(audience))
        return self._written[audience]

    def _alternatives(self, audience: Audience) -> Iterable[str]:
        width = len(self._keys)
        platforms_by_rest: dict[tuple[int, tuple[str, ...]], list[str]] = {}
        for platform in PLATFORMS:
            tools_by_releases: dict[int, list[str]] = {}
            for tool in TOOLS:
                audience, own = divmod(audience, 1 << width)
                if own:
                    tools_by_releases.setdefault(own, []).append(tool)
            for own, tools in tools_by_releases.items():
                platforms_by_rest.setdefault((own, tuple(tools)), []).append(platform)
        for (own, some_tools), platforms in platforms_by_rest.items():
            tests = (_some("tool", some_tools, TOOLS), self._runs(own), _some("platform", platforms, list(PLATFORMS)))
            yield ";".join(filter(None, tests))

    def _runs(self, bits: int) -> str:
        has = {key: bool(bits >> place & 1) for place, key in enumerate(self._keys)}
        if all(has.values()):
            return ""
        runs = [list(run) for chosen, run in groupby(self._keys[1:-1], has.get) if chosen]
        spans = [run[0] if len(run) == 1 else f"{run[-1]}-{run[0]}" for run in runs]
        return "release=" + ",".join([*spans, *(key for key in ("rtx", _UNKNOWN) if has[key])])

    def script(self) -> str:
        """The choices that a page offers, as values and their labels."""
        jetpacks: dict[str, list[str]] = {}
        for row in self._tables("jetpack"):
            jetpacks.setdefault(".".join(row["tensorrt"].split(".")[:2]), []).append(str(row["jetpack"]))
        choices = {
            "tool": [(tool, tool_name(tool)) for tool in TOOLS],
            "release": [(key, key.upper()) for key in self._keys[:-1]],
            "platform": list(PLATFORMS.items()),
            "jetpack": jetpacks,
        }
        return f"const CHOICES = {json.dumps(choices, separators=(',', ':'))};\n"


def _union(audiences: Iterable[Audience]) -> Audience:
    united = 0
    for audience in audiences:
        united |= audience
    return united


def _patch(release: Version, patch: int) -> Version:
    return release._replace(parts=(*release.parts, patch))


def _some(key: str, chosen: Sequence[str], among: Sequence[str]) -> str:
    others = [name for name in among if name not in chosen]
    if not others:
        return ""
    return f"{key}={','.join(chosen)}" if len(chosen) <= len(others) else f"{key}!={','.join(others)}"
