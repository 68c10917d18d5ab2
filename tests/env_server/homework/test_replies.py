"""Whatever comes out of the sandbox becomes feedback, and never an error of the judge's."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_client.homework.calling import as_json
from env_server.homework.cases.answers import Model, Outcome, Policy, Values
from env_server.homework.display import in_full
from env_server.homework.endings import LOADING, MARKER, explain_ending
from env_server.homework.replies import BadReply, read_reply
from env_server.sandbox import Ending, Reason
from tests.support.fuzzing import attempts, damaged_text, damaged_value

ANSWERS = [Values({0: 1.0}), Policy({0: [1]}), Model({(0, 0): [Outcome(1.0, 0, 1.0, False)]})]
TEXT = st.text("a \n\x1b\ud800", max_size=4)
SCALARS = st.sampled_from([None, True, 0, 1, 1.0, 10**400]) | st.floats() | TEXT


def containers(inner):
    entries = st.lists(inner, max_size=4)
    pairs = st.lists(st.tuples(st.just(0) | inner, inner), max_size=2)
    return entries | st.builds(dict, tuple=entries) | st.builds(dict, dict=pairs | entries)


@settings(max_examples=150)
@given(st.recursive(SCALARS, containers, max_leaves=10))
def test_any_value_is_refused_or_compared(value):
    try:
        returned = read_reply(json.dumps({"returned": value, "printed": ""})).returned
    except BadReply:
        return
    assert all((answer.difference(returned) or "").isprintable() for answer in ANSWERS)
    assert in_full(returned).replace("\n", "").isprintable()


def test_a_fuzzed_copy_of_a_correct_reply_is_refused_or_compared():
    outcomes = [Outcome(0.25, 3, 1.0, False), Outcome(0.75, 8, -1.0, True)]
    answers = [Values({3: 1.5, 8: 0.0}), Policy({3: [0, 1], 8: [1]}), Model({(3, 0): outcomes, (3, 1): outcomes})]
    verdicts = set()
    for rng in attempts(1000):
        answer = rng.choice(answers)
        line = json.dumps({"returned": as_json(damaged_value(rng, answer.example)), "printed": ""})
        if rng.random() < 0.3:
            line = damaged_text(rng, line, [*'[]{}",:-e', "NaN", '"dict"', '"tuple"'])
        try:
            returned = read_reply(line).returned
        except BadReply:
            verdicts.add("refused")
            continue
        difference = answer.difference(returned)
        verdicts.add("wrong" if difference else "right")
        assert (difference or "").isprintable(), line
        assert in_full(returned).replace("\n", "").isprintable(), line
    assert verdicts == {"refused", "wrong", "right"}


@pytest.mark.parametrize(
    "line",
    [
        "",
        "3",
        "[]",
        '{"returned": 1}',
        '{"returned": 1, "printed": 2}',
        '{"returned": {"dict": [[[], 1]]}, "printed": ""}',
        pytest.param("[" * 100_000, id="deep"),
        pytest.param('{"printed": "", "returned": ' + "[" * 20 + "]" * 20 + "}", id="nested"),
        pytest.param('{"printed": "", "returned": ' + "9" * 10_000 + "}", id="digits"),
        pytest.param('{"printed": "", "returned": "' + "a" * 300_000 + '"}', id="long"),
    ],
)
def test_a_malformed_line_is_refused(line):
    with pytest.raises(BadReply):
        read_reply(line)


@settings(max_examples=100)
@given(st.lists(st.sampled_from([MARKER, LOADING, "\n", " ", "\x1b[2J", "NotImplementedError", ", in ", "KeyError"])))
def test_any_output_is_explained_in_printable_text(pieces):
    summary, details, _ = explain_ending(Ending(Reason.CRASH, "It failed.", 1, 0, 0, "".join(pieces)))
    assert summary
    assert "".join([summary, *(detail.text.replace("\n", "") for detail in details)]).isprintable()
