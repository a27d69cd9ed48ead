"""Public exports, against the counts that were worked out for them apart from Narriva."""

import pytest

import narriva
from tests.surveys.exports import questions

FILES = {
    "data_sensitivity/responses.csv": (2525, 53, {
        "1GenPriv": [43, 48, 108, 251, 463, 451, 821], "sensitive informatio_1": [32, 85, 235, 1771],
        "EarAdopt": [312, 352, 890, 399, 165], "Income": [329, 273, 286, 287, 382, 251, 197, 64, 48],
    }),
    "digex/digex-survey-responses-raw.xlsx": (499, 30, {
        "study_1_ethic_acc": [55, 81, 62, 144, 157], "aware_sm_res": [76, 117, 128, 119, 59],
        "politic_views": [150, 126, 89, 96, 35, 3],
    }),
    "google_forms_research_software/responses.csv": (407, 12, {
        "Question 5": [11, 141, 98, 52, 34, 71], "Question 2": [17, 385, 68, 144, 100],
    }),
    "limesurvey_unit_tests/results-survey.csv": (67, 26, {
        "Listed below": [0, 0, 3, 28, 36, 0], "Rate the overall": [5, 5, 6, 5, 0, 1], "Employment": [14, 52],
    }),
    "qualtrics_samples/sample.csv": (1, 1, {"Q1": [1]}),
    "qualtrics_samples/sample_legacy.csv": (1, 1, {"Q1": [1]}),
    "star_wars/StarWars.csv": (1186, 37, {
        "Have you seen": [936, 250], "Which of the following": [673, 162], "Please state": [1, 8, 44, 151, 610, 15],
        "Household Income": [138, 186, 298, 141, 95],
    }),
    "stata_georgia_omnibus/CRRC_Omnibus_Wave13.dta": (1244, 43, {"uw3_1": [531, 236, 233, 57, 137], "sex": [569, 675]}),
    "steak/steak-risk-survey.csv": (550, 14, {"Age": [110, 133, 140, 131]}),
    "twin2k_junk_fees/response.csv": (400, 72, {
        "Hotel.Heard": [171, 229], "Hotel.Fair": [140, 74, 47, 61, 51, 17, 10],
        "SES": [8, 22, 44, 58, 76, 90, 71, 25, 4, 2],
    }),
    "twin2k_privacy/response.csv": (1200, 10, {
        "Q67": [107, 124, 78, 207, 94, 129, 165, 82, 214], "Q11_1": [70, 40, 23, 20, 15, 10, 9],
    }),
}  # fmt: skip


@pytest.mark.parametrize("name", FILES)
def test_a_real_export_has_its_known_counts_and_survives_its_own_codebook(shared, name):
    respondents, closed, counts = FILES[name]
    report = narriva.inspect(shared / "data" / name, write_codebook="book.yaml")
    assert (report["respondents"], len(report["questions"])) == (respondents, closed)
    for start, expected in counts.items():
        assert (
            next(question["counts"] for question in report["questions"] if question["id"].startswith(start)) == expected
        )
    assert narriva.inspect(shared / "data" / name, codebook="book.yaml") == report


@pytest.mark.parametrize("name", [name for name, (respondents, _, _) in FILES.items() if respondents > 1])
@pytest.mark.slow
def test_a_real_export_compiles(shared, name):
    panel = narriva.compile(shared / "data" / name, limit=3, candidates=2, iterations=1)
    assert len(panel.personas()) == 3
    assert "${" not in "".join(f"{q.text}{q.options}{q.context}" for q in panel.questions)


def test_real_vignettes_are_resolved_for_each_respondent(shared):
    fees = questions(shared / "data/twin2k_junk_fees/response.csv")
    assert sorted(sum(variant["counts"]) for variant in fees["Hotel.Fair"]["variants"]) == [132, 134, 134]
    assert all(variant["options"][0].startswith("A ") for variant in fees["Hotel.MCQ"]["variants"])
    assert (fees["Hotel.Aware"]["follows"], sum(fees["Hotel.Aware"]["counts"])) == (["Hotel.Heard"], 171)
    survey = narriva.read_survey(shared / "data/twin2k_privacy/response.csv")
    assert len({dict(question.context).get("scenario") for question in survey.questions} - {None}) == 6
    assert set((survey.answers >= 0).sum(axis=1)) == {5}


def test_real_weights_give_the_known_weighted_share(shared):
    survey = narriva.read_survey(shared / "data/stata_georgia_omnibus/CRRC_Omnibus_Wave13.dta")
    answers = survey.answers[:, [question.id for question in survey.questions].index("uw3_1")]
    assert survey.weights[answers == 0].sum() / survey.weights[answers >= 0].sum() == pytest.approx(0.4353, abs=1e-4)
