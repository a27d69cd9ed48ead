"""Open one person, from a panel or from their own file."""

from pathlib import Path
from typing import Any

from narriva.errors import NarrivaError
from narriva.panels.panel import Panel, open_panel
from narriva.people.homes import InFile, InPanel
from narriva.people.judging import Decision
from narriva.people.person import ACCURACY, Context, Options, Person
from narriva.settings import Access, from_options
from narriva.text import tidy


def open_person(
    source: str | Path | Panel, respondent: str | None = None, *, new: bool = False, **options: Any
) -> Person:
    """`source` is a panel, with a `respondent`, or a persona's file. `new` lets a newcomer, or an empty file, begin.

    The embedded engine decides, unless `options`, the fields of `Access`, name the model that compiled the panel.
    """
    from_options(options, Access)  # refuses a misspelt or misplaced option
    in_panel = isinstance(source, Panel) or Path(source).is_dir()
    if in_panel == (respondent is None) and (in_panel or Path(str(source)).exists()):
        raise NarrivaError("Name a panel and a respondent, or a persona's file alone.")
    if respondent is None:
        if options.get("lm"):
            raise NarrivaError("A persona's file is for the embedded engine. Leave out the model.")
        return Person(InFile(Path(str(source)), create=new))
    panel, name = open_panel(source), tidy(respondent)
    person = Person(InPanel(panel, name, create=new), panel.settings.length)
    if options.get("lm"):
        from narriva.api.consulting import Consultant

        person.by_model = Consultant(panel, name, options)
    return person


def decide(
    source: str | Path | Panel,
    respondent: str | None,
    question: str,
    options: Options = None,
    context: Context = None,
    *,
    accuracy: float = ACCURACY,
    **access: Any,
) -> Decision:
    """For one decision. For many, keep the `Person` from `open_person`, which loads once."""
    return open_person(source, respondent, **access).decide(question, options, context, accuracy=accuracy)
