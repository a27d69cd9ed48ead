import json
from pathlib import Path

import pytest

import narriva
from narriva import NarrivaError
from narriva.documents import MAX_DEPTH, parse_json, read_json_lines
from narriva.personas.files import read_personas
from narriva.pilots.questionnaire import read_questionnaire
from narriva.programs.templates import _read
from narriva.storage.portable import PortableFile
from tests.tables import small_table

YAML_READERS = {
    "questionnaire": read_questionnaire,
    "codebook": lambda path: narriva.read_survey(small_table(), codebook=path),
    "template": _read,
}
JSON_READERS = {
    "survey.qsf": read_questionnaire,
    "personas.jsonl": read_personas,
    "results.jsonl": lambda path: list(read_json_lines(path)),
    "person.json": lambda path: PortableFile(path).read_person(),
}


def saved(name, text):
    Path(name).write_bytes(text.encode())
    return Path(name)


def aliases(levels, copies):
    lines = [f"k{level}: &k{level} [{', '.join([f'*k{level - 1}'] * copies)}]" for level in range(1, levels)]
    return "\n".join(["k0: &k0 [word]", *lines])


@pytest.mark.parametrize("reader", YAML_READERS)
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (aliases(40, 2), "aliases"),
        (aliases(40, 2) + "\n*k39 : as a key", "aliases"),
        (aliases(200, 1), "levels deep"),
        ("[" * 150 + "]" * 150, "levels deep"),
        ("a: &a [*a]", "levels deep"),
    ],
    ids=["doubling", "key", "chain", "brackets", "circle"],
)
def test_yaml_that_unfolds_too_far_is_refused(reader, text, cause):
    with pytest.raises(NarrivaError, match=f"file.yaml.*{cause}"):
        YAML_READERS[reader](saved("file.yaml", text))


def test_questions_may_share_a_scale_by_an_alias():
    text = "- {question: Share it, options: &scale [Yes, No]}\n- {question: Sell it, options: *scale}"
    assert [question.options for question in read_questionnaire(saved("q.yaml", text)).questions] == [("Yes", "No")] * 2


@pytest.mark.parametrize("name", JSON_READERS)
@pytest.mark.parametrize("depth", [MAX_DEPTH, 200_000])
def test_deeply_nested_json_is_refused(name, depth):
    with pytest.raises(NarrivaError, match=f"{name}.*levels deep"):
        JSON_READERS[name](saved(name, '{"persona": ' + "[" * depth + "]" * depth + "}"))


def test_json_at_the_limit_is_read():
    text = "[" * MAX_DEPTH + "]" * MAX_DEPTH
    assert parse_json(text) == json.loads(text)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("ann.md", '<!-- respondent: "R1" -->\nWary.\nSays <!-- "no" --> often.\n'),
        ("all.jsonl", '{"respondent": "R1", "persona": "Wary."}\n{"respondent": "R2", "persona": "Open."}\n'),
    ],
)
def test_personas_with_cr_line_ends_open(name, text):
    assert read_personas(saved(name, text.replace("\n", "\r"))) == read_personas(saved(name, text))


def test_a_portable_file_with_cr_line_ends_opens():
    original = Path(__file__).parent / "storage/formats/2/person.json"
    persona, journal = PortableFile(saved("cr.json", original.read_text("utf-8").replace("\n", "\r"))).read_person()
    expected_persona, expected_journal = PortableFile(original).read_person()
    assert (persona, journal.to_dict()) == (expected_persona, expected_journal.to_dict())
