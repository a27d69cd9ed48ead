"""Decide for one person, and learn from their real answers."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from narriva import selective
from narriva.embedded.engine import Engine
from narriva.embedded.fitting import fit_population
from narriva.embedded.insight import History
from narriva.errors import NarrivaError
from narriva.people.homes import Home, save_person
from narriva.people.judging import Decision, Judge
from narriva.personas.journal import Journal
from narriva.personas.persona import Persona
from narriva.personas.rules import EXAMPLE, Rule
from narriva.personas.statements import sentences
from narriva.settings import DEFAULT_ACCURACY, Settings, check_range
from narriva.storage.portable import PortableFile
from narriva.surveys.question import Answer, Question, options_with_bars, split_options
from narriva.surveys.survey import Survey
from narriva.text import tidy

MOST_LETTERS = 5_000
REMEMBERED = 400
"""The persona is written from this many of the latest recorded answers. All are kept."""
Options = str | Iterable[str] | None
Context = Mapping[str, str] | None


@dataclass(frozen=True)
class Change:
    """The lines of the persona that a recorded answer brought and took."""

    added: list[str]
    removed: list[str]
    set_aside: int
    """Older answers that no longer count, since the person seems to have changed their mind."""
    against_rules: list[str]


class Person:
    """Get one from `narriva.open_person`. It sees what other processes record."""

    def __init__(self, home: Home, length: int = Settings.length) -> None:
        self._home, self._length, self._lock = home, length, threading.RLock()
        self._stamp: object = None
        self._rules: tuple[Rule, ...] = ()
        self._judge = Judge(None, "", (), np.zeros((0, 3)))
        self._fitted: tuple[object, Engine | None] = (None, None)
        self.by_model: Callable[[Judge, Question, float, list[Answer]], Decision] | None = None
        self._refresh()

    @property
    def persona(self) -> str:
        self._refresh()
        return str(Persona(narrative=self._home.narrative, statements=self._record.statements, rules=self._rules))

    @property
    def recorded(self) -> list[Answer]:
        self._refresh()
        return list(self._record.recorded)

    def decide(
        self, question: str, options: Options = None, context: Context = None, *, accuracy: float = DEFAULT_ACCURACY
    ) -> Decision:
        """Answers only where such answers were right at the rate `accuracy`, on average over people."""
        check_range("accuracy", accuracy, 0.5, 1)
        with self._lock:
            self._refresh()
            asked = self._question(question, options, context)
            if self.by_model:
                return self.by_model(self._judge, asked, accuracy, self._record.recorded)
            return self._judge.decide(asked, accuracy)

    def record(self, question: str, answer: str, options: Options = None, context: Context = None) -> Change:
        """Take a real answer into the persona. No model is called."""
        with self._changing() as record:
            asked, before = self._question(question, options, context), sentences(record.statements)
            given = self._on_known_scale(Answer(asked, asked.place(tidy(answer))))
            if (engine := self._judge.engine) and engine.why_unrelated(given.question) is None:
                chances = engine.predictor.predict(self._judge.seen, [given.question])[0]
                record.trials += selective.trial(
                    given.question, chances, given.choice, new=engine.is_new(given.question)
                )
            record.recorded.append(given)
            set_aside = self._rewrite(record)
        after, place = sentences(record.statements), asked.place(tidy(answer))
        broken = [
            r.line
            for r in self._rules
            if r.covers(asked) and r.option(asked) is not None and (r.option(asked) == place) != r.always
        ]
        return Change(
            [own for own in after if own not in before], [own for own in before if own not in after], set_aside, broken
        )

    def add_rule(self, line: str) -> None:
        if not (rule := Rule.parse(tidy(line))):
            raise NarrivaError(
                f"That is not a rule. A rule has a scope, always or never, and an option in quotes: {EXAMPLE}"
            )
        with self._changing():
            rule.check(self._judge.engine.population.questions if self._judge.engine else ())
            self._rules = tuple(dict.fromkeys((*self._rules, rule)))

    def remove_rule(self, line: str) -> None:
        with self._changing():
            if (kept := tuple(rule for rule in self._rules if rule.line != tidy(line))) == self._rules:
                raise NarrivaError("They have no such rule. `narriva show` prints their rules as they are written.")
            self._rules = kept

    def inconsistencies(self, most: int = 5) -> list[tuple[Answer, Answer]]:
        return history.inconsistencies(most) if (history := self._history()) else []

    def worth_asking(self, most: int = 3) -> list[Question]:
        """From a survey's questions. With no survey behind the person there are none to choose from."""
        return history.worth_asking(most) if (history := self._history()) else []

    def export(self, path: str | Path, *, force: bool = False) -> None:
        """One file with the persona, its answers and the population model, which `open_person` opens anywhere."""
        if Path(path).suffix.lower() not in ("", ".json"):
            raise NarrivaError(f"One person's file is JSON. End the name of {path} in .json.")
        if Path(path).exists() and not force:
            raise NarrivaError(
                f"{path} exists, and may hold answers recorded since. Choose another name, or add --force."
            )
        self._history()
        population = self._home.engine.population if self._home.engine else None
        save_person(PortableFile(Path(path)), self._record, self._rules, population)

    def _refresh(self) -> None:
        with self._lock:
            if (stamp := self._home.stamp()) == self._stamp:
                return
            self._record, self._rules = self._home.load()
            engine = self._engine(self._record)
            if engine and self._record.recorded and not self._record.written:
                self._rewrite(self._record)
            trials = [*(self._home.engine.population.trials if self._home.engine else ()), *self._record.trials]
            self._judge = Judge(engine, self._record.statements, self._rules, np.array(trials).reshape(-1, 3))
            self._stamp = stamp

    @contextmanager
    def _changing(self) -> Iterator[Journal]:
        with self._lock, self._home.locked():
            self._refresh()
            self._stamp = None
            yield self._record
            self._home.save(self._record, self._rules)

    def _engine(self, record: Journal) -> Engine | None:
        """The survey's model, stretched over the questions that only this person met; or else one of them alone."""
        base, answers = self._home.engine, record.recorded[-REMEMBERED:]
        novel = tuple(dict.fromkeys(a.question for a in answers if base.is_new(a.question))) if base else tuple(answers)
        if not novel:
            return base
        if novel != self._fitted[0]:
            questions = [own for own in novel if isinstance(own, Question)]
            population = base.predictor.novelty.extended(questions) if base else fit_population(Survey.of_one(answers))
            self._fitted = novel, Engine(population)
        return self._fitted[1]

    def _rewrite(self, record: Journal) -> int:
        self._home.surveyed(record)
        engine, answers = self._engine(record), [*record.surveyed, *record.recorded[-REMEMBERED:]]
        assert engine is not None
        current = History(engine, answers).current(len(record.surveyed))
        record.written = engine.one_pass(current, self._length)
        return len(answers) - len(current)

    def _history(self) -> History | None:
        with self._lock:
            self._refresh()
            self._home.surveyed(record := self._record)
            engine = self._judge.engine
            return History(engine, [*record.surveyed, *record.recorded[-REMEMBERED:]]) if engine else None

    def _question(self, text: str, options: Options, context: Context) -> Question:
        """Without options, those of the same question in the survey, or else its commonest."""
        if len(text) + sum(len(str(value)) for value in (context or {}).values()) > MOST_LETTERS:
            raise NarrivaError(f"A question and its context may have up to {MOST_LETTERS:,} letters.")
        if options is None and (engine := self._judge.engine):
            same = (own.options for own in engine.population.questions if own.key[0] == Question.of(text, "a|b").key[0])
            options = next(same, next(iter(engine.scales.values())))
        if isinstance(options, str) and (engine := self._judge.engine):
            options = split_options(options, options_with_bars(engine.population.questions))
        if options is None:
            raise NarrivaError('Nothing is known of this person\'s options yet. Give them, such as "Yes|No".')
        return Question.of(text, options, context)

    def _on_known_scale(self, answer: Answer) -> Answer:
        """A plain "Yes" could stand for several of a survey's options, and is then kept as it is."""
        question, offered = self._judge.on_known_scale(answer.question)
        places = [
            p for p, own in enumerate(offered) if own == answer.label and not selective.defers(question.options[p])
        ]
        exact = [place for place, own in enumerate(question.options) if own == answer.label]
        found = exact or places
        return Answer(question, found[0]) if len(found) == 1 else answer
