"""An action, spelled for the user's own tool and release."""

from copy import deepcopy
from dataclasses import dataclass, field

from trtdoc.builds.actions import Action, apply_action, listed, without
from trtdoc.builds.arguments import Arguments, option_names
from trtdoc.builds.commands import dialect_of, possible_releases, tool_of
from trtdoc.builds.dialects.base import SELECTORS, CannotSpell, Dialect
from trtdoc.builds.dialects.polygraphy import Polygraphy
from trtdoc.builds.facts import Facts, Row, Tables, in_words, releases
from trtdoc.builds.options import bare_name, conform, option_note, respell
from trtdoc.builds.python_api import PythonLines
from trtdoc.builds.settings import Settings
from trtdoc.builds.workspace import intended, workspace_note
from trtdoc.versions import Version, is_range

__all__ = ["Spelling", "option_note", "spell", "workspace_note"]

_COMMAND_TOOLS = ("trtexec", "polygraphy")
_PLACEHOLDERS = [f"<{selector} shape>" for selector in SELECTORS]


@dataclass
class Spelling:
    command: list[str] | None = None
    """The user's whole command, corrected."""
    options: list[str] = field(default_factory=list)
    """The options to give, where the tool is known but not its command, or values are left to fill in."""
    python: list[str] = field(default_factory=list)
    run: list[str] | None = None
    """A command to run that is not the build itself."""
    note: str | None = None
    summary: str | None = None
    """The remedy in words, where this build allows better ones than the entry's."""

    def add_note(self, sentence: str) -> None:
        self.note = f"{self.note} {sentence}" if self.note else sentence


def spell(action: Action, settings: Settings, version: Version | None, tables: Tables) -> Spelling | None:
    """How to carry out an action; None if this release cannot, or if it would change nothing."""
    if "upgrade" in action and _is_at_least(version, str(action["upgrade"])):
        return None
    changes = without(action, "upgrade", "rewrite", "mixed_precision", "check_outputs")
    spelling = None
    # A change that goes with a move is written for the release moved to.
    version = Version.parse(str(action.get("upgrade", ""))) or version
    for release in _releases(changes, settings, version, tables) if changes else ():
        try:
            spelling, used = _spell_for(changes, settings, Facts(release, tables), known=version is not None)
        except CannotSpell:
            continue
        _note_releases(spelling, used, settings, version)
        break
    if spelling is None and len(changes) == len(action):
        return None
    spelling = spelling or Spelling()
    if "rewrite" in action:
        spelling.run = _rewrite_command(action["rewrite"], settings.model or "<model.onnx>")
    if "check_outputs" in action:
        flags = [f"--{name}" for name in ("fp16", "bf16", "int8", "fp8") if name in settings.features]
        spelling.run = ["trtdoc", "confirm", "--outputs", "--model", settings.model or "<model.onnx>", *flags]
    return spelling


def _is_at_least(version: Version | None, release: str) -> bool:
    return version is not None and is_range(f"{release}+") and version.within(f"{release}+")


def _rewrite_command(name: str, model: str) -> list[str]:
    if name == "fold-constants":
        return ["polygraphy", "surgeon", "sanitize", model, "--fold-constants", "-o", "folded.onnx"]
    return ["trtdoc", "confirm", "--model", model]


def _releases(action: Action, settings: Settings, version: Version | None, tables: Tables) -> list[Version]:
    if version is not None or "respell_option" not in action or settings.tool == "polygraphy":
        return possible_releases(settings.argv, version, tables)
    # A refused option says what the release is not, and the command's other options what it may be.
    name, arguments = bare_name(str(action["respell_option"])), Arguments(settings.argv or [])
    arguments.drop(name)
    possible = possible_releases(arguments.argv(), None, tables)
    misused = [release for release in possible if Facts(release, tables).has_option(name)][:1]
    return misused + [release for release in possible + releases(tables) if not Facts(release, tables).has_option(name)]


def _spell_for(action: Action, settings: Settings, facts: Facts, known: bool) -> tuple[Spelling, list[Row]]:
    tool = settings.tool or ("trtexec" if "respell_option" in action else None)
    # TensorRT-RTX's executable resembles trtexec, but its options are its own.
    if tool not in _COMMAND_TOOLS or (tool == "trtexec" and facts.version.rtx):
        return _spell_python(action, settings, facts)
    assert tool is not None
    dialect = dialect_of(tool, settings.argv or [], facts)
    if tool_of(settings.argv or []) != tool or (isinstance(dialect, Polygraphy) and not dialect.builds):
        return _spell_options(action, settings, tool, facts)
    spelling, untouched = Spelling(), dialect.argv()
    before = dialect.read()
    if settings.workspace is not None or (not known and before.workspace_text):
        before.workspace = settings.workspace
    after = _edit(dialect, action, before, spelling, complete=True)
    if dialect.argv() != untouched or spelling.summary:
        if dropped := conform(dialect):
            spelling.add_note(f"It leaves out {', '.join(dropped)}, which this release lacks.")
        spelling.command = dialect.argv()
    if after.workspace != before.workspace and after.workspace == intended(before):
        spelling.summary = "Give the limit " + ("as a bare number of MiB" if tool == "trtexec" else "with its unit")
    if action.get("fix_profile") and after.profile == before.profile:
        _ask_for_shapes(spelling, dialect, settings)
    elif spelling.command is None:
        raise CannotSpell
    return spelling, dialect.used


