"""Where a round's worlds come from: the seal once the round has begun, and until then the folder."""

import hashlib
import secrets
from collections.abc import Callable
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from env_server.contest.folder.contest import Contest
from env_server.contest.folder.settings import FILE, Rules
from env_server.contest.runs.listed_worlds import ListedWorld, pack_listed
from env_server.contest.runs.listing import open_listed, unpack_listed
from env_server.contest.runs.secret_worlds import SecretWorlds
from env_server.contest.state.rounds import Round
from env_server.simulation.lane_worlds import Announced, NotWorthScoring, draw_worlds
from env_server.simulation.masking import MaskedWorlds, mask_worlds, state_bound_for
from env_server.simulation.simulator import new_rng_states
from env_server.watch.debrief.legends import legend_of
from env_server.worlds import World
from env_server.worlds.agreement import Terms
from env_server.worlds.catalog import Spec, open_source
from env_server.worlds.changes import Changes
from env_server.worlds.used_files import digest_of
from env_server.worlds.user_family import code_file
from mdp_core.errors import UserError
from mdp_core.formats.world_settings import names_in

MAX_RUN_OUTCOMES = 1_000_000  # in all of a run's worlds
MAX_RUN_STEPS = 20_000_000  # lanes × episodes × max_steps, and also lanes × states × max_steps

NextSeed = Callable[[], int]


def fresh_seed() -> int:
    """From the system, so that no copy of the folder can repeat it."""
    return secrets.randbits(128)


class _Sample(NamedTuple):
    """What matters of a world that was drawn on trial."""

    name: str
    notes: tuple[str, ...]
    terms: Terms
    states: int
    outcomes: int

    @classmethod
    def of(cls, world: World) -> "_Sample":
        return cls(world.name, world.notes, Terms.of(world), world.mdp.state_count, len(world.mdp.successor))


