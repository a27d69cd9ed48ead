import pytest
from hypothesis import given
from hypothesis import strategies as st

from narriva.personas.statements import Statement, readings, render, sentences, tally
from narriva.text import fold, tidy

NAMES = st.text('abcXY :",.()12', min_size=1, max_size=14).map(tidy).filter(bool)


@given(st.just("") | NAMES.map("On {}".format), st.lists(st.tuples(NAMES, st.integers(1, 9)), min_size=1, max_size=3))
@pytest.mark.slow
def test_a_rendered_statement_can_be_read_back_whatever_its_names_hold(scope, counts):
    folded = Statement(fold(scope), tuple((fold(label), count) for label, count in counts), 30)
    assert folded in readings(str(Statement(scope, tuple(counts), 30, unusual=True)))


def test_sentences_read_as_promised():
    assert str(Statement("", (("Yes", 41),), 66)) == 'Usually answers "Yes" (41 of 66).'
    assert str(Statement("", (("Yes", 3), ("No", 2)), 7)) == 'Most often answers "Yes" (3 of 7), then "No" (2).'
    assert str(Statement("On Health", (("No", 9),), 10, True)) == 'On Health: "No" (9 of 10), far more than most.'


def test_headings_group_statements_in_the_order_of_their_first():
    text = render([("B", 'On x: "No" (1 of 1).'), ("A", 'On y: "No" (2 of 2).'), ("B", 'On z: "No" (2 of 3).')])
    assert [line[:6] for line in text.splitlines()] == ["## B", "- On x", "- On z", "## A", "- On y"]
    assert tally(text) == (3, 1)
    assert sentences(render([])) == []
