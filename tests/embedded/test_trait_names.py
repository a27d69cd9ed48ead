import numpy as np
import pytest

from narriva.embedded.phrases import abbreviations, shortened, typical_text
from narriva.embedded.trait_names import LONGEST_NAME, in_words, name_traits
from narriva.personas.statements import render, sentences
from narriva.personas.trait_lines import parse_trait_line, trait_lines
from narriva.surveys.question import Question
from narriva.text import fold

STEM = "How worried would you be if a stranger saw these records?"
ITEMS = ["The list of your bank transfers", "A copy of your tax return", "Your shoe size", "Your star sign", "Hobbies"]
SCALE = ("Not worried", "A little", "Quite", "Very worried")
GRID = [Question(f"{STEM} {item}", SCALE, ordered=True, stem=STEM) for item in ITEMS]
RISING, ENDS = np.array([-0.1, -0.1, 0.05, 0.15]), np.array([0.1, -0.1, -0.1, 0.1])


def named(questions, *traits):
    names, signs = name_traits(questions, np.full((len(questions), 4), 0.25), np.stack(traits, axis=2))
    return list(zip(names, signs.tolist(), strict=True))


def test_a_trait_of_a_whole_grid_is_named_for_it_and_turned_toward_its_option():
    assert named(GRID, np.outer(np.ones(5), -RISING)) == [('records in general ("Very worried")', -1)]


def test_a_trait_of_some_items_is_named_for_them():
    assert named(GRID, np.outer([0, 0, 1, 0.9, 0], RISING)) == [('shoe size, star sign ("Very worried")', 1)]


def test_a_way_of_using_the_scale_is_called_so():
    assert named(GRID, np.outer(np.ones(5), -ENDS)) == [("records in general (extreme answers)", -1)]
    zigzag = np.outer(np.ones(5), [-0.1, 0.2, -0.15, 0.05])
    assert named(GRID, zigzag) == [("records in general (use of the scale)", 1)]


def test_a_trait_of_a_context_value_is_named_for_it():
    questions = [Question.of(f"May {who} see {item}?", SCALE, {"asker": who}) for who in ("Al", "Bo") for item in ITEMS]
    assert named(questions, np.outer(np.arange(10) >= 5, RISING)) == [('when asker is "Bo" ("Very worried")', 1)]


@pytest.mark.parametrize("text", ["# of apps; or sites: higher", "x" * 200, "\u0131s " * 30, "你信任" * 40, "???"])
def test_names_are_distinct_and_short_and_read_back_whatever_the_wording(text):
    questions = [Question(f"{text} {number}", SCALE) for number in range(2)]
    names = [name for name, _ in named(questions, *[np.outer([1, 1], RISING)] * 4)]
    assert len(set(map(fold, names))) == 4
    assert max(map(len, names)) <= LONGEST_NAME
    lines = sentences(render(("Traits", line) for line in trait_lines(names, [6, 0, 3, 3])))
    assert "; ".join(parse_trait_line(line)[0] for line in lines).split("; ") == list(map(fold, names))


def test_a_long_value_is_cut_to_a_noun_phrase_that_only_it_has():
    texts = ["Please could you look through my tax return for me", "Please could you look through my holiday photos"]
    assert list(abbreviations(texts, 18).values()) == ["…tax return…", "…holiday photos"]


def test_a_shortened_text_ends_on_a_whole_word_before_any_quotation():
    assert shortened('You ask an assistant: "Book a table for two"', 30) == "You ask an assistant…"
    assert shortened("Would you give your address to the shop?", 34) == "Would you give your address…"


def test_a_grid_with_a_reversed_item_is_named_for_items_that_lean_one_way():
    grid = [*GRID, *(Question(f"{STEM} Diary {number}", SCALE, ordered=True, stem=STEM) for number in range(15))]
    weights = [0.9, 0.9, 1.1, 1, -0.6, *[0.9] * 15]
    assert named(grid, np.outer(weights, RISING))[0][0].startswith("shoe size, star sign")


@pytest.mark.parametrize(
    ("stem", "topic"),
    [
        ("How likely are you to trade your data for the following?", "trade your data in general"),
        ("How much do you agree with these statements?", "shoe size, star sign"),
        ("How often do you do the following?", "shoe size, star sign"),
    ],
)
def test_a_stem_keeps_its_verb_or_gives_way_to_the_items(stem, topic):
    scale = ("Unlikely", "Neutral", "Likely", "Very likely")
    grid = [Question(f"{stem} {item}", scale, ordered=True, stem=stem) for item in ITEMS[2:4]]
    assert named(grid, np.outer([1, 1], RISING)) == [(f'{topic} ("Very likely")', 1)]


def test_questions_with_one_frame_are_named_for_it_and_for_the_end_that_affirms():
    scale = ("Disagree", "Doubt it", "Partly", "Agree")
    texts = [f"I worry about how {who} handle my data." for who in ("banks", "shops", "the police", "schools")]
    questions = [Question(text, scale, ordered=True) for text in texts]
    falling = np.outer(np.ones(4), [0.15, 0.05, -0.07, -0.13])
    assert named(questions, falling) == [('I worry about how … handle my data ("Agree")', -1)]


def test_a_level_is_put_in_words_only_for_a_name_with_an_option():
    assert in_words('when purpose is "adverts" ("Deny")', True) == 'more "Deny" when purpose is "adverts"'
    assert in_words('shoe size ("Yes")', False) == 'less "Yes" on shoe size'
    assert in_words("Trust", True) is None


def test_the_example_of_a_scale_is_the_shortest_typical_question_and_not_an_odd_one():
    texts = [f"May {who} use your {data}?" for who in ("a bank", "your employer") for data in ("photos", "location")]
    assert typical_text(["您是否允许", "Cookies?", *texts]) == "May a bank use your photos?"
