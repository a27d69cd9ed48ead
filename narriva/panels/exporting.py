"""Writes a panel's personas to files."""

import json
from pathlib import Path

import pandas as pd

from narriva.errors import NarrivaError
from narriva.personas.files import write_markdown
from narriva.storage.panel import Panel


def export_personas(panel: Panel, out: Path | None, *, force: bool) -> pd.DataFrame:
    """A row for each persona, which is also written to `out`: a `.jsonl` file, or else a folder for Markdown."""
    personas = panel.personas()
    chosen_templates = {name: record.template for name, record in panel.records}
    rows = []
    for name, persona in personas.items():
        row = {"respondent": name, "persona": persona.text}
        if persona.narrative and persona.statements:
            row["evidence"] = persona.statements
        rows.append(row | {"engine": panel.engine_name, "template": chosen_templates[name] or panel.template})
    if out is not None:
        panel.check_output(out)
        if out.suffix.lower() == ".jsonl":
            out.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
        elif out.suffix and not out.is_dir():
            raise NarrivaError(f"{out} is neither a .jsonl file nor a folder for Markdown files.")
        else:
            write_markdown(personas, out, force=force)
    return pd.DataFrame(rows)
