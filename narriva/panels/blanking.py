"""Takes wording that only a forgotten person met out of other people's personas, and out of the model's names.

A scope or a trait is named after questions and context values, and one may be something that this person typed.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from narriva.embedded.phrases import ELLIPSIS
from narriva.embedded.population import Population, Trait
from narriva.personas.persona import Persona
from narriva.personas.statements import bare
from narriva.personas.trait_lines import parse_trait_line
from narriva.storage.person_record import PersonRecord
from narriva.storage.records import Records
from narriva.surveys.question import Question
from narriva.text import fold

_QUOTED = re.compile(r'(?<=")[^"\n]+(?=")')
_BUILT_NAME = re.compile(r'(?P<topic>.+) \("(?P<option>.+)"\)(?: \d+)*')


class Blanker:
    def __init__(self, before: Sequence[Question], after: Sequence[Question], traits: Sequence[Trait] = ()) -> None:
        """`after` is `before` with a placeholder for each question that was the forgotten person's alone."""
        self._staying = {fold(phrase) for question in after for phrase in (*_phrases(question), *question.options)}
        self._placeholders: dict[str, str] = {}
        self._options: set[str] = set()
        for old, new in zip(before, after, strict=True):
            self._options |= set(old.labels) - self._staying
            for phrase in _phrases(old):
                if phrase and fold(phrase) not in self._staying:
                    self._placeholders.setdefault(phrase, new.text)
        self._trait_names = {
            name: f"Unnamed trait {number}"
            for number, trait in enumerate(traits, 1)
            for name in (trait.name, *trait.earlier_names)
            if self._is_built_from_theirs(name)
        }

    def blank(self, text: str) -> str:
        if not self._placeholders and not self._trait_names:
            return text
        return "\n".join(map(self._blank_line, text.split("\n")))

    def blanked(self, population: Population) -> Population:
        """Return the model with blanked names for its traits and its scopes."""
        traits = []
        for trait in population.traits:
            name, *earlier = dict.fromkeys(map(self._trait_name, (trait.name, *trait.earlier_names)))
            traits.append(Trait(name, tuple(earlier)))
        scopes = dict.fromkeys(scope._replace(name=self.blank(scope.name)) for scope in population.named_scopes)
        return replace(population, traits=tuple(traits), named_scopes=tuple(scopes))

    def _trait_name(self, name: str) -> str:
        return self._trait_names.get(name, name)

    def _blank_line(self, line: str) -> str:
        for name in sorted(self._trait_names, key=len, reverse=True):
            line = re.sub(f"{re.escape(name)}|{re.escape(fold(name))}", self._trait_names[name], line, flags=re.I)
        if parse_trait_line(bare(line)):
            return line
        for phrase, placeholder in self._placeholders.items():
            # A journal keeps the names of scopes folded.
            for spelling in (phrase, fold(phrase)):
                line = line.replace(f'"{spelling}"', f'"{placeholder}"')
        return _QUOTED.sub(lambda item: (ELLIPSIS in item[0] and self._placeholder_of(item[0])) or item[0], line)

    def _placeholder_of(self, part: str) -> str | None:
        """The placeholder of the wording that this is a part of, if it is part of no wording that stays."""
        part = fold(part).strip(ELLIPSIS)
        placeholder = next((text for phrase, text in self._placeholders.items() if part in fold(phrase)), None)
        return None if not placeholder or any(part in phrase for phrase in self._staying) else placeholder

    def _is_built_from_theirs(self, name: str) -> bool:
        parts = _BUILT_NAME.fullmatch(name)
        if not parts:
            return False
        option = fold(parts["option"]).strip(ELLIPSIS)
        is_their_option = any(label.startswith(option) for label in self._options) and not any(
            phrase.startswith(option) for phrase in self._staying
        )
        return is_their_option or bool(self._placeholder_of(parts["topic"]))


def statements_in(record: PersonRecord) -> list[str]:
    """Return every text of statements that is kept for one person."""
    texts = [step.persona.statements for step in record.iterations]
    if record.edit:
        texts.append(record.edit.statements)
    if record.journal:
        texts += [record.journal.written, *record.journal.added]
    return texts


def rewrite_statements(records: Records, rewrite: Callable[[str], str]) -> None:
    """Rewrite everybody's statements. Their rules and recorded answers are their own words, and stay."""

    def rewritten(persona: Persona) -> Persona:
        return replace(persona, statements=rewrite(persona.statements))

    for name, record in records:
        iterations = tuple(step._replace(persona=rewritten(step.persona)) for step in record.iterations)
        journal = record.journal
        if journal:
            journal.written = rewrite(journal.written)
            journal.added = list(filter(None, map(rewrite, journal.added)))
            journal.muted = list(map(rewrite, journal.muted))
        records.update(name, iterations=iterations, edit=record.edit and rewritten(record.edit), journal=journal)


def _phrases(question: Question) -> list[str]:
    """The parts of a question that a name can quote."""
    return [question.text, question.stem, question.item, *(value for _, value in question.context)]
