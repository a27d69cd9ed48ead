"""Has the question model name a panel's traits and types. It sees wording and directions, and no figure or person."""

import warnings
from collections.abc import Mapping
from contextlib import suppress

from narriva.embedded.typology import SMALLEST_TYPE
from narriva.errors import CallFailed, NarrivaError
from narriva.panels.renaming import rename
from narriva.panels.traits import describe_traits, engine_of
from narriva.panels.types import PanelTypes
from narriva.personas.persona import Persona
from narriva.personas.statements import sentences
from narriva.personas.trait_lines import LEVELS, parse_trait_line, single_lines
from narriva.programs.briefing import SMALLEST_BASE
from narriva.programs.describing import NameGroups
from narriva.settings import LM
from narriva.storage.panel import Panel
from narriva.surveys.given_names import GivenNames
from narriva.surveys.labelling import is_offered, may_be_described
from narriva.surveys.survey import Survey
from narriva.text import fold

_REHEARSED_TRAITS = 12
_QUESTIONS_PER_TRAIT = 6


def has_enough_people(generation: Survey) -> bool:
    return int(generation.responded.sum()) >= SMALLEST_BASE


def ask_for_names(panel: Panel, lm: LM) -> GivenNames:
    """The model's names, by each trait's and type's first name. Without a usable reply there are none."""
    traits = engine_of(panel).population.traits
    trait_texts = _trait_texts(panel)
    if not trait_texts:
        return {}
    texts = {f"T{place + 1}": text for place, text in trait_texts.items()}
    trait_names = {f"T{place + 1}": (*traits[place].earlier_names, traits[place].name)[0] for place in trait_texts}
    type_names = {}
    label_of = {fold(traits[place].name): f"T{place + 1}" for place in trait_texts}
    for number, (name, levels) in enumerate(_type_levels(panel).items(), 1):
        if known := [f"{label_of[trait]} {LEVELS[level]}" for trait, level in levels if trait in label_of]:
            texts[f"P{number}"], type_names[f"P{number}"] = ", ".join(known), name
    try:
        names = NameGroups(lm)(_lay_out(texts), list(texts)).names
    except CallFailed as error:
        warnings.warn(
            f"{lm.model} could not name the traits and types, which keep Narriva's own names. {error} "
            "No persona or prediction is affected.",
            stacklevel=1,
        )
        return {}
    return {
        section: {first: names[label] for label, first in first_names.items() if label in names}
        for section, first_names in (("traits", trait_names), ("types", type_names))
    }


def rehearse_names(generation: Survey, lm: LM) -> None:
    """Make a call of about the size of the one that `ask_for_names` will make, once there are traits."""
    shown = [question for question, may in zip(generation.questions, _may_be_shown(generation), strict=True) if may]
    if shown:
        text = "".join(_leaning(question.text, "lower", "higher") for question in shown[:_QUESTIONS_PER_TRAIT])
        texts = {f"T{number + 1}": text for number in range(_REHEARSED_TRAITS)}
        NameGroups(lm)(_lay_out(texts), list(texts))


def give_names(panel: Panel, names: GivenNames) -> None:
    """Apply a model's names where the user has given none. One that is refused leaves the others standing."""
    unnamed = {trait.name for trait in engine_of(panel).population.traits if not trait.earlier_names}
    traits = {first: name for first, name in names.get("traits", {}).items() if first in unnamed}
    types = {first: name for first, name in names.get("types", {}).items() if first not in panel.manifest.type_names}
    try:
        rename(panel, traits, types)
    except NarrivaError:
        for first, name in traits.items():
            with suppress(NarrivaError):
                rename(panel, traits={first: name})
        for first, name in types.items():
            with suppress(NarrivaError):
                rename(panel, types={first: name})
    panel.manifest.is_named_by_model = True


def _may_be_shown(generation: Survey) -> list[bool]:
    return [may and not why for may, why in zip(may_be_described(generation), generation.withheld, strict=True)]


def _trait_texts(panel: Panel) -> dict[int, str]:
    """By a trait's place, those of its leading questions that may be shown."""
    generation = panel.split.generation
    shown = set()
    for place, may in enumerate(_may_be_shown(generation)):
        question, counts = generation.questions[place], generation.counts[generation.cells.starts[place] :]
        for option, count in zip(question.options, counts, strict=False):
            if may and is_offered(option, count):
                shown.add((question.text, frozenset(question.context), option))
    texts = {}
    for place, trait in enumerate(describe_traits(panel)):
        lines = []
        for leading in trait["questions"]:
            context, ends = frozenset(leading["context"].items()), (leading["leans_from"], leading["leans_to"])
            if all((leading["text"], context, option) in shown for option in ends):
                details = [f"[{value}]" for value in leading["context"].values() if value not in leading["text"]]
                lines.append(_leaning(" ".join([leading["text"], *details]), *ends))
        # A name from a few of its questions would misstate a trait.
        if 2 * len(lines) > len(trait["questions"]):
            texts[place] = "".join(lines)
    return texts


def _type_levels(panel: Panel) -> dict[str, list[tuple[str, int]]]:
    """By a type's first name, each folded trait name in its persona with the level."""
    if sum(bool(record.persona and record.persona.statements) for _, record in panel.records) < 2 * SMALLEST_TYPE:
        return {}
    typology = PanelTypes(panel).typology
    levels = {}
    for kind in typology.types(typology.chosen_count):
        lines = [part for line in sentences(Persona.parse(kind.persona).statements) for part in single_lines(line)]
        levels[kind.descriptions[0]] = [level for level in map(parse_trait_line, lines) if level]
    return levels


def _leaning(wording: str, low: str, high: str) -> str:
    return f'\n {wording} => from "{low}" to "{high}"'


def _lay_out(texts: Mapping[str, str]) -> str:
    return "\n".join(f"{label}. {text}" for label, text in texts.items())
