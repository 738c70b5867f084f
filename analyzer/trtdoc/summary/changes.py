"""What differs between a build that passed and the same build now."""

from collections.abc import Iterator

from trtdoc.summary.facts import Difference, changed_facts, changed_options
from trtdoc.summary.pairing import model_name
from trtdoc.summary.records import BuildRecord, LogRecord
from trtdoc.summary.report import Change

BuildPair = tuple[BuildRecord, BuildRecord]
"""Before, and now."""


def paired_builds(before: LogRecord, now: LogRecord) -> list[BuildPair]:
    """By model; several builds of one model, and builds that name none, in their order."""
    if not before.builds:
        return []
    earlier: dict[str | None, list[BuildRecord]] = {}
    for build in before.builds:
        earlier.setdefault(build.model and model_name(build.model), []).append(build)
    pairs = []
    for number, build in enumerate(now.builds):
        same = earlier.get(build.model and model_name(build.model))
        if same:
            pairs.append((same.pop(0) if same[1:] else same[0], build))
        elif not build.model or len(earlier) == 1:
            pairs.append((before.builds[min(number, len(before.builds) - 1)], build))
    return pairs


def has_broken(pair: BuildPair) -> bool:
    """A build that now stops without a word counts too."""
    before, now = pair
    if not before.passed:
        return False
    known = {problem.key for problem in before.problems}
    fails = any(problem.counts and problem.key not in known for problem in now.problems)
    return fails or (before.outcome == "succeeded" and now.outcome == "unknown" and bool(now.model))


def changes_in(log: LogRecord, pairs: list[BuildPair]) -> list[Change]:
    differences = dict.fromkeys(difference for pair in pairs for difference in _differences(*pair))
    return [Change(log.path, *difference) for difference in differences]


def _differences(before: BuildRecord, now: BuildRecord) -> Iterator[Difference]:
    yield from changed_facts(before.facts, now.facts)
    if before.model and now.model and model_name(before.model) != model_name(now.model):
        yield "model", before.model, now.model
    yield from changed_options(before.options, now.options)
    known = {problem.id or problem.wording for problem in before.problems}
    for role in ("warning", "harmless"):
        for problem in now.problems:
            if problem.role == role and (problem.id or problem.wording) not in known:
                yield "warning", None, problem.id or problem.message
