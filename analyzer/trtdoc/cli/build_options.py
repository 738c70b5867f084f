"""The options by which `confirm` and `shrink` are given a build."""

from enum import Enum
from pathlib import Path
from typing import Annotated, Any

import typer


class Format(str, Enum):
    text = "text"
    json = "json"


class Constraints(str, Enum):
    none = "none"
    prefer = "prefer"
    obey = "obey"


FormatOption = Annotated[Format, typer.Option(help="Text for people, or JSON.")]


def _option(help: str, *names: str, metavar: str | None = None, **limits: Any) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, **limits)


BuildArgument = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[LOG] [-- COMMAND...]", help="The failed build's log, the command or program that makes it, or both."
    ),
]
ModelOption = Annotated[str | None, _option("The ONNX model.", metavar="PATH")]
ProfileOption = Annotated[list[str] | None, _option("An input's range. May be repeated.", metavar="NAME=MIN,OPT,MAX")]
WorkspaceOption = Annotated[
    str | None, _option("The workspace limit, such as 512MiB. A bare number is bytes.", metavar="SIZE")
]
Fp16Option = Annotated[bool, _option("Allow FP16.", "--fp16")]
Bf16Option = Annotated[bool, _option("Allow BF16.", "--bf16")]
Int8Option = Annotated[bool, _option("Allow INT8.", "--int8")]
Fp8Option = Annotated[bool, _option("Allow FP8.", "--fp8")]
StronglyTypedOption = Annotated[bool, _option("Take precisions from the model.", "--strongly-typed")]
PrecisionConstraintsOption = Annotated[Constraints, _option("How layers keep a forced precision.")]
LayerPrecisionOption = Annotated[
    list[str] | None, _option("Force a precision; LAYER may hold *. May be repeated.", metavar="LAYER:TYPE")
]
OptimizationLevelOption = Annotated[int | None, _option("The builder's optimization level.", min=0, max=5)]
TimingCacheOption = Annotated[Path | None, _option("A timing cache to read.", exists=True, dir_okay=False)]
CalibrationCacheOption = Annotated[
    Path | None, _option("An INT8 calibration cache to read.", exists=True, dir_okay=False)
]
PluginOption = Annotated[list[str] | None, _option("A plugin library to load. May be repeated.", metavar="PATH")]
PythonOption = Annotated[
    list[str] | None,
    typer.Option(metavar="PATH", help="Build under this interpreter. Further ones are tried as upgrades."),
]
TimeoutOption = Annotated[float, typer.Option(min=0, metavar="SECONDS", help="The time limit of each build.")]
MaxTimeOption = Annotated[float | None, typer.Option(min=0, metavar="SECONDS", help="The time limit of the whole run.")]
