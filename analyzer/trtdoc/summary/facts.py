"""What a log states of a build's surroundings and options, and how two such statements differ."""

import re
from collections.abc import Iterator, Sequence

from trtdoc.builds.arguments import MODEL_FILE, Arguments
from trtdoc.builds.commands import quote
from trtdoc.builds.programs.recorded import RecordedBuild
from trtdoc.diagnosis.report import Build, Report
from trtdoc.summary.likeness import undated

FACTS = ("tensorrt", "cuda", "driver", "gpu", "opset", "producer")
Difference = tuple[str, str | None, str | None]
"""What differs, with its value before and after."""
_WRITES = re.compile(r"-o|--output|--(?:save|export)[\w-]*")
"""Options that say where a result goes, which changes nothing of the build."""
_FOLDERS = re.compile(r"(?:[A-Za-z]:)?[^:]*[/\\](?=[^:]*$)")
"""A value with a colon, such as `/block/Pow:fp32` or `in/ids:1x8`, names a layer or a tensor and no file."""


def facts_of(build: Build) -> dict[str, str]:
    known = build.context | {"tensorrt": build.tensorrt, "gpu": build.gpu}
    if known.get("producer") and known.get("producer_version"):
        known["producer"] = f"{known['producer']} {known['producer_version']}"
    return {name: str(known[name]) for name in FACTS if known.get(name)}


def options_of(build: Build, report: Report) -> dict[str, dict[str, str]]:
    """Each statement of the options that the log has, by its kind. What a statement lacks was not set."""
    stated = {}
    if build.command:
        stated["command"] = _of_command(build.command)
    elif build.recorded and "build" in build.recorded.calls:
        stated["recorded"] = _of_recording(build.recorded)
    if report.command and not build.command:
        stated["program"] = _of_command(report.command)
    context = build.context
    if "flags" in context:
        stated["flags"] = {flag: flag for flag in context["flags"].split("+") if flag}
    if "workspace" in context:
        stated["workspace"] = {"": f"workspace {context['workspace'] / 2**20:g} MiB"}
    for shape in context.get("shapes", ()):  # of a tensor in one log only, the other may not have got so far
        stated.setdefault(f"shape {re.split(r'[= ]', shape.strip('{'))[0]}", {"": shape.strip("{},")})
    return stated


def _of_command(argv: Sequence[str]) -> dict[str, str]:
    options: dict[str, str] = {}
    for group in Arguments(argv).groups:
        name, equals, value = group[0].partition("=")
        values = [*[value] * bool(equals), *group[1:]]
        if not _WRITES.fullmatch(name) and not (len(values) == 1 and MODEL_FILE.search(values[0])):
            words = [word for word in group if word is group[0] or not MODEL_FILE.search(word)]
            options[name] = " ".join(filter(None, [options.get(name), quote(words)]))
    return options


def _of_recording(recorded: RecordedBuild) -> dict[str, str]:
    values = recorded.options | recorded.pools | recorded.preview | recorded.layer_precisions
    values |= {name: one.shapes for name, one in recorded.ranges.items()}
    flags = {flag: flag for flag in (*recorded.network_flags, *recorded.flags)}
    return flags | {name: f"{name}={value}" for name, value in values.items()}


def changed_facts(before: dict[str, str], after: dict[str, str]) -> Iterator[Difference]:
    for name in FACTS:
        if name in before and name in after and not _agree(name, before[name], after[name]):
            yield name, before[name], after[name]


def _agree(name: str, one: str, other: str) -> bool:
    """`10.3` and `10.3.0` agree, as do `pytorch` and `pytorch 2.1`: one only says more."""
    if name == "gpu":
        return len({re.sub(r"nvidia|geforce|tesla|\W", "", gpu.lower()) for gpu in (one, other)}) == 1
    return all(ours == theirs for ours, theirs in zip(re.split("[. ]", one), re.split("[. ]", other), strict=False))


def changed_options(before: dict[str, dict[str, str]], after: dict[str, dict[str, str]]) -> Iterator[Difference]:
    shared = [kind for kind in after if kind in before]
    whole = [kind for kind in shared if kind in ("command", "recorded")]
    for kind in whole or shared:
        old, new = before[kind], after[kind]
        for name in old | new:
            if _gist(old.get(name)) != _gist(new.get(name)):
                yield "options", old.get(name), new.get(name)


def _gist(option: str | None) -> list[str] | None:
    """A file counts by its name alone, since each night has a folder of its own."""
    if option is None:
        return None
    words = (word.strip("'") for word in re.split("[= ,]", undated(option)))
    return [word[folders.end() :] if (folders := _FOLDERS.match(word)) else word for word in words]
