"""Lets a program that sets the FP16 flag go on where that flag is gone, so that its whole build can be recorded."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


def stand_in(trt: Any, asked: Callable[[str], None]) -> None:
    """The program runs as if its `set_flag` for FP16 were deleted. `asked` is told of each use, as it is made."""
    if hasattr(trt.BuilderFlag, "FP16"):
        return
    flag, set_real_flag = object(), trt.IBuilderConfig.set_flag

    def set_flag(config: Any, *given: Any, **named: Any) -> None:
        if any(one is flag for one in (*given, *named.values())):
            asked("fp16")
        else:
            set_real_flag(config, *given, **named)

    def has_fast_fp16(builder: Any) -> bool:
        asked("fast_fp16")
        return True

    trt.BuilderFlag.FP16, trt.IBuilderConfig.set_flag = flag, set_flag
    if not hasattr(trt.Builder, "platform_has_fast_fp16"):
        trt.Builder.platform_has_fast_fp16 = property(has_fast_fp16)
