"""A round's first run seals its rules and its worlds. Later edits of them have no effect, and are reported."""

from dataclasses import replace
from typing import Any

from env_server.contest.folder.contest import Contest
from env_server.contest.folder.settings import FILE
from env_server.contest.runs.listing import changed_since_seal
from env_server.contest.runs.secrecy import check_secrecy, mark_shown
from env_server.contest.runs.sources import WorldSource, edited_files, file_digest, source_of
from env_server.contest.state.rounds import Round
from env_server.contest.state.state import State
from env_server.contest.store.log import Change, Key, Kind
from env_server.contest.store.seals import Seal
from env_server.worlds.user_family import code_file
from mdp_core.errors import UserError
from mdp_core.formats.world_settings import names_in
from mdp_core.support.shell import command_line


def playable_source(contest: Contest, state: State, round_: Round) -> WorldSource:
    """The source of the round's worlds, if runs may be opened on them."""
    state.check_not_renamed(round_)
    check_secrecy(contest, state, round_)
    return source_of(contest, round_)


def seal_round(contest: Contest, state: State, round_: Round, source: WorldSource) -> Change:
    """Stores the seal, in the caller's transaction. Logging the returned change puts it in force."""
    seal = Seal(round_.rules.model_dump(mode="json"), source.signatures, file_digest(contest.folder, round_.rules))
    number = contest.store.seals.add(seal, source.archive())
    if round_.rules.practice:
        mark_shown(contest, round_.name, source.signatures, "practice", state.now)
    return state.change(Key(Kind.SEAL, round_.name), number)


def ignored_edits(contest: Contest, state: State) -> list[str]:
    """A sentence or two for each round that has begun or been changed, and that the folder now describes otherwise."""
    notices = state.lost_changes()
    for round_ in state.rounds.values():
        if not round_.seal:
            continue
        if not round_.in_settings:
            if not round_.rules.practice:
                notices.append(
                    f"The round {round_.name!r} has begun, but {FILE} no longer has it. Its results stay. "
                    f"Nobody can play it, or begin another scored round, until [rounds.{round_.name}] is back."
                )
        elif edits := edits_of(contest, round_):
            notices.append(f"The round {round_.name!r} has begun, so this has no effect: {'; '.join(edits)}.")
            if not round_.is_revealed:
                notices[-1] += f" Put it back, or {_how_to_change(contest, state, round_)}"
        if changed := _changed_files_of_functions(contest, round_):
            notices.append(
                f"The worlds of the round {round_.name!r} depend on {', '.join(changed)}, which has changed since it "
                f"began. No new run can open. Put it back, or {_how_to_change(contest, state, round_)}"
            )
    return notices


def _changed_files_of_functions(contest: Contest, round_: Round) -> list[str]:
    """A judged round has drawn all its worlds already, and a revealed one needs no more."""
    names = names_in(round_.rules.world)
    if (
        not round_.seal
        or round_.judged
        or round_.is_revealed
        or not round_.in_settings
        or not any(map(code_file, names))
    ):
        return []
    try:
        return changed_since_seal(contest.store.seals.archive(round_.seal) or b"", names, contest.folder)
    except (ValueError, KeyError):  # opening a run reports the damage
        return []


def _how_to_change(contest: Contest, state: State, round_: Round) -> str:
    rules = contest.settings.rules(round_.name)
    where = (contest.folder, "--round", round_.name)
    if not (round_.judged and rules.judging):
        return f"set all of the round's runs aside with: {command_line('env-server', 'contest', 'restart', *where)}"
    try:
        playable_source(contest, state, replace(round_, seal=None, rules=rules))
    except UserError as error:
        return f"correct it, since it cannot be applied as it is: {error}"
    is_judged_elsewhere = Key(Kind.COLLECTION, round_.name) not in state.values  # an autograder has sealed it
    command = ("autograder", *where, "autograder.zip") if is_judged_elsewhere else ("judge", *where)
    return f"apply it to everyone with: {command_line('env-server', 'contest', *command, '--new-rules')}"


def edits_of(contest: Contest, round_: Round) -> list[str]:
    """How the folder now differs from the round's seal."""
    written = contest.settings.rules(round_.name).model_dump(mode="json")
    edits = _differences(written, round_.rules.model_dump(mode="json"))
    for file in edited_files(contest.folder, round_.rules, round_.seal.file_digest) if round_.seal else []:
        edits.append(f"{file} has been edited, but the round keeps the world that it began with")
    return edits


def _differences(written: dict[str, Any], sealed: dict[str, Any], prefix: str = "") -> list[str]:
    differences = []
    for key in written | sealed:
        new = written.get(key)
        old = sealed.get(key)
        if isinstance(new, dict) and isinstance(old, dict):
            differences += _differences(new, old, f"{prefix}{key}.")
        elif new != old:
            differences.append(f"{prefix}{key} is {_shown(new)} in {FILE}, but stays {_shown(old)}")
    return differences


def _shown(value: object) -> str:
    if isinstance(value, dict):
        return "set"
    return "unset" if value is None else str(value).lower() if isinstance(value, bool) else repr(value)
