"""Keeps each respondent's part of a long job, so that the same command resumes it."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from narriva.errors import CallFailed
from narriva.models.gateway import together
from narriva.panels.folder import Folder
from narriva.running import for_each, progress
from narriva.seeds import digest
from narriva.surveys.survey import Survey

if TYPE_CHECKING:
    from narriva.embedded.engine import Engine

Work = Callable[[str], Any]


class Results:
    """Without a folder, as when a job is only estimated, nothing is kept."""

    def __init__(self, folder: Folder | None) -> None:
        self.folder = folder
        self.failures: dict[str, str] = {}

    def each(self, label: str, jobs: Mapping[str, Work], respondents: Sequence[str]) -> dict[str, dict[str, Any]]:
        """By job, the result for each respondent who did not fail. Jobs are named by all that decides them."""
        found = {key: self.folder.results(key) if self.folder else {} for key in jobs}
        missing = {name: keys for name in respondents if (keys := [key for key in jobs if name not in found[key]])}
        for name, results in for_each(label, partial(_do, jobs, missing), list(missing)):
            if isinstance(results, CallFailed):
                self.failures[name] = str(results)
                continue
            for key, result in zip(missing[name], results, strict=True):
                found[key][name] = json.loads(result)
                if self.folder:
                    self.folder.put_result(key, name, result)
        return {key: {name: own[name] for name in respondents if name in own} for key, own in found.items()}

    def engine(self, generation: Survey, length: int, seed: int) -> "Engine":
        from narriva.embedded.crossfit import fit_calibrated
        from narriva.embedded.engine import Engine
        from narriva.embedded.population import Population

        name = f"population-{digest(generation.fingerprint, length, seed)}"
        if self.folder and self.folder.get(name):
            return Engine(Population.from_arrays(self.folder.load_arrays(name)))
        with progress("Learning the population"):
            population = fit_calibrated(generation, length, seed)
        if self.folder:
            self.folder.save_arrays(name, population.to_arrays())
            self.folder.put(name, True)
        return Engine(population)


def _do(jobs: Mapping[str, Work], missing: Mapping[str, list[str]], respondent: str) -> list[str]:
    results = together(lambda key: jobs[key](respondent), missing[respondent])
    return [json.dumps(result, default=lambda array: array.tolist()) for result in results]
