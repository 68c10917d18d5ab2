"""The limits on a run that `score` or `check` plays on a student's own machine. They lie above a contest's."""

from env_server.worlds.changes import Changes
from env_server.worlds.sources import Source
from mdp_core.errors import UserError

MAX_OUTCOMES = 10_000_000  # in all of a run's worlds
MAX_STEPS = 50_000_000  # lanes × episodes × max_steps, and also lanes × states × max_steps


def check_run_size(source: Source, lanes: int, episodes: int, changes: Changes) -> None:
    """Draws one world of each family, and counts every lane as the largest of them."""
    samples = [member.draw(0, changes, MAX_OUTCOMES) for member in source.members]
    outcomes = max(len(world.mdp.successor) for world in samples)
    states = max(world.mdp.state_count for world in samples)
    max_steps = max(world.max_steps for world in samples)
    if lanes * outcomes > MAX_OUTCOMES or lanes * max(episodes, states) * max_steps > MAX_STEPS:
        raise UserError(
            f"The run is too large. Over all its lanes, it can have {MAX_OUTCOMES:,} outcomes, and {MAX_STEPS:,} for "
            f"episodes × max_steps and for states × max_steps. Each of its {lanes:,} lanes has {outcomes:,} outcomes, "
            f"{episodes:,} episodes, {states:,} states and max_steps {max_steps:,}. Use fewer or smaller ones."
        )
