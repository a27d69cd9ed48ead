from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import narriva
from narriva.cli.commands import narriva as command_line
from narriva.storage.portable import PortableFile
from tests.panels.people import EVERYBODY, QUICK, compile_people, survey_of


@pytest.mark.slow
def test_no_weight_in_a_sharing_copy_points_to_a_row_of_the_survey():
    weights = np.random.default_rng(0).uniform(0.5, 2, 25)
    panel = narriva.compile(survey_of(range(25), "plain ids").assign(weight=weights), **QUICK)
    narriva.export(panel, "shared", share=True)
    original, shared = panel.split.survey.weights, narriva.open_panel("shared").split.survey.weights
    assert sorted(np.unique(shared, return_counts=True)[1]) == [12, 13]
    assert not np.isin(shared, original).any()
    assert shared.sum() == pytest.approx(original.sum())


def test_one_persons_answers_are_not_written_when_a_sharing_copy_is_asked_for():
    compile_people(EVERYBODY, "no ids")
    result = CliRunner().invoke(command_line, ["export", "panel", "R1", "--out", "one.json", "--share"])
    assert result.exit_code == 2
    assert "cannot take --share" in result.output
    assert not Path("one.json").exists()


@pytest.mark.slow
def test_a_sharing_copy_and_a_portable_file_hold_only_the_coarse_model():
    panel = compile_people(EVERYBODY, "no ids")
    narriva.export(panel, "shared", share=True)
    narriva.open_person(panel, "R1").export("one.json")
    assert narriva.open_panel("shared").engine.population.is_coarse
    assert PortableFile(Path("one.json")).read_population().is_coarse
    assert not narriva.open_panel("panel").engine.population.is_coarse
