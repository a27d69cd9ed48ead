import pytest

from narriva.personas.journal import Journal
from narriva.personas.statements import sentences

FIRST = "## Among others\n- Trust: higher than most.\n- Typical on: Worry; thrift."
LATER = "## Among others\n- Thrift: far lower than most.\n- A little higher on: trust; Worry."


@pytest.mark.parametrize(
    ("edited", "expected"),
    [
        (FIRST.replace("higher than most", "typical"), ["A little higher on: Worry.", "Trust: typical."]),
        (FIRST.replace("- Trust: higher than most.\n", ""), ["A little higher on: Worry."]),
        (FIRST.replace("Worry; ", "") + "\nWorry: lower.", ["A little higher on: trust.", "Worry: lower."]),
        (FIRST + "\nWorry: lower.", ["A little higher on: trust.", "Worry: lower."]),
    ],
    ids=["changed", "deleted", "moved", "added"],
)
def test_an_edit_to_one_trait_outlives_a_rewrite_and_leaves_the_others_free(edited, expected):
    journal = Journal(written=FIRST)
    journal.take_edits(FIRST, edited)
    journal.written = LATER
    assert sentences(journal.statements) == ["Thrift: far lower than most.", *expected]
