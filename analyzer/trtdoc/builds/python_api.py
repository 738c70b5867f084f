"""The lines of Python that take a build from one set of settings to another."""

import json

from trtdoc.builds.dialects.base import CannotSpell
from trtdoc.builds.facts import Facts, Row
from trtdoc.builds.settings import Settings
from trtdoc.builds.sizes import MIB
from trtdoc.vocabulary import REMOVABLE

_LAYERS = "for layer in (network.get_layer(i) for i in range(network.num_layers)):"


class PythonLines:
    """Lines in terms of `trt`, `builder`, `network` and `config`, the names that NVIDIA's samples use."""

    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.used: list[Row] = []

    def write(self, before: Settings, after: Settings) -> list[str]:
        lines = self._features(before.features, after.features)
        if after.workspace is not None and after.workspace != before.workspace:
            size = after.workspace
            lines.append(self.on("workspace", bytes=size if size % MIB else f"{size // MIB} << 20"))
        if after.precision_constraints != before.precision_constraints:
            if before.precision_constraints != "none":
                lines += self.off("precision_constraints", value=before.precision_constraints.upper())
            if after.precision_constraints != "none":
                lines.append(self.on("precision_constraints", value=after.precision_constraints.upper()))
        lines += self._layers(before, after)
        for setting in ("tactic_sources", "preview"):
            for name, wanted in getattr(after, setting).items():
                if getattr(before, setting).get(name) != wanted:
                    lines += [self.on(setting, value=name)] if wanted else self.off(setting, value=name)
        if after.optimization_level != before.optimization_level:
            lines.append(self.on("optimization_level", value=after.optimization_level))
        if after.profile and after.profile != before.profile:
            lines += self.profile({name: [str(tuple(dims)) for dims in s] for name, s in after.profile.items()})
        for path in after.plugins[len(before.plugins) :]:
            lines += ["import ctypes", self.on("plugins", value=json.dumps(path))]
        return lines

    def profile(self, shapes: dict[str, list[str]]) -> list[str]:
        return [
            "profile = builder.create_optimization_profile()",
            *(self.on("shapes", name=json.dumps(name), min=s[0], opt=s[1], max=s[2]) for name, s in shapes.items()),
            "config.add_optimization_profile(profile)",
        ]

    def _features(self, before: set[str], after: set[str]) -> list[str]:
        lines = []
        for feature in sorted(before - after):
            if feature == "layer_precisions" and (undo := self.off(feature)):
                lines += [_LAYERS, f"    {undo[0]}"]
            else:
                lines += self.off(feature)
        return lines + [self.on(feature) for feature in sorted(after - before - set(REMOVABLE))]

    def _layers(self, before: Settings, after: Settings) -> list[str]:
        kept = [name for name, _ in after.layer_output_types.items() - before.layer_output_types.items()]
        kept = [name for name, precision in after.layer_precisions.items() if name in kept and precision == "fp32"]
        lines = self._in_fp32(kept) if kept else []
        freed = [name for name in before.layer_precisions if name not in after.layer_precisions]
        lines += self._freed(freed) if freed and "layer_precisions" in after.features else []
        for name, precision in after.layer_precisions.items():
            unchanged = precision == before.layer_precisions.get(name)
            if unchanged or name in kept or "layer_precisions" not in after.features:
                continue
            kind = self.facts.value_name("layer_precisions", precision)
            if kind not in self.facts.values("layer_precisions"):
                raise CannotSpell
            lines += [f"    if layer.name == {json.dumps(name)}:", f"        {self.on('layer_precisions', value=kind)}"]
        return [_LAYERS, *lines] if lines else []

    def _freed(self, names: list[str]) -> list[str]:
        """A program that forces a layer's precision often forces its output types too."""
        if not (undo := self.off("layer_precisions")):
            return []
        return [
            f"    if layer.name in {json.dumps(names, ensure_ascii=False)}:",
            f"        {undo[0]}",
            "        for output in range(layer.num_outputs):",
            "            layer.reset_output_type(output)",
        ]

    def _in_fp32(self, names: list[str]) -> list[str]:
        return [
            f"    if layer.name in {json.dumps(names, ensure_ascii=False)}:",
            f"        {self.on('layer_precisions', value='float32')}",
            "        for output in range(layer.num_outputs):",
            "            layer.set_output_type(output, trt.float32)",
        ]

    def on(self, setting: str, **fields: object) -> str:
        for row in self.facts.rows(setting, "python"):
            self.used.append(row)
            return str(row["python"].format(**fields))
        raise CannotSpell

    def off(self, setting: str, **fields: object) -> list[str]:
        """The line that undoes a setting; none if this release lacks it."""
        for row in self.facts.rows(setting, "python", "python_off"):
            self.used.append(row)
            return [(row.get("python_off") or row["python"].replace("set_flag", "clear_flag")).format(**fields)]
        return []
