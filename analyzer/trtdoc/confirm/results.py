"""What `confirm` leaves in its folder: the changed model, the engine, a script that repeats the fix, the report."""

import json
import os
import re
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from trtdoc.builds.facts import Facts
from trtdoc.builds.settings import Settings
from trtdoc.confirm.verdict import Fix, Furthest, Verdict
from trtdoc.trials.folder import WORK, restate_paths, unused_folder
from trtdoc.trials.model_proof import with_costs
from trtdoc.trials.trial import Trial
from trtdoc.vocabulary import FEATURES

FURTHEST = "furthest"
_OURS = re.compile(rf"\d+(\.run)?\.log|fixed\..*|{FURTHEST}|build\.(py|sh)|report\.json|{WORK}")
_OTHER_SETTINGS = (
    "precision_constraints", "layer_precisions", "tactic_sources", "preview", "optimization_level", "plugins",
    "timing_cache", "calibration_cache", "layer_output_types",
)  # fmt: skip


def fresh_folder(out: Path) -> Path:
    """`out`, or a new folder in it if anything there would be written over."""
    return unused_folder(out, _OURS)


def keep_fix(trial: Trial, out: Path, facts: Facts) -> Fix:
    assert trial.proof is not None
    plan = with_costs(trial.plan, trial.proof)
    settings = _keep_model(trial, out / plan.models[-1].name, facts)
    engine = trial.built.engine and trial.built.engine.rename(out / "fixed.engine")
    script = plan.builder.script(settings, plan.runtime, facts)
    (out / script.name).write_text(script.text, encoding="utf-8")
    return Fix(
        settings.model,
        settings.profile,
        settings.workspace,
        settings.argv,
        list(plan.steps),
        _other_settings(settings),
        script.python,
        str(plan.release) if plan.release else None,
        str(engine) if engine else None,
        str(out / script.name),
        trial.proof.model_check,
        trial.proof.engine_check,
        concessions=list(plan.concessions),
        warnings=list(dict.fromkeys(one.id for one in trial.warnings if one.id)),
        culprits=trial.proof.culprits,
        local_check=trial.proof.local_check,
    )


def keep_furthest(trial: Trial, out: Path, facts: Facts) -> Furthest:
    plan, folder = trial.plan, out / FURTHEST
    settings, script, python = plan.settings, None, None
    if plan.steps:
        folder.mkdir()
        settings = _keep_model(trial, folder / "model.onnx", facts)
        written = plan.builder.script(settings, plan.runtime, facts)
        script, python = folder / written.name, written.python
        script.write_text(written.text, encoding="utf-8")
    root = next(iter(trial.findings), None)
    return Furthest(
        int(trial.built.log.stem),
        settings.model,
        settings.profile,
        list(plan.steps),
        str(trial.log),
        root.message if root else None,
        root.summary if root else None,
        str(script) if script else None,
        settings.argv,
        python,
    )


def _keep_model(trial: Trial, target: Path, facts: Facts) -> Settings:
    """Move a changed model and its weights out of the work folder, and return the settings that build it there."""
    plan = trial.plan
    moves = {}
    if plan.sources:
        model = plan.models[-1]
        for path in list(model.parent.iterdir()):
            path.rename(target if path == model else target.with_name(path.name))
        moves = {os.path.abspath(model): os.path.abspath(target), str(model): str(target)}
    restate_paths(trial.built.log, moves)
    moved = replace(plan.settings, model=str(target)) if plan.sources else plan.settings
    return plan.builder.restated(plan.settings, moved, facts)


def _other_settings(settings: Settings) -> dict[str, Any]:
    given, default = asdict(settings), asdict(Settings())
    found = {name: given[name] for name in _OTHER_SETTINGS if given[name] != default[name]}
    features = {name: name in settings.features for name in FEATURES if (name in settings.features) != (name == "tf32")}
    return features | found


def write_report(verdict: Verdict, out: Path | None = None) -> None:
    if out is not None:
        verdict.report = str(out / "report.json")
    assert verdict.report is not None
    Path(verdict.report).write_text(json.dumps(verdict.to_dict(), indent=2) + "\n", encoding="utf-8")
