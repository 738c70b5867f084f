"""The headings of each reference table, and what stands under them."""

from collections.abc import Callable
from typing import NamedTuple

from trtdoc.builds.facts import Row
from trtdoc.catalogue import cells
from trtdoc.catalogue.cells import Show, each, name, plain, releases
from trtdoc.catalogue.names import tool_name


class Column(NamedTuple):
    heading: str
    keys: tuple[str, ...]
    """The table's columns that it shows."""
    show: Callable[[Row], str]


class Layout(NamedTuple):
    purpose: str
    columns: list[Column]
    globs: str = ""
    """The key whose globs the filter tries a name against."""
    internal: bool = False
    """It is about how trtdoc works, not about TensorRT."""


def column(key: str, heading: str, show: Show = plain) -> Column:
    return Column(heading, (key,), lambda row: "" if row.get(key, "") == "" else show(row[key]))


def _merged(heading: str, keys: str, show: Callable[[Row], str]) -> Column:
    return Column(heading, tuple(keys.split()), show)


def _api_names(language: str) -> Layout:
    return Layout(f"Which releases have a class, method or constant of the {language} API, and what replaced it.", [
        column("owner", "Class", cells.owner),
        column("names", "Names", cells.names),
        column("versions", "Releases", lambda spans: releases(spans) or "TensorRT-RTX only"),
        _merged("Notes", "instead bases rtx", cells.name_notes),
    ])  # fmt: skip


_SOURCE = column("source", "Source")
_RELEASES = column("versions", "Releases", releases)
_CODES = each(name)
_LIMIT_KEYS = "says domain attribute default one_of other_than input output types ranks origins nonzero over inner"


