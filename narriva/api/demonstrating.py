"""The main job on a synthetic survey."""

from dataclasses import replace
from pathlib import Path

from narriva.api.compiling import compile
from narriva.api.evaluating import Evaluation, evaluate
from narriva.surveys.reading import read_survey
from narriva.surveys.synthetic import synthetic_table


def demo(out: str | Path = "demo-panel") -> Evaluation:
    """Compile and evaluate a made-up survey with the embedded engine."""
    survey = read_survey(synthetic_table())
    labelled = replace(survey, origin={**survey.origin, "synthetic": True})
    return Evaluation(evaluate(compile(labelled, out, template="evidence")), synthetic=True)
