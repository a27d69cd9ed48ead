"""The questions that the gate knows: the survey's, and those that the person has answered."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

from narriva.assistant.request import Flow, Request, flow_of
from narriva.errors import NarrivaError
from narriva.flows.fields import DATA, PURPOSE, RECIPIENT, field_name, fields_of
from narriva.flows.meanings import Meaning, meaning_of
from narriva.flows.taxonomy import CREDENTIALS, ORDINARY, UNCLASSED, class_of, mentions
from narriva.flows.terms import contains
from narriva.surveys.permissions import data_class, data_name
from narriva.surveys.question import Answer, Question, options_with_bars, split_options
from narriva.text import fold

MOST_CHARACTERS = 5_000
Options = str | Iterable[str] | None
Context = Mapping[str, str] | None
_PLAIN_OPTIONS = ("Yes", "No")


class _Index:
    def __init__(self, questions: Sequence[Question]) -> None:
        self.by_wording: dict[str, list[Question]] = defaultdict(list)
        self.by_parties: dict[tuple[str, str], list[Question]] = defaultdict(list)
        self.stated_classes: dict[str, str] = {}
        for question in questions:
            flow = flow_of(question)
            self.by_wording[fold(question.text)].append(question)
            if flow.is_complete and question.is_permission:
                self.by_parties[flow.data, flow.recipient].append(question)
            if flow.data and question.stated_class:
                self.stated_classes[flow.data] = question.stated_class
        self.permission_scales = Counter(question.options for question in questions if question.is_permission)
        self.scales = Counter(question.options for question in questions)
        self.stated_meanings = {
            label: str(meaning)
            for question in questions
            if question.stated_meanings
            for label, meaning in zip(question.labels, question.stated_meanings, strict=True)
        }
        self.values: dict[str, dict[str, str]] = defaultdict(dict)
        """By field, the spelling of each folded value."""
        self.columns = {field_name(name): name for question in questions for name, _ in question.context}
        for question in questions:
            for name, value in question.fields.items():
                self.values[name].setdefault(fold(value), value)


@lru_cache(maxsize=16)
def _index_of(questions: tuple[Question, ...], _corrections: Hashable) -> _Index:
    """Questions compare equal whatever a codebook corrected, so the corrections must be part of the cache's key."""
    return _Index(questions)