class WorldSource:
    """Gives each run of a round its worlds. All runs have the same `Task`, which so tells nothing about a draw."""

    def __init__(self, round_name: str, rules: Rules, listed: list[ListedWorld]) -> None:
        self._round_name = round_name
        self._rules = rules
        self._listed = listed
        self._source = open_source([each.source for each in listed])
        self._changes = Changes.of(rules)

    @property
    def signatures(self) -> list[str]:
        """One for each world that different entrants would both meet."""
        return list(dict.fromkeys(signature for each in self._listed for signature in each.signatures))

    @property
    def notes(self) -> list[str]:
        """What was assumed in reading the worlds, and what was changed to make them agree."""
        notes = list(dict.fromkeys(note for sample in self._samples for note in sample.notes))
        terms = self._terms
        if changed := dict.fromkeys(sample.name for sample in self._samples if sample.terms != terms):
            notes.append(
                f"All lanes have {terms.action_count} actions, the discount {terms.discount:g} and at most "
                f"{terms.max_steps} steps, which changes {', '.join(changed)}."
            )
        return notes

    @property
    def is_stale(self) -> bool:
        return any(each.is_stale for each in self._listed)

    def archive(self) -> bytes:
        """What the seal must keep, so that the round no longer needs the folder's files."""
        return pack_listed(self._listed)

    @cached_property
    def digest(self) -> str:
        """Equal for two sources that draw alike, such as a round's before and after its seal."""
        return hashlib.sha256(self._rules.model_dump_json().encode() + self.archive()).hexdigest()

    @cached_property
    def most_lanes(self) -> int:
        """How many lanes one run can have, if each has the largest of the round's worlds."""
        outcomes = max(sample.outcomes for sample in self._samples)
        longest = max(self._rules.episodes, self._most_states) * self._terms.max_steps
        return min(MAX_RUN_OUTCOMES // outcomes, MAX_RUN_STEPS // longest)

    def check(self) -> None:
        """Refuses a round that is too large, or that has a world or a family which cannot be scored."""
        if self._rules.lanes > self.most_lanes:
            raise UserError(
                f"The round {self._round_name!r} is too large. Over all its lanes, a run can have {MAX_RUN_OUTCOMES:,} "
                f"outcomes, and {MAX_RUN_STEPS:,} for episodes × max_steps and for states × max_steps."
            )
        members = self._source.members
        self._draw_worlds(members, len(members), 0)

    def choose(self, count: int, next_seed: NextSeed) -> list[World]:
        """That many worlds, all worth scoring."""
        worlds = self._draw_worlds(self._source, count, next_seed())
        for each in self._listed:
            each.check_unchanged()
        return worlds

    def masked(self, worlds: list[World], seed: int) -> MaskedWorlds:
        """With the same `state_bound`, whichever of the round's worlds they are."""
        return mask_worlds(worlds, seed, bound=self._state_bound)

    def draw(self, lanes: int, next_seed: NextSeed = fresh_seed) -> SecretWorlds:
        """Worlds, labels and luck for one run. Equal seeds give an equal draw."""
        worlds = self.choose(lanes, next_seed)
        masked = self.masked(worlds, next_seed())
        legends = list(map(cache(legend_of), worlds))
        return SecretWorlds(masked, new_rng_states(lanes, next_seed()), legends)

    @cached_property
    def _samples(self) -> list[_Sample]:
        seeded = [
            (member, seed) for each in self._listed for member in each.source.members for seed in each.sample_seeds
        ]
        return [_Sample.of(member.draw(seed, self._changes, MAX_RUN_OUTCOMES)) for member, seed in seeded]

    @cached_property
    def _terms(self) -> Terms:
        return Terms.covering([sample.terms for sample in self._samples])

    @property
    def _most_states(self) -> int:
        return max(sample.states for sample in self._samples)

    @property
    def _state_bound(self) -> int:
        return state_bound_for(self._most_states)

    def _draw_worlds(self, spec: Spec, count: int, seed: int) -> list[World]:
        announced = Announced(self._terms, self._state_bound)
        try:
            return draw_worlds(spec, count, seed, self._changes, max_outcomes=MAX_RUN_OUTCOMES, announced=announced)
        except NotWorthScoring as error:
            raise UserError(
                f"The round {self._round_name!r} cannot be scored on {error.world_name}: the best policy barely "
                "beats playing at random or repeating one action."
            ) from None


def source_of(contest: Contest, round_: Round) -> WorldSource:
    """From the seal once the round has begun, and until then from the settings."""
    if _cached_source(contest, round_).is_stale:
        _sealed_source.cache_clear()
        _written_source.cache_clear()
    return _cached_source(contest, round_)


def _cached_source(contest: Contest, round_: Round) -> WorldSource:
    if round_.seal and (archive := contest.store.seals.archive(round_.seal)):
        return _sealed_source(contest.folder, round_.name, round_.rules, archive)
    return _written_source(contest.folder, round_.name, round_.rules, file_digest(contest.folder, round_.rules))


def file_digest(folder: Path, rules: Rules) -> str:
    """Of each name in the round's `world`, with commas between them. A name that is not a file has ""."""
    return ",".join(digest_of(folder / file) for file in _files(rules))


def edited_files(folder: Path, rules: Rules, sealed_digest: str) -> list[str]:
    """The round's files that differ from what `file_digest` once gave. A deleted one does not count."""
    pairs = zip(_files(rules), sealed_digest.split(","), strict=False)
    return list(dict.fromkeys(file for file, sealed in pairs if digest_of(folder / file) not in ("", sealed)))


def _files(rules: Rules) -> list[str]:
    return [code_file(name) or name for name in names_in(rules.world)]


@lru_cache(maxsize=8)
def _sealed_source(folder: Path, round_name: str, rules: Rules, archive: bytes) -> WorldSource:
    try:
        listed = unpack_listed(archive, names_in(rules.world), folder, MAX_RUN_OUTCOMES)
    except (ValueError, KeyError):
        raise UserError(f"The stored world of {round_name!r} is damaged. Go back to a backup.") from None
    return WorldSource(round_name, rules, listed)


@lru_cache(maxsize=8)
def _written_source(folder: Path, round_name: str, rules: Rules, _file_digest: str) -> WorldSource:
    try:
        listed = [open_listed(name, folder, MAX_RUN_OUTCOMES) for name in names_in(rules.world)]
    except UserError as error:
        raise UserError(f"{folder / FILE}: rounds.{round_name}.world: {error}") from None
    source = WorldSource(round_name, rules, listed)
    source.check()
    return source
