"""Which of a state's outcomes belongs to which hidden move, by Bayes' rule. `moves.py` describes the moves."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from mdp_core.support.arrays import Floats, Ints, Records
from mdp_core.support.jit import kernel

MOVES = 4
SETS = 2**MOVES  # a set of moves is a number whose bit j stands for move j
UNSEEN = MOVES  # the number of "an outcome that has not been seen yet"
MEMBERS = np.array([[moves >> j & 1 for j in range(MOVES)] for moves in range(SETS)], np.float64)
SET_SIZES = MEMBERS.sum(axis=1)

SHARED_TRIES = 100.0  # what the shared chances are worth for one state and action, in tries
BLOCKED_ODDS = 0.8  # of each further move that stays in the state
COINCIDENCE_ODDS = 0.15  # of each further move to any other outcome
FREE_CHANCE_COST = 2.1  # in log-likelihood, for each chance that an untypical state sets for itself

SEEN_OUTCOME = np.dtype([("count", "f8"), ("reward", "f8"), ("successor", "u4"), ("terminated", "?")], align=True)


def _assignments(seen: int) -> list[list[int]]:
    """Each way to give every seen outcome a move or more, as the set of moves of each outcome and of UNSEEN."""
    ways = (way for way in itertools.product([*range(seen), UNSEEN], repeat=MOVES) if set(way) >= set(range(seen)))
    return [[sum(1 << j for j in range(MOVES) if way[j] == k) for k in range(MOVES + 1)] for way in ways]


_BY_COUNT = [_assignments(seen) for seen in range(MOVES + 1)]
ASSIGNMENTS = np.concatenate(_BY_COUNT)
FIRST_ASSIGNMENT = np.cumsum([0, *map(len, _BY_COUNT)])
"""Those for k seen outcomes are the rows from FIRST_ASSIGNMENT[k] up to FIRST_ASSIGNMENT[k + 1]."""


class Belief(NamedTuple):
    """What one state's counts say about its moves."""

    typical: float
    """The probability that the state follows the shared chances."""
    outcomes: Records
    """Those that it has had, over all actions. Empty if there are too many for its moves."""
    places: Ints
    """For each action and outcome, the place of its count in the model, or -1."""
    evidence: Floats
    """For each action and outcome, its count, scaled so that no action counts for more than SHARED_TRIES."""
    posterior: Floats
    """For each outcome and UNSEEN, and each set of moves, the probability that exactly those moves lead to it."""


@kernel
def belief_about(
    s: int,
    begin: Ints,
    end: Ints,
    successor: Ints,
    counted: Records,
    tries: Floats,
    log_set_chances: Floats,
    typical_share: float,
) -> Belief:
    """Weighs every assignment of moves to outcomes, and one more hypothesis: that the state is untypical."""
    places = np.empty((tries.shape[1], MOVES), np.int64)
    evidence = np.zeros((tries.shape[1], MOVES))
    posterior = np.zeros((MOVES + 1, SETS))
    outcomes = np.empty(MOVES, SEEN_OUTCOME)
    seen = _pool_outcomes(s, begin, end, successor, counted, outcomes, places) if typical_share else 0
    if seen == 0:
        return Belief(0.0, outcomes[:0], places, evidence, posterior)

    # The log-odds of "this set of moves has this outcome", against chances that fit the counts exactly.
    log_odds = np.zeros((MOVES, SETS))
    for k in range(seen):
        further_move = math.log(BLOCKED_ODDS if outcomes[k]["successor"] == s else COINCIDENCE_ODDS)
        for moves in range(SETS):
            log_odds[k, moves] = further_move * (SET_SIZES[moves] - 1)
        for a in range(tries.shape[1]):
            if places[a, k] >= 0:
                count = counted[places[a, k]]["count"]
                evidence[a, k] = count * (SHARED_TRIES + 1) / (SHARED_TRIES + tries[s, a])
                log_frequency = math.log(count / tries[s, a])
                for moves in range(SETS):
                    log_ratio = log_set_chances[a, moves] - log_frequency
                    log_odds[k, moves] += evidence[a, k] * log_ratio + FREE_CHANCE_COST

    log_total = _weigh_assignments(seen, log_odds, posterior) - FREE_CHANCE_COST  # one chance is no choice
    odds = typical_share / (1 - typical_share) * math.exp(min(log_total, 50.0))
    return Belief(odds / (odds + 1), outcomes[:seen], places, evidence, posterior)


@kernel
def _pool_outcomes(
    s: int, begin: Ints, end: Ints, successor: Ints, counted: Records, outcomes: Records, places: Ints
) -> int:
    """Fills `outcomes` and `places`. Returns the number of outcomes, or 0 if there are more than MOVES."""
    seen = 0
    for a in range(len(places)):
        for k in range(MOVES):
            places[a, k] = -1
        for i in range(begin[s, a], end[s, a]):
            terminated = counted[i]["terminated"]
            k = 0
            while k < seen and (outcomes[k]["successor"] != successor[i] or outcomes[k]["terminated"] != terminated):
                k += 1
            if k == MOVES:
                return 0
            outcome = outcomes[k]
            if k == seen:
                outcome["successor"] = successor[i]
                outcome["terminated"] = terminated
                outcome["count"] = 0.0
                outcome["reward"] = 0.0
                seen += 1
            outcome["count"] += counted[i]["count"]
            outcome["reward"] += (counted[i]["reward"] - outcome["reward"]) * counted[i]["count"] / outcome["count"]
            places[a, k] = i
    return seen


@kernel
def _weigh_assignments(seen: int, log_odds: Floats, posterior: Floats) -> float:
    """Fills `posterior`, and returns the logarithm of the sum of all assignments' odds."""
    first = FIRST_ASSIGNMENT[seen]
    ways = FIRST_ASSIGNMENT[seen + 1] - first
    weights = np.zeros(ways)  # their logarithms at first
    largest = -np.inf  # it is divided out, so that the weights neither overflow nor all underflow
    for way in range(ways):
        for k in range(seen):
            weights[way] += log_odds[k, ASSIGNMENTS[first + way, k]]
        largest = max(largest, weights[way])
    total = 0.0
    for way in range(ways):
        weights[way] = math.exp(weights[way] - largest)
        total += weights[way]
    for way in range(ways):
        probability = weights[way] / total
        for k in range(MOVES + 1):
            posterior[k, ASSIGNMENTS[first + way, k]] += probability
    return largest + math.log(total)
