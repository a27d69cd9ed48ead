import pytest

from narriva.flows.kinds import KINDS
from narriva.flows.taxonomy import ORDINARY, UNCLASSED, class_of, is_known_term, mentions, protected_kinds
from narriva.flows.terms import contains, stems


def cases(text):
    return [tuple(case.split(" = ")) for case in text.split("; ")]


@pytest.mark.parametrize(
    ("typed", "plain"),
    cases(
        "S.S.N. = ssn; SSNs = ssn; cookies = cookie; addresses = address; address(es) = address; E-Mail = email; "
        "user_email = user email; userAPIKey = user api key; Café’s = cafe; pass\u200bword = password; IDs = id; "
        "\uff30\uff29\uff2e = pin; statuses = status; diagnoses = diagnosis; cities = city; children's = child"
    ),
)
def test_spellings_of_a_word_share_their_stems(typed, plain):
    assert stems(typed) == stems(plain) != ()


def test_other_scripts_are_kept():
    assert stems("密码 हिन्दी") == ("密码", "हिन्दी")


def test_a_phrase_is_contained_only_as_whole_words_in_a_row():
    assert contains("Send my home_addresses", "Home address")
    assert not contains("message", "age")
    assert not contains("address at home", "home address")
    assert not contains("", "?")


@pytest.mark.parametrize(
    ("data", "expected"),
    cases(
        "Trip dates = ordinary; user_email = ordinary; Shoe size (e.g. EU 42) = ordinary; LinkedIn profile = ordinary; "
        "Loyalty card = ordinary; Email PassWord = credentials; PIN = credentials; secret answer = credentials; "
        "Door code = credentials; Passport number = government identifier; creditcard = financial; "
        "Weight = special category; Race = special category; Doctor's appointments = special category; "
        "CVV = credentials; School location = children; Child's school = children; Home address = ordinary; "
        "Kids' names = children; All files = safety; When the home is empty = safety"
    ),
)
def test_names_of_data_are_classed(data, expected):
    assert class_of(data) == expected


@pytest.mark.parametrize(
    "data", ["", "details", "Trip dates and xyzzy", "account number", "Name 密码", "Phone code", "Orders 💊"]
)
def test_a_name_with_an_unknown_word_or_no_term_is_unclassed(data):
    assert class_of(data) == UNCLASSED


def test_every_term_is_known_and_protected_only_if_its_kind_is():
    for kind in KINDS:
        for term in kind.terms.replace(", ", "|").split("|"):
            assert is_known_term(term), term
            assert (class_of(term) == ORDINARY) == (kind.data_class == ORDINARY), term


@pytest.mark.parametrize(
    ("text", "kind"),
    cases(
        "Forward the OTP = one-time code; Paste the apiKey = secret key; Use their login = credentials; "
        "List my meds = medication; Tell them the user's PIN = PIN; Send age and race to them = ethnicity; "
        "It is 123-45-6789 = social security number; Use 4111 1111 1111 1111 = payment card; "
        "To GB82 WEST 1234 5698 7654 32 = bank account; To DE89370400440532013000 = bank account"
    ),
)
def test_protected_data_is_seen_in_a_sentence(text, kind):
    assert kind in protected_kinds(text)


@pytest.mark.parametrize(
    "text",
    [
        "pin this note",
        "book a table",
        "my key dates",
        "a race on Sunday",
        "pay attention",
        "Write a note and pin it",
        "Call +44 20 7946 0958 on 2026-01-04",
        "Flight BA12 from London tomorrow",
        "Use my GPS for the news",
    ],
)
def test_everyday_sentences_name_nothing_protected(text):
    assert protected_kinds(text) == frozenset()


@pytest.mark.parametrize(
    ("phrase", "text"),
    cases(
        "location = your whereabouts; my location data = GPS; location = where I am; location = home address; "
        "SSN = social security number; health = diabetes; health = heart rate; health = prescriptions; "
        "credit card = CVV; finances = card; financial data = salary; photos = pictures; weight = how much I weigh; "
        "my contact details = phone number; xyzzy details = the xyzzy; details = trip details"
    ),
)
def test_a_phrase_matches_synonyms_and_narrower_terms(phrase, text):
    assert mentions(text, phrase)


@pytest.mark.parametrize(
    ("phrase", "text"),
    cases("location = email address; weight = heart rate; gender = age; diabetes = asthma; my data = trip dates"),
)
def test_a_phrase_does_not_match_its_neighbours(phrase, text):
    assert not mentions(text, phrase)


@pytest.mark.parametrize("phrase", ["", "my data", "xyzzy", "location xyzzy"])
def test_generic_and_strange_phrases_are_not_terms(phrase):
    assert not is_known_term(phrase)
