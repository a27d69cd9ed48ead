"""The modules with which a question model describes a questionnaire, and names traits and types."""

from collections.abc import Sequence
from typing import Any

import dspy

from narriva.flows.meanings import Meaning
from narriva.models.concurrency import in_turn
from narriva.models.faults import ContextOverflow, UnusableReply
from narriva.programs import signatures
from narriva.programs.layout import letter, numbered
from narriva.programs.predictor import Predictor
from narriva.programs.prompting import QUESTIONS_PER_CALL
from narriva.programs.stage import Expected, Stage, in_chunks, object_schema, retry
from narriva.seeds import digest
from narriva.settings import LM
from narriva.surveys.description import Description
from narriva.surveys.question import DOMAINS, Question
from narriva.text import fold, tidy

_HARMLESS = ("no", "none", "false")
_CATEGORIES = ("health", "religion", "politics", "sexuality", "ethnicity")
_OTHER_CATEGORY = "sensitive matters"
_NAMING_ATTEMPTS = 2
"""Names change no prediction, so they are worth fewer attempts than other work."""
_LONGEST_LABEL = 40
_LONGEST_LIST = 12
"""Of options that are worth putting in order, or giving meanings."""


class DescribeQuestions(Stage):
    def __init__(self, lm: LM | None = None) -> None:
        super().__init__(lm)
        self.predictor = Predictor(signatures.DescribeQuestions, lm)

    def forward(self, questions: Sequence[Question]) -> Any:
        """Returns `descriptions`, by question."""
        distinct = list(dict.fromkeys(questions))
        descriptions = in_chunks(
            lambda places: self._describe(tuple(distinct[place] for place in places)), distinct, QUESTIONS_PER_CALL
        )
        return dspy.Prediction(descriptions=dict(zip(distinct, descriptions, strict=True)))

    def _describe(self, questions: tuple[Question, ...]) -> list[Description]:
        text = numbered(questions)
        by_number = {str(number): question for number, question in enumerate(questions, 1)}
        longest = {number: _longest(question) for number, question in by_number.items()}
        schema = object_schema({number: _schema(question) for number, question in by_number.items()})

        def attempt(number: int) -> list[Description]:
            expected = Expected(stage="describe", longest=longest, attempt=number, rollout=number, schema=schema)
            reply = self.ask(self.predictor, expected, questions=text)
            return [_read(reply.get(key), question) for key, question in by_number.items()]

        try:
            return retry(digest("describe", text), attempt)
        except ContextOverflow:
            if len(questions) == 1:
                raise
        middle = len(questions) // 2
        first, second = in_turn(
            [lambda: self._describe(questions[:middle]), lambda: self._describe(questions[middle:])]
        )
        return first + second


class NameGroups(Stage):
    def __init__(self, lm: LM | None = None) -> None:
        super().__init__(lm)
        self.predictor = Predictor(signatures.NameGroups, lm)

    def forward(self, groups: str, labels: Sequence[str]) -> Any:
        """Returns `names`, for those of the labels that the reply gives some text."""
        longest = dict.fromkeys(labels, "Wary of sharing with advertisers")
        schema = object_schema({label: {"type": "string", "maxLength": _LONGEST_LABEL} for label in labels})

        def attempt(number: int) -> dict[str, str]:
            expected = Expected(stage="names", longest=longest, attempt=number, rollout=number, schema=schema)
            reply = self.ask(self.predictor, expected, groups=groups)
            names = {label: reply[label] for label in labels if isinstance(reply.get(label), str)}
            if not names:
                raise UnusableReply("the reply held no names")
            return names

        return dspy.Prediction(names=retry(digest("names", groups), attempt, _NAMING_ATTEMPTS))


def _letters(question: Question) -> dict[str, str]:
    return {letter(place): option for place, option in enumerate(question.options)}


def _longest(question: Question) -> dict[str, Any]:
    letters = list(_letters(question))[:_LONGEST_LIST]
    labels = {"domain": "demographic", "sensitive": "ethnicity", "topic": "location tracking", "derived": False}
    return labels | {"scale": letters, "meanings": ["withhold" for _ in letters]}


def _schema(question: Question) -> dict[str, Any]:
    def one_of(values: Sequence[str]) -> dict[str, Any]:
        return {"type": "string", "enum": list(values)}

    def list_of(values: Sequence[str]) -> dict[str, Any]:
        return {"type": "array", "items": one_of(values), "maxItems": min(len(question.options), _LONGEST_LIST)}

    return object_schema(
        {
            "domain": one_of(DOMAINS),
            "sensitive": one_of(("no", *_CATEGORIES)),
            "topic": {"type": "string", "maxLength": _LONGEST_LABEL},
            "derived": {"type": "boolean"},
            "scale": list_of(list(_letters(question))),
            "meanings": list_of(list(map(str, Meaning))),
        }
    )


def _read(value: object, question: Question) -> Description:
    """Without a domain and a verdict on sensitivity, the reply is unusable. Any other malformed label is dropped."""
    entry = value if isinstance(value, dict) else {}
    domain = fold(str(entry.get("domain"))).replace("behavior", "behaviour")
    verdict = fold(str(entry["sensitive"])) if isinstance(entry.get("sensitive"), str | bool) else ""
    if domain not in DOMAINS or not verdict:
        raise UnusableReply("a question's domain or sensitivity was missing or malformed")
    category = verdict if verdict in _CATEGORIES else _OTHER_CATEGORY
    letters, topic = _letters(question), entry.get("topic")
    scale = [text.upper() for text in _texts(entry.get("scale"))]
    is_a_scale = len(set(scale)) == len(scale) and set(scale) <= letters.keys()
    meanings = _texts(entry.get("meanings"))
    has_meanings = len(meanings) == len(question.options) and set(meanings) <= set(Meaning)
    return Description(
        domain=domain,
        sensitive="" if verdict in _HARMLESS else category,
        topic=tidy(topic)[:_LONGEST_LABEL].strip() if isinstance(topic, str) else "",
        derived=entry.get("derived") is True,
        scale=tuple(letters[name] for name in scale) if is_a_scale else (),
        meanings=tuple(zip(question.options, meanings, strict=True)) if has_meanings else (),
    )


def _texts(value: object) -> list[str]:
    return [fold(str(element)) for element in value] if isinstance(value, list) else []
