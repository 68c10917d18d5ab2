"""Recorded trials, and what `passive` makes of them."""

import pytest
from pytest import approx

from agent_client.passive import learn_passively
from agent_client.trials import read_trials
from mdp_core.errors import UserError
from mdp_core.formats.notes import InputNote
from tests.support.helpers import agent_client, write

TRIALS = "trial,state,action,reward,next_state,truncated\n"


def passive(rows, *options, **expected):
    return agent_client(
        "passive", write("trials.csv", TRIALS + rows.replace(" ", "\n")), *options, "--json", **expected
    )


def test_a_truncated_trial_is_not_learned_as_a_terminated_one():
    learned = passive("1,s,a,1,s, 1,s,a,1,s, 1,s,a,1,s,true", "--discount", 0.9)
    assert (learned["values"]["s"], learned["direct_values"]["s"]) == approx((10, 10))


def test_several_actions_in_a_state_are_evaluated_as_their_observed_mix():
    learned = passive("1,s,a,4,t, 2,s,b,0,t, 3,s,b,0,t, 4,s,b,0,t,")
    assert (learned["values"]["s"], learned["utilities"]) == (1, {})


def test_interleaved_trials_are_sorted_out():
    assert passive("1,s,a,1,u, 2,s,a,1,u, 1,u,a,2,t, 2,u,a,4,t,")["direct_values"] == {"s": 4, "u": 3, "t": 0}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,s,a,1,u, 1,v,a,1,t,", "line 3: this step starts in 'v'"),
        ("1,s,a,1,u,yes 1,u,a,1,t,no", "line 2: the trial is marked as truncated"),
        ("1,s,a,1,s,yes", "state 's' is unbounded"),
    ],
)
def test_faulty_trials_are_explained(rows, message):
    assert message in passive(rows, fails=True)


def pond(headings, *rows):
    """The value at discount 0.9 of a state that pays 1 and leads to itself, with these further columns."""
    text = f"episode,state,action,reward,next_state,{headings}\n" + "".join(f"1,s,a,1,s,{row}\n" for row in rows)
    return learn_passively(read_trials(write("trials.csv", text)), 0.9)["values"]["s"]


ENDLESS = 10
ENDS_HALF_THE_TIME = 1 / (1 - 0.45)


@pytest.mark.parametrize(
    ("headings", "first", "last", "value"),
    [
        ("done", "false", "false", ENDLESS),
        ("Done?", "0", "1", ENDS_HALF_THE_TIME),
        ("is_terminal", "no", "", ENDLESS),
        ("terminated", "", "", ENDS_HALF_THE_TIME),
        ("done,truncated", "0,0", "1,1", ENDLESS),
        ("terminated,truncated", "0,0", "0,0", ENDLESS),
        ("terminated,truncated", "0,0", "1,1", ENDS_HALF_THE_TIME),
        ("terminated,truncated,done", "0,0,0", "0,1,1", ENDLESS),
        ("truncated", "yes", "yes", ENDLESS),
        ("notes,total_reward,q,step,seed", "hm,1,0.5,0,7", "yes,2,0.7,1,7", ENDS_HALF_THE_TIME),
    ],
)
def test_each_way_to_mark_an_ending_is_read(headings, first, last, value):
    assert pond(headings, first, last) == approx(value)


@pytest.mark.parametrize(
    ("headings", "first", "last", "message"),
    [
        ("done", "true", "true", "line 2: the trial is marked as done here, but goes on"),
        ("terminated,done", "0,0", "1,0", "line 3: the trial is marked as terminated, but not as done"),
        ("outcome", "running", "timed out", "'outcome' is not read.*column truncated"),
        ("info", "{}", "{'TimeLimit.truncated': True}", "'info' is not read.*column truncated"),
        ("mask", "1", "1", "'mask' is not read.*column truncated"),
        ("Subject ID", "A", "B", "'Subject ID' is not read.*its own number"),
        ("gameOver", "0", "0", "'gameOver' is not read.*name it terminated"),
        ("won", "no", "no", "'won' is not read"),
        ("cost", "3", "4", "'cost' is not read"),
        ("gamma", "0.5", "0.5", "--discount"),
        ("weight", "2", "2", "'weight' is not read"),
        ("run", "a", "b", "'run' is not read.*changes within a trial"),
        ("step", "4", "4", "line 3: this trial already has this step, on line 2"),
    ],
)
def test_a_column_that_could_change_the_result_stops_the_reading(headings, first, last, message):
    with pytest.raises(UserError, match=message):
        pond(headings, first, last)


def test_a_step_column_puts_sorted_rows_back_in_order():
    text = "trial,t,state,action,reward,next_state\n1,10,a,go,5,end\n1,9,a,go,1,a\n"
    assert read_trials(write("t.csv", text)).trials == [[(0, 0, 1, 0, False), (0, 0, 5, 1, True)]]


@pytest.mark.parametrize(
    ("rows", "both"),
    [
        ("1,a,Right,0,b, 1,b,Ｒｉｇｈｔ,1,c,", "'Ｒｉｇｈｔ' looks like another spelling of 'Right'"),
        ("1,a,go,0,end, 2,A,go,1,end,", "'A' looks like another spelling of 'a'"),
        ("t1,a,go,0,b, T1,b,go,1,c,", "'T1' looks like another spelling of 't1'"),
    ],
)
def test_two_spellings_of_a_name_are_both_shown(rows, both):
    assert both in passive(rows, fails=True)


@pytest.mark.parametrize(
    "text",
    [
        "episode,obs,action,reward,next_obs,done\n1,a,go,2,b,0",
        "episode_id,observations,actions,rewards,next_observations,terminals,timeouts\n1,a,go,2,b,0,1",
    ],
)
def test_the_headings_of_loggers_are_read(text):
    assert read_trials(write("t.csv", text)) == (["a", "b"], ["go"], [[(0, 0, 2, 1, False)]])


def test_state_comes_before_obs():
    with pytest.warns(InputNote, match="'obs', 'next_obs'"):
        trials = read_trials(write("t.csv", "trial,obs,state,action,reward,next_obs,next_state\n1,o1,a,go,2,o2,b"))
    assert trials.states == ["a", "b"]
