import numpy as np
import pytest

from narriva.embedded.grouping import Grouping
from narriva.embedded.levels import fit_levels, levels_of, values_of

pytestmark = pytest.mark.slow
NORMAL = np.random.default_rng(0).normal(size=(300, 4))
CONTINUA = {
    "normal": NORMAL,
    "one trait": NORMAL[:, :1],
    "skewed": np.exp(0.6 * NORMAL),
    "curved": np.column_stack([NORMAL[:, 0], NORMAL[:, 0] ** 2 + 0.3 * NORMAL[:, 1]]),
}


def in_levels(traits):
    traits = (traits - traits.mean(axis=0)) / traits.std(axis=0)
    cuts, values = fit_levels(traits)
    return values_of(levels_of(traits, cuts), values)


@pytest.mark.parametrize("shape", CONTINUA)
def test_a_continuum_has_no_distinct_groups(shape):
    assert Grouping(in_levels(CONTINUA[shape]), 10, are_levels=True).natural_count == 1


def test_slices_outlast_another_order_rounding_and_one_person_less():
    points, kept = in_levels(NORMAL), np.random.default_rng(1).permutation(300)[1:]
    before, after = Grouping(points, 10, are_levels=True), Grouping(points[kept].round(1), 10, are_levels=True)
    for count in (2, 3, 4, 6):
        assert (after.labels(count) == before.labels(count)[kept]).all()


def test_groups_that_lie_apart_are_found_in_any_order():
    kinds = np.repeat([0, 1, 2], [140, 100, 60])
    points = 0.2 * NORMAL[:, :2] + np.array([[-1, 0], [1, -1], [1, 2]])[kinds]
    for rows in (np.arange(300), np.arange(299, 0, -1)):
        grouping = Grouping(points[rows], 10, are_levels=False)
        assert grouping.natural_count == 3
        assert (grouping.labels(3) == kinds[rows]).all()
        assert not grouping.are_distinct(4)