class Catalogue:
    def __init__(
        self, surveyed: tuple[Question, ...], data_classes: Mapping[str, str], answers: Sequence[Answer]
    ) -> None:
        """`data_classes` are a codebook's, by folded name, for data that the survey does not ask about."""
        self.surveyed = surveyed
        corrections = tuple((question.stated_class, question.stated_meanings) for question in surveyed)
        self._survey = _index_of(surveyed, corrections)
        self._stated_classes = {**data_classes, **self._survey.stated_classes}
        self._answered = _Index([answer.question for answer in answers])
        # A refusal must never open anything, so only what they agreed to counts as met.
        self._agreed = _Index([answer.question for answer in answers if answer.meaning.consents])

    def request(self, text: str, options: Options, context: Context) -> Request:
        """Read what a caller gave. Options default to those of the same question, or else the usual ones."""
        context = context or {}
        if len(text) + sum(len(str(name)) + len(str(value)) for name, value in context.items()) > MOST_CHARACTERS:
            raise NarrivaError(f"A question and its context may have up to {MOST_CHARACTERS:,} characters.")
        if not text.strip():
            text = flow_wording(fields_of(context.items()))
        bare = Question.of(text, _PLAIN_OPTIONS, context)
        known = self._known(bare)
        if options is None:
            options = known.options if known else self.usual_options
        elif isinstance(options, str):
            options = split_options(options, options_with_bars(self.surveyed))
        asked = self._with_meanings(Question.of(text, options, context))
        question = _with_context_of(known, asked) if known else asked
        is_repeated = known and flow_of(known)[:2] == flow_of(question)[:2] and self._vouches_for(known)
        # An unknown question that can be answered yes may be a request in disguise.
        is_permission = question.is_permission or (not known and Meaning.SHARE in question.meanings)
        return Request(asked, question, known if is_repeated else None, is_permission)

    @cached_property
    def usual_options(self) -> tuple[str, ...]:
        """The commonest options of the permission questions."""
        scales = self._survey.permission_scales or self._answered.permission_scales
        return scales.most_common(1)[0][0] if scales else _PLAIN_OPTIONS

    def meaning(self, label: str) -> Meaning | None:
        stated = self._survey.stated_meanings.get(fold(label))
        return Meaning(stated) if stated else meaning_of(label)

    def data_class(self, request: Request) -> str:
        """The class of a complete flow's data, or of the data in a question of the survey."""
        if stated := self._stated_classes.get(request.flow.data):
            return stated
        question = self.in_survey(request)
        if question and question.stated_class:
            return question.stated_class
        data = data_name(question) if question else request.question.fields.get(DATA, "")
        classes = [data_class(question) if question else class_of(data)]
        # What a codebook protects stays protected under its other names, in its parts, and in longer names.
        classes += [stated for name, stated in self._stated_classes.items() if mentions(data, name)]
        return min(classes, key=lambda name: (name != CREDENTIALS, name != UNCLASSED, name == ORDINARY))

    def has_met(self, field: str, value: str) -> bool:
        """Whether the survey has this value of a field, or the person has agreed to a flow with it."""
        return fold(value) in self._survey.values[field] or fold(value) in self._agreed.values[field]

    def values(self, field: str) -> list[str]:
        """Each value of a field in the survey or in the person's answers."""
        return sorted((self._answered.values[field] | self._survey.values[field]).values(), key=fold)

    @property
    def field_names(self) -> set[str]:
        return {DATA, RECIPIENT, PURPOSE, *self._survey.columns, *self._answered.columns}

    def in_survey(self, request: Request) -> Question | None:
        """The survey's question that the request repeats, for the very same flow."""
        repeated = request.repeated
        if repeated and flow_of(repeated) == request.flow and repeated in self._survey.by_wording[fold(repeated.text)]:
            return repeated
        return None

    def as_given(self, request: Request) -> list[Question]:
        """The questions to predict for a request. Of a complete flow, they hold the context but never the wording."""
        if known := self.in_survey(request):
            return [known]
        if not request.flow.is_complete:
            return [self.on_known_scale(request)]
        met = {DATA, RECIPIENT, PURPOSE, *self._survey.columns, *self._agreed.columns}
        fields = {name: value for name, value in request.question.fields.items() if name in met}
        return self._asking_about(request.flow, fields)

    def for_flow_alone(self, request: Request) -> list[Question]:
        """The questions to predict for a request's flow, whatever else the caller said."""
        if not request.flow.is_complete:
            return self.as_given(request)
        fields = request.question.fields
        return self._asking_about(
            request.flow, {name: fields[name] for name in (DATA, RECIPIENT, PURPOSE) if name in fields}
        )

    def on_known_scale(self, request: Request) -> Question:
        """The question with all the options that people had, so that leaving one out makes no other look certain."""
        question, scales = request.question, self._survey.scales or self._answered.scales
        same_wording = self._survey.by_wording.get(fold(question.text), ())
        if request.is_permission:
            options = next((known.options for known in same_wording if known.is_permission), self.usual_options)
        else:
            wider = (options for options in scales if question.scale <= set(map(fold, options)))
            options = min(wider, key=len, default=question.options)
        return self._with_meanings(replace(question, options=options))

    def _asking_about(self, flow: Flow, fields: Mapping[str, str]) -> list[Question]:
        """The survey's questions that have all these fields or, if there are none, a plain one that has them."""
        same_parties = self._survey.by_parties.get((flow.data, flow.recipient), ())
        wanted = {(name, fold(value)) for name, value in fields.items()}
        matching = [
            question
            for question in same_parties
            if wanted <= {(name, fold(value)) for name, value in question.fields.items()}
        ]
        if matching:
            return matching
        columns = self._agreed.columns | self._survey.columns
        context = {columns.get(name, name): value for name, value in fields.items()}
        return [self._with_meanings(Question.of(flow_wording(fields), self.usual_options, context))]

    def _known(self, asked: Question) -> Question | None:
        """The known question with this wording whose context agrees, unless several with different flows do."""
        wording = fold(asked.text)
        answered = [known for known in self._answered.by_wording.get(wording, ()) if not _omits_purpose(asked, known)]
        same_wording = [*self._survey.by_wording.get(wording, ()), *answered]
        agreeing = [
            known
            for known in same_wording
            if all(fold(asked.fields.get(name, value)) == fold(value) for name, value in known.fields.items())
        ]
        same_flow = [known for known in agreeing if flow_of(known) == flow_of(asked)]
        candidates = same_flow or agreeing
        return candidates[0] if len(set(map(flow_of, candidates))) == 1 else None

    def _vouches_for(self, known: Question) -> bool:
        wording = fold(known.text)
        trusted = [*self._survey.by_wording.get(wording, ()), *self._agreed.by_wording.get(wording, ())]
        return flow_of(known) in map(flow_of, trusted)

    def _with_meanings(self, question: Question) -> Question:
        if not self._survey.stated_meanings.keys() & question.scale:
            return replace(question, stated_meanings=())
        return replace(question, stated_meanings=tuple(str(self.meaning(label) or "") for label in question.options))


def flow_wording(fields: Mapping[str, str]) -> str:
    """A plain question about a flow."""
    if DATA not in fields or RECIPIENT not in fields:
        raise NarrivaError("Give a question, or a context with `data` and `recipient`.")
    purpose = f", for this: {fields[PURPOSE]}" if PURPOSE in fields else ""
    return f'May {fields[RECIPIENT]} have "{fields[DATA]}"{purpose}?'


def _omits_purpose(asked: Question, known: Question) -> bool:
    """Whether the caller gave a flow without the known question's purpose, which its wording does not state either."""
    flow, purpose = flow_of(asked), flow_of(known).purpose
    return flow.is_complete and not flow.purpose and bool(purpose) and not contains(known.text, purpose)


def _with_context_of(known: Question, asked: Question) -> Question:
    """Of the caller's further context, a flow that is told by its question keeps only what would change the flow."""
    further = [(name, value) for name, value in asked.context if field_name(name) not in known.fields]
    if not flow_of(known).is_complete:
        further = [(name, value) for name, value in further if field_name(name) in (DATA, RECIPIENT, PURPOSE)]
    return replace(asked, context=(*known.context, *further))
