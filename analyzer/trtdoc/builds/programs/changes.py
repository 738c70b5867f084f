"""Writes the fix of a recorded build as edits of the program's source, at the calls that were recorded."""

import ast
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from trtdoc.builds.programs.edits import TextEdit, span_of
from trtdoc.builds.programs.libraries import LIBRARIES, Keywords
from trtdoc.builds.programs.naming import renamed, variables
from trtdoc.builds.programs.recorded import CallSite, RecordedBuild
from trtdoc.builds.programs.source import ProgramSource, argument, called
from trtdoc.builds.settings import Settings

_PARSING = ("parse", "parse_from_file", "parse_with_weight_descriptors")
_BUILDING = (
    "build_serialized_network",
    "build_serialized_network_to_stream",
    "build_engine_with_config",
    "build_engine",
)
_POLYGRAPHY_BUILDERS = (
    "EngineFromNetwork",
    "engine_from_network",
    "EngineBytesFromNetwork",
    "engine_bytes_from_network",
)
_MODEL, _PROFILE, _SETTINGS = "Parse the changed model", "Change the profile", "Add these lines before the build"


class MendedProgram(NamedTuple):
    build: RecordedBuild
    before: Settings
    after: Settings
    orders: dict[str, Any]


def places_of(build: RecordedBuild) -> Iterator[CallSite]:
    for place in [*build.calls.values(), *(one.call for one in build.ranges.values())]:
        yield from filter(None, [place, place.caller])


