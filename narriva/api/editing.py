"""Show personas, export them, and load them back after editing."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from narriva.errors import NarrivaError, about
from narriva.panels import sharing
from narriva.panels.panel import Panel, open_panel
from narriva.personas.files import read_personas, write_markdown
from narriva.personas.persona import Persona
from narriva.surveys.question import Question

if TYPE_CHECKING:
    import pandas as pd


class Loaded(NamedTuple):
    changed: list[str]
    remarks: list[str]


def show(panel: str | Path | Panel, respondent: str | None = None) -> str:
    """A respondent's persona, with any answers recorded since; or the first one's; or the one in a persona's file."""
    in_a_file = not isinstance(panel, Panel) and Path(panel).is_file()
    if in_a_file or (respondent is not None and open_panel(panel).folder.person(respondent)):
        from narriva.api.deciding import open_person

        return open_person(panel, respondent).persona
    panel = open_panel(panel)
    return str(panel.persona(panel.first() if respondent is None else respondent))


def scopes(panel: str | Path | Panel) -> dict[str, list[str]]:
    """Each scope that a statement can name, with the questions that it covers."""
    panel = open_panel(panel)
    if panel.engine is None:
        raise NarrivaError(f"{panel.path} has no population model, and so no scopes.")
    population = panel.engine.population
    return {name: [population.questions[i].text for i in own] for name, _, own in population.scopes if name}


def export(
    panel: str | Path | Panel, out: str | Path | None = None, *, force: bool = False, share: bool = False
) -> "pd.DataFrame":
    """A row for each persona. `out` is a `.jsonl` file, or else a folder for a Markdown file each.

    With `share` it is a folder for a panel without answers, attributes, stored replies or ids.
    """
    import pandas as pd

    panel = open_panel(panel)
    if share:
        if out is None:
            raise NarrivaError("A panel to share needs a folder. Name one with `out`.")
        panel.check_output(Path(out))
        if not panel.models:
            from narriva.api.simulating import measured_error
            from narriva.api.using import Using

            # The copy will have no answers to measure it on.
            measured_error(panel, Using(panel, {}).program, None)
        return export(sharing.share(panel, Path(out)))
    personas = panel.personas()
    chosen = panel.folder.results("template")
    records = [
        {"respondent": name, "persona": own.text, **({"evidence": own.evidence} if own.evidence else {})}
        | {"engine": panel.engine_name, "template": chosen.get(name, panel.template)}
        for name, own in personas.items()
    ]
    if out is not None:
        panel.check_output(path := Path(out))
        if path.suffix.lower() == ".jsonl":
            path.write_text("".join(json.dumps(own, ensure_ascii=False) + "\n" for own in records), encoding="utf-8")
        elif path.suffix and not path.is_dir():
            raise NarrivaError(f"{path} is neither a .jsonl file nor a folder for Markdown files.")
        else:
            write_markdown(personas, path, force=force)
    return pd.DataFrame(records)


def load(panel: str | Path | Panel, source: str | Path) -> Loaded:
    """Take edited personas into the panel: all of them or, if any line cannot be read, none."""
    panel, given = open_panel(panel), read_personas(Path(source))
    with panel.folder.writing():
        changed = {name: persona for name, persona in given.items() if persona != panel.persona(name)}
        remarks, faults = [], []
        for name, persona in changed.items():
            try:
                remarks += check_persona(panel, name, persona, bool(panel.models))
            except NarrivaError as fault:
                faults.append(str(fault))
        if faults:
            raise NarrivaError("\n".join([*faults, "Nothing was loaded."]))
        panel.save_edits(changed)
    return Loaded(list(changed), remarks)


def check_persona(
    panel: Panel, respondent: str, persona: Persona, by_model: bool, asked: Sequence[Question] = ()
) -> list[str]:
    """Raises for a line that cannot be read. Returns remarks on rules that are sound but idle."""
    with about(f'The persona of "{respondent}"'):
        if panel.engine:
            panel.engine.evidence.read(persona.evidence if by_model else persona.learned)
        remarks = [rule.check([*panel.questions, *asked]) for rule in persona.rules]
    return [f"{respondent}: {remark}" for remark in remarks if remark]
