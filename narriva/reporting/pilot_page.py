"""Writes a pilot's page."""

from pathlib import Path

from narriva.metrics.population import SMALLEST_GROUP
from narriva.outputs import Outputs
from narriva.pilots.simulating import Simulation
from narriva.reporting.rendering import write_page
from narriva.storage.panel import Panel

PILOT_PAGE = "pilot.html"


def write_pilot_page(panel: Panel, simulation: Simulation, path: Path, outputs: Outputs) -> None:
    values = {
        "name": path.resolve().parent.name,
        "panel_name": panel.path.resolve().name,
        "synthetic": panel.manifest.origin.get("synthetic", False),
        "pilot": simulation,
        "smallest_group": SMALLEST_GROUP,
    }
    write_page("pilot.html", values, path, outputs)
