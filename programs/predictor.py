"""The two kinds of DSPy parameter that a program's model calls are made of."""

import copy
from typing import Any

import dspy
from dspy.predict.parameter import Parameter

from narriva.programs.copying import ModelHolder
from narriva.programs.stage import Stage
from narriva.settings import LM


class Predictor(ModelHolder, dspy.Predict):
    """A `dspy.Predict` whose model is never saved, loaded or reset, since each would change where answers go."""

    def __init__(self, signature: Any, lm: LM | None = None) -> None:
        self.lm = lm
        super().__init__(signature)

    def reset(self) -> None:
        lm = self.lm
        super().reset()
        self.lm = lm

    def dump_state(self, json_mode: bool = True) -> dict[str, Any]:
        without_model = copy.copy(self)
        without_model.lm = None
        return dict(dspy.Predict.dump_state(without_model, json_mode))

    def load_state(self, state: dict[str, Any], *, allow_unsafe_lm_state: bool = False) -> "Predictor":
        lm = self.lm
        super().load_state({**state, "lm": None})
        self.lm = lm
        return self


class Untuned(dspy.Module, Parameter):
    """Stands for a predictor that `forward` never runs.

    `save`, `load` and `set_lm` reach the predictor through it. DSPy's optimizers look only for a `dspy.Predict`, so
    they spend nothing on it.
    """

    def __init__(self, predictor: Any, stage: Stage) -> None:
        super().__init__()
        self._predictor = predictor
        self._stage = stage

    @property
    def lm(self) -> LM | None:
        return self._predictor.lm

    @lm.setter
    def lm(self, lm: LM | None) -> None:
        # A wrapping module's `set_lm` reaches only parameters, and the stage must not fall back on its earlier model.
        self._predictor.lm = self._stage.lm = lm

    def reset(self) -> None:
        """Its demos are no optimizer's to reset."""

    def dump_state(self, json_mode: bool = True) -> dict[str, Any]:
        return dict(self._predictor.dump_state(json_mode))

    def load_state(self, state: dict[str, Any], *, allow_unsafe_lm_state: bool = False) -> None:
        self._predictor.load_state(state, allow_unsafe_lm_state=allow_unsafe_lm_state)
