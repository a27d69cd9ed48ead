import inspect
from dataclasses import fields

import pytest

import narriva
from narriva.api.options import CompileOptions
from narriva.experiments.running import DESIGNS
from narriva.settings import STUDIES, Settings


def test_every_setting_is_a_keyword_of_compile():
    settings = {field.name for field in fields(Settings)} - {"lms", "question_model"}
    assert set(CompileOptions.__annotations__) == settings
    assert settings <= set(inspect.signature(narriva.compile).parameters)


def test_a_misspelt_keyword_is_named():
    with pytest.raises((TypeError, narriva.NarrivaError), match="candidate"):
        narriva.compile("survey.csv", candidate=2)


def test_the_command_line_offers_every_study():
    assert tuple(DESIGNS) == STUDIES


def test_a_result_is_read_by_key_or_attribute_and_shows_briefly(compiled):
    evaluation = narriva.evaluate(compiled)
    assert evaluation.baselines["crowd"].accuracy == evaluation["baselines"]["crowd"]["accuracy"]
    assert len(repr(evaluation)) < 250
    assert "<table" in evaluation._repr_html_()
