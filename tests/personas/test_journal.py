import pytest

from narriva.personas.journal import Journal
from narriva.personas.statements import sentences
from narriva.personas.trait_lines import parse_trait_line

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


def test_a_muted_trait_is_kept_as_a_line_that_a_renaming_can_rewrite():
    journal = Journal(written=FIRST)
    journal.take_edits(FIRST, FIRST.replace("- Trust: higher than most.\n", ""))
    assert list(map(parse_trait_line, journal.muted)) == [("trust", 3)]
    renamed = Journal(written=LATER.replace("trust", "Faith"), muted=["Typical on: Faith."])
    assert "Faith" not in renamed.statements
