"""Runs random sequences of commands on a panel, and compares it with a plain account of what belongs to whom."""

import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

import narriva
from narriva import NarrivaError
from tests.panels.people import EVERYBODY, IDS, compile_people, edit_export, files_with, names_in, with_rule

PICKS = st.integers(0, 7)
FEWEST_PEOPLE = 5


@dataclass
class Exported:
    path: Path
    names: dict
    """Each person's name at the time."""
    version: int
    new_rules: list = field(default_factory=list)
    """(person, rule) for each rule that was typed into the file and is not loaded yet."""


def pick_from(choices, pick):
    return list(choices)[pick % len(choices)]


def secret_of(person):
    """A word that is in all of this person's rules and recorded answers, and in nothing else."""
    return f"secret{person:02}x"


class PanelMachine(RuleBasedStateMachine):
    def __init__(self, ids, root):
        super().__init__()
        self.ids, self.folder = ids, Path(tempfile.mkdtemp(dir=root))
        self.panel = self.folder / "panel"
        self.rows = list(EVERYBODY)
        self.newcomers, self.serials = iter(range(len(self.rows) + 1, 32)), count()
        self.rules, self.recorded = defaultdict(list), defaultdict(list)
        self.forgotten, self.exports = set(), []
        # The version rises when somebody is forgotten or the panel is recompiled, after which a load may be refused.
        self.version = 0

    @initialize(picks=st.tuples(PICKS, PICKS))
    def begin(self, picks):
        self.names = names_in(compile_people(self.rows, self.ids, self.panel))
        # From the start, there is an export that is out of date, and something to lose.
        self.export()
        self.add_rule(picks[0])
        self.record(picks[1])

    @rule()
    def compile_again(self):
        compile_people(self.rows, self.ids, self.panel)

    @rule(pick=PICKS)
    def add_rule(self, pick):
        person = pick_from(self.names, pick)
        line = self.new_rule(person)
        narriva.open_person(self.panel, self.names[person]).add_rule(line)
        self.rules[person].append(line)

    @rule(pick=PICKS)
    def record(self, pick):
        person = pick_from(self.names, pick)
        question = f"May an app use your {secret_of(person)} {next(self.serials)}?"
        narriva.open_person(self.panel, self.names[person]).record(question, "Deny", "Allow|Deny")
        self.recorded[person].append(question)

    @rule()
    def export(self):
        path = self.folder / f"{next(self.serials)}.jsonl"
        narriva.export(self.panel, path)
        self.exports.append(Exported(path, self.names, self.version))

    @rule(file=PICKS, pick=PICKS)
    def edit(self, file, pick):
        exported = pick_from(self.exports[::-1], file)
        person = pick_from(exported.names, pick)
        line = self.new_rule(person)
        edit_export(exported.path, exported.names[person], with_rule(line))
        exported.new_rules.append((person, line))

    @rule(file=PICKS)
    def load(self, file):
        exported = pick_from(self.exports[::-1], file)
        try:
            narriva.load(self.panel, exported.path)
        except NarrivaError:
            assert exported.version != self.version
            return
        for person, line in exported.new_rules:
            if person not in self.forgotten:
                self.rules[person].append(line)
        exported.new_rules.clear()

    @rule(file=PICKS, pick=PICKS)
    def edit_and_load(self, file, pick):
        self.edit(file, pick)
        self.load(file)

    @precondition(lambda self: len(self.names) > FEWEST_PEOPLE)
    @rule(pick=PICKS)
    def forget(self, pick):
        person = pick_from(self.names, pick)
        narriva.forget(self.panel, self.names[person])
        self.forgotten.add(person)
        self.rules.pop(person, None)
        self.recorded.pop(person, None)
        self.names = {other: name for other, name in self.names.items() if other != person}
        self.version += 1

    @rule(add=st.booleans(), remove=st.none() | PICKS, order=st.randoms(use_true_random=True) | st.none())
    def recompile(self, add, remove, order):
        rows = list(self.rows)
        if remove is not None and len(self.names) > FEWEST_PEOPLE:
            rows.remove(pick_from(rows, remove))
        if add:
            rows.insert(0, next(self.newcomers))
        if order:
            order.shuffle(rows)
        try:
            compile_people(rows, self.ids, self.panel, recompile=True)
        except NarrivaError:
            # Without ids, a row that has gone cannot be told from one that has changed.
            assert not IDS[self.ids]
            gone = {*self.rows} - {*rows}
            has_belongings = any(self.rules[person] or self.recorded[person] for person in gone)
            assert has_belongings or (add and gone & self.forgotten)
            return
        self.rows, self.names = rows, names_in(self.panel, rows)
        self.version += 1

    def new_rule(self, person):
        refusal = ['never "Allow"', 'always "Deny"'][person % 2]
        return f"On {secret_of(person)} {next(self.serials)}: {refusal}."

    @invariant()
    def the_panel_holds_everybody_who_was_not_forgotten(self):
        assert names_in(self.panel, self.rows) == self.names
        assert self.names.keys() == set(self.rows) - self.forgotten

    @invariant()
    def rules_and_recorded_answers_stay_with_their_person(self):
        stored = {}
        for name, record in narriva.open_panel(self.panel).records:
            answers = record.journal.recorded if record.journal else []
            stored[name] = sorted(rule.line for rule in record.rules), [answer.question.text for answer in answers]
        expected = {person: (sorted(self.rules[person]), self.recorded[person]) for person in range(32)}
        for person, name in self.names.items():
            assert stored.pop(name) == expected.pop(person)
        # What is left belongs to people whose rows have left the file.
        assert sorted(stored.values()) == sorted(filter(any, expected.values()))

    @invariant()
    def of_a_forgotten_person_only_a_marker_is_left(self):
        assert len(narriva.open_panel(self.panel).manifest.forgotten) == len(self.forgotten)
        for person in self.forgotten:
            assert not files_with(secret_of(person), self.panel)
            assert not files_with(f"user{person:02}x", self.panel)
        assert not files_with("@example.org", self.panel)


@pytest.mark.slow
@pytest.mark.parametrize("ids", IDS)
def test_what_belongs_to_a_person_stays_theirs_through_any_sequence_of_commands(ids, tmp_path):
    budget = settings(
        max_examples=8, stateful_step_count=20, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(lambda: PanelMachine(ids, tmp_path), settings=budget)
