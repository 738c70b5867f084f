"""What was written, and what it shows. The field names are keys of `trtdoc shrink --format json`."""

from dataclasses import dataclass, field
from typing import Literal

_LISTED = 5


def listed(things: list[str]) -> str:
    return "; ".join(things[:_LISTED]) + f"; and {len(things) - _LISTED} more" * (len(things) > _LISTED)


@dataclass
class Needed:
    """Something real without which the build does not fail in the same way."""

    kind: Literal["value", "name", "file"]
    name: str
    """As the user's model or command has it."""
    what: str
    included: bool


@dataclass
class Bundle:
    path: str
    reproduces: bool
    """What is in the zip was built, and failed in the same way."""
    builds: int
    members: list[str]
    needs: list[Needed] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    """What is real in every report."""
    notes: list[str] = field(default_factory=list)

    def sentences(self) -> list[str]:
        needs = listed([one.what for one in self.needs])
        if self.reproduces and self.needs:
            said = [f"It was built again, and fails in the same way. As you asked, it holds {needs}."]
        elif self.reproduces:
            said = ["With seeded weights and neutral names, it was built again and fails in the same way."]
        else:
            said = ["It does not reproduce the failure, and says so."]
            said += [f"The failure needs {needs}. To put that in, add --include-needed."] * bool(self.needs)
        return [*said, *self.notes, *self.kept, "Nothing was uploaded."]
