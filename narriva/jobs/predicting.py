"""Sets up the program that predicts for a finished panel."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import TypeVar

from narriva.errors import CallFailed, NarrivaError, about
from narriva.jobs import spending
from narriva.jobs.question_model import QuestionModel, inform_panel
from narriva.models.naming import with_models, withholds_sensitive
from narriva.personas.persona import Persona
from narriva.programs.backends.base import Backend
from narriva.programs.program import PersonaProgram
from narriva.settings import LM, Settings, default_template
from narriva.storage.panel import Panel
from narriva.surveys.inference.sensitivity import reasons_to_withhold, why_withheld
from narriva.surveys.question import Question

Result = TypeVar("Result")
_NO_FIGURES = "A copy for sharing holds no answers to brief a question model with. Leave out --question-lm."
_NO_ENGINE = (
    "A question model informs the embedded engine, which has no part here: it is mixed only with the model that a "
    "panel was compiled with, and never with --paper. Leave out --question-lm, or --lm."
)


class PanelPredictor:
    """A panel names its model but never picks it: the caller names one, or the embedded engine predicts."""

    def __init__(self, panel: Panel, settings: Settings) -> None:
        self.panel = panel
        self.settings = with_models(settings, ("predict",), use_configured=bool(panel.models), asks_questions=True)
        lm = self.settings.lms.get("predict")
        if lm is None and panel.models:
            raise NarrivaError(
                f"A language model wrote the personas of {panel.path}, and the embedded engine cannot read them. "
                f"Name a model again with --lm; the panel was compiled with {panel.models['predict']}."
            )
        if lm is None and panel.engine is None:
            raise NarrivaError(f"{panel.path} is not compiled yet. Run its compile command again.")
        if withholds_sensitive(self.settings):
            _refuse_if_sensitive(panel)
        self.model_name: str | None = lm.model if lm else None
        self.unestimated: dict[Question, str] = {}
        self.program = program_of(panel, lm)
        self.backend = self.program.backend
        if panel.manifest.shared or not self.backend.uses_engine:
            if settings.question_lm:
                raise NarrivaError(_NO_FIGURES if panel.manifest.shared else _NO_ENGINE)
            self.settings = replace(self.settings, question_model=None)

    @property
    def question_model_name(self) -> str | None:
        return self.settings.question_model.model if self.settings.question_model else None

    def inform(self, questions: Sequence[Question], *, allows_failures: bool = False) -> None:
        """Let the question model, if there is one, estimate the new questions among these. Call it within `run`.

        With `allows_failures`, a question that gets no usable estimate is noted in `unestimated`, and stops nothing.
        """
        panel, lm = self.panel, self.settings.question_model
        if lm and panel.engine:
            statements = {name: persona.statements for name, persona in panel.learned().items()}
            model, generation = QuestionModel(lm, panel.folder.results), panel.split.generation
            try:
                estimates = model.estimates(panel.engine, generation, questions)
                can_go_on = allows_failures and (estimates.usable or self.settings.question_lm)
                if estimates.failures and not can_go_on:
                    raise estimates.error()
                self.unestimated = estimates.failures
                self.program.state.engine = inform_panel(panel.engine, estimates.usable, generation, statements)
            except CallFailed as error:
                if self.settings.question_lm:
                    raise
                # Nobody asked this model to take the role, and it may still predict well from personas.
                warnings.warn(
                    f"{lm.model} could not estimate the new questions, and goes on without. {error}", stacklevel=1
                )
                self.program.state.engine = panel.engine
                self.settings = replace(self.settings, question_model=None)
            self.backend = self.program.backend

    def may_send(self, question: Question) -> bool:
        return not (why_withheld(question) and withholds_sensitive(self.settings))

    def check(self, personas: Mapping[str, Persona], asked: Sequence[Question] = ()) -> None:
        """Refuse unreadable lines, and warn of idle rules, before anything is predicted or paid for."""
        questions = [*self.panel.questions, *asked]
        for respondent, persona in personas.items():
            for remark in check_persona(self.backend, respondent, persona, questions):
                warnings.warn(remark, stacklevel=1)

    def estimate(self, work: Callable[[], object]) -> spending.Estimate:
        return spending.estimate(self.settings, lambda _: work(), self.panel.path)

    def run(self, work: Callable[[], Result]) -> Result:
        """Do the work under the cap, and keep a model's replies in the panel."""
        settings, folder = spending.authorize(self.settings, lambda _: work()), self.panel.folder
        with folder.writing() if settings.all_lms else nullcontext(), spending.calling(folder, settings):
            return work()


def _refuse_if_sensitive(panel: Panel) -> None:
    reasons = sorted(set(reasons_to_withhold(panel.questions, panel.manifest.origin)) - {""})
    if reasons:
        raise NarrivaError(
            f"The personas of {panel.path} draw on answers on {' and '.join(reasons)}. Add --sensitive to send them "
            "to a remote model, or compile again with that model, which leaves them out."
        )


def program_of(panel: Panel, lm: LM | None = None) -> PersonaProgram:
    """The program that reads the panel's personas with this model, or else as they were written to be read."""
    # What was learned about one model's probabilities says nothing about another's.
    is_its_own_model = lm is None or lm.model == panel.models.get("predict")
    return PersonaProgram(
        default_template(has_model=bool(lm or panel.models)),
        length=panel.settings.length,
        paper=panel.settings.paper,
        engine=panel.engine,
        blend=panel.blend if is_its_own_model else None,
        generate_lm=lm,
        predict_lm=lm,
    )


def check_persona(backend: Backend, respondent: str, persona: Persona, questions: Sequence[Question]) -> list[str]:
    """Raise for a line that cannot be read. Return a remark on each rule that is sound but idle."""
    with about(f'The persona of "{respondent}"'):
        backend.check(persona)
        remarks = [rule.check(questions) for rule in persona.rules]
    return [f"{respondent}: {remark}" for remark in remarks if remark]
