"""Sets up the program that predicts for a finished panel."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from narriva.api.editing import check_persona
from narriva.api.spending import Rehearse, authorised, calling, estimated, stored_in
from narriva.errors import NarrivaError
from narriva.models.model import named_models, withholds
from narriva.models.rehearsal import Estimate
from narriva.panels.panel import Panel, open_panel
from narriva.personas.persona import Persona
from narriva.programs.blend import Blend
from narriva.programs.program import PersonaProgram
from narriva.programs.templates import BASIC, EVIDENCE
from narriva.settings import Access, from_options
from narriva.surveys.inference.domains import sensitive
from narriva.surveys.question import Question


class Using:
    """A panel names its model but never picks it: the caller names one, or the embedded engine predicts."""

    def __init__(self, panel: str | Path | Panel, options: Mapping[str, Any]) -> None:
        self.panel = panel = open_panel(panel)
        [self.access] = from_options(options, Access)
        self.lms = named_models(self.access, ("predict",), configured=bool(panel.models))
        if panel.models and not self.lms:
            raise NarrivaError(
                f"A language model wrote the personas of {panel.path}, and the embedded engine cannot read them. "
                f"Name a model again with --lm; the panel was compiled with {panel.models['predict']}."
            )
        if not self.lms and panel.engine is None:
            raise NarrivaError(f"{panel.path} is not compiled yet. Run its compile command again.")
        topics = sorted({question.sensitive for question in panel.questions if question.sensitive})
        if topics and withholds(self.access, self.lms):
            raise NarrivaError(
                f"The personas of {panel.path} draw on answers about people's own {' and '.join(topics)}. Add "
                "--sensitive to send them to a remote model, or compile again with that model, which leaves them out."
            )
        lm = self.lms.get("predict")
        self.predictor: str | None = lm.model if lm else None
        template, settings = BASIC if lm else EVIDENCE, panel.settings
        self.program = PersonaProgram(
            template, length=settings.length, paper=settings.paper, engine=panel.engine, generate_lm=lm, predict_lm=lm
        )
        # What was learned about one model's probabilities says nothing about another's.
        if (blend := panel.folder.get("blend")) and self.predictor == panel.models["predict"]:
            self.program.blend = Blend(**blend)

    def may_send(self, question: Question) -> bool:
        return not (sensitive(question.text, question.options) and withholds(self.access, self.lms))

    def check(self, personas: Mapping[str, Persona], asked: Sequence[Question] = ()) -> None:
        """Refuse unreadable lines before anything is predicted or paid for."""
        for respondent, persona in personas.items():
            for remark in check_persona(self.panel, respondent, persona, bool(self.lms), asked):
                warnings.warn(remark, stacklevel=1)

    def estimate(self, rehearse: Rehearse) -> Estimate:
        return stored_in(estimated(self.access, self.lms, rehearse), self.panel.path, self.access)

    @contextmanager
    def calling(self, rehearse: Rehearse) -> Iterator[None]:
        access = authorised(self.access, self.lms, rehearse)
        with self.panel.folder.writing() if self.lms else nullcontext(), calling(self.panel.folder, access, self.lms):
            yield
