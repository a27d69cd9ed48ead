"""How a program's modules are copied and pickled. Copies share their models, and a pickle has none."""

import copy
from typing import Any, Self, TypeVar

import dspy

from narriva.settings import LM

Module = TypeVar("Module", bound=dspy.Module)
_UNCHANGING = (str, bool, type(None))


class ModelHolder(dspy.Module):
    """A module whose model stays out of a pickle, since a model holds its key and the prompts that it was sent."""

    lm: LM | None

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "lm": None}

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__setstate__(dspy.Module.__getstate__(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Copies share their models, and so each model's connections and history."""
        models = [self.lm]
        for part in vars(self).values():
            if isinstance(part, dspy.Module) and not isinstance(part, ModelHolder):
                models += [swapped.lm for swapped in part.predictors()]
        memo.update({id(lm): lm for lm in models})
        return deep_copy(self, memo)


def deep_copy(module: Module, memo: dict[int, Any]) -> Module:
    """As `copy.deepcopy`, but quick for the constants and empty lists that make up most of a module."""
    twin = memo[id(module)] = object.__new__(type(module))
    state = dspy.Module.__getstate__(module)
    for name, value in state.items():
        if type(value) in (list, dict) and not value:
            state[name] = value.copy()
        elif type(value) not in _UNCHANGING:
            state[name] = copy.deepcopy(value, memo)
    twin.__setstate__(state)
    return twin
