"""Decide for one person, and learn from their real answers."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from narriva import selective
from narriva.assistant.catalogue import Context, Options
from narriva.assistant.decision import EARLIER_ANSWER, RULE, Decision, asking
from narriva.assistant.gate import Gate
from narriva.assistant.homes import Home, Rules, save_person
from narriva.assistant.inference import EmbeddedForecaster, Forecaster, Inference
from narriva.assistant.learning import REMEMBERED, Learner
from narriva.assistant.precedents import still_counting
from narriva.assistant.request import Request, flow_of
from narriva.assistant.rule_matching import check_rule
from narriva.embedded.insight import History
from narriva.errors import NarrivaError
from narriva.flows.meanings import Meaning, is_ambiguous_answer
from narriva.personas.journal import Journal
from narriva.personas.persona import Persona
from narriva.personas.rules import EXAMPLE, Rule
from narriva.personas.statements import sentences
from narriva.settings import DEFAULT_ACCURACY, Settings, check_range
from narriva.storage.person_record import LogEntry
from narriva.storage.portable import PortableFile
from narriva.surveys.question import Answer, Question
from narriva.text import fold, tidy


@dataclass(frozen=True)
class Change:
    """The lines of the persona that a change to the answers brought and took."""

    added: list[str]
    removed: list[str]
    set_aside: int
    """Older answers that no longer count, since the person has answered again or changed their mind."""
    against_rules: list[str]
    without_flow: bool = False
    """Whether the answer is to a request that gave no data and recipient, and that the survey did not ask."""


class Person:
    """Get one from `narriva.open_person`. It sees what other processes record."""

    _journal: Journal
    _rules: Rules
    _gate: Gate

    def __init__(self, home: Home, length: int = Settings.length, forecaster: Forecaster | None = None) -> None:
        self._home = home
        self._length = length
        self._forecaster = forecaster or EmbeddedForecaster()
        self._lock = threading.RLock()
        self._learner = Learner(home.engine, length)
        self._revision: object = None
        self._load()

    @property
    def persona(self) -> str:
        self._refresh()
        return str(Persona(narrative=self._home.narrative, statements=self._journal.statements, rules=self._rules))

    @property
    def recorded(self) -> list[Answer]:
        self._refresh()
        return list(self._journal.recorded)

    @property
    def log(self) -> list[LogEntry]:
        """The latest decisions with their reasons, oldest first."""
        self._refresh()
        return self._home.log()

    def known_values(self, field: str) -> list[str]:
        """Each `data`, `recipient` or `purpose` in the survey or in their answers."""
        self._refresh()
        return self._gate.catalogue.values(field)

    def decide(
        self,
        question: str = "",
        options: Options = None,
        context: Context = None,
        *,
        accuracy: float = DEFAULT_ACCURACY,
        listed: bool = True,
    ) -> Decision:
        """Share, withhold, or ask them. `context` gives the flow: `data`, `recipient` and perhaps `purpose`.

        Inferred grants are right at the rate `accuracy`, on average over people. Pass `listed=False` if the caller
        found no known value that fits the flow: only a refusal of theirs then settles it.
        """
        check_range("accuracy", accuracy, 0.5, 1)
        with self._lock:
            self._refresh()
            request = self._gate.catalogue.request(question, options, context)
            decision = self._gate.decide(request, Inference(self._forecaster, accuracy))
            is_their_refusal = decision.outcome == Meaning.WITHHOLD and decision.basis in (RULE, EARLIER_ANSWER)
            if not listed and not is_their_refusal:
                decision = asking("The data, recipient or purpose is not a listed one, so only they can grant it.")
            self._add_to_log(request, decision)
            return decision

    def read_request(self, question: str = "", options: Options = None, context: Context = None) -> Request:
        """The request as `decide` and `record` understand it."""
        self._refresh()
        return self._gate.catalogue.request(question, options, context)

    def closing_rules(self, request: Request) -> list[Rule]:
        """Their rules that stand in the way of a grant."""
        self._refresh()
        return self._gate.closing_rules(request)

    def record(
        self, question: str, answer: str, options: Options = None, context: Context = None, *, trusted: bool = True
    ) -> Change:
        """Take a real answer into the persona. No model is called.

        If it may not come from the person, as when an agent reports it, pass `trusted=False`: only a no is then taken.
        """
        with self._changing() as journal:
            request = self._gate.catalogue.request(question, options, context)
            given = self._answer_to(request, tidy(answer), has_options=options is not None)
            if given.question.is_permission and is_ambiguous_answer(question, answer):
                raise NarrivaError(f'To this wording, "{tidy(answer)}" could mean either. Record "Allow" or "Deny".')
            if not trusted and not given.meaning.refuses:
                raise NarrivaError("Only a refusal can be recorded this way. Any other answer must come from them.")
            against_rules = [rule.line for rule in self._rules_against(request, given)]
            journal.add(given, self._trial(given))
            has_flow = request.flow.is_complete or self._gate.catalogue.in_survey(request)
            return replace(self._rewrite(journal, against_rules), without_flow=request.is_permission and not has_flow)

    def retract(self, question: str = "", context: Context = None) -> Change:
        """Take back their latest answer to this flow, whether it was recorded or is from the survey."""
        with self._changing() as journal:
            flow = self._gate.catalogue.request(question, None, context).flow
            places = [place for place, answer in enumerate(journal.recorded) if flow_of(answer.question) == flow]
            from_survey = [answer.question for answer in self._gate.surveyed if flow_of(answer.question) == flow]
            if places:
                journal.remove(places[-1])
            elif from_survey:
                journal.withdrawn = [*journal.withdrawn, *from_survey]
            else:
                raise NarrivaError("They have no answer to this. Give the same question, or the same context.")
            return self._rewrite(journal, [])

    def add_rule(self, line: str) -> list[str]:
        """Add a rule, unless it can match nothing. Returns a remark on each part of it that matches nothing so far."""
        rule = Rule.parse(tidy(line))
        if rule is None:
            raise NarrivaError(
                f"That is not a rule. A rule has a scope, always or never, and an option in quotes: {EXAMPLE}"
            )
        with self._changing():
            remarks = check_rule(rule, self._gate.catalogue)
            self._rules = tuple(dict.fromkeys((*self._rules, rule)))
        return remarks

    def remove_rule(self, line: str) -> None:
        with self._changing():
            kept = tuple(rule for rule in self._rules if rule.line != tidy(line))
            if kept == self._rules:
                raise NarrivaError("They have no such rule. `narriva show` prints their rules as they are written.")
            self._rules = kept

    def inconsistencies(self, most: int = 5) -> list[tuple[Answer, Answer]]:
        history = self._history()
        return history.inconsistencies(most) if history else []

    def worth_asking(self, most: int = 3) -> list[Question]:
        """From a survey's questions. With no survey behind the person there are none to choose from."""
        history = self._history()
        return history.worth_asking(most) if history else []

    def export(self, path: str | Path, *, force: bool = False) -> None:
        """One file with the persona, its answers and a coarse population model, for `open_person` anywhere."""
        if Path(path).suffix.lower() not in ("", ".json"):
            raise NarrivaError(f"One person's file is JSON. End the name of {path} in .json.")
        if Path(path).exists() and not force:
            raise NarrivaError(
                f"{path} exists, and may hold answers recorded since. Choose another name, or add --force."
            )
        self._refresh()
        save_person(PortableFile(Path(path)), self._journal, self._rules, self._home)

    def _refresh(self) -> None:
        with self._lock:
            if self._home.revision() != self._revision:
                self._load()

    def _load(self) -> None:
        revision = self._home.revision()
        journal, rules = self._home.load()
        if self._learner.survey_engine is not self._home.engine:
            self._learner = Learner(self._home.engine, self._length)
        if not journal.written and (journal.recorded or journal.withdrawn):
            journal.written = self._learner.written(journal, len(journal.recorded))
        self._journal = journal
        self._rules = rules
        self._gate = Gate(self._home.questions, self._home.data_classes, journal, rules, self._learner)
        self._revision = revision

    @contextmanager
    def _changing(self) -> Iterator[Journal]:
        """Yield a copy of the journal, which is stored at the end. The gate stays as it was until then."""
        with self._lock, self._home.locked():
            self._refresh()
            self._revision = None
            journal = copy(self._journal)
            yield journal
            self._home.save(journal, self._rules)

    def _rewrite(self, journal: Journal, against_rules: list[str]) -> Change:
        before = sentences(journal.statements)
        journal.written = self._learner.written(journal, len(journal.recorded))
        after = sentences(journal.statements)
        surveyed, recorded = journal.without_withdrawn(journal.surveyed), journal.recorded[-REMEMBERED:]
        return Change(
            added=[line for line in after if line not in before],
            removed=[line for line in before if line not in after],
            set_aside=len(surveyed) + len(recorded) - len(still_counting(surveyed, recorded)),
            against_rules=against_rules,
        )

    def _answer_to(self, request: Request, label: str, *, has_options: bool) -> Answer:
        """The answer on the survey's own scale, if that has the same option or one that means the same."""
        catalogue, question = self._gate.catalogue, request.question
        if has_options:
            label = question.options[question.place(label)]
        on_scale = catalogue.on_known_scale(request)
        if fold(label) in on_scale.scale:
            return Answer(on_scale, on_scale.place(label))
        meaning = catalogue.meaning(label)
        if request.is_permission and meaning and (option := on_scale.option_meaning(meaning)):
            return Answer(on_scale, on_scale.place(option))
        if meaning and not has_options and not catalogue.surveyed:
            question = replace(question, options=(*question.options, label), stated_meanings=())
        return Answer(question, question.place(label))

    def _rules_against(self, request: Request, given: Answer) -> list[Rule]:
        """The rules that will go on overriding this answer."""
        if request.is_permission:
            return self._gate.closing_rules(request) if given.meaning == Meaning.SHARE else []
        question = given.question
        applying = [rule for rule in self._rules if rule.covers(question) and rule.option(question) is not None]
        return [rule for rule in applying if (rule.option(question) == given.choice) != rule.always]

    def _trial(self, given: Answer) -> selective.Trial | None:
        """How the answer would have been predicted."""
        knowledge, question = self._gate.knowledge, given.question
        if knowledge is None or knowledge.engine.why_unrelated(question):
            return None
        [probabilities] = knowledge.engine.predict(knowledge.statements, [question])
        return selective.trial(question, probabilities, given.choice, new=knowledge.engine.is_new(question))

    def _add_to_log(self, request: Request, decision: Decision) -> None:
        entry = LogEntry(
            time=datetime.now(UTC).isoformat(timespec="seconds"),
            question=request.asked.text,
            context=dict(request.asked.context),
            result=decision.outcome or decision.answer or decision.action,
            reason=decision.reason,
            because=decision.because,
        )
        # A panel or a file that cannot be written to can still decide.
        with suppress(NarrivaError, OSError), self._home.locked():
            was_current = self._home.revision() == self._revision
            self._home.add_to_log(entry)
            if was_current:
                self._revision = self._home.revision()

    def _history(self) -> History | None:
        with self._lock:
            self._refresh()
            knowledge, gate = self._gate.knowledge, self._gate
            return History(knowledge.engine, [*gate.surveyed, *gate.recorded[-REMEMBERED:]]) if knowledge else None
