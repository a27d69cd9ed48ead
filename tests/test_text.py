from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from narriva import NarrivaError, read_survey
from narriva.text import read_text


def saved(data):
    Path("file.csv").write_bytes(data)
    return Path("file.csv")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.characters(codec="utf-8", exclude_characters="\x00\r\ufeff")))
@example("id,flow\n1,Shop→Me\n2,Me→Shop\n")
@example("")
def test_valid_utf8_is_always_read_as_utf8(text):
    assert read_text(saved(text.encode())) == text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_text_reads_the_same_however_a_spreadsheet_saved_it(encoding, line_end):
    text = "id,réponse\n1,“Größer” – 5 €\n"
    assert read_text(saved(text.replace("\n", line_end).encode(encoding))) == text


@pytest.mark.parametrize("data", [b"\x89PNG\x00\x00\x01", "id,質問\n1,はい、そうです\n".encode("sjis")])
def test_other_bytes_are_refused_and_not_guessed_at(data):
    with pytest.raises(NarrivaError, match="Save it as UTF-8"):
        read_text(saved(data))


def test_an_option_in_two_encodings_is_refused_with_its_row():
    data = "id,Teilen?\n1,Später\n2,Nie\n".encode() + "3,Später\n".encode("cp1252")
    with pytest.raises(NarrivaError, match='row 4 has "Später"'):
        read_survey(saved(data))
