"""The one rule of secrecy: no scored run is played on a world that was, or can be, practised on or revealed."""

from typing import Literal

from env_server.contest.folder.contest import Contest
from env_server.contest.runs.listing import open_listed
from env_server.contest.runs.sources import MAX_RUN_OUTCOMES, source_of
from env_server.contest.state.rounds import Round
from env_server.contest.state.state import State
from env_server.contest.store.seals import ShownWorld
from env_server.homework.practice import SECRET_PRACTICE, for_students, is_public
from env_server.worlds.user_family import code_file
from mdp_core.errors import UserError
from mdp_core.formats.world_settings import names_in


def check_secrecy(contest: Contest, state: State, round_: Round) -> None:
    """Refuses a round whose play would break the rule, now or later."""
    signatures = round_.seal.signatures if round_.seal else source_of(contest, round_).signatures
    if round_.rules.judging:
        _check_practice_world(contest, round_, signatures)
    if not round_.rules.practice:
        for signature in signatures:
            if shown := state.shown_worlds.get(signature):
                raise UserError(_already_shown(round_, shown))
    if round_.seal or not signatures:
        return
    for other in rounds_sharing(contest, state, round_):
        practice, scored = (round_, other) if round_.rules.practice else (other, round_)
        if practice.rules.practice and not scored.rules.practice and not scored.is_revealed:
            raise UserError(
                f"The practice round {practice.name!r} would give away the world of the round {scored.name!r}. "
                f"Give {round_.name!r} another.{_about_functions(round_)}"
            )


def rounds_sharing(contest: Contest, state: State, round_: Round) -> list[Round]:
    """The other rounds that play one of this round's fixed worlds."""
    own = set(known_signatures(contest, round_))
    others = [other for other in state.rounds.values() if other.name != round_.name]
    return [other for other in others if own and own.intersection(known_signatures(contest, other))]


def mark_shown(
    contest: Contest, round_name: str, signatures: list[str], how: Literal["practice", "reveal"], at: float
) -> None:
    """Records for good that entrants may know these worlds."""
    for signature in signatures:
        contest.store.seals.add_shown_world(ShownWorld(signature, round_name, how, at))


def known_signatures(contest: Contest, round_: Round) -> list[str]:
    """Of the round's fixed worlds. A round whose world cannot be loaded has none."""
    if round_.seal:
        return round_.seal.signatures
    try:
        return source_of(contest, round_).signatures
    except UserError:  # such a round cannot begin, and is checked again when it can
        return []


def _check_practice_world(contest: Contest, round_: Round, signatures: list[str]) -> None:
    """A judged round's students must not practise on one of its secret worlds, under any name."""
    public = for_students(round_.rules.homework).world
    if not signatures or is_public(public):
        return
    try:
        practised = open_listed(str(public), contest.folder, MAX_RUN_OUTCOMES).signatures
    except UserError:  # the students may have a file that the folder lacks
        return
    if set(practised).intersection(signatures):
        raise UserError(SECRET_PRACTICE)


def _already_shown(round_: Round, shown: ShownWorld) -> str:
    how = "whose debriefs show it" if shown.how == "reveal" else "where practice runs give away its map"
    remedy = "Nobody can play it again." if round_.seal else "Give it another."
    return f"The round {round_.name!r} has the world of {shown.round_name!r}, {how}. {remedy}{_about_functions(round_)}"


def _about_functions(round_: Round) -> str:
    if not any(map(code_file, names_in(round_.rules.world))):
        return ""
    return " A function that repeats its worlds counts as those worlds: let it draw more from its rng."
