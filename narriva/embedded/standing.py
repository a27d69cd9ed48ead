"""Where a persona's statements place somebody on the traits, and the same statements under other names."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from narriva.arrays import Ints
from narriva.embedded.engine import Engine
from narriva.embedded.levels import levels_of
from narriva.errors import NarrivaError
from narriva.personas.statements import bare, sentences
from narriva.personas.trait_lines import NAME_SEPARATOR, TYPICAL, parse_trait_line, trait_lines
from narriva.text import fold


def stated_levels(engine: Engine, statements: str) -> dict[int, int]:
    """Return the level of each trait that the statements name, by the trait's place."""
    level_of = {line: parsed[1] for line in sentences(statements) if (parsed := parse_trait_line(line))}
    reading = engine.reader.read("\n".join(level_of))
    return {trait: level_of[line] for trait, line in reading.trait_lines.items()}


def trait_levels(engine: Engine, statements: str) -> Ints:
    """Return levels from 0 to 6, shape (n_traits,). If no line names a trait, the counted statements imply them."""
    population = engine.population
    stated = stated_levels(engine, statements)
    if population.traits and not stated:
        return levels_of(engine.posterior(statements).trait_values, population.level_cuts)
    return np.array([stated.get(trait, TYPICAL) for trait in range(len(population.traits))], dtype=int)


def with_current_names(engine: Engine | None, statements: str) -> str:
    """Return the statements with each line that calls a trait otherwise written again under its current name."""
    if engine is None:
        return statements
    names = [trait.name for trait in engine.population.traits]
    current, rewriter = set(map(fold, names)), TraitRewriter(engine, names)
    lines = []
    for line in statements.split("\n"):
        parsed = parse_trait_line(bare(line))
        is_outdated = parsed and not current.issuperset(parsed[0].split(NAME_SEPARATOR))
        lines.append(rewriter.rewrite(line) if is_outdated else line)
    return "\n".join(lines)


class TraitRewriter:
    """Writes the lines on traits again with `names`, one for each trait. All other text stays as it is."""

    def __init__(self, engine: Engine, names: Sequence[str]) -> None:
        self._engine = engine
        self._names = names
        self._line = lru_cache(maxsize=100_000)(self._rewrite_line)

    def rewrite(self, text: str) -> str:
        return "\n".join(map(self._line, text.split("\n")))

    def _rewrite_line(self, line: str) -> str:
        try:
            levels = stated_levels(self._engine, line)
        except NarrivaError:
            return line
        bullet = line[: line.index(bare(line))]
        lines = trait_lines([self._names[trait] for trait in levels], list(levels.values()))
        return "\n".join(bullet + sentence for sentence in lines) or line
