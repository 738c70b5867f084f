"""The commands that a user may want after a verdict, with the same build spelled out again."""

from dataclasses import replace

from trtdoc.builds.parsing import as_options
from trtdoc.confirm.request import Request
from trtdoc.confirm.verdict import FollowUp, Furthest
from trtdoc.diagnosis.report import Finding
from trtdoc.trials.plan import Plan

_STATED = {"rewrite", "ops", "nodes", "declare_inputs", "fix_profile"}
"""The actions whose whole effect `--model` and `--profile` can state."""


def for_a_passing_build(request: Request, warnings: list[Finding]) -> list[FollowUp]:
    ids = list(dict.fromkeys(one.id for one in warnings if one.id))
    inputs = ["--inputs", str(request.inputs)] if request.inputs else []
    ending = [word for name in ids for word in ("--warning", name)]
    found = [FollowUp("If its outputs are wrong:", _command("confirm", ["--outputs", *inputs], request))]
    if ids:
        summary = f"To end its warning{'s' * (len(ids) > 1)}:"
        found.insert(0, FollowUp(summary, _command("confirm", [*ending, *inputs], request)))
    return found


def in_fp16(summary: str, options: list[str], request: Request, unchanged: Plan) -> FollowUp:
    """The same model and profile with `--fp16`, through the Python API, since a tool may drop that flag."""
    given, built = request.settings, unchanged.settings
    settings = replace(given, model=built.model, profile=built.profile, features=given.features | {"fp16"})
    inputs = ["--inputs", str(request.inputs)] if request.inputs else []
    plain = replace(request, settings=settings, command=(), log=None)
    return FollowUp(summary, _command("confirm", [*options, *inputs], plain))


def for_no_fix(request: Request, furthest: Furthest) -> FollowUp:
    """`shrink` is given the build that got furthest: the unchanged one may stop at a failure that was mended."""
    in_options = all(step.action.keys() <= _STATED for step in furthest.steps) and not (request.log or request.command)
    if not furthest.steps or not (furthest.command or in_options or (furthest.script or "").endswith(".py")):
        command = _command("shrink", [], request)
    elif furthest.command:
        command = ["trtdoc", "shrink", "--", *furthest.command]
    elif in_options:
        settings = replace(request.settings, model=furthest.model, profile=furthest.profile)
        command = _command("shrink", [], replace(request, settings=settings))
    else:
        command = ["trtdoc", "shrink", "--", furthest.python or "python", furthest.script or ""]
    return FollowUp("For the smallest model that fails, and a report that is safe to send:", command)


def _command(name: str, options: list[str], request: Request) -> list[str]:
    log = [request.log.path] if request.log and request.log.path != "-" else []
    pythons = [word for python in request.pythons for word in ("--python", python)]
    command = ["--", *request.command] if request.command else []
    return ["trtdoc", name, *log, *options, *as_options(request.settings), *pythons, *command]
