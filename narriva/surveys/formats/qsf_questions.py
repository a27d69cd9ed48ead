"""The closed questions of a QSF by itself, in every wording that its flow can show."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product
from pathlib import Path

from narriva.errors import NarrivaError
from narriva.surveys.column import PIPE, filled
from narriva.surveys.formats import vignettes
from narriva.surveys.formats.qsf import Item, Questionnaire
from narriva.surveys.inference.grids import YES_NO
from narriva.surveys.inference.numbers import as_bins, as_scale
from narriva.surveys.question import Question

_MOST_WORDINGS = 200


def questions_in(path: Path) -> tuple[list[Question], dict[str, str]]:
    """Return a QSF's closed questions, and the reason for each that was left out, by tag.

    A question comes once for each of its wordings, and those share a `scenario`.
    """
    questionnaire = Questionnaire(path)
    scenarios = vignettes.scenarios(questionnaire)
    questions = []
    left_out = {}
    for item in questionnaire.distinct_items():
        if item.type in ("DB", "Timing", "Meta", "Captcha"):
            continue
        try:
            templates = _templates(item, scenarios.get(item.id, []))
            questions += [question for template in templates for question in _wordings(template, item, questionnaire)]
        except NarrivaError as error:
            left_out[item.tag] = str(error)
    return questions, left_out


def _templates(item: Item, texts: list[Item]) -> Iterator[Question]:
    """Yield a question for each part of the item and each scenario, with its piped text not yet filled in."""
    options = _options(item)
    if item.is_typed or not options or (item.is_multiple and item.type != "MC"):
        raise NarrivaError("It is not a question with one answer among options.")
    if item.is_multiple:
        # Each option of a select-all becomes a yes-or-no question.
        parts = list(options)
        options = YES_NO
    elif item.type == "MC":
        parts = [""]
    else:
        parts = list(item.choices.values())
    for part, scenario in product(parts, vignettes.readings(item, texts)):
        text = " - ".join(filter(None, [item.text, part]))
        yield replace(Question.of(text, options, {vignettes.SCENARIO: scenario}), scenario=text)


def _options(item: Item) -> tuple[str, ...]:
    """Return the item's options. A slider's are its points, or bins of them."""
    if item.type == "Slider" and (bounds := item.bounds):
        low, high = bounds
        points = [float(point) for point in range(int(low), int(high) + 1)]
        labels = as_scale(points) or as_bins(points, bounds) or {}
        return tuple(dict.fromkeys(labels.values()))
    return tuple(item.shown_options.values())


def _wordings(template: Question, item: Item, questionnaire: Questionnaire) -> Iterator[Question]:
    """Yield the template with its piped text filled in, in each way that the flow allows."""
    texts = [template.text, *template.options, *(value for _, value in template.context)]
    names = [name for text in texts for name in PIPE.findall(text)]
    for fills in _possible_fills(names, item, questionnaire):
        for name in names:
            if name not in fills:
                raise NarrivaError(f'Its piped text "{name}" is not set by the flow.')
        piped = {name: fills[name] for name in PIPE.findall(template.text) if not name.isdigit()}
        context = piped | {name: filled(value, fills) for name, value in template.context}
        options = [filled(option, fills) for option in template.options]
        yield replace(Question.of(filled(template.text, fills), options, context), scenario=template.scenario)


def _possible_fills(names: list[str], item: Item, questionnaire: Questionnaire) -> Iterator[dict[str, str]]:
    """Yield the piped values for each combination of a turn of the item's loop and a setting of the named fields."""
    # Fields that one step sets vary together, so each step counts once.
    steps = {}
    for name in names:
        if settings := item.place.settings.get(name):
            steps[id(settings)] = settings
    turns = list(questionnaire.loops(item).values()) or [{}]
    combinations = list(islice(product(turns, *steps.values()), _MOST_WORDINGS + 1))
    if len(combinations) > _MOST_WORDINGS:
        raise NarrivaError(f"It has more than {_MOST_WORDINGS} wordings.")
    for combination in combinations:
        yield {name: value for values in combination for name, value in values.items()}
