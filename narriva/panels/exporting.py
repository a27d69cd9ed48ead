"""Writes a panel's personas to files."""

import json
import warnings
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import pandas as pd

from narriva.errors import NarrivaError
from narriva.outputs import Outputs
from narriva.panels.editing import is_loaded
from narriva.personas.files import is_as_written, markdown_owners, read_personas, stamp_of, write_markdown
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
    if out is None:
        return pd.DataFrame(rows)

    panel.check_output(out)
    stamps = {name: stamp_of(name, persona) for name, persona in personas.items()}
    if out.suffix.lower() == ".jsonl":
        lines = [json.dumps(row | {"stamp": stamps[row["respondent"]]}, ensure_ascii=False) + "\n" for row in rows]
        with Outputs(force or _is_all_loaded(panel, out)).writing(out) as partial:
            partial.write_text("".join(lines), encoding="utf-8")
        files = dict.fromkeys(personas, out)
    elif out.suffix and not out.is_dir():
        raise NarrivaError(
            f"{out} is neither a .jsonl, .csv, .parquet, .sav or .dta file, nor a folder for Markdown files."
        )
    else:
        files = write_markdown(personas, out, lambda name, entry: is_loaded(panel, name, entry), force=force)
        _clear_leftovers(panel, out, files)
    # A panel that cannot be written to takes no edits either.
    with suppress(NarrivaError), panel.folder.transaction():
        panel.folder.exports.note_exported(personas, stamps, files)
    return pd.DataFrame(rows)


def _clear_leftovers(panel: Panel, folder: Path, written: Mapping[str, Path]) -> None:
    """Delete the unchanged files of forgotten people, and name any other persona of somebody outside this export."""
    remaining = []
    for path, owner in markdown_owners(folder):
        if owner in written:
            continue
        if panel.folder.roster.times_forgotten(owner) and is_as_written(path):
            path.unlink()
        else:
            remaining.append(path.name)
    if remaining:
        warnings.warn(
            f"{folder} still holds personas under names that were forgotten or are not in {panel.path}: "
            f"{', '.join(remaining)}. Delete those of people who withdrew.",
            stacklevel=1,
        )


def _is_all_loaded(panel: Panel, path: Path) -> bool:
    """Whether the file is an export whose edits are all in the panel."""
    try:
        filed = read_personas(path) if path.is_file() else {}
    except NarrivaError:
        return False
    return bool(filed) and all(is_loaded(panel, name, entry) and not entry.has_more for name, entry in filed.items())
