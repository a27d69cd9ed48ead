"""The main job on a synthetic survey."""

from pathlib import Path

from narriva.api.compiling import compile
from narriva.api.evaluating import Evaluation, evaluate
from narriva.surveys.synthetic import synthetic_table


def demo(out: str | Path = "demo-panel") -> Evaluation:
    """Compile and evaluate a made-up survey with the embedded engine."""
    evaluation = evaluate(compile(synthetic_table(), out, template="evidence"))
    return Evaluation(evaluation, synthetic=True)
