"""`shrink`'s result, as text."""

from trtdoc.builds.commands import quote
from trtdoc.output.safe import printable
from trtdoc.output.screen import Screen, abridged
from trtdoc.shrink.result import Shrunk
from trtdoc.trials.reduction.building import Tried

_LISTED = 15
_STYLES = {"shrunk": "green", "not-reproduced": "yellow"}


def tried_line(number: int, tried: Tried) -> str:
    """For the screen, or a log that is read, while the run goes on."""
    what = {None: "the whole model", 0: "only its inputs"}.get(tried.nodes) or _count(tried.nodes or 0, "node")
    result = "fails in the same way" if tried.outcome == "same" and number else abridged(tried.result, 90)
    return printable(f"build {number}: {what} → {result} ({tried.seconds:.1f} s)")


def shrunk_text(result: Shrunk, width: int = 80, colour: bool = False) -> str:
    screen = Screen(width, colour)

    def item(label: str, text: str) -> None:
        screen.say(text, f"  {label:<7}", lead_style="dim")

    context = [result.original, result.tensorrt and f"TensorRT {result.tensorrt}", result.gpu]
    word = result.verdict.upper().replace("-", " ")
    screen.say(" · ".join(filter(None, context)), f"{word}  ", lead_style=_STYLES.get(result.verdict, "red"))
    screen.blank()
    if failure := result.failure:
        item("fails", failure.title)
        if failure.message and failure.id:
            item("error", abridged(" ".join(failure.message.split()), 240))
    if result.model:
        sizes = f"{_count(len(result.nodes), 'node')} of {result.original_nodes:,}"
        item("left", f"{sizes}, after {_count(result.builds, 'build')}")
        screen.blank()
        for label, text in _nodes(result):
            item(label, text)
        for name, shapes in result.profile.items():
            item("range", f"{name}={','.join('x'.join(map(str, shape)) for shape in shapes)}")
    screen.blank()
    if result.reason:
        item("why", result.reason)
    for note in result.notes:
        item("note", note)
    screen.blank()
    _files(screen, result)
    return screen.text()


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _nodes(result: Shrunk) -> list[tuple[str, str]]:
    """Where they are too many to list, those at fault go first."""
    nodes = list(zip(result.nodes, result.operators, strict=True))
    marks_some = 0 < len(result.culprits) < len(nodes)
    if len(nodes) > _LISTED:
        nodes.sort(key=lambda node: node[0] not in result.culprits)
    lines = [
        ("node", f"{name} ({op}){', at fault' * (marks_some and name in result.culprits)}")
        for name, op in nodes[:_LISTED]
    ]
    return lines + [("", f"and {len(nodes) - _LISTED:,} more")] * (len(nodes) > _LISTED)


def _files(screen: Screen, result: Shrunk) -> None:
    lines = {
        "Model": result.model and f"{result.model}, with your own weights and names",
        "Repeat": result.command and quote(result.command),
        "More": result.log and quote(["trtdoc", "explain", result.log]),
        "Report": result.report,
        "To send": result.bundle,
    }
    for label, text in lines.items():
        if text:
            screen.verbatim(text, f"{label + ':':<9}", "")
    if result.bundle_check:
        screen.say(" ".join(result.bundle_check.sentences()), " " * 9)
