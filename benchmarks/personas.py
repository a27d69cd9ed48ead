"""A language model's default personas beside raw examples and beside the full search, and their cost beside --paper.

    python -m benchmarks.personas FOLDER SURVEY --lm MODEL --limit N --searched M [--api-base URL | --batch]

N respondents are compiled at default settings, and the first M of them again with `--no-early-stop`. FOLDER keeps both
panels. With `--batch`, a run lists the files that wait for results, and the same command goes on from there.
"""

import argparse
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import narriva
from narriva.evaluation.panel import replay
from narriva.metrics.comparison import mean_row
from narriva.metrics.individual import hits, log_losses
from narriva.settings import Settings
from narriva.storage.panel import Panel

SCORES = {"accuracy": hits, "log_loss": log_losses}


def compile_and_evaluate(source: Path, folder: Path, arguments: argparse.Namespace, **options: Any) -> Panel | None:
    """Return the evaluated panel, or None while batch files wait for results."""
    # The surveys are public, and every question counts, so none is withheld as sensitive.
    model = {"lm": arguments.lm, "api_base": arguments.api_base, "max_cost": 100, "sensitive": True}
    if arguments.batch:
        model["batch"] = folder / "batch"
    tokens_file = folder / "compile_tokens.txt"
    try:
        if not tokens_file.exists():
            panel = narriva.compile(source, folder / "panel", demographics=arguments.demographics, **model, **options)
            # The panel's own total will include the evaluation too.
            tokens_file.write_text(str(panel.spending().input_tokens + panel.spending().output_tokens))
        narriva.evaluate(folder / "panel", **model)
    except narriva.Pending as pending:
        print("Waiting:", *pending.files)
        return None
    return narriva.open_panel(folder / "panel")


def scores_by_respondent(panel: Panel) -> dict[str, pd.DataFrame]:
    """Return for each arm a row for each respondent, and a column for each score."""
    _, predictions = replay(panel)
    cases = predictions.cases
    respondents = np.array(cases.survey.respondents)[cases.rows]
    print(f"{panel.path}: {len(cases.rows):,} evaluation answers by {len(set(cases.rows))} respondents")
    scores = {}
    for arm, probabilities in predictions.probabilities.items():
        by_answer = pd.DataFrame({name: score(cases, probabilities) for name, score in SCORES.items()})
        scores[arm] = by_answer.groupby(respondents).mean()
    return scores


def paired(scores: pd.DataFrame, others: pd.DataFrame) -> dict[str, float]:
    """Return each score's mean difference over the respondents of `others`, with its 95% interval."""
    differences = scores.loc[others.index] - others
    return {key: value for name in SCORES for key, value in mean_row(name, differences[name].to_numpy()).items()}


def paper_tokens(source: Path, default: Panel, searched: Panel, arguments: argparse.Namespace) -> dict[int, float]:
    """Return what --paper would use for each number of iterations, with personas as long as the real ones."""
    length = round(np.mean([len(persona.narrative) for persona in searched.learned().values()]))
    options = {"lm": arguments.lm, "sensitive": True, "demographics": arguments.demographics, "length": length}
    tokens = {}
    for iterations in range(1, Settings.iterations + 1):
        estimate = narriva.estimate(source, paper=True, iterations=iterations, limit=len(default.learned()), **options)
        tokens[iterations] = float(estimate.input_tokens + estimate.output_tokens)
    return tokens


def print_tokens(source: Path, default: Panel, searched: Panel, arguments: argparse.Namespace) -> None:
    def tokens_each(panel: Panel) -> float:
        return int((panel.path.parent / "compile_tokens.txt").read_text()) / len(panel.learned())

    by_iterations = paper_tokens(source, default, searched, arguments)
    # The paper stops at a perfect fit. The full search shows how soon that comes.
    iterations_run = Counter(len(record.iterations) for _, record in searched.records if record.iterations)
    with_stops = sum(by_iterations[number] * count for number, count in iterations_run.items()) / iterations_run.total()
    tokens = pd.Series(
        {
            "default": tokens_each(default),
            "full search": tokens_each(searched),
            "--paper, stopping at a perfect fit": with_stops / len(default.learned()),
            "--paper, every iteration": by_iterations[Settings.iterations] / len(default.learned()),
        }
    )
    print(pd.DataFrame({"tokens each": tokens.round(), "times the default": (tokens / tokens["default"]).round(1)}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("survey", type=Path)
    parser.add_argument("--lm", required=True)
    parser.add_argument("--limit", type=int, required=True)
    parser.add_argument("--searched", type=int, required=True)
    parser.add_argument("--demographics", action="store_true")
    parser.add_argument("--api-base")
    parser.add_argument("--batch", action="store_true")
    arguments = parser.parse_args()
    source, folder = arguments.survey, arguments.folder
    default = compile_and_evaluate(source, folder / "default", arguments, limit=arguments.limit)
    searched = compile_and_evaluate(source, folder / "searched", arguments, limit=arguments.searched, early_stop=False)
    if default is None or searched is None:
        return
    scores, of_search = scores_by_respondent(default), scores_by_respondent(searched)
    print(pd.DataFrame({arm: table.mean() for arm, table in scores.items()}).T.round(3).to_string())
    differences = {}
    for arm in ("persona", "model_alone"):
        differences[f"{arm} - raw examples"] = paired(scores[arm], scores["raw_examples"])
        differences[f"{arm} - full search"] = paired(scores[arm], of_search[arm])
    print(pd.DataFrame(differences).T.round(3).to_string())
    print_tokens(source, default, searched, arguments)


if __name__ == "__main__":
    main()
