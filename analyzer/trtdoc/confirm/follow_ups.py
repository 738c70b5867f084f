"""The commands that a user may want after a verdict, with the same build spelled out again."""

from trtdoc.builds.settings import Settings
from trtdoc.confirm.request import Request
from trtdoc.confirm.verdict import FollowUp
from trtdoc.diagnosis.report import Finding

_FLAGS = ("fp16", "bf16", "int8", "fp8", "strongly_typed")


def for_a_passing_build(request: Request, warnings: list[Finding]) -> list[FollowUp]:
    ids = list(dict.fromkeys(one.id for one in warnings if one.id))
    inputs = ["--inputs", str(request.inputs)] if request.inputs else []
    ending = [word for name in ids for word in ("--warning", name)]
    found = [FollowUp("If its outputs are wrong:", _command("confirm", ["--outputs", *inputs], request))]
    if ids:
        summary = f"To end its warning{'s' * (len(ids) > 1)}:"
        found.insert(0, FollowUp(summary, _command("confirm", [*ending, *inputs], request)))
    return found


def _command(name: str, options: list[str], request: Request) -> list[str]:
    log = [request.log.path] if request.log and request.log.path != "-" else []
    pythons = [word for python in request.pythons for word in ("--python", python)]
    command = ["--", *request.command] if request.command else []
    return ["trtdoc", name, *log, *options, *_options(request.settings), *pythons, *command]


def _options(settings: Settings) -> list[str]:
    ranges = {name: ["x".join(map(str, shape)) for shape in shapes] for name, shapes in settings.profile.items()}
    pairs = [
        ("--model", settings.model),
        *(("--profile", f"{name}={','.join(shapes)}") for name, shapes in ranges.items()),
        ("--workspace", settings.workspace),
        (
            "--precision-constraints",
            None if settings.precision_constraints == "none" else settings.precision_constraints,
        ),
        *(("--layer-precision", f"{layer}:{kind}") for layer, kind in settings.layer_precisions.items()),
        ("--optimization-level", settings.optimization_level),
        ("--timing-cache", settings.timing_cache),
        ("--calibration-cache", settings.calibration_cache),
        *(("--plugin", path) for path in settings.plugins),
    ]
    flags = [f"--{name.replace('_', '-')}" for name in _FLAGS if name in settings.features]
    return [word for option, value in pairs if value is not None for word in (option, str(value))] + flags
