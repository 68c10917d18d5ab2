"""`contest judge` from beginning to end."""

import secrets
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from env_server.contest.folder.contest import Contest, sole_judge
from env_server.contest.judging.batch import Batch, unjudged
from env_server.contest.judging.intake import Intake, Order, take_in
from env_server.contest.judging.job import Confinement, probed_sandbox
from env_server.contest.judging.secret_test import homework_of, round_to_seal
from env_server.contest.results.gradebook import Gradebook, read_gradebook
from env_server.contest.store.judging import JudgementKey
from env_server.contest.store.log import Kind

NEED_JUDGING = (Kind.HAND_IN, Kind.SEAL, Kind.DROPPED, Kind.TICKET)  # changes that can leave code without a judgement


class Machines(NamedTuple):
    """Where programs run."""

    new_pool: Callable[[], AbstractContextManager[Executor]]
    is_local: bool = True
    secrets: tuple[Path, ...] = ()
    """What no program may reach, besides the contest's folder."""


class Judging(NamedTuple):
    """What `judge_round` did."""

    intake: Intake
    before: Gradebook
    """As it last was with all its code judged, so that an interruption hides no change of a score."""
    after: Gradebook
    programs_run: int
    failures: dict[JudgementKey, str]


def judge_round(
    contest: Contest, round_name: str, order: Order, machines: Machines, progress: Callable[[int, int], None]
) -> Judging:
    with sole_judge(contest.folder):
        before = read_gradebook(contest, round_name)
        rules = (round_to_seal(contest, before.round, order.new_rules) or before.round).rules
        hidden = tuple(path.resolve() for path in (contest.folder, *machines.secrets))
        confinement = Confinement(secrets.token_hex(8), rules.homework.packages, hidden)
        if machines.is_local and (order.download or order.again or order.new_rules or unjudged(before)):
            probed_sandbox(confinement)  # without a sandbox, nothing is sealed or taken
        before = _last_complete(contest, before)
        intake = take_in(contest, round_name, order)
        taken = read_gradebook(contest, round_name)
        keys = unjudged(taken)
        if not keys:
            return Judging(intake, before, taken, 0, {})
        homework = homework_of(contest, taken.round)
        with machines.new_pool() as pool:
            batch = Batch(contest.store, homework, confinement, pool)
            batch.run(keys, progress)
        after = read_gradebook(contest, round_name)
        return Judging(intake, before, after, len(keys) - len(batch.failures), batch.failures)


def _last_complete(contest: Contest, gradebook: Gradebook) -> Gradebook:
    """Goes back through the log while code waits to be judged, but not beyond the round's first judging."""
    name = gradebook.round.name
    events = contest.store.log.events()
    judgings = [event.number for event in events if (event.action, event.round_name) == ("judge", name)]
    causes = [event.number for event in events if any(change.key.kind in NEED_JUDGING for change in event.changes)]
    later = [number for number in causes if judgings and number > judgings[0]]
    while later and unjudged(gradebook):
        gradebook = read_gradebook(contest, name, before=later.pop())
    return gradebook
