"""Opening a contest of any format. An older store is migrated first, and its begun rounds are sealed."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from env_server.contest import clock
from env_server.contest.admin.dates import write_planned_dates
from env_server.contest.folder.contest import Contest, author
from env_server.contest.folder.settings import Rules, read_settings
from env_server.contest.people.aliases import new_alias
from env_server.contest.runs.listed_worlds import ListedWorld, pack_listed, signature
from env_server.contest.runs.replay import stored_worlds
from env_server.contest.runs.sealing import playable_source, seal_round
from env_server.contest.runs.secrecy import known_signatures, mark_shown
from env_server.contest.runs.secret_worlds import SecretWorlds
from env_server.contest.runs.sources import file_digest, source_of
from env_server.contest.state.state import State
from env_server.contest.store.files import OldFormatError
from env_server.contest.store.format_1 import OLD_COPY, migrating
from env_server.contest.store.log import Change, Event, Key, Kind
from env_server.contest.store.runs import DamagedRunError, StoredRun
from env_server.contest.store.seals import Seal
from env_server.worlds.catalog import is_family
from env_server.worlds.sources import Member
from mdp_core.errors import UserError
from mdp_core.protocol.ticket import PRACTICE


def open_contest(folder: Path, notify: Callable[[str], None] = lambda text: None) -> Contest:
    """`notify` hears of a migration."""
    with ExitStack() as on_failure:
        contest = on_failure.enter_context(_in_present_format(folder, notify))
        write_planned_dates(contest)
        on_failure.pop_all()
    return contest


def _in_present_format(folder: Path, notify: Callable[[str], None]) -> Contest:
    with suppress(OldFormatError):
        return Contest(folder)
    settings = read_settings(folder)
    event = Event(clock.now(), author(), "migrate", reason="from store format 1")
    with migrating(folder, event, new_alias) as store:
        if store:
            _seal_begun_rounds(Contest(folder, settings, store))
    if store:
        notify(f"Migrated the store to format 2. The old one is kept as {folder / OLD_COPY}.")
    return Contest(folder)


def _seal_begun_rounds(contest: Contest) -> None:
    state = State(contest)
    runs: dict[str, list[StoredRun]] = defaultdict(list)
    for run in contest.store.runs.with_worlds():
        runs[run.round_name].append(run)
    revealed = {key.round_name: at for key, at in state.values.items() if key.kind == Kind.REVEALED}
    changes = []
    for round_name in dict.fromkeys([*runs, *revealed]):
        if round_name == PRACTICE:
            mark_shown(contest, PRACTICE, _fixed_signatures(contest, runs[PRACTICE]), "practice", state.now)
            continue
        kept = [run for run in runs[round_name] if Key(Kind.VOID, round_name, run.number) not in state.values]
        if kept:
            changes.append(_seal_from_runs(contest, round_name, kept))
        if round_name in revealed:
            signatures = _fixed_signatures(contest, runs[round_name])
            if not kept and round_name in state.rounds:
                signatures += known_signatures(contest, state.round(round_name))
                changes += _seal_from_settings(contest, state, round_name)
            mark_shown(contest, round_name, signatures, "reveal", revealed[round_name])
    if PRACTICE in runs and PRACTICE in state.rounds:
        changes += _seal_from_settings(contest, state, PRACTICE)
    contest.store.log.add_changes(state.last_event, changes)


def _seal_from_settings(contest: Contest, state: State, round_name: str) -> list[Change]:
    """Nothing, if the settings have a fault."""
    round_ = state.round(round_name)
    try:
        source = playable_source(contest, state, round_) if round_.rules.practice else source_of(contest, round_)
    except UserError:
        return []
    return [seal_round(contest, state, round_, source)]


def _seal_from_runs(contest: Contest, round_name: str, runs: list[StoredRun]) -> Change:
    """The size and any fixed world are those of the first run, since format 1 let the settings change later."""
    first = runs[0]
    is_written = round_name in contest.settings.rounds
    rules = contest.settings.rules(round_name).model_dump() if is_written else {"practice": False}
    rules |= {"lanes": first.lanes, "episodes": first.episodes}
    worlds = next(filter(None, (_readable_worlds(contest, run) for run in runs)), None)
    fixed = None
    if worlds and _has_one_world(worlds):
        is_one_of_a_family = first.lanes == 1 and (not is_written or is_family(str(rules["world"])))
        if not is_one_of_a_family:
            world = worlds.unmasked(0)
            fixed = ListedWorld(Member.fixed(world))
            played = {"discount": world.mdp.discount, "max_steps": world.max_steps}
            rules |= {key: value for key, value in played.items() if rules.get(key) is not None}
    digest = file_digest(contest.folder, Rules(**rules)) if is_written else ""
    seal = Seal(rules, fixed.signatures if fixed else [], digest)
    number = contest.store.seals.add(seal, pack_listed([fixed]) if fixed else None)
    return Change(Key(Kind.SEAL, round_name), None, number)


def _fixed_signatures(contest: Contest, runs: list[StoredRun]) -> list[str]:
    readable = filter(None, (_readable_worlds(contest, run) for run in runs))
    return sorted({signature(worlds.unmasked(0)) for worlds in readable if _has_one_world(worlds)})


def _has_one_world(worlds: SecretWorlds) -> bool:
    count = worlds.masked.world_count
    return all(signature(worlds.unmasked(w)) == signature(worlds.unmasked(0)) for w in range(1, min(count, 4)))


def _readable_worlds(contest: Contest, run: StoredRun) -> SecretWorlds | None:
    try:
        return stored_worlds(contest.store, run)
    except DamagedRunError:
        return None
