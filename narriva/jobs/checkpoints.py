"""Keeps each respondent's part of a long job, so that the same command resumes it."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from narriva.embedded.crossfit import fit_calibrated
from narriva.embedded.engine import Engine
from narriva.errors import CallFailed
from narriva.jobs.writing import needs_population
from narriva.models.concurrency import concurrently
from narriva.running import for_each, progress
from narriva.seeds import digest
from narriva.settings import Settings
from narriva.storage.folder import Folder
from narriva.surveys.survey import Survey

Work = Callable[[str], Any]
"""One job's work for one respondent. Its result is stored as JSON, in which arrays become lists."""


class Checkpoints:
    def __init__(self, folder: Folder | None = None) -> None:
        """Without a folder, as when a job is only estimated, nothing is kept."""
        self.folder = folder
        self.failures: dict[str, str] = {}

    def run(self, label: str, jobs: Mapping[str, Work], respondents: Sequence[str]) -> dict[str, dict[str, Any]]:
        """By job, the result for each respondent who did not fail. A job's name stands for all that decides it."""
        results = {job: self.folder.results.get(job) if self.folder else {} for job in jobs}
        to_do = {name: [job for job in jobs if name not in results[job]] for name in respondents}
        waiting = [name for name in respondents if to_do[name]]
        for name, outcome in for_each(label, partial(_do_jobs, jobs, to_do), waiting):
            if isinstance(outcome, CallFailed):
                self.failures[name] = str(outcome)
                continue
            for job, result in zip(to_do[name], outcome, strict=True):
                results[job][name] = result
                if self.folder:
                    self.folder.results.put(job, name, result)
        return {job: {name: done[name] for name in respondents if name in done} for job, done in results.items()}

    def run_one(self, label: str, job: str, work: Work, respondents: Sequence[str]) -> dict[str, Any]:
        """The result for each respondent who did not fail, of whom there must be some."""
        results = self.run(label, {job: work}, respondents)[job]
        if not results:
            raise CallFailed(f"Every respondent failed. The first: {self.failures[respondents[0]]}")
        return results

    def engine(self, generation: Survey, settings: Settings) -> Engine | None:
        """The embedded engine for these answers, if the settings write personas with it."""
        if not needs_population(settings):
            return None
        name = f"population-{digest(generation.fingerprint, settings.length, settings.seed)}"
        if settings.traits is not None:
            name = f"population-{digest(name, settings.traits)}"
        if self.folder and self.folder.has_population(name):
            return Engine(self.folder.load_or_refit_population(name, lambda: generation, settings))
        with progress("Learning the population"):
            population = fit_calibrated(generation, settings.length, settings.seed, n_traits=settings.traits)
        if self.folder:
            self.folder.save_population(name, population)
        return Engine(population)


def _do_jobs(jobs: Mapping[str, Work], to_do: Mapping[str, list[str]], respondent: str) -> list[Any]:
    return concurrently(lambda job: jobs[job](respondent), to_do[respondent])