def layouts(entry: Show) -> dict[str, Layout]:
    """By table, in the order of the list of tables. `entry` links an entry's id."""
    return {
        "operators": Layout("The first release known to import each standard operator.", [
            column("name", "Operator", name),
            _merged("First TensorRT", "since", lambda row: cells.first_release(row.get("since", ""))),
            column("opset", "First opset"),
            column("note", "Limits"),
        ]),
        "trtexec_options": Layout("Which releases have an option, and what it was renamed to.", [
            column("option", "Option", cells.option), _RELEASES,
            _merged("In other releases", "instead", cells.other_name),
        ]),
        "gpus": Layout("Find a GPU by its name, with its compute capability and the releases that run on it.", [
            column("name", "Architecture"),
            column("sm", "Compute capability"),
            column("products", "GPUs", cells.products),
            _merged("TensorRT", "first last jetson", cells.gpu_releases),
        ], globs="products"),
        "error_codes": Layout("The name behind a number in a log, and the entries that show it.", []),
        "python_names": _api_names("Python"),
        "cpp_names": _api_names("C++"),
        "jetpack": Layout("The TensorRT that comes with each JetPack, and the boards that run it.", [
            column("jetpack", "JetPack"), column("tensorrt", "TensorRT"), column("sms", "Boards"),
            column("note", "Note"), _SOURCE,
        ]),
        "releases": Layout("The CUDA, cuDNN and Python that go with each release.", [
            column("release", "TensorRT"), column("cuda", "CUDA"), column("cudnn", "cuDNN"),
            column("pip", "pip package", lambda package: name(package.replace("{cuda}", "NN"))),
            column("python", "Python", releases),
            _merged("Notes", "drops driver windows pip_cuda offered", _release_notes),
        ]),
        "cuda_drivers": Layout("The driver that each major version of CUDA needs.", [
            column("cuda", "CUDA"), column("driver", "Oldest driver"),
        ]),
        "companions": Layout("The TensorRT in ONNX Runtime, Torch-TensorRT, DeepStream and NVIDIA's containers.", [
            column("name", "Tool")._replace(keys=("name", "tool")), column("version", "Version"),
            column("tensorrt", "TensorRT"), column("cuda", "CUDA"), _SOURCE,
        ]),
        "libraries": Layout("What a missing `.so` or DLL belongs to, and what to install.", [
            column("files", "Files", cells.patterns), _merged("Part of", "part tensorrt cuda", cells.library_part),
            _merged("Comes with", "pip apt jetpack", cells.library_packages), column("note", "Note"),
        ], globs="files"),
        "foreign_operators": Layout("Where an operator that is not standard comes from, and what to do about it.", [
            column("pattern", "Operator", cells.patterns), _merged("From", "origin project", cells.origin),
            column("advice", "What to do"), _SOURCE,
        ], globs="pattern"),
        "operator_limits": Layout("Standard operators that the parser takes in some forms only.", [
            column("ops", "Operators", cells.operators), _merged("What is refused", _LIMIT_KEYS, cells.refused_form),
            _RELEASES, column("unsure", "Perhaps also in", releases), column("entry", "Entry", entry),
        ]),
        "parser_opsets": Layout("The newest opset that each release reads.", [
            _RELEASES, _merged("Highest opset", "opset", _highest_opset),
        ]),
        "settings": Layout("How to ask for the same thing in each tool.", [
            column("setting", "Setting", cells.setting),
            _merged("Releases", "versions rtx", _with_rtx),
            _merged("trtexec", "trtexec trtexec_off", lambda row: _on_and_off(row, "trtexec")),
            _merged("Polygraphy", "polygraphy polygraphy_off polygraphy_removed",
                    lambda row: _on_and_off(row, "polygraphy")),
            _merged("Python", "python python_off", lambda row: _on_and_off(row, "python")),
        ]),
        "setting_values": Layout("The values that each release takes for these settings.", [
            column("name", "In Python", name), column("trtexec", "In trtexec", name),
            column("setting", "Setting", cells.setting), _merged("Releases", "versions rtx", _with_rtx),
            column("on", "On by default in", releases),
        ]),
        "workspace_units": Layout("Why `4G` may not mean 4 GiB.", [
            column("option", "Option", cells.option), _RELEASES, column("bare", "A bare number is", cells.unit),
            column("suffix", "A unit is", cells.suffix), column("default", "Default limit", cells.limit),
        ]),
        "serialization": Layout("The release behind each number in `Version tag does not match`.", [
            column("tag", "Version tag"), column("release", "TensorRT"), _SOURCE,
        ]),
        "known_bugs": Layout("Messages that an upgrade is known to end.", [
            column("message", "Message", cells.message), column("versions", "Seen in", releases),
            column("fixed", "Fixed in"), column("evidence", "Evidence"), _SOURCE,
        ]),
        "packages": Layout("Packages to update when they make a call that TensorRT has removed.", [
            column("name", "Package"), column("module", "Imported as", name), column("tool", "Tool", tool_name),
            column("pip", "pip package", name), column("supports", "First version", cells.supported),
        ]),
        "axis_roles": Layout("How `trtdoc confirm` guesses an optimization profile.", [
            column("role", "Role"), _merged("Min, opt, max", "min opt max", _guessed_range), column("why", "Why"),
            column("words", "Words in its name", _CODES), column("outputs", "Words in an output's name", _CODES),
            column("config", "Keys in a config file", _CODES), column("cap", "Cap"), column("needs", "Must reach"),
        ], internal=True),
        "fallback_remedies": Layout("Changes that `trtdoc confirm` tries whatever the error.", [
            column("summary", "Change")._replace(keys=("summary", "action", "kind")),
            column("stages", "Stages", each(cells.spaced)), column("needs", "Only with", each(cells.spaced)),
            column("cost", "Cost"),
        ], internal=True),
        "observations": Layout("What `trtdoc inspect` and `trtdoc env` report.", [
            column("name", "Name", name), column("subject", "Seen in"),
            column("says", "Sentence", cells.sentence)._replace(keys=("says", "fields")),
            column("entry", "Entry", entry), column("explains", "Also explains", each(entry)),
        ], internal=True),
        "marks": Layout("How trtdoc tells which tool wrote a log.", [
            column("name", "Name"), column("shows", "Kind"), column("words", "Words", _CODES),
            column("patterns", "Regular expressions", _CODES), column("unless", "Text to skip", _CODES),
            column("quoting", "Lines to skip", _CODES),
        ], internal=True),
        "subjects": Layout("How trtdoc finds the name, library or GPU that a message is about.", [
            column("word", "Word", name), column("about", "About", tool_name),
            column("pattern", "Regular expression", name),
        ], internal=True),
        "search_words": Layout("The everyday words that lead a search to an entry.", [
            column("typed", "Typed"), column("entries", "Leads to", each(entry)), column("means", "Stands for"),
            column("names_of", "Also the names in", _CODES), column("ignored", "Ignored"),
        ], internal=True),
        "common_failures": Layout("What the index lists first.", [
            column("entry", "Entry", entry), column("threads", "Public threads"),
        ], internal=True),
        "field_words": Layout("What a page says in place of a value that only a log can give.", [
            _merged("Field or phrase", "field phrase", lambda row: name(row.get("field") or row.get("phrase", ""))),
            column("value", "Value", name), column("words", "Words"), column("stands_in", "Stands in"),
            column("placeholder", "Placeholder"), column("table", "Table to look in", name),
        ], internal=True),
    }  # fmt: skip


def _release_notes(row: Row) -> str:
    notes = [
        "drops" in row and f"It dropped {row['drops']}.",
        "driver" in row and f"It needs at least driver {row['driver']}.",
        not row.get("offered", True) and "Never a general release.",
        "pip_cuda" in row and f"pip has it only for CUDA {row['pip_cuda']}.",
        not row.get("windows", True) and "pip has no wheel for Windows.",
    ]
    return plain(" ".join(note for note in notes if note))


def _highest_opset(row: Row) -> str:
    return f"{row['opset']} or higher" if row["versions"].endswith("+") else str(row["opset"])


def _with_rtx(row: Row) -> str:
    return releases([row["versions"], *(["rtx"] if row.get("rtx") else [])])


def _on_and_off(row: Row, tool: str) -> str:
    parts = [cells.form(row[tool])] if row.get(tool) else []
    parts += ["Off: " + cells.form(row[f"{tool}_off"])] if row.get(f"{tool}_off") else []
    parts += [f"Gone in Polygraphy {row[f'{tool}_removed']}."] if row.get(f"{tool}_removed") else []
    return cells.lines(parts)


def _guessed_range(row: Row) -> str:
    return plain([row["min"], row["opt"], row["max"]])
