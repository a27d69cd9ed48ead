"""Run one of the paper's studies, or a sweep."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from narriva.api.options import CompileOptions, spelled_out
from narriva.experiments.running import Study, StudyJob
from narriva.jobs.spending import Estimate
from narriva.outputs import Outputs
from narriva.settings import Settings
from narriva.surveys.survey import Survey
from narriva.surveys.tables import Source
from narriva.sweeps.running import SweepJob


@spelled_out
def experiment(
    name: str,
    survey: Source | Survey,
    out: str | Path = "study",
    *,
    limit: int | None = None,
    target: Source | Survey | None = None,
    target_codebook: str | Path | None = None,
    force: bool = False,
    **options: Unpack[CompileOptions],
) -> Study:
    """Run a study on a sample of `limit` respondents. `target` is the survey that `cross-study` predicts.

    The tables and the figure go into `out`, which also keeps finished work and a model's replies.
    """
    return StudyJob(name, survey, Path(out), limit, target, target_codebook, Settings.of(options)).run(Outputs(force))


@spelled_out
def estimate_experiment(
    name: str,
    survey: Source | Survey,
    out: str | Path = "study",
    *,
    limit: int | None = None,
    target: Source | Survey | None = None,
    target_codebook: str | Path | None = None,
    **options: Unpack[CompileOptions],
) -> Estimate:
    """The calls, tokens and cost of `experiment` with the same arguments."""
    return StudyJob(name, survey, Path(out), limit, target, target_codebook, Settings.of(options)).estimate()


@spelled_out
def sweep(
    survey: Source | Survey,
    trials: int = 10,
    *,
    out: str | Path = "sweep",
    jobs: int = 2,
    limit: int | None = None,
    ranges: Mapping[str, Sequence[Any]] | None = None,
    force: bool = False,
    **options: Unpack[CompileOptions],
) -> pd.DataFrame:
    """A row for each trial, on a seeded sample of `limit` respondents. The table's `attrs` hold the advice.

    `ranges` has the ends of `candidates`, `iterations`, `temperature`, `length` or `traits`, or the names for
    `template`. `jobs` trials run side by side. `out` keeps scores and replies, so that the same call resumes.
    """
    return SweepJob(survey, Path(out), trials, limit, ranges or {}, Settings.of(options)).run(jobs, Outputs(force))


@spelled_out
def estimate_sweep(
    survey: Source | Survey,
    trials: int = 10,
    *,
    out: str | Path = "sweep",
    jobs: int = 2,
    limit: int | None = None,
    ranges: Mapping[str, Sequence[Any]] | None = None,
    **options: Unpack[CompileOptions],
) -> Estimate:
    """The most that `sweep` could cost: as if every trial had the costliest settings, and none were pruned."""
    return SweepJob(survey, Path(out), trials, limit, ranges or {}, Settings.of(options)).estimate()
