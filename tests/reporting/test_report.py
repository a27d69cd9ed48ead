import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import narriva
from narriva import NarrivaError
from narriva.evaluation.panel import replay
from narriva.metrics.comparison import accuracy_by_respondent
from narriva.personas.persona import Persona
from narriva.reporting import baselines, methods, tables
from narriva.reporting.rendering import persona_html, points
from narriva.surveys.question import Question
from narriva.surveys.survey import Survey
from tests.browser import browser_page
from tests.tables import small_table

HOSTILE = "<script>document.title = 'taken'</script><img src=x> $\\frac{$ "


@pytest.fixture
def page():
    """Set NARRIVA_SCREENSHOTS to a folder to keep what the browser saw."""
    with browser_page(height=900) as page:
        yield page


def kept(name):
    return Path(os.environ.get("NARRIVA_SCREENSHOTS", ".")) / name


@pytest.fixture(scope="module")
def grouped_panel(tmp_path_factory):
    """60 of 80 people, with weights of 1 and 2, a tiny village, and markup in their text."""
    table = small_table(80)
    number = table["respondent"].str[-3:].astype(int)
    table["question"] = HOSTILE + table["question"]
    table["village"] = number.map(lambda n: "Tinyplace" if n <= 4 else "South" if n % 2 else "<b>North</b>")
    out = tmp_path_factory.mktemp("grouped") / "panel"
    return narriva.compile(table.assign(weight=1 + number % 2), out, candidates=1, iterations=2, limit=60)


@pytest.fixture(scope="module")
def with_personas(grouped_panel):
    return narriva.report(grouped_panel, grouped_panel.path.with_name("report.html"), personas=True)


def values(page, key):
    return page.locator(".question:visible").evaluate_all(f"cards => cards.map(card => Number(card.dataset.{key}))")


