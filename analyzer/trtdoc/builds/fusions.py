"""The network's own layers behind the names in a builder's message."""

from collections.abc import Iterable


def layers_in(names: Iterable[str]) -> list[str]:
    """With fusions such as `conv + PWN(sigmoid, mul)` taken apart."""
    layers: list[str] = []
    for name in names:
        for part in name.split(" + "):
            layers += _pointwise(part) if part.startswith("PWN(") else [part]
    return list(dict.fromkeys(layers))


def _pointwise(fusion: str) -> list[str]:
    """A layer's own name may hold brackets, as `(Unnamed Layer* 3) [Shuffle]` does."""
    parts = [part.replace("PWN(", "") for part in fusion.split(", ")]
    return [part[: len(part) - max(part.count(")") - part.count("("), 0)] for part in parts]
