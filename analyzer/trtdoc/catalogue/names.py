"""The site's addresses, and its words for the knowledge base's own terms."""

from urllib.parse import quote

from trtdoc.knowledge.model import Cause, Entry
from trtdoc.versions import Version

SEVERITIES = {
    "error": ("Error", "It stops the build or the run."),
    "consequence": ("Closing error", "It only says that an earlier step failed. Look above it in the log."),
    "warning": ("Warning", "It fails nothing, but it matters."),
    "harmless": ("Harmless", "It needs no action."),
}
EVIDENCE = {
    "reproduced": "A model failed with this message on real TensorRT, and built after the fix.",
    "reported": "A cited thread says that it worked, or a maintainer states it.",
    "documented": "The cited documentation or source code says so.",
    "inferred": "Reasoning alone: no run or source backs it.",
}
ORIGINS = {
    "recorded": "Recorded from a real run",
    "cited": "From a cited report",
    "source": "Not from a log: the message as its source code spells it",
}
PLATFORMS = {"linux": "Linux PC or server", "jetson": "Jetson", "windows": "Windows"}
_TOOLS = {
    "polygraphy": "Polygraphy", "python": "Python", "cpp": "C++", "torch-tensorrt": "Torch-TensorRT",
    "onnxruntime": "ONNX Runtime", "deepstream": "DeepStream", "triton": "Triton", "tensorrt-llm": "TensorRT-LLM",
    "ultralytics": "Ultralytics", "tf-trt": "TF-TRT", "mmdeploy": "MMDeploy",
    "trtexec": "trtexec", "torch2trt": "torch2trt", "jetson-inference": "jetson-inference",
}  # fmt: skip
_AREAS = {
    "api": "API changes", "apps": "Applications", "build": "Builder", "cuda": "CUDA", "dla": "DLA",
    "engine": "Engine files", "install": "Installation", "parser": "ONNX parser",
}  # fmt: skip


def tool_name(tool: str) -> str:
    return _TOOLS.get(tool, tool)


def release_key(release: Version) -> str:
    return "rtx" if release.rtx else str(release)


def area_name(area: str) -> str:
    return _AREAS.get(area) or _TOOLS.get(area) or area[:1].upper() + area[1:]


def anchor(name: str, kind: str = "area") -> str:
    """An element's id for a name that can hold any character, as a folder's can."""
    return f"{kind}-" + quote(name, safe="", errors="replace").replace("%", "~")


def entry_path(name: str) -> str:
    """By id alone, so that the address outlives a move to another area."""
    return f"entries/{name}.html"


def table_path(name: str) -> str:
    return f"reference/{name}.html"


def row_address(table: str, name: str) -> str:
    """A table's page, narrowed to the rows for an operator, an option, a GPU or a name of the API."""
    return f"{quote(table_path(table))}?q={quote(name, safe='')}"


def numbered_causes(entry: Entry) -> list[tuple[str, Cause]]:
    """Every cause with its anchor. Those that only a file or the machine shows come last, as on the page."""
    causes = sorted(entry.causes, key=lambda cause: "observed" in cause.when)
    return [(f"cause-{number}", cause) for number, cause in enumerate(causes, 1)]
