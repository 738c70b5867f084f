"""The lines to change in a program, for all of its mended builds together."""

import json
from collections.abc import Mapping

from trtdoc.builds.programs.changes import Editor, MendedProgram, places_of
from trtdoc.builds.programs.edits import SourceChange, TextEdit, changes_of
from trtdoc.builds.programs.recorded import CallSite, RecordedBuild
from trtdoc.builds.programs.source import ProgramSource
from trtdoc.trials.naming.programs import ProgramRun


def source_changes(fixes: Mapping[str, MendedProgram], run: ProgramRun) -> list[SourceChange]:
    builds = {key: record.build for key, record in run.records.items()}
    files = {place.file for one in fixes.values() for place in places_of(one.build)}
    sources = {file: ProgramSource.read(file) for file in files}
    edits: list[TextEdit] = []
    for key, mended in fixes.items():
        # Builds with the same fix need not be told apart.
        alike = {other for other, one in fixes.items() if one.orders == mended.orders}
        others = [build for other, build in builds.items() if other not in alike]
        condition = _Condition(builds.get(key, mended.build), others)
        for edit in Editor(mended, sources, condition).edits():
            unsure = f", only for the build of {mended.build.model or 'this network'}" * bool(condition.ambiguous)
            edits.append(edit._replace(summary=edit.summary + unsure))
    return changes_of(edits, sources)


class _Condition:
    """Finds the variable whose value tells one build from the others that the same line makes."""

    def __init__(self, latest: RecordedBuild, others: list[RecordedBuild]) -> None:
        self._latest, self._others = latest, others
        self.ambiguous = False

    def __call__(self, place: CallSite) -> str | None:
        rivals = [one for build in self._others for one in places_of(build) if str(one) == str(place)]
        if not rivals:
            return None
        again = next((one for one in places_of(self._latest) if str(one) == str(place)), place)
        for name, value in place.values.items():
            if again.values.get(name) == value and all(one.values.get(name, value) != value for one in rivals):
                return f"str({name}) == {json.dumps(value, ensure_ascii=False)}"
        self.ambiguous = True
        return None
