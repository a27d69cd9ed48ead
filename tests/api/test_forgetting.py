from pathlib import Path

import numpy as np
import pytest

import narriva
from narriva import NarrivaError
from tests.tables import asks_for, small_table

GONE = "synthetic-002"


def test_a_forgotten_person_leaves_no_byte_behind_and_tracked_copies_are_named(model):
    table = small_table(6)
    panel = narriva.compile(table, candidates=1, iterations=1, track_personas=True, **model)
    narriva.open_person(panel, GONE).record("May a zoo use your photos?", "Deny")
    opening, spent = panel.persona(GONE).body[:18], panel.spending()
    [tracked] = narriva.forget(panel, GONE).remaining
    kept = b"".join(path.read_bytes() for path in Path("panel").iterdir())
    assert not any(text.encode() in kept for text in (GONE, opening, "a zoo"))
    assert "MLflow run" in tracked
    assert (panel.split.survey.answers[1] < 0).all()
    assert panel.spending() == spent
    assert narriva.evaluate(panel, **model)["respondents"]["scored"] == 5
    assert GONE not in narriva.compile(table, candidates=1, iterations=1, **model).personas()
    with pytest.raises(NarrivaError, match="no respondent"):
        narriva.forget(panel, GONE)


@pytest.mark.slow
def test_the_population_model_no_longer_depends_on_what_they_answered():
    table = small_table(12)
    changed = table.assign(answer=table["answer"].where(table["respondent"] != GONE, "Allow"))
    panels = [narriva.compile(own, name, candidates=1, iterations=1) for own, name in ((table, "a"), (changed, "b"))]
    assert not np.allclose(*(panel.engine.population.crowd for panel in panels))
    for panel in panels:
        narriva.forget(panel, GONE)
    for name in ("crowd", "answer_counts", "crowd_variances"):
        assert np.array_equal(*(getattr(panel.engine.population, name) for panel in panels))
    assert narriva.predict(panels[0], asks_for(table, "synthetic-001"))["answer"].notna().all()