class Editor:
    """The edits for one build. `condition` gives what tells it from the other builds that pass through a place."""

    def __init__(
        self, mended: MendedProgram, sources: Mapping[str, ProgramSource], condition: Callable[[CallSite], str | None]
    ) -> None:
        self._mended, self._sources, self._condition = mended, sources, condition
        self._build, self._orders = mended.build, mended.orders

    def edits(self) -> Iterator[TextEdit]:
        orders = self._orders
        yield from self._no_fp16_flag()
        if "model" in orders:
            yield from self._model_as_argument() or self._model()
        if orders.keys() & {"profile", "python", "network_flags"} and (edits := self._settings_as_arguments()):
            yield from edits
            return
        if "network_flags" in orders:
            yield from self._network()
        if "profile" in orders:
            yield from self._profile() if orders["profile"] else self._no_profile()
        if "python" in orders:
            yield from self._lines()

    def _edit(self, place: CallSite, summary: str, node: ast.expr | None, text: str) -> TextEdit:
        """Replace an expression. Where the source cannot be read, the text is only shown."""
        source = self._sources[place.file]
        if node is None:
            return TextEdit(place.file, place.line, f"{summary}, in place of the call there", tuple(text.split("\n")))
        line = (source.statement_at(node.lineno) or node).lineno
        text = text.replace("\n", "\n" + source.indent(line))
        return TextEdit(place.file, line, summary, (), span_of(source, node), text, self._condition(place))

    def _call(self, place: CallSite, names: Sequence[str]) -> ast.Call | None:
        return next(iter(self._sources[place.file].calls(names, place.line)), None)

    def _owner(self, place: CallSite, call: ast.Call | None, role: str) -> str:
        if call and isinstance(call.func, ast.Attribute):
            return self._sources[place.file].text_of(call.func.value)
        return place.names.get(role, role)

    def _model(self) -> Iterator[TextEdit]:
        place, path = self._build.calls["parse"], json.dumps(self._orders["model"], ensure_ascii=False)
        call = self._call(place, _PARSING)
        if call and called(call) == "parse_from_file":
            yield self._edit(place, _MODEL, argument(call, 0, "model"), path)
        else:
            yield self._edit(place, _MODEL, call, f"{self._owner(place, call, 'parser')}.parse_from_file({path})")

    def _no_fp16_flag(self) -> Iterator[TextEdit]:
        if place := self._build.calls.get("fp16"):
            yield self._in_place_of(place, "Set no FP16 flag", self._call(place, ["set_flag"]), [])
        if place := self._build.calls.get("fast_fp16"):
            statement = self._sources[place.file].statement_at(place.line)
            nodes = (node for node in (ast.walk(statement) if statement else ()) if isinstance(node, ast.Attribute))
            asking = next((node for node in nodes if node.attr == "platform_has_fast_fp16"), None)
            yield self._edit(place, "Do not ask the builder about FP16", asking, "True")

    def _network(self) -> Iterator[TextEdit]:
        place = self._build.calls["network"]
        call = self._call(place, ["create_network"])
        bits = " | ".join(f"1 << int(trt.NetworkDefinitionCreationFlag.{one})" for one in self._orders["network_flags"])
        *imports, flags = renamed([bits or "0"], place.names, self._build.module)
        summary = "Make the network with these flags"
        edit = self._edit(place, summary, call, f"{self._owner(place, call, 'builder')}.create_network({flags})")
        yield edit._replace(before=(*imports, *edit.before))

    def _profile(self) -> Iterator[TextEdit]:
        """Each call sets the inputs that it set before. The first also sets those that none did."""
        ranges, wanted = self._build.ranges, self._orders["profile"]
        places = {str(one.call): one.call for one in ranges.values()}
        for index, (where, place) in enumerate(places.items()):
            had = {name: one.shapes for name, one in ranges.items() if str(one.call) == where}
            now = {name: shapes for name, shapes in wanted.items() if name in had or not (index or name in ranges)}
            if now == had:
                continue
            call = self._call(place, ["set_shape", "set_shape_input"])
            calls = [
                f"{self._owner(place, call, 'profile')}.set_shape{'_input' * (name in self._orders['shape_inputs'])}"
                f"({json.dumps(name)}, {', '.join(str(tuple(shape)) for shape in shapes)})"
                for name, shapes in now.items()
            ]
            yield self._in_place_of(place, _PROFILE, call, calls)

    def _no_profile(self) -> Iterator[TextEdit]:
        if place := self._build.calls.get("profile"):
            yield self._in_place_of(place, "Add no profile", self._call(place, ["add_optimization_profile"]), [])

    def _in_place_of(self, place: CallSite, summary: str, call: ast.Call | None, calls: list[str]) -> TextEdit:
        statement = self._sources[place.file].statement_at(place.line)
        if isinstance(statement, ast.Expr) and statement.value is call and not self._condition(place):
            return self._edit(place, summary, call, "\n".join(calls) or "pass")
        return self._edit(place, summary, call, calls[0] if len(calls) == 1 else f"[{', '.join(calls)}]")

    def _lines(self) -> Iterator[TextEdit]:
        place, lines = self._build.calls.get("build"), self._orders["python"]
        if place is None:
            return
        source, call = self._sources[place.file], self._call(place, _BUILDING)
        names = {"builder": self._owner(place, call, "builder")} | place.names
        for index, role in enumerate(("network", "config")):
            node = argument(call, index, role) if call and role not in names and role in variables(lines) else None
            if isinstance(node, ast.Call):  # it is made in the call itself, and needs a name
                made = (f"{role} = {source.text_of(node)}",)
                yield TextEdit(place.file, place.line, _SETTINGS, made, span_of(source, node), role)
            elif node:
                names[role] = source.text_of(node)
        lines = renamed(lines, names, self._build.module)
        yield TextEdit(place.file, place.line, _SETTINGS, tuple(lines), only_if=self._condition(place))

    def _library_call(self, place: CallSite, names: Sequence[str]) -> ast.Call | None:
        """The user's call of a library's function: on the line that led to TensorRT, or the only one in the file."""
        if place.caller is None:
            return None
        everywhere = self._sources[place.caller.file].calls(names)
        return self._call(place.caller, names) or (everywhere[0] if len(everywhere) == 1 else None)

    def _model_as_argument(self) -> list[TextEdit]:
        place = self._build.calls["parse"]
        library = LIBRARIES.get(place.library or "")
        call = self._library_call(place, list(library.load)) if library else None
        node = argument(call, 0, library.load[called(call) or ""]) if call and library else None
        path = json.dumps(self._orders["model"], ensure_ascii=False)
        return [self._edit(place.caller, _MODEL, node, path)] if node and place.caller else []

    def _settings_as_arguments(self) -> list[TextEdit]:
        place = next(reversed(self._build.calls.values()))
        library = LIBRARIES.get(place.library or "")
        keywords = library.keywords(self._mended.before, self._mended.after, place) if library else None
        if not (library and keywords and place.caller):
            return []
        call = self._library_call(place, library.configure)
        if place.library == "polygraphy" and not self._sources[place.caller.file].calls(library.configure):
            call = self._library_call(place, _POLYGRAPHY_BUILDERS)
            call = call if call and argument(call, 1, "config") is None else None
            keywords = {"config": f"CreateConfig({', '.join(f'{name}={text}' for name, text in keywords.items())})"}
        if call is None and place.library == "ultralytics":  # its command takes them in the same form
            words = tuple(f"{name}={text}" for name, text in keywords.items())
            return [TextEdit(place.caller.file, place.caller.line, f"Give {library.title} these arguments", words)]
        if call is None:
            return []
        positions = [] if called(call) == "export" or place.library == "polygraphy" else place.parameters
        return list(self._keywords(place.caller, call, keywords, positions, f"Give {library.title} these arguments"))

    def _keywords(
        self, at: CallSite, call: ast.Call, keywords: Keywords, order: list[str], summary: str
    ) -> Iterator[TextEdit]:
        source = self._sources[at.file]
        line = (source.statement_at(call.lineno) or call).lineno
        *imports, _ = renamed([" ".join(keywords.values())], at.names, self._build.module)
        if needed := sorted({"CreateConfig", "Profile"} & variables(list(keywords.values())) - source.imported):
            imports.append(f"from polygraphy.backend.trt import {', '.join(needed)}")
        yield TextEdit(at.file, line, summary, tuple(imports))
        ends = [span_of(source, node)[1] for node in (*call.args, *(keyword.value for keyword in call.keywords))]
        end, comma = (max(ends), ", ") if ends else (span_of(source, call)[1] - 1, "")
        if ends and ")" in source.text[end : span_of(source, call)[1] - 1]:  # the last argument is in brackets
            end = source.text.rindex(")", end, span_of(source, call)[1] - 1) + 1
        for name, text in keywords.items():
            text = renamed([text], at.names, self._build.module)[-1]
            if node := argument(call, order.index(name) if name in order else None, name):
                yield self._edit(at, summary, node, text)
            else:
                yield TextEdit(at.file, line, summary, (), (end, end), f"{comma}{name}={text}")
                comma = ", "
