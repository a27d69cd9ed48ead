"""How far a pilot can be trusted, on questions that are taken out of a real survey before it is compiled.

    python -m benchmarks.pilots shares TABLE [--hide questions|scenarios] [--seeds 1 2 3]
    python -m benchmarks.pilots contrasts EXPORT

`shares` hides a fifth of the questions or scenarios. `contrasts` hides, in turn, wordings that the survey
randomised, and compares the predicted difference in mean answer with the real one.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from contextlib import chdir
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import narriva
from narriva.arrays import Flags, Floats
from narriva.embedded.crossfit import fit_calibrated
from narriva.embedded.engine import Engine
from narriva.metrics import baselines
from narriva.metrics.cases import Cases
from narriva.metrics.correction import correct
from narriva.settings import Settings
from narriva.surveys.splits import GENERATION, split
from narriva.surveys.survey import Survey

FOLLOWED_UP, DRAWS = 50, 200


def shares(survey: Survey, hide: str, seed: int) -> pd.DataFrame:
    """A row for each hidden question."""
    hidden = split(survey, hide, seed).roles[0] != GENERATION
    real, rng = survey.asking(hidden), np.random.default_rng(seed)
    asks = pd.DataFrame({"question": q.text, "options": "|".join(q.options), **dict(q.context)} for q in real.questions)
    panel = narriva.compile(survey.asking(~hidden), f"panel-{seed}", holdout="none")
    found = narriva.simulate(panel, asks, f"pilot-{seed}", follow_up_size=FOLLOWED_UP)["questions"]
    frozen = np.load(f"pilot-{seed}/frozen.npz")
    people = [survey.rows[name] for name in json.loads(str(frozen["described"]))["respondents"]]
    columns = np.flatnonzero(hidden)
    cases = Cases(survey, np.zeros_like(columns), columns)
    nobody = cases.cells.split(baselines.crowd(survey.only(~hidden), cases))
    rows = []
    for place, (own, truth) in enumerate(zip(found, real.cells.split(real.cells.normalise(real.counts)), strict=True)):
        if own["shares"]:
            low, high, answers = np.array(own["low"]), np.array(own["high"]), real.answers[people, place]
            rows.append(
                {"covered": np.mean((low <= truth) & (truth <= high)), "width": np.mean(high - low)}
                | {
                    "tv_complement": 1 - abs(truth - own["shares"]).sum() / 2,
                    "no_persona": 1 - abs(truth - nobody[place]).sum() / 2,
                }
                | _followed_up(answers[answers >= 0], frozen[f"chances_{place + 1}"][answers >= 0], rng)
            )
    return pd.DataFrame(rows).assign(given_shares=len(rows) / len(found))


def _followed_up(answers: Any, chances: Floats, rng: np.random.Generator) -> dict[str, Any]:
    """Those who answered are the population. They are drawn with replacement, since there may be only 50 or so."""
    chosen, ones = np.eye(chances.shape[1])[answers], np.ones(len(answers))
    truth, draws = chosen.mean(axis=0), rng.integers(len(answers), size=(DRAWS, FOLLOWED_UP))
    others = np.tile(chances, (-(-4 * FOLLOWED_UP // len(chances)), 1))
    found = [correct(chosen[own], chances[own], ones[own], others, np.ones(len(others))) for own in draws]
    return {
        "corrected_covered": np.mean([(own.low <= truth) & (truth <= own.high) for own in found]),
        "corrected_error": np.mean([abs(own.shares - truth) for own in found]),
        "error_of_the_50_alone": np.mean([abs(own.alone - truth) for own in found]),
        "worth": np.mean([own.worth for own in found]),
    }


def contrasts(survey: Survey) -> pd.DataFrame:
    """A row for each pair of wordings, as a share of the scale's length."""
    groups: dict[object, list[int]] = defaultdict(list)
    for place, q in enumerate(survey.questions):
        groups[q.id if sum(other.id == q.id for other in survey.questions) > 1 else q.text, q.options].append(place)
    compared = [own for own in groups.values() if len(own) > 1 and survey.questions[own[0]].is_scale]
    # One lone group is hidden a pair at a time, so that the rest of it can teach the scale.
    rounds = (
        [[list(pair)] for pair in combinations(compared[0], 2)]
        if len(compared) == 1
        else [compared[n::5] for n in range(5)]
    )
    rows = []
    for hidden in rounds:
        means = _means(survey, np.isin(np.arange(len(survey.questions)), np.concatenate(hidden)))
        for first, second in (pair for own in hidden for pair in combinations(own, 2) if set(pair) <= set(means)):
            gap = means[first] - means[second]
            rows.append({"real": gap[0], "predicted": gap[1], "error": np.hypot(means[first][2], means[second][2])})
    return pd.DataFrame(rows)


def _means(survey: Survey, hidden: Flags) -> dict[int, Floats]:
    """For each hidden question that gets shares: the real mean, the predicted one, and the first's standard error."""
    shown = survey.asking(~hidden).sample(300, np.random.default_rng(0))
    engine = Engine(fit_calibrated(shown, Settings.length))
    places = [int(place) for place in np.flatnonzero(hidden) if not engine.why_unrelated(survey.questions[place])]
    personas = [engine.one_pass(shown.history(name), Settings.length) for name in shown.respondents] if places else []
    predicted = [engine.predict(persona, [survey.questions[place] for place in places]) for persona in personas]
    found = {}
    for place, chances in zip(places, zip(*predicted, strict=True), strict=True):
        steps = np.linspace(0, 1, len(chances[0]))
        real = steps[survey.answers[survey.answers[:, place] >= 0, place]]
        found[place] = np.array([real.mean(), np.mean(chances, axis=0) @ steps, real.std() / np.sqrt(len(real))])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["shares", "contrasts"])
    parser.add_argument("file", type=Path)
    parser.add_argument("--hide", choices=["questions", "scenarios"], default="questions")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    given = parser.parse_args()
    survey = narriva.read_survey(given.file)
    if given.what == "shares":
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            tables = {seed: shares(survey, given.hide, seed) for seed in given.seeds}
        summary = pd.DataFrame({seed: own.mean() for seed, own in tables.items()})
        print(summary.assign(all=pd.concat(tables).mean()).round(4), f"\n{sum(map(len, tables.values()))} questions")
        return
    pairs = contrasts(survey)
    clear = pairs[pairs["real"].abs() > 2 * pairs["error"]]
    print(f"{len(pairs)} pairs; correlation {pairs['real'].corr(pairs['predicted']):.2f}")
    print(f"Mean size: real {pairs['real'].abs().mean():.3f}, predicted {pairs['predicted'].abs().mean():.3f}")
    print(f"Right sign in {(clear['real'] * clear['predicted'] > 0).sum()} of the {len(clear)} beyond sampling error")


if __name__ == "__main__":
    main()
