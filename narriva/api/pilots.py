"""Pilot a questionnaire on a panel."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from narriva.api.options import ModelOptions, spelled_out
from narriva.jobs.spending import Estimate
from narriva.outputs import Outputs
from narriva.pilots.simulating import SimulateJob, Simulation
from narriva.reporting.pilot_page import PILOT_PAGE, write_pilot_page
from narriva.settings import Settings
from narriva.storage.panel import Panel, open_panel
from narriva.surveys.tables import Source


@spelled_out
def simulate(
    panel: str | Path | Panel,
    questions: Source,
    out: str | Path | None = None,
    *,
    by: str | Sequence[str] | None = None,
    limit: int | None = None,
    synthetic: bool = False,
    follow_up_size: int | None = None,
    force: bool = False,
    **options: Unpack[ModelOptions],
) -> Simulation:
    """Each option's weighted share with a 95% interval, overall and `by` attributes, on up to `limit` personas.

    `out` is a folder for a page, a table and a plot; for `synthetic` responses; and for a sample to `correct` with.
    """
    job = SimulateJob(open_panel(panel), questions, by or (), limit, Settings.of(options))
    outputs = Outputs(force)
    if out is None:
        return job.run(None, outputs, synthetic=synthetic, follow_up_size=follow_up_size)
    page = Path(out) / PILOT_PAGE
    outputs.check(page)
    simulation = job.run(Path(out), outputs, synthetic=synthetic, follow_up_size=follow_up_size)
    write_pilot_page(job.panel, simulation, page, outputs)
    return replace(simulation, files=[*simulation.files, str(page)])


@spelled_out
def estimate_simulation(
    panel: str | Path | Panel,
    questions: Source,
    *,
    by: str | Sequence[str] | None = None,
    limit: int | None = None,
    **options: Unpack[ModelOptions],
) -> Estimate:
    """The calls, tokens and cost of `simulate` with the same arguments."""
    return SimulateJob(open_panel(panel), questions, by or (), limit, Settings.of(options)).estimate()
