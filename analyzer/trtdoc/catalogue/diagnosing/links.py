"""Where the words of a finding lead in the site."""

from trtdoc.catalogue.names import entry_path, numbered_causes
from trtdoc.diagnosis.report import Build, Finding
from trtdoc.knowledge.base import KnowledgeBase
from trtdoc.output import wording
from trtdoc.versions import Version


def links_of(finding: Finding, kb: KnowledgeBase) -> dict[str, str]:
    """Addresses by text: of the headline, and of each cause that the log leaves open."""
    links = {finding.search: finding.search} if finding.search else {}
    if finding.id is None:
        return links
    page = entry_path(finding.id)
    # A cause can be another entry's, when something else in the log is the likelier reason for this error.
    causes = {entry.title: entry_path(entry.id) for entry in kb.suspects}
    for entry in (*kb.suspects, kb.entry(finding.id)):
        causes |= {cause.title: f"{entry_path(entry.id)}#{anchor}" for anchor, cause in numbered_causes(entry)}
    links |= {title: causes[title] for title in finding.candidates if title in causes}
    likeliest = finding.candidates[0] if len(finding.candidates) == 1 else ""
    return links | {wording.headline(finding): causes.get(finding.cause or likeliest, page)}


def choice_of(build: Build) -> dict[str, str]:
    """The tool, release and platform that the log shows, as an entry's page takes them in its address."""
    version = Version.parse(build.tensorrt or "")
    release = version and ("rtx" if version.rtx else str(Version(version.parts[:2])))
    choice = {"tool": build.tool, "release": release, "platform": next(iter(build.platforms), None)}
    return {key: value for key, value in choice.items() if value}