def _edit(dialect: Dialect, action: Action, before: Settings, out: Spelling, complete: bool) -> Settings:
    if "respell_option" in action:
        out.summary = respell(dialect, str(action["respell_option"]))
        if out.summary is None:
            raise CannotSpell
    after = apply_action(action, before, dialect.facts, complete=complete)
    dialect.write(before, after)
    # Before 8.5, trtexec does not fill in a selector that is left out.
    given = [name for name in dialect.names("shapes")[:3] if dialect.arguments.has(name)]
    if action.get("fix_profile") and 0 < len(given) < 3 and dialect.facts.version.within("<8.5"):
        dialect.write_profile(after.profile)
    return after


def _assumed(action: Action, settings: Settings) -> Settings:
    """Settings that a log shows only in part, with whatever the action turns off taken to be on."""
    assumed = deepcopy(settings)
    assumed.features |= set(listed(action.get("disable")))
    if action.get("precision_constraints") in ("none", "prefer") and assumed.precision_constraints == "none":
        assumed.precision_constraints = "obey"
    for name in listed(action.get("free_layer")):
        assumed.features.add("layer_precisions")
        assumed.layer_precisions.setdefault(name, "fp16")
    return assumed


def _spell_options(action: Action, given: Settings, tool: str, facts: Facts) -> tuple[Spelling, list[Row]]:
    """For a tool whose command is unknown: the options to add, and in the note those to remove."""
    before, spelling = _assumed(action, given), Spelling()
    refused = str(action.get("respell_option", "")).strip("[]").replace("'", "").replace(", ", " ").split()
    dialect = dialect_of(tool, [tool, *(["run"] if tool == "polygraphy" else []), *refused], facts)
    if action.get("load_as_onnx"):
        before.engine, before.model = before.engine or "<model.onnx>", None
    after = _edit(dialect, action, before, spelling, complete=False)
    spelling.options = [word for group in dialect.arguments.groups for word in group]
    gone = sorted(before.features - after.features)
    if after.precision_constraints == "none" != before.precision_constraints:
        gone.append("precision_constraints")
    remove = [name for setting in gone for row in facts.rows(setting, tool) for name in option_names(row[tool])]
    if action.get("load_as_onnx"):
        remove.append("--loadEngine" if tool == "trtexec" else "--model-type engine")
    if remove:
        spelling.add_note(f"Remove {', '.join(dict.fromkeys(remove))} from the command.")
    for name in listed(action.get("free_layer")):
        spelling.add_note(f"Remove {name} from {option_names(dialect.row('layer_precisions')[tool])[0]}.")
    if action.get("fix_profile") and after.profile == before.profile:
        _ask_for_shapes(spelling, dialect, given)
    if spelling == Spelling():
        raise CannotSpell
    return spelling, dialect.used


def _spell_python(action: Action, settings: Settings, facts: Facts) -> tuple[Spelling, list[Row]]:
    before, writer = _assumed(action, settings), PythonLines(facts)
    after = apply_action(action, before, facts, complete=False)
    spelling = Spelling(python=writer.write(before, after))
    if action.get("fix_profile") and after.profile == before.profile:
        spelling.python += writer.profile({"<input>": _PLACEHOLDERS})
        spelling.run = _inspect_command(settings)
    if action.get("load_as_onnx"):
        spelling.python += [
            "parser = trt.OnnxParser(network, logger)",
            f"parser.parse_from_file({settings.engine or '<model.onnx>'!r})",
        ]
    if not spelling.python:
        raise CannotSpell
    return spelling, writer.used


def _ask_for_shapes(spelling: Spelling, dialect: Dialect, settings: Settings) -> None:
    """Only the model and its user know the right ranges, so show the form and how to list the inputs."""
    spelling.run = _inspect_command(settings)
    if spelling.command is None:
        pairs = zip(dialect.names("shapes"), _PLACEHOLDERS, strict=False)
        spelling.options += [word for option, shape in pairs for word in dialect.words(option, f"<input>:{shape}")]
        example = "1x3x224x224" if dialect.tool == "trtexec" else "[1,3,224,224]"
        spelling.add_note(f"Name each dynamic input as the model does, and write a shape as {example}.")


def _inspect_command(settings: Settings) -> list[str]:
    return ["polygraphy", "inspect", "model", settings.model or "<model.onnx>"]


def _note_releases(spelling: Spelling, used: list[Row], settings: Settings, version: Version | None) -> None:
    spans = [row["versions"] for row in used if row["versions"] != "7.0+"]
    if version is None and spans:
        # Each spelling's range holds the release chosen, so the latest start and the earliest end bound them all.
        ends = [(span.rstrip("+").partition("-")[0], span.partition("-")[2] or span) for span in spans]
        first = max((start for start, _ in ends), key=_order)
        last = min((end for _, end in ends if not end.endswith("+")), key=_order, default=None)
        span = f"{first}+" if last is None else first if first == last else f"{first}-{last}"
        spelling.add_note(f"This is for TensorRT {in_words([span])}.")
    for row in used if settings.tool == "polygraphy" else ():
        if removed := row.get("polygraphy_removed"):
            spelling.add_note(f"{option_names(row['polygraphy'])[0]} needs a Polygraphy older than {removed}.")


def _order(release: str) -> list[int]:
    return [int(part) for part in release.split(".")]
