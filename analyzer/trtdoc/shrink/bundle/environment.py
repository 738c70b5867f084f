"""The machine as a report describes it: releases and kinds, and no name or path."""

import contextlib
import platform
from dataclasses import dataclass

from trtdoc.running.survey import find_libraries, in_container, is_jetson, survey_python
from trtdoc.trials.plan import Plan


@dataclass
class Environment:
    tensorrt: str | None
    gpus: list[str]
    driver: str | None
    cuda: str | None
    cudnn: str | None
    system: str
    python: str | None
    container: bool
    packages: dict[str, str]


def environment_of(plan: Plan) -> Environment:
    runtime, survey = plan.runtime, survey_python(plan.runtime.python)
    cudnn = {library.version for library in find_libraries([survey]) if library.name == "cudnn" and library.version}
    bindings = runtime.version and "RTX " * (runtime.module == "tensorrt_rtx") + _public(runtime.version)
    return Environment(
        str(plan.release) if plan.release and plan.release != runtime.release else bindings,
        [f"{gpu['name']} (SM {gpu['sm']})" for gpu in runtime.gpus],
        runtime.driver,
        runtime.cuda,
        ", ".join(sorted(map(_public, cudnn))) or None,
        _system(),
        survey.version,
        in_container(),
        {name: _public(version) for name, version in sorted(runtime.packages.items())},
    )


def _public(version: str) -> str:
    """What follows a `+` is the packager's own label."""
    return version.partition("+")[0]


def _system() -> str:
    """The kernel's release is left out, since a company's own build puts its name there."""
    name = platform.system()
    with contextlib.suppress(OSError):
        release = platform.freedesktop_os_release()
        name = f"{release['NAME']} {release.get('VERSION_ID', '')}".strip()
    return ", ".join([name, platform.machine(), *["Jetson"] * is_jetson()])
