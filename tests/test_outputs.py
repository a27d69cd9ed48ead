from pathlib import Path

import pytest

from narriva import NarrivaError
from narriva.outputs import Outputs, set_aside_unlisted

OUT = Path("out.csv")


def write(text, path=OUT, force=False):
    with Outputs(force).writing(path) as partial:
        partial.write_text(text)


def test_a_file_is_replaced_while_it_is_as_narriva_left_it():
    write("first")
    write("second")
    assert OUT.read_text() == "second"


@pytest.mark.parametrize("was_ours", [False, True])
def test_an_edited_file_or_somebody_elses_is_replaced_only_by_force(was_ours):
    if was_ours:
        write("first")
    OUT.write_text("theirs")
    with pytest.raises(NarrivaError, match="--force"):
        write("second")
    assert OUT.read_text() == "theirs"
    write("second", force=True)
    assert OUT.read_text() == "second"


def test_a_link_is_no_way_to_replace_somebody_elses_file():
    Path("survey.csv").write_text("theirs")
    OUT.symlink_to("survey.csv")
    with pytest.raises(NarrivaError, match="--force"):
        write("ours")


def test_an_output_is_private_even_where_it_replaces_a_public_file():
    OUT.touch()
    OUT.chmod(0o644)
    write("ours")
    assert {path.stat().st_mode & 0o777 for path in Path().iterdir()} == {0o600}


def test_a_failed_write_leaves_the_earlier_file_and_nothing_else():
    write("first")
    before = sorted(Path().iterdir())
    with pytest.raises(KeyboardInterrupt), Outputs().writing(OUT) as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert (OUT.read_text(), sorted(Path().iterdir())) == ("first", before)


@pytest.mark.parametrize(("path", "cause"), [(".", "is a folder"), ("missing/out.csv", "cannot be written")])
def test_a_path_that_cannot_take_a_file_is_refused_with_the_cause(path, cause):
    with pytest.raises(NarrivaError, match=cause):
        write("ours", Path(path), force=True)


def test_files_from_a_release_that_kept_no_list_are_copied_before_they_are_replaced():
    OUT.write_text("old")
    set_aside_unlisted(Path(), [OUT])
    write("new")
    assert (OUT.read_text(), Path("earlier", OUT).read_text()) == ("new", "old")
