"""Gives a panel's traits and types better names. No prediction changes, and text with an earlier name still loads."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from narriva.embedded.engine import Engine
from narriva.embedded.population import Trait
from narriva.embedded.standing import TraitRewriter
from narriva.embedded.typology import MOST_TYPES
from narriva.errors import NarrivaError, hint
from narriva.panels.traits import engine_of
from narriva.panels.types import PanelTypes, warn_of_unused
from narriva.personas.persona import Persona
from narriva.personas.statements import render, sentences
from narriva.personas.trait_lines import LEVELS, parse_trait_line, trait_lines
from narriva.storage.panel import Panel
from narriva.text import fold, tidy

_LONGEST_NAME = 80
History = tuple[str, ...]
"""All the names of one trait or type. The first one is first, and the current one last."""


def rename(panel: Panel, traits: Mapping[str, str] | None = None, types: Mapping[str, str] | None = None) -> None:
    """Apply `{current or earlier name: better name}` for each: all of it or, if any name is refused, none."""
    if not traits and not types:
        return
    with panel.folder.writing():
        panel.reload()
        population = replace(engine_of(panel).population, traits=renamed_traits(panel, traits or {}))
        type_names = _renamed_types(panel, types, Engine(population)) if types else panel.manifest.type_names
        if traits:
            # The model goes first, since it reads both names. After a kill, the same call finishes the personas.
            panel.save_population(population)
        with panel.folder.transaction():
            panel.manifest.type_names = type_names
            if traits:
                _rewrite_records(panel)


def renamed_traits(panel: Panel, better_names: Mapping[str, str]) -> tuple[Trait, ...]:
    """Return the panel's traits under these names, or raise. Nothing is stored."""
    histories = [(*trait.earlier_names, trait.name) for trait in engine_of(panel).population.traits]
    renamed = _renamed(histories, better_names, "trait", f"narriva show {panel.path} --traits")
    for before, after in zip(histories, renamed, strict=True):
        if after[-1] not in before:
            _check_readable(after[-1])
    return tuple(Trait(history[-1], history[:-1]) for history in renamed)


def _renamed_types(panel: Panel, better_names: Mapping[str, str], engine: Engine) -> dict[str, History]:
    """A name belongs to a description, so it can be given to a type of any count."""
    typology, stored = PanelTypes(panel, engine).typology, panel.manifest.type_names
    histories, wanted = dict(stored), set(map(fold, better_names))
    described = set()
    for count in dict.fromkeys([typology.chosen_count, *range(1, MOST_TYPES + 1)]):
        for kind in typology.types(count) if typology.can_have(count) else ():
            first = kind.descriptions[0]
            histories[first] = (*kind.descriptions, *stored.get(first, ()))
            described.add(first)
        if wanted <= {fold(name) for first in described for name in histories[first]}:
            break
    renamed = _renamed(list(histories.values()), better_names, "type", f"narriva types {panel.path}")
    unused = {first: after for first, after in zip(histories, renamed, strict=True) if first not in described}
    warn_of_unused({first: after[-1] for first, after in unused.items() if wanted & set(map(fold, after))})
    changed = {
        first: after for (first, before), after in zip(histories.items(), renamed, strict=True) if after != before
    }
    return {**stored, **changed}


def _renamed(histories: Sequence[History], better_names: Mapping[str, str], noun: str, command: str) -> list[History]:
    place_of = {fold(name): place for place, history in enumerate(histories) for name in history}
    new_names: dict[int, str] = {}
    for name, better in better_names.items():
        if fold(name) not in place_of:
            advice = hint(name, [history[-1] for history in histories])
            raise NarrivaError(f'There is no {noun} "{name}".{advice} `{command}` lists them. Nothing was renamed.')
        if place_of[fold(name)] in new_names:
            raise NarrivaError(f'The {noun} "{name}" is renamed twice. Keep one line for it.')
        new_names[place_of[fold(name)]] = tidy(better)
    renamed = list(histories)
    for place, name in new_names.items():
        if name == histories[place][-1]:
            continue
        if name not in histories[place] and not 0 < len(name) <= _LONGEST_NAME:
            raise NarrivaError(f'The name of a {noun} needs 1 to {_LONGEST_NAME} characters, unlike "{name[:200]}".')
        if place_of.setdefault(fold(name), place) != place:
            raise NarrivaError(f'"{name}" is or was the name of another {noun}. Give each a name of its own.')
        renamed[place] = (*dict.fromkeys(histories[place]), name)
    return renamed


def _check_readable(name: str) -> None:
    """Raise unless every line on a trait of this name reads back as just that."""
    for level in range(len(LEVELS)):
        persona = Persona.parse(render(("Traits", line) for line in trait_lines([name], [level])))
        reads_back = list(map(parse_trait_line, sentences(persona.statements))) == [(fold(name), level)]
        # These marks could join two names in a list into a rule, part one name in two, or hide a line.
        if not reads_back or any(mark in name for mark in (":", ";", "<!--")):
            raise NarrivaError(
                f'A persona could not be read with a trait called "{name}". Begin the name with a word, and leave out '
                "colons, semicolons and comments."
            )


def _rewrite_records(panel: Panel) -> None:
    """Narratives and people's own rules stay as they are."""
    engine = engine_of(panel)
    rewrite = TraitRewriter(engine, [trait.name for trait in engine.population.traits]).rewrite

    def rewritten(persona: Persona) -> Persona:
        return replace(persona, statements=rewrite(persona.statements))

    def rewritten_lines(lines: list[str]) -> list[str]:
        return rewrite("\n".join(lines)).splitlines()

    for name, record in panel.records:
        iterations = tuple(step._replace(persona=rewritten(step.persona)) for step in record.iterations)
        edit = rewritten(record.edit) if record.edit else None
        if journal := record.journal:
            added, muted = rewritten_lines(journal.added), rewritten_lines(journal.muted)
            journal = replace(journal, written=rewrite(journal.written), added=added, muted=muted)
        if (iterations, edit, journal) != (record.iterations, record.edit, record.journal):
            panel.records.update(name, iterations=iterations, edit=edit, journal=journal)
            if record.persona:
                panel.folder.exports.note_renamed(name, record.persona, rewritten(record.persona))
