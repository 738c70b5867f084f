"""The text to paste into an issue, under the headings of the TensorRT repository's `bug_report.md`."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from trtdoc.models.neutral import Secret
from trtdoc.shrink.bundle.copies import Copy
from trtdoc.shrink.bundle.environment import Environment

_QUOTED_LINES, _QUOTED_WIDTH = 3, 600
_UNKNOWN = "not known"


class Story(NamedTuple):
    """What an issue tells. Nothing in it is real, but for what the user asked to have included."""

    copy: Copy
    needs: Sequence[Secret] | None
    title: str | None
    """Of the entry that knows the real failure."""
    commands: list[str]
    remarks: list[str]
    environment: Environment
    loads_in_onnxruntime: bool


def issue_text(story: Story, redact: Callable[[str], str]) -> str:
    machine = story.environment
    gpus = ", ".join(machine.gpus)
    subject = redact(story.title or "Build failure")
    loads = "loads it; it was not run" if story.loads_in_onnxruntime else "does not load it"
    paragraphs = [
        f"# {subject}: TensorRT {machine.tensorrt or 'of an unknown release'}" + f" on {gpus}" * bool(gpus),
        "## Description",
        *_description(story, redact),
        "## Environment",
        f"**TensorRT Version**: {machine.tensorrt or _UNKNOWN}",
        f"**NVIDIA GPU**: {gpus or 'none was visible to the build'}",
        f"**NVIDIA Driver Version**: {machine.driver or _UNKNOWN}",
        f"**CUDA Version**: {machine.cuda or _UNKNOWN}",
        f"**CUDNN Version**: {machine.cudnn or 'none found'}",
        f"Operating System: {machine.system}",
        f"Python Version (if applicable): {machine.python or _UNKNOWN}",
        "Tensorflow Version (if applicable): not used by the script",
        "PyTorch Version (if applicable): not used by the script",
        f"Baremetal or Container (if so, version): {'container' if machine.container else 'no container was detected'}",
        "## Relevant Files",
        "**Model link**: `model.onnx` in the attached `report.zip`. `build.log` is the whole log of its build.",
        "## Steps To Reproduce",
        "**Commands or scripts**:",
        _fenced(["unzip report.zip -d report && cd report", *story.commands], "sh"),
        *story.remarks,
        "**Have you tried [the latest release](https://developer.nvidia.com/tensorrt)?**: Only the release above.",
        f"**Can this model run on other frameworks?** ONNX Runtime, on the CPU, {loads}.",
    ]
    return "\n\n".join(paragraphs) + "\n"


def _description(story: Story, redact: Callable[[str], str]) -> list[str]:
    copy, trial = story.copy, story.copy.trial
    counts = Counter(copy.model.operators)
    operators = ", ".join(f"{count} `{name}`" for name, count in counts.most_common())
    needs = "; ".join(secret.neutral for secret in story.needs or ())
    model = f"The attached model ({operators}) is cut down from one that does not build."
    model += " Its weights are seeded, and its names are neutral"
    if not copy.alike:
        why = f"The failure needs what was left out: {needs}." if needs else "What the failure needs was not found."
        ended = "It builds." if trial.built.ok else "It fails in another way, which `build.log` shows."
        return [f"{model}.", f"**As attached, it does not reproduce the failure.** {ended} {why}"]
    model += f", but for what the failure needs: {needs}." if needs else "."
    lines = [line for finding in trial.findings for line in finding.message.splitlines()][:_QUOTED_LINES]
    quoted = [redact(line)[:_QUOTED_WIDTH] for line in lines]
    ended = f"It was built as attached, and fails as the original does ({trial.built.exit})"
    return [model, f"{ended}:", _fenced(quoted, "text")] if quoted else [model, f"{ended}."]


def _fenced(lines: list[str], language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for line in lines for run in re.findall("`+", line))])
    return "\n".join([fence + language, *lines, fence])
