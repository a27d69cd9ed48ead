"""Takes edited personas back into a panel."""

from dataclasses import dataclass
from pathlib import Path

from narriva.errors import NarrivaError
from narriva.jobs.predicting import check_persona, program_of
from narriva.personas.files import read_personas
from narriva.result import Result
from narriva.storage.panel import Panel


@dataclass(frozen=True, eq=False, repr=False)
class Loaded(Result):
    changed: list[str]
    """The respondents whose personas changed."""
    remarks: list[str]


def load_edits(panel: Panel, source: Path) -> Loaded:
    """Store all the changed personas or, if any line cannot be read, none."""
    given = read_personas(source)
    with panel.folder.writing():
        changed = {name: persona for name, persona in given.items() if str(persona) != str(panel.persona(name))}
        backend = program_of(panel).backend
        remarks, faults = [], []
        for name, persona in changed.items():
            try:
                remarks += check_persona(backend, name, persona, panel.questions)
            except NarrivaError as fault:
                faults.append(str(fault))
        if faults:
            raise NarrivaError("\n".join([*faults, "Nothing was loaded."]))
        panel.save_edits(changed)
    return Loaded(list(changed), remarks)
