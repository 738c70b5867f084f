"""What `confirm` found out about a build's outputs, as the labelled sentences of its verdict."""

from collections.abc import Iterator

from trtdoc.builds.commands import quote
from trtdoc.confirm.outputs.report import FirstDifference, OutputsReport, Unbuilt

_PLACES_SHOWN, _KEPT_SHOWN = 24, 8


def findings(report: OutputsReport) -> Iterator[tuple[str, str]]:
    if report.places or not report.first_difference:
        yield "fp16", report.summary
    for place in report.places[:_PLACES_SHOWN]:
        yield "place", place.summary + " That does no harm to the outputs." * (not place.harmful)
    if (more := len(report.places) - _PLACES_SHOWN) > 0:
        yield "", f"The report has {more} more."
    if report.kept:
        more = len(report.kept) - _KEPT_SHOWN
        yield "keep", ", ".join(report.kept[:_KEPT_SHOWN]) + f", and {more} more in the report" * (more > 0)
    if report.first_difference:
        yield from _difference(report.first_difference)


def _difference(found: FirstDifference) -> Iterator[tuple[str, str]]:
    if found.node:
        yield "fp32", f"FP32 is wrong too. The first node whose result differs is {found.node} ({found.op})."
    else:
        yield "fp32", "FP32 is wrong too, and reading the values in between did not show where that starts."
    if found.model:
        count = len(found.nodes)
        yield "", f"Cut to {count} node{'s' * (count != 1)}, its engine is still wrong: {found.model}"


def to_paste(unbuilt: Unbuilt) -> list[str]:
    words = unbuilt.command or unbuilt.options
    return [quote(words)] if words else unbuilt.python
