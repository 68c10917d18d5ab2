"""After the reveal: a debrief for each entrant, from their stored run."""

import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from env_server.contest.folder.contest import Contest
from env_server.contest.folder.outputs import INDEX, Outputs
from env_server.contest.results.gradebook import Result, read_gradebook
from env_server.contest.results.played import replayable
from env_server.contest.results.standings import Standing
from env_server.contest.state.rounds import Round
from env_server.contest.store.people import StoredPerson
from env_server.contest.store.runs import DamagedRunError
from env_server.watch.debrief.report import debrief_page
from mdp_core.formats.tables import table_bytes


class Debriefs(NamedTuple):
    """How many pages were written, and who has none because their run is damaged."""

    pages: int
    damaged: list[StoredPerson]


def debrief_outputs(contest: Contest, round_name: str) -> Outputs:
    return Outputs(contest.store, f"a part of the debriefs of {round_name!r}")


def write_debriefs(contest: Contest, round_name: str, folder: Path, progress: Callable[[int, int], None]) -> Debriefs:
    """Writes the pages and `index.csv`, which says whose each is."""
    outputs = debrief_outputs(contest, round_name)
    outputs.prepare_folder(folder)
    by_entrant: dict[int, list[Result]] = defaultdict(list)
    gradebook = read_gradebook(contest, round_name)
    for result in gradebook.results:
        if result.standing.run or result.standing.has_played:
            by_entrant[result.standing.entrant.number].append(result)
    index = []
    damaged = []
    for done, results in enumerate(by_entrant.values(), 1):
        standing = results[0].standing
        people = [result.person for result in results]
        if page := _page(contest, gradebook.round, standing):
            file, content = page
            outputs.write({folder / file: content})
            index += [(person.id, person.name, person.email, standing.entrant.alias, file) for person in people]
        else:
            damaged += people
        progress(done, len(by_entrant))
    outputs.write({folder / INDEX: table_bytes(("id", "name", "email", "alias", "file"), index)})
    return Debriefs(len({row[-1] for row in index}), damaged)


def _page(contest: Contest, round_: Round, standing: Standing) -> tuple[str, bytes] | None:
    """The file's name and content, or None if the run cannot be replayed."""
    alias = standing.entrant.alias
    try:
        stored = replayable(contest.store, round_, standing)
        if stored is None:
            return None
        page = debrief_page(stored.run, alias, f"{contest.settings.title} · {round_.name}")
    except DamagedRunError:
        return None
    if (page.data["steps"], page.data["played"]) != (stored.steps, stored.played):
        return None
    file = f"{re.sub(r'[^a-z0-9]+', '-', alias.lower()).strip('-') or 'entrant'}-{stored.name}.html"
    return file, page.html.encode(errors="replace")
