"""Open one person, from a panel or from their own file, and decide for them."""

from pathlib import Path
from typing import Unpack

from narriva.api.options import ModelOptions, spelled_out
from narriva.assistant.catalogue import Context, Options
from narriva.assistant.decision import Decision
from narriva.assistant.homes import InFile, InPanel
from narriva.assistant.person import Person
from narriva.errors import NarrivaError
from narriva.settings import DEFAULT_ACCURACY, Settings
from narriva.storage.panel import Panel, open_panel
from narriva.text import tidy


@spelled_out
def open_person(
    source: str | Path | Panel, respondent: str | None = None, *, new: bool = False, **options: Unpack[ModelOptions]
) -> Person:
    """`source` is a panel, with a `respondent`, or a persona's file. `new` lets a newcomer, or an empty file, begin.

    The embedded engine decides, unless you name the model that compiled the panel.
    """
    settings = Settings.of(options)
    if settings.question_lm:
        raise NarrivaError("No decision rests on a question model. Leave out question_lm.")
    usage = NarrivaError("Name a panel and a respondent, or a persona's file alone.")
    if respondent is None:
        if isinstance(source, Panel) or Path(source).is_dir():
            raise usage
        if settings.names_a_predictor:
            raise NarrivaError("A persona's file is for the embedded engine. Leave out the model.")
        return Person(InFile(Path(source), create=new))
    if not isinstance(source, Panel) and Path(source).is_file():
        raise usage
    panel, name = open_panel(source), tidy(respondent)
    home = InPanel(panel, name, create=new)
    if not settings.names_a_predictor:
        return Person(home, panel.settings.length)
    # Without a model, a decision should not wait for DSPy to load.
    from narriva.assistant.consulting import ModelForecaster

    return Person(home, panel.settings.length, ModelForecaster(panel, name, settings))


@spelled_out
def decide(
    source: str | Path | Panel,
    respondent: str | None,
    question: str = "",
    options: Options = None,
    context: Context = None,
    *,
    accuracy: float = DEFAULT_ACCURACY,
    **model: Unpack[ModelOptions],
) -> Decision:
    """Make one decision. For many, keep the `Person` from `open_person`, which loads once."""
    return open_person(source, respondent, **model).decide(question, options, context, accuracy=accuracy)
