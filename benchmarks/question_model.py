"""What a question model adds, on questions that are taken out of real surveys before they are compiled.

    python -m benchmarks.question_model shares FOLDER SURVEY... --question-lm MODEL [--api-base URL | --batch]
    python -m benchmarks.question_model contrasts FOLDER SURVEY... --question-lm MODEL [--api-base URL | --batch]

`shares` has two folds for each survey: one hides single questions, and one whole grids or scenarios. `contrasts` hides
the wordings that a survey randomised. FOLDER keeps a panel for each fold. With `--batch`, a run lists the files that
wait for results, and the same command goes on from there.
"""

import argparse
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import narriva
from benchmarks.pilots import print_pairs, wording_groups
from narriva.arrays import Flags, Floats, Ints
from narriva.surveys.question import Question, join_options
from narriva.surveys.splits import units
from narriva.surveys.survey import Survey

MOST_HIDDEN = 24
HIDDEN_SHARE = 0.3
SMALLEST_BASE = 30
PERSONAS = 500
CONTRAST_ROUNDS = 3


class Fold:
    """A survey without some of its questions, compiled into a panel."""

    def __init__(self, survey: Survey, hidden: Flags, folder: Path, arguments: argparse.Namespace) -> None:
        self.real = survey.asking(hidden)
        is_compiled = (folder / "panel").exists()
        shown, out = survey.asking(~hidden), folder / "panel"
        self.panel = (
            narriva.open_panel(out) if is_compiled else narriva.compile(shown, out, holdout="none", limit=PERSONAS)
        )
        self.model: dict[str, Any] = {
            "question_lm": arguments.question_lm,
            "api_base": arguments.api_base,
            "max_cost": 10,
        }
        if arguments.batch:
            self.model["batch"] = folder / "batch"

    def predictions(self, **model: Any) -> Iterator[tuple[Ints, Floats]]:
        """Yield each hidden question's answers by the compiled people, and their predicted probabilities."""
        names = list(self.panel.personas())
        answers = self.real.answers[[self.real.rows[name] for name in names]]
        columns, people = np.nonzero(answers.T >= 0)
        asks = _table(self.real.questions).iloc[columns].assign(respondent=np.array(names)[people])
        cells = narriva.predict(self.panel, asks.reset_index(drop=True), **model)["probabilities"]
        for column in range(len(self.real.questions)):
            rows = np.flatnonzero(columns == column)
            yield answers[people[rows], column], np.array([cells[row].split("|") for row in rows], dtype=float)

    def intervals(self) -> pd.DataFrame:
        """Return a row for each option of each hidden question, overall and in each subgroup of one attribute."""
        real = self.real
        by = next((name for name in real.attributes if 1 < len(real.groups(name)) <= 6), None)
        questionnaire = _table(real.questions).assign(compare=[question.scenario for question in real.questions])
        simulation = narriva.simulate(self.panel, questionnaire, by=by, **self.model)
        rows = []
        for answers, question in zip(real.answers.T, simulation.questions, strict=True):
            for part in (question, *question["subgroups"]):
                members = answers >= 0
                if by and "group" in part:
                    members &= np.array(real.attributes[by]) == part["group"]
                if members.sum() >= SMALLEST_BASE:
                    totals = np.bincount(answers[members], real.weighting[members], len(question["options"]))
                    for share, low, high in zip(totals / totals.sum(), part["low"], part["high"], strict=True):
                        rows.append({"subgroup": "group" in part, "covered": low <= share <= high, "width": high - low})
        return pd.DataFrame(rows)


def _table(questions: tuple[Question, ...]) -> pd.DataFrame:
    return pd.DataFrame(
        {"question": question.text, "options": join_options(question.options), **dict(question.context)}
        for question in questions
    )


