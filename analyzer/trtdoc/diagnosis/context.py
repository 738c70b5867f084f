"""What a log says about a build: its tool, command, versions, device and settings."""

import re
from typing import Any

from trtdoc.diagnosis.marks import Marks
from trtdoc.log.events import Event
from trtdoc.versions import Version

_FACTS = (
    "tensorrt", "gpu", "sm", "cuda", "driver", "opset", "producer", "producer_version", "precision", "model", "command",
)  # fmt: skip
_NATIVE = ("error", "assertion", "loader", "terminate")
_FOLDERS = re.compile(r"(?<!\S)\S*[/\\]")
_MIB = 1 << 20
_REDIRECTION = re.compile(r" +(?:[\d*&]?>|\||&&|; |&$)")


class Context:
    def __init__(self, marks: Marks) -> None:
        self._known = marks
        self.facts: dict[str, Any] = {}
        self.told: dict[str, Any] = {}
        """Facts from a report's prose, which hold for every build in it."""
        self.marks: set[str] = set()
        self.style: str | None = None
        """The tool that the form of the prefixes suggests."""
        self.is_tensorrt = False
        self.in_use = False
        """TensorRT is more than mentioned as missing."""

    def read(self, event: Event, known: bool, idle_talk: bool, recognised: bool = False) -> None:
        """`known` says that an entry knows the message as TensorRT's; `idle_talk`, that it shows no use of TensorRT;
        `recognised`, that an entry other than a catch-all knows it, whoever may print it.
        """
        if event.kind in ("context", "milestone"):
            self._read_facts(event)
        whole = " ".join([event.prefix, event.message[:2000], *event.fields.get("frames", ())]).lower()
        self.marks.update(self._known.names_in(whole))
        if not self.in_use:
            own = known or _is_structured(event) or event.tagged or event.time or event.form.coded
            # In a failure that is known or native, even a path says whose it is.
            telling = recognised or event.kind in _NATIVE or "command" in event.fields
            if own or (self._known.mentions_tensorrt(whole) and (telling or self.names_tensorrt(event))):
                self.is_tensorrt, self.in_use = True, not idle_talk
        if not self.style or (self.style == "polygraphy" and event.tagged):
            self.style = _style(event) or self.style

    def names_tensorrt(self, event: Event) -> bool:
        """Whether its logger, its words or the code that raised it is TensorRT's."""
        marks = self._known
        return (
            marks.mentions_tensorrt(_FOLDERS.sub("", event.prefix.lower()))
            or marks.is_tensorrts_code(event.prefix.lower())
            or marks.speaks_of_tensorrt(event.message[:2000].lower())
            or any(marks.is_tensorrts_code(frame.lower()) for frame in event.fields.get("frames", ()))
        )

    def _read_facts(self, event: Event) -> None:
        fields = event.fields
        logged = event.kind == "milestone" or event.prefix or not fields.keys() & {"tensorrt", "gpu", "cuda", "driver"}
        facts = self.facts if logged else self.told
        facts |= {name: fields[name].strip() for name in _FACTS if name in fields}
        if "precision" in fields:
            facts["flags"] = "+".join(re.findall(r"\w+", fields["precision"])[:64])
        for name in ("workspace", "gpu_memory"):
            if name in fields and (count := _bytes(fields[name])) is not None:
                facts[name] = count
        if event.kind == "context" and "command" in fields:
            facts["command"] = _REDIRECTION.split(fields["command"])[0]
            if "$" in facts["command"] or "`" in facts["command"]:  # only the user's shell knows what ran
                self.style = "trtexec" if "trtexec" in facts.pop("command") else "polygraphy"
        if "banner_version" in fields:
            facts.setdefault("tensorrt", str(Version.from_banner(fields["banner_version"])))
        if "shapes" in fields and len(facts.setdefault("shapes", [])) < 64:
            facts["shapes"].append(fields["shapes"])
        if "banner" in fields and "TensorRT." in event.message:
            self.style = "trtexec" if "TensorRT.trtexec" in event.message else "cpp"

    def absorb(self, other: "Context") -> None:
        self.facts, self.told = other.facts | self.facts, other.told | self.told
        self.marks |= other.marks
        self.style = self.style or other.style

    @property
    def wrapper(self) -> str | None:
        return next((tool for tool in self._known.tools if tool in self.marks), None)


def _is_structured(event: Event) -> bool:
    """Any program can print an error code. TensorRT's come with the place in its source, or a method of its API."""
    placed = "file" in event.fields or "::" in event.fields.get("function", "")
    return event.kind == "parser" or (event.kind == "error" and placed)


def _style(event: Event) -> str | None:
    if event.kind == "traceback" or "frames" in event.fields:
        return "python"
    return event.form.style or ("cpp" if event.tagged and event.level else None)


def _bytes(amount: str) -> int | None:
    try:
        return round(float(amount.split()[0]) * _MIB)
    except (ValueError, OverflowError):
        return None
