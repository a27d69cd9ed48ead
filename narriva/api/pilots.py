"""Pilot a questionnaire on a panel."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from narriva.api.options import ModelOptions, spelled_out
from narriva.jobs.spending import Estimate
from narriva.outputs import Outputs
from narriva.pilots.simulating import SimulateJob, Simulation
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

    `out` is a folder for a table and a plot; for `synthetic` responses; and for a follow-up sample to `correct` with.
    """
    job = SimulateJob(open_panel(panel), questions, by or (), limit, Settings.of(options))
    return job.run(
        None if out is None else Path(out), Outputs(force), synthetic=synthetic, follow_up_size=follow_up_size
    )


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