def hidden_questions(survey: Survey) -> dict[str, Flags]:
    """Return two masks that share no question: one of whole scenarios, and one of single questions."""
    is_free = ((survey.answers >= 0).sum(axis=0) >= SMALLEST_BASE) & [not q.screener for q in survey.questions]
    most = min(MOST_HIDDEN, round(HIDDEN_SHARE * len(survey.questions)))
    rng, folds = np.random.default_rng(1), {}
    for name in ("scenarios", "questions"):
        unit, hidden = units(survey, by_scenario=name == "scenarios"), np.zeros(len(is_free), dtype=bool)
        sizes = np.bincount(unit)
        # Whole grids come before questions that stand alone.
        for number in sorted(rng.permutation(len(sizes)).tolist(), key=lambda n: name == "scenarios" and sizes[n] == 1):
            if is_free[unit == number].all() and hidden.sum() + sizes[number] <= most:
                hidden |= unit == number
        folds[name] = hidden
        is_free &= ~hidden
    return folds


def _scores(predictions: Iterator[tuple[Ints, Floats]]) -> dict[str, float]:
    hits, closeness = [], []
    for answers, probabilities in predictions:
        hits += (probabilities.argmax(axis=1) == answers).tolist()
        shares = np.bincount(answers, minlength=probabilities.shape[1]) / len(answers)
        closeness.append(1 - np.abs(shares - probabilities.mean(axis=0)).sum() / 2)
    return {"accuracy": float(np.mean(hits)), "1 - TVD": float(np.mean(closeness))}


def score_shares(fold: Fold) -> dict[str, float]:
    intervals = fold.intervals()
    overall, subgroups = intervals[~intervals["subgroup"]], intervals[intervals["subgroup"]]
    return {
        "questions": len(fold.real.questions),
        **{f"engine {name}": score for name, score in _scores(fold.predictions()).items()},
        **_scores(fold.predictions(**fold.model)),
        "covered": overall["covered"].mean(),
        "width": overall["width"].mean(),
        "subgroups covered": subgroups["covered"].mean(),
    }


def score_contrasts(fold: Fold) -> list[dict[str, float]]:
    """Return the real and the predicted difference for each pair of wordings, as a share of the scale's length."""
    means = []
    for column, (_, probabilities) in enumerate(fold.predictions(**fold.model)):
        scale, answers = np.linspace(0, 1, probabilities.shape[1]), fold.real.answers[:, column]
        real = scale[answers[answers >= 0]]
        means.append((real.mean(), probabilities.mean(axis=0) @ scale, real.std() / np.sqrt(len(real))))
    pairs = [(means[a], means[b]) for group in wording_groups(fold.real) for a, b in combinations(group, 2)]
    return [{"real": a[0] - b[0], "predicted": a[1] - b[1], "error": np.hypot(a[2], b[2])} for a, b in pairs]


def _contrast_folds(survey: Survey) -> dict[str, Flags]:
    groups = wording_groups(survey)
    rounds = [groups[start::CONTRAST_ROUNDS] for start in range(min(CONTRAST_ROUNDS, len(groups)))]
    columns = np.arange(len(survey.questions))
    return {f"wordings-{number}": np.isin(columns, np.concatenate(part)) for number, part in enumerate(rounds, 1)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["shares", "contrasts"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("surveys", type=Path, nargs="+")
    parser.add_argument("--question-lm", required=True)
    parser.add_argument("--api-base")
    parser.add_argument("--batch", action="store_true")
    arguments = parser.parse_args()
    shares = {}
    for path in arguments.surveys:
        survey, name, pairs = narriva.read_survey(path), f"{path.parent.name}-{path.name.partition('.')[0]}", []
        for kind, hidden in (hidden_questions if arguments.what == "shares" else _contrast_folds)(survey).items():
            fold = Fold(survey, hidden, arguments.folder / f"{name}-{kind}", arguments)
            try:
                if arguments.what == "shares":
                    shares[name, kind] = score_shares(fold)
                else:
                    pairs += score_contrasts(fold)
            except narriva.Pending as pending:
                print("Waiting:", *pending.files)
        if pairs:
            print(name)
            print_pairs(pd.DataFrame(pairs))
    if shares:
        table = pd.DataFrame(shares).T
        print(table.round(3).to_string(), table.groupby(level=0).mean().mean().round(3).to_string(), sep="\n\n")


if __name__ == "__main__":
    main()
