import shlex
from pathlib import Path

import numpy as np
import pytest

import narriva
from narriva import CapReached, NarrivaError
from narriva.settings import STUDIES
from narriva.surveys.splits import halves
from tests.scripted import answer, arbitrary
from tests.tables import mixed_table, small_table

QUICK = {"candidates": 1, "iterations": 2, "limit": 12}


@pytest.mark.parametrize("name", STUDIES)
@pytest.mark.slow
def test_each_study_runs_on_real_data_with_a_model_within_its_estimate_and_resumes(shared, server, model, runs, name):
    file = shared / "data/twin2k_junk_fees/response.csv"
    study = narriva.experiment(name, file, **QUICK, **model)
    bought = len(server.requests)
    assert 0 < bought <= narriva.estimate_experiment(name, file, **QUICK, **model).calls
    assert all(Path(own).stat().st_size for own in study.files)
    assert narriva.experiment(name, file, **QUICK, **model).table.equals(study.table)
    assert len(server.requests) == bought
    [parent] = [run for run in runs() if "mlflow.parentRunId" not in run.data.tags]
    assert sum(run.data.tags.get("mlflow.parentRunId") == parent.info.run_id for run in runs()) == len(study.table)


@pytest.mark.slow
def test_the_embedded_studies_run_on_real_data(shared):
    source, target = (
        shared / f"data/{name}" for name in ("steak/steak-risk-survey.csv", "twin2k_privacy/response.csv")
    )
    for name in ("in-study", "tokens", "domains", "iterations", "cross-study"):
        assert narriva.experiment(name, source, **QUICK).engine == "embedded"
    study = narriva.experiment("cross-study", source, target=target, **QUICK)
    assert list(study.table.index) == ["attitude to behaviour", "behaviour to behaviour", "demographics only"]


def test_a_study_stops_at_the_cap_and_then_buys_only_what_is_missing(server, model):
    with pytest.raises(CapReached):
        narriva.experiment("in-study", small_table(6), **QUICK, **model | {"max_cost": 0.004})
    assert server.requests
    study = narriva.experiment("in-study", small_table(6), **QUICK, **model)
    assert (
        study.spending["calls"] - study.spending["failed_calls"]
        == len(server.requests)
        == len({request.prompt for request in server.requests})
    )


@pytest.mark.parametrize("name", ["theories", "themes"])
def test_a_study_that_needs_a_model_says_so(name):
    with pytest.raises(NarrivaError, match="needs a language model"):
        narriva.experiment(name, small_table())
    assert not Path("study").exists()


def test_the_halves_of_a_survey_share_no_respondent_and_no_question():
    first, second = halves(survey := narriva.read_survey(mixed_table()), 0)
    assert sorted(first.respondents + second.respondents) == sorted(survey.respondents)
    assert not set(first.questions) & set(second.questions)
    assert {q.domain for q in first.questions} == {q.domain for q in second.questions} == {"attitude", "behaviour"}


def only_pmt_is_right(request):
    if request.kind == "generate":
        return "Sees threats." if "Threat appraisal" in request.prompt else "Is easy-going."
    if request.kind in ("choose", "predict"):
        return answer(
            request, lambda text, options: options.index("Deny" if "Sees threats" in request.prompt else "Allow")
        )
    return arbitrary(request)


def two_kinds_of_people():
    table = small_table(8)
    return table.assign(answer=np.where(table["respondent"] > "synthetic-002", "Deny", "Allow"))


@pytest.mark.slow
def test_theories_finds_whom_a_template_suits_and_that_a_rerun_suits_nobody_better(server, model):
    server.script = only_pmt_is_right
    table = narriva.experiment("theories", two_kinds_of_people(), candidates=1, **model).table
    assert table.loc[["pmt", "basic, run again"], "beats_basic"].tolist() == [0.75, 0.5]
    assert table.loc[["best template", "pmt", "better of two basic runs"], "accuracy"].tolist() == [1, 0.75, 0.25]


@pytest.mark.parametrize("holdout", ["answers", "none"])
def test_compile_chooses_each_person_s_best_template(server, model, holdout):
    server.script = only_pmt_is_right
    options = {"template": "best", "candidates": 1, "iterations": 1, "holdout": holdout, **model}
    panel = narriva.compile(two_kinds_of_people(), **options)
    assert narriva.export(panel)["template"].tolist() == ["basic"] * 2 + ["pmt"] * 6
    assert len(server.requests) <= narriva.estimate(two_kinds_of_people(), **options).calls


@pytest.mark.slow
def test_a_sweep_prunes_what_is_worse_and_advises_the_cheapest_of_the_rest(server, model):
    server.script = only_pmt_is_right
    small_table(30).assign(answer="Deny").to_csv("my survey.csv", index=False)
    ranges = {"candidates": (1, 2), "iterations": (1, 1), "temperature": (1, 1), "template": ["pmt", "basic"]}
    table = narriva.sweep("my survey.csv", 10, ranges=ranges, jobs=3, template="pmt", **model)
    assert len(table) == 4
    assert table.groupby("template")["respondents"].max().to_dict() == {"basic": 12, "pmt": 30}
    assert table["pruned"].tolist() == (table["template"] == "basic").tolist()
    assert not table.attrs["within_noise"]
    words = shlex.split(table.attrs["command"])
    assert words[2] == "my survey.csv"
    assert [words[words.index(flag) + 1] for flag in ("--candidates", "--template", "--lm")] == [
        "1",
        "pmt",
        model["lm"],
    ]
    assert len(server.of("generate")) == 2 * (30 + 12)


def test_one_cap_holds_over_all_of_a_sweep_s_trials(server, model):
    with pytest.raises(CapReached):
        narriva.sweep(small_table(), 8, jobs=4, **model | {"max_cost": 0.03})
    assert 0.02 < (server.tokens[0] * 0.15 + server.tokens[1] * 0.6) / 1e6 <= 0.03


def test_an_embedded_sweep_resumes_and_says_when_nothing_differs(monkeypatch):
    first = narriva.sweep(noise := small_table(6).assign(answer="Deny"), 3)
    monkeypatch.setattr("narriva.sweeps.running._outcome", lambda *_: 1 / 0)
    assert narriva.sweep(noise, 3).equals(first)
    assert first.attrs["within_noise"]


@pytest.mark.parametrize(
    "ranges", [{"candidates": (4, 1)}, {"temperature": (0, 9)}, {"seed": (0, 1)}, {"template": ["pmt"]}]
)
def test_a_bad_range_is_refused(ranges):
    with pytest.raises(NarrivaError):
        narriva.sweep(small_table(), ranges=ranges)
