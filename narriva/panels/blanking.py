"""Takes wording that only a forgotten person met out of other people's personas.

A scope that groups several values is named after them, and one may be something that this person typed.
"""

from collections.abc import Sequence
from dataclasses import replace

from narriva.personas.persona import Persona
from narriva.storage.records import Records
from narriva.surveys.question import Question
from narriva.text import fold


class Blanker:
    def __init__(self, before: Sequence[Question], after: Sequence[Question]) -> None:
        """`after` is `before` with a placeholder for each question that was the forgotten person's alone."""
        staying = {fold(phrase) for question in after for phrase in (*_phrases(question), *question.options)}
        self._placeholders: dict[str, str] = {}
        for old, new in zip(before, after, strict=True):
            for phrase in _phrases(old):
                if fold(phrase) not in staying:
                    self._placeholders.setdefault(phrase, new.text)

    def blank(self, text: str) -> str:
        for phrase, placeholder in self._placeholders.items():
            # A journal keeps the names of scopes folded.
            for spelling in (phrase, fold(phrase)):
                text = text.replace(f'"{spelling}"', f'"{placeholder}"')
        return text

    def blank_records(self, records: Records) -> None:
        """Blank everybody's statements. Their rules and recorded answers are their own words, and stay."""
        if not self._placeholders:
            return
        for name, record in records:
            iterations = tuple(step._replace(persona=self._blank_persona(step.persona)) for step in record.iterations)
            edit = self._blank_persona(record.edit) if record.edit else None
            journal = record.journal
            if journal:
                journal.written = self.blank(journal.written)
                journal.added = list(map(self.blank, journal.added))
                journal.muted = list(map(self.blank, journal.muted))
            records.update(name, iterations=iterations, edit=edit, journal=journal)

    def _blank_persona(self, persona: Persona) -> Persona:
        return replace(persona, statements=self.blank(persona.statements))


def _phrases(question: Question) -> list[str]:
    """The parts of a question that a scope's name can quote."""
    return [question.text, question.item, *(value for _, value in question.context)]
