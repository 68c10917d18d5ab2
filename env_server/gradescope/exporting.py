"""Takes a judged round out of its contest, so that Gradescope and `contest judge` apply one sealed test."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from env_server.contest.folder.contest import Contest
from env_server.contest.folder.outputs import Outputs
from env_server.contest.judging.secret_test import round_to_seal, seal_test
from env_server.contest.results.played import drawn_worlds
from env_server.contest.runs.sealing import edits_of
from env_server.contest.runs.secret_worlds import SecretWorlds
from env_server.contest.state.rounds import Round
from env_server.contest.state.state import State
from env_server.gradescope.archive import archive_bytes, is_autograder
from env_server.gradescope.carried_round import CarriedRound
from env_server.gradescope.drift import ACTION, rules_label
from env_server.homework.practice import draw_worlds, for_students
from env_server.homework.settings import HomeworkSettings
from mdp_core.errors import UserError


class Export(NamedTuple):
    """What the zip judges by."""

    settings: HomeworkSettings
    has_sealed: bool
    """Whether these rules were sealed just now."""
    earlier: Path | None
    """Where the autograder of that name is kept, if it had been edited or came from another contest."""


def export_round(contest: Contest, round_name: str, path: Path, minutes: float, new_rules: bool) -> Export:
    """One transaction, so that a zip that cannot be written seals nothing."""
    with contest.store.writing():
        state = State(contest)
        round_ = state.round(round_name)
        state.check_not_renamed(round_)
        if round_.seal and round_.in_settings and not (new_rules or round_.is_revealed) and edits_of(contest, round_):
            raise UserError(f"The zip would lack your edits of {round_name!r}. Add --new-rules, or put them back.")
        if unsealed := round_to_seal(contest, round_, new_rules):
            contest.record("seal", seal_test(contest, state, unsealed), round_name)
            round_ = State(contest).round(round_name)
        contest.record(ACTION, round_name=round_name, reason=rules_label(round_))
        content = archive_bytes(_carried(contest, round_, minutes))
        earlier = Outputs(contest.store, f"an autograder of {round_name!r}").write_version(path, content, is_autograder)
    return Export(round_.rules.homework, unsealed is not None, earlier)


def _carried(contest: Contest, round_: Round, minutes: float) -> CarriedRound:
    settings = round_.rules.homework
    draw = round_.require_judged().draw
    assert draw is not None
    key = contest.store.judging.draw(draw).key
    if "contest" not in settings.parts:
        return CarriedRound(settings, key, None, None, minutes)
    trial_seed = int.from_bytes(hashlib.sha256(f"trial {key}".encode()).digest()[:16])
    trial_worlds = SecretWorlds(*draw_worlds(for_students(settings), trial_seed, contest.folder), legends=[])
    return CarriedRound(settings, key, drawn_worlds(contest.store, draw), trial_worlds, minutes)
