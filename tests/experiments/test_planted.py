"""Each embedded study finds an effect that was planted, and none where there is none."""

import numpy as np
import pandas as pd
import pytest

import narriva
from tests.scripted import answer, arbitrary
from tests.tables import noise_table, small_table

QUICK = {"candidates": 1, "iterations": 1}
THINGS = ["location", "contacts", "photos", "messages", "calendar", "purchases", "searches", "voice", "files", "steps"]


def verdict(study, arm, against, score="accuracy"):
    """1 if the arm is higher beyond noise, -1 if lower, and otherwise 0."""
    row = study.differences.set_index(["arm", "against", "score"]).loc[arm, against, score]
    return int(np.sign(row["difference"]) * row["beyond_noise"])


def two_domains(link, people=150, seed=0, lean=0.0, asker="an app"):
    """`link` is how closely attitudes follow the trait behind behaviour."""
    rng = np.random.default_rng(seed)
    trait = rng.normal(size=people)
    views = link * trait + np.sqrt(1 - link**2) * rng.normal(size=people)
    kinds = (
        (f"Would you let {asker} use your", "Allow|Deny", trait + lean),
        ("How concerned are you about your", "Little|Very", views),
    )
    rows = [
        (f"{seed}-{person}", f"{stem} {thing}?", options, options.split("|")[int(own[person] + rng.normal(0, 0.4) > 0)])
        for stem, options, own in kinds
        for thing in THINGS
        for person in range(people)
    ]
    return pd.DataFrame(rows, columns=["respondent", "question", "options", "answer"])


@pytest.mark.parametrize(("table", "expected"), [(small_table, 1), (noise_table, 0)])
@pytest.mark.slow
def test_in_study_finds_habits_only_where_people_have_them(table, expected):
    assert verdict(narriva.experiment("in-study", table(60), **QUICK), "persona", "no persona") == expected


@pytest.mark.parametrize(("link", "behaviour_ahead", "attitudes_help"), [(0, 1, 0), (1, 0, 1)])
@pytest.mark.slow
def test_domains_finds_the_privacy_paradox_only_where_attitudes_are_unrelated(link, behaviour_ahead, attitudes_help):
    study = narriva.experiment("domains", two_domains(link))
    assert verdict(study, "behaviour to behaviour", "attitude to behaviour") == behaviour_ahead
    assert verdict(study, "attitude to behaviour", "no persona") == attitudes_help


@pytest.mark.parametrize(("source_lean", "expected"), [(1.0, 1), (0.0, 0)])
@pytest.mark.slow
def test_cross_study_finds_transfer_only_where_the_source_leans_as_the_target_does(source_lean, expected):
    source, target = two_domains(0, lean=source_lean), two_domains(0, seed=1, lean=1.0, asker="this app")
    study, arm = narriva.experiment("cross-study", source, target=target, **QUICK), "behaviour to behaviour"
    gap = study.table.loc[arm, "tv_complement"] - study.table.loc[arm, "no_persona"]
    assert (gap > 0.1) == expected
    assert verdict(study, arm, f"{arm}, no persona", "tv_complement") == expected
    assert verdict(study, arm, f"{arm}, in-study", "tv_complement") == expected - 1


@pytest.mark.slow
def test_tokens_finds_a_saving_only_where_a_history_repeats_itself():
    table = small_table(20)
    terse = table.assign(question=[f"Q{n}" for n in pd.factorize(table["question"])[0]]).groupby("respondent").head(2)
    long, short = (narriva.experiment("tokens", own, **QUICK) for own in (table, terse))
    assert (verdict(long, "persona", "raw examples", "tokens"), long.table.loc["persona", "break_even"]) == (-1, 1)
    assert verdict(short, "persona", "raw examples", "tokens") == 1
    assert short.table.loc["persona", "break_even"] > 1


@pytest.mark.parametrize(("table", "expected"), [(small_table, 1), (noise_table, 0)])
@pytest.mark.slow
def test_iterations_finds_a_gain_only_where_there_are_habits_and_all_of_it_in_the_first(table, expected):
    study = narriva.experiment("iterations", table(80), candidates=1, iterations=3, length=300)
    assert verdict(study, "iteration 1", "no persona") == expected
    assert verdict(study, "iteration 3", "iteration 1") == 0


@pytest.mark.parametrize(("refined", "expected"), [("Refuses.", 1), ("Agrees, on reflection.", 0)])
@pytest.mark.slow
def test_iterations_finds_a_closer_fit_only_where_refining_corrects_the_persona(server, model, refined, expected):
    def script(request):
        if request.kind in ("choose", "predict"):
            label = "Deny" if "Refuses" in request.tag("persona") else "Allow"
            return answer(request, lambda _, options: options.index(label))
        return {"generate": "Agrees.", "refine": refined}.get(request.kind) or arbitrary(request)

    server.script = script
    study = narriva.experiment("iterations", small_table(12).assign(answer="Deny"), candidates=1, iterations=2, **model)
    assert verdict(study, "iteration 2", "iteration 1", "generation_accuracy") == expected
