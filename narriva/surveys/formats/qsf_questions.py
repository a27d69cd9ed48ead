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
    """The questions, with one `scenario` for the wordings of each; and why any were left out."""
    questionnaire = Questionnaire(path)
    scenes, questions, left_out = vignettes.scenarios(questionnaire), [], {}
    for item in {item.id: item for item in questionnaire.items}.values():
        if item.type in ("DB", "Timing", "Meta", "Captcha"):
            continue
        try:
            questions += [
                own
                for template in _templates(item, scenes.get(item.id, []))
                for own in _wordings(template, item, questionnaire)
            ]
        except NarrivaError as error:
            left_out[item.tag] = str(error)
    return questions, left_out


def _templates(item: Item, texts: list[Item]) -> Iterator[Question]:
    options = tuple(label or str(place) for place, label in enumerate(item.options.values(), 1))
    if item.type == "Slider" and (bounds := item.bounds):
        points = [float(point) for point in range(int(bounds[0]), int(bounds[1]) + 1)]
        options = tuple(dict.fromkeys((as_scale(points) or as_bins(points, bounds) or {}).values()))
    if item.is_typed or not options or (item.is_multiple and item.type != "MC"):
        raise NarrivaError("It is not a question with one answer among options.")
    parts = options if item.is_multiple else item.choices.values() if item.type != "MC" else [""]
    for part, scene in product(parts, vignettes.readings(item, texts)):
        text = " - ".join(filter(None, [item.text, part]))
        yield replace(
            Question.of(text, YES_NO if item.is_multiple else options, {vignettes.SCENARIO: scene}), scenario=text
        )


def _wordings(template: Question, item: Item, questionnaire: Questionnaire) -> Iterator[Question]:
    texts = [template.text, *template.options, *(value for _, value in template.context)]
    names = [name for text in texts for name in PIPE.findall(text)]
    settings = {id(own): own for name in names if (own := item.place.settings.get(name))}
    turns = list(questionnaire.loops(item).values()) or [{}]
    if len(drawn := list(islice(product(turns, *settings.values()), _MOST_WORDINGS + 1))) > _MOST_WORDINGS:
        raise NarrivaError(f"It has more than {_MOST_WORDINGS} wordings.")
    for fills in ({name: value for own in chosen for name, value in own.items()} for chosen in drawn):
        if lost := next((name for name in names if name not in fills), None):
            raise NarrivaError(f'Its piped text "{lost}" is not set by the flow.')
        piped = {name: fills[name] for name in PIPE.findall(template.text) if not name.isdigit()}
        context = piped | {name: filled(value, fills) for name, value in template.context}
        question = Question.of(filled(template.text, fills), [filled(own, fills) for own in template.options], context)
        yield replace(question, scenario=template.scenario)
