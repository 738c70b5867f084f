"""The text to paste into an issue, under the headings of the TensorRT repository's `bug_report.md`."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from trtdoc.models.neutral import Secret
from trtdoc.shrink.bundle.copies import Copy
from trtdoc.shrink.bundle.environment import Environment
from trtdoc.shrink.bundle.result import listed
from trtdoc.trials.trial import Trial

_QUOTED_LINES, _QUOTED_WIDTH = 6, 600
_UNKNOWN = "not known"


class Story(NamedTuple):
    """What an issue tells. Nothing in it is real, but for what the user asked to have included."""

    copy: Copy
    needs: Sequence[Secret] | None
    stand_ins: list[str]
    """The neutral names of the custom operators that the failure is about."""
    had_plugins: bool
    """The real build loaded libraries that are left out."""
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
        *_model(story),
        *_failure(story, redact),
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


def _model(story: Story) -> list[str]:
    model, profile = story.copy.model, story.copy.trial.plan.settings.profile
    operators = ", ".join(f"{count} `{name}`" for name, count in Counter(model.operators).most_common())
    said = f"The attached model ({operators}) is the smallest part that was found of one that does not build."
    said += " Its weights are seeded, and its names are neutral"
    said += f", but for {_needs(story)}." if story.needs and story.copy.alike else "."
    said += " The constants that give sizes, axes or counts are the original's." * bool(model.structural)
    facts = [f"- Opset: {model.opset or _UNKNOWN}"]
    facts += [f"- Inputs: {listed([f'`{one}`' for one in model.inputs])}"] * bool(model.inputs)
    for name, shapes in profile.items():
        facts.append(f"- Range of `{name}` (min, opt, max): {', '.join(map(str, shapes))}")
    facts += [f"- `{name}` stands for an operator outside ONNX, whose name is withheld." for name in story.stand_ins]
    facts += ["- The original build loads a plugin library, which is not attached."] * story.had_plugins
    return [said, "\n".join(facts)]


def _needs(story: Story) -> str:
    """A name that was put back has no neutral one in the model."""
    real = {name for name, neutral in story.copy.model.renamed.items() if name == neutral}
    return "; ".join(
        f"the name `{one.name}`" if one.kind == "name" and one.name in real else one.neutral
        for one in story.needs or ()
    )


def _failure(story: Story, redact: Callable[[str], str]) -> list[str]:
    trial = story.copy.trial
    if not story.copy.alike:
        needs = _needs(story)
        why = f"The failure needs what was left out: {needs}." if needs else "What the failure needs was not found."
        ended = "It builds." if trial.built.ok else "It fails in another way, which `build.log` shows."
        return [f"**As attached, it does not reproduce the failure.** {ended} {why}"]
    quoted = [redact(line)[:_QUOTED_WIDTH] for line in _telling_lines(trial)]
    ended = f"It was built as attached, and fails as the original does ({trial.built.exit})"
    return [f"{ended}:", _fenced(quoted, "text")] if quoted else [f"{ended}."]


def _telling_lines(trial: Trial) -> list[str]:
    """As TensorRT printed them, since a finding's message lacks the node and the place in the source."""
    log = trial.log.read_text(encoding="utf-8", errors="replace").split("\n")
    numbers = [number for one in trial.findings for number in (one.line, *one.lines, *(q.line for q in one.quotes))]
    first = list(dict.fromkeys(number for number in numbers if 0 < number <= len(log)))[:_QUOTED_LINES]
    lines = list(dict.fromkeys(log[number - 1] for number in sorted(first)))
    return [line for line in lines if not any(line in other for other in lines if other != line)]


def _fenced(lines: list[str], language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for line in lines for run in re.findall("`+", line))])
    return "\n".join([fence + language, *lines, fence])