def fits_the_window(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.slow
def test_a_report_names_nobody_and_no_small_group_and_tells_how_to_repeat_the_run(grouped_panel):
    text = narriva.report(grouped_panel).read_text()
    assert not re.search(f"synthetic-0|Tinyplace|<script>doc|<img src=x|<b>North|https?:|{grouped_panel.path}", text)
    assert "&lt;b&gt;North" in text
    assert "Everybody else" in text
    assert "TVD, weighted<th>" in text
    assert "% by the survey&#39;s weights" in text
    assert " of 20)" not in text
    survey = grouped_panel.split.survey
    weights = survey.weights[[survey.rows[name] for name in grouped_panel.personas()]]
    assert f"effective n (Kish) of {weights.sum() ** 2 / (weights**2).sum():.0f};" in text
    for part in ("split unit: answers", "--candidates 1 --iterations 2", "Recodes: none", "factor analysis"):
        assert part in text


@pytest.mark.slow
def test_the_headline_takes_the_strongest_baseline_with_a_paired_difference(grouped_panel):
    evaluation, predictions = replay(grouped_panel)
    rows = baselines.paired(evaluation, "embedded", 60)
    assert baselines.strongest(rows)[0].scores.accuracy == max(row.scores.accuracy for row in rows)
    accuracy = {arm: accuracy_by_respondent(predictions.cases, p) for arm, p in predictions.probabilities.items()}
    for row in rows:
        differences = accuracy["persona"] - accuracy[row.arm]
        assert row.difference == pytest.approx(differences.mean())
        assert row.high - row.low == pytest.approx(2 * 1.96 * differences.sem(), rel=0.15)
        assert (row.verdict == "within noise") == (row.low <= 0 <= row.high)


@pytest.mark.parametrize(
    ("sizes", "rows"),
    [
        ({"a": 20, "b": 15, "c": 3}, {"a": 20, "Everybody else": 18}),
        ({"a": 20, "b": 15, "": 1}, {"a": 20, "Everybody else": 16}),
        ({"a": 20, "b": 15, "c": 6, "d": 6}, {"a": 20, "b": 15, "Everybody else": 12}),
        ({"a": 20, "b": 15}, {"a": 20, "b": 15}),
        ({"a": 20, "b": 3}, {}),
    ],
)
def test_no_small_group_s_accuracy_follows_from_the_others_and_the_total(sizes, rows):
    labels = tuple(label for label, size in sizes.items() for _ in range(size))
    names = tuple(f"P{number}" for number in range(len(labels)))
    survey = Survey(names, (Question.of("Share?", "Yes|No"),), np.zeros((len(names), 1), dtype=np.int8))
    accuracies = pd.DataFrame({"persona": 0.5, "crowd": 0.5}, index=names)
    gaps = tables.subgroup_gaps(replace(survey, attributes={"group": labels}), accuracies)
    assert {row["group"]: row["n"] for row in gaps.get("group", [])} == rows


def test_a_difference_that_rounds_to_zero_has_no_sign():
    assert [points(value) for value in (-0.0004, 0.0004, -0.012, 0.012)] == ["0.0", "0.0", "-1.2", "+1.2"]


@pytest.mark.slow
@pytest.mark.parametrize(("fit", "is_drawn"), [([0.8, 0.801], False), ([0.7, 0.8], True)])
def test_iterations_are_drawn_only_if_they_change_accuracy(grouped_panel, monkeypatch, fit, is_drawn):
    evaluation, predictions = replay(grouped_panel)
    changed = replace(evaluation, generation_accuracy=fit, iterations={})
    monkeypatch.setattr("narriva.reporting.page.replay", lambda _: (changed, predictions))
    text = narriva.report(grouped_panel).read_text()
    assert ("Accuracy after each iteration" in text, "no curve to show" in text) == (is_drawn, not is_drawn)


def test_a_persona_gets_headings_and_lists_but_no_links_images_or_markup():
    narrative = "# Views\n**Wary** of <b>ads</b> ![x](//a.test/x) [y](//a.test)"
    html = persona_html(Persona(narrative=narrative, statements="- On *a* and *b*"))
    assert set(re.findall(r"<(\w+)", html)) == {"h4", "p", "strong", "ul", "li"}
    assert "On *a* and *b*" in html


@pytest.mark.slow
def test_a_desktop_shows_the_report_with_no_request_and_finds_questions_and_personas(page, with_personas):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(with_personas.as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [with_personas.as_uri()]
    assert page.title() == "Narriva report: panel"
    assert (
        page.evaluate("[...document.images].map(image => image.naturalWidth > 0)")
        == [True] * page.locator("img").count()
        != []
    )
    assert page.get_by_text(HOSTILE.strip()).first.is_visible()
    assert page.locator(".type").count() > 1
    page.screenshot(path=kept("desktop.png"), full_page=True)
    bases = values(page, "base")
    large = sum(base >= 10 for base in bases)
    assert 0 < page.locator(".question table").count() == large < len(bases)
    page.select_option("#questions select", "Lowest accuracy")
    page.fill("#questions [type=number]", "10")
    assert values(page, "accuracy") == sorted(values(page, "accuracy"))
    assert page.inner_text("#questions output") == f"{large} of {len(bases)} questions"
    page.fill("#questions [type=search]", "PHOTOS")
    assert 0 < page.locator(".question:visible").count() < large
    page.fill("#questions [type=number]", "1")
    page.fill("#questions [type=search]", "photos  bank")
    assert 0 < page.locator(".question:visible").count() <= 2
    page.fill("#questions [type=search]", "crowd")
    assert page.locator(".question:visible").count() == 0
    page.fill("#personas input", page.locator(".persona summary").last.inner_text())
    assert page.locator(".persona:visible").count() == 1
    assert page.inner_text("#personas output") == "1 of 60 personas"


@pytest.mark.slow
def test_on_a_phone_the_report_fits_and_its_chart_labels_can_be_read(page, with_personas):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(with_personas.as_uri())
    page.screenshot(path=kept("phone.png"), full_page=True)
    assert fits_the_window(page)
    scale = page.evaluate("Math.min(...[...document.images].map(image => image.width / image.naturalWidth))")
    label_pixels = 9.5 * 96 / 72
    assert scale * label_pixels >= 11


@pytest.mark.slow
def test_print_has_every_question_and_persona_and_the_bars(page, with_personas):
    import pypdfium2

    page.goto(with_personas.as_uri())
    sheets = pypdfium2.PdfDocument(page.pdf(path=kept("report.pdf")))
    texts = [sheet.get_textpage().get_text_range() for sheet in sheets]
    assert "".join(texts).count("(crowd ") == page.locator(".question").count() > 8
    assert "".join(texts).count("Habits") >= page.locator(".persona h4", has_text="Habits").count() > 1
    of_questions = max(
        range(len(texts)), key=lambda number: texts[number].count("Ask me each time") * ("(crowd " in texts[number])
    )
    pixels = sheets[of_questions].render(rev_byteorder=True).to_numpy()[..., :3]
    assert (pixels == [0xD1, 0x73, 0x1F]).all(axis=-1).sum() > 200


@pytest.mark.slow
def test_a_panel_with_nothing_held_out_gets_its_personas_and_no_scores():
    text = narriva.report(narriva.compile(small_table(12), holdout="none", iterations=1), personas=True).read_text()
    assert text.count('class="persona"') == 12
    assert "nothing was scored" in text
    assert "narriva evaluate" not in text


@pytest.mark.slow
def test_the_commands_name_the_question_model_where_it_was_used(grouped_panel):
    evaluation, _ = replay(grouped_panel)
    assert "--question-lm" not in " ".join(methods.commands(grouped_panel, evaluation))
    informed = replace(evaluation, question_lm="openai/b", applied=[{"stage": "describe", "model": "openai/a"}])
    compiling, evaluating = methods.commands(grouped_panel, informed)
    assert "--question-lm openai/a" in compiling
    assert evaluating == "narriva evaluate panel --question-lm openai/b"


@pytest.mark.slow
def test_a_pilot_s_page_shows_shares_or_the_reason_and_is_not_replaced_once_edited(page, grouped_panel):
    known = grouped_panel.questions[0]
    questions = pd.DataFrame(
        {"question": [known.text, "Favourite cheese?"], "options": ["|".join(known.options), "Brie|Feta"]}
    )
    pilot = narriva.simulate(grouped_panel, questions, "pilot", by="village")
    path = Path("pilot/pilot.html")
    assert str(path) in pilot.files
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(path.resolve().as_uri())
    page.screenshot(path=kept("pilot.png"), full_page=True)
    asked, unrelated = page.locator(".question").all_inner_texts()
    assert HOSTILE.strip() in asked
    assert f"{pilot.questions[0]['shares'][0]:.0%}" in asked
    assert "Tinyplace" not in asked
    assert f"No shares. {pilot.questions[1]['reason']}" in unrelated
    assert fits_the_window(page)
    path.write_text("My notes")
    with pytest.raises(NarrivaError, match="--force"):
        narriva.simulate(grouped_panel, questions, "pilot")
    assert path.read_text() == "My notes"
    narriva.simulate(grouped_panel, questions, "pilot", force=True)
    assert "Narriva pilot" in path.read_text()


@pytest.mark.slow
def test_a_report_replays_a_model_s_evaluation_and_calls_nobody(server, model):
    panel = narriva.compile(small_table(), candidates=1, iterations=1, **model)
    with pytest.raises(NarrivaError, match="narriva evaluate"):
        narriva.report(panel)
    evaluation, bought = narriva.evaluate(panel, **model), len(server.requests)
    text = narriva.report(panel).read_text()
    assert f"{evaluation.accuracy:.3f}" in text
    assert "version gpt-4o-mini" in text
    assert len(server.requests) == bought


@pytest.mark.slow
def test_a_report_claims_no_iteration_and_no_mix_that_did_not_happen(server, model):
    panel = narriva.compile(small_table(3), **model)
    evaluation = narriva.evaluate(panel, **model)
    narriva.report(panel, "report.html")
    page = Path("report.html").read_text()
    assert (evaluation.stopped_after, evaluation.is_probed) == ([3, 0, 0], True)
    assert "went past its first iteration for 0 respondents" in page
    assert "too few calibration answers" in page
    assert "later iterations" not in page
    assert "were mixed" not in page
