"""The names that a table's glob stands for."""

import re
from itertools import product

_CLASS = re.compile(r"\[([^\]]+)\]")
_ANY_TEXT = re.compile(r"(?:[*?]|\[0-9\])+")
_DIGIT_RANGE = re.compile(r"(\d)-(\d)")


def with_ellipses(glob: str) -> str:
    """`Range_[0-9]*` gives `Range_…`."""
    return _ANY_TEXT.sub("…", glob)


def readable(glob: str) -> list[str]:
    """`*RTX 40[7-9]0*` gives RTX 4070, RTX 4080 and RTX 4090. A class of any digit is left out, as a star is."""
    parts = _CLASS.split(glob.replace("[0-9]", "*"))
    choices = [_members(part) if index % 2 else [part] for index, part in enumerate(parts)]
    names = (" ".join("".join(chosen).replace("*", " ").split()).strip("-") for chosen in product(*choices))
    return list(dict.fromkeys(names))


def _members(characters: str) -> list[str]:
    if span := _DIGIT_RANGE.fullmatch(characters):
        return [str(digit) for digit in range(int(span[1]), int(span[2]) + 1)]
    return list(characters)
