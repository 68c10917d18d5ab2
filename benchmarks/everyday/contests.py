"""An instructor's work on a contest, from the class list to the debriefs."""

import tomllib
from collections.abc import Iterator
from pathlib import Path

import tomlkit

from agent_client import connect, play, train
from benchmarks.everyday.timing import Cost, call, env_server
from benchmarks.report import serving
from env_server.contest.admin.rounds import open_round
from env_server.contest.board.snapshot import take_snapshot
from env_server.contest.board.web import build_pages
from env_server.contest.folder.contest import Contest
from env_server.contest.folder.creation import create_contest
from env_server.contest.folder.settings import read_settings
from env_server.contest.people.class_list import read_roster
from env_server.contest.people.enrolment import enrol
from env_server.contest.people.tickets import IssuedTicket
from env_server.contest.runs import replay
from env_server.contest.runs.score import score_of
from env_server.contest.store.runs import StoredRun
from env_server.server.sockets import bind


def contests(scale: int) -> Iterator[tuple[str, Cost]]:
    with bind("127.0.0.1", 0) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    create_contest(folder := Path(f"contest-{scale}").resolve(), "lecture", address)
    settings = tomllib.loads((folder / "contest.toml").read_text())
    settings["references"] = []
    settings["rounds"]["practice"]["episodes"] *= scale
    (folder / "contest.toml").write_text(tomlkit.dumps(settings))
    Path("list.csv").write_text("id,name\n" + "".join(f"{n},Student {n}\n" for n in range(300 * scale)))
    with Contest(folder) as contest:
        issued: list[IssuedTicket] = []
        yield (
            "roster, 300 people",
            call(lambda: issued.extend(enrol(contest, read_roster(Path("list.csv")), folder / "t.csv").issued)),
        )
        open_round(contest, "final", 60)
        with serving("env_server", "contest", "serve", folder, "--board-port", 0):
            yield ("open a run of 16 worlds", call(lambda: connect(ticket=issued[0].ticket, round="final").close()))
            play("random", issued[0].ticket, "final")
            with connect(ticket=issued[1].ticket) as env:
                train("random", env)
                yield "read back a run of 16 × 120 episodes", call(lambda: list(env.run.history()))
        store = contest.store
        final, practice = store.runs.with_worlds()
        replay.load_run(store, practice.id)
        yield "reload that run after a restart", call(lambda: replay.load_run(store, practice.id))
        store.database.write("DELETE FROM scores")
        score_of(store, final, store.steps.last(final))
        yield "score that run", call(lambda: score_of(store, practice, store.steps.last(practice)))
        _copy_to_everyone(contest, final)
        yield "grades, 300 runs not yet scored", env_server("contest", "grades", folder, "grades.csv")
        contest.settings = read_settings(folder)
        build_pages(take_snapshot(contest))
        yield ("one update of the board, 300 entrants", call(lambda: build_pages(take_snapshot(contest))))
        if scale == 1:  # ten times as many would take longer than all the rest
            open_round(contest, "final", 1e-6)
            yield "reveal, 300 debriefs", env_server("contest", "reveal", folder, folder / "debriefs", "--yes")


def _copy_to_everyone(contest: Contest, run: StoredRun) -> None:
    store = contest.store
    steps = store.steps.between(run, 1, store.steps.count(run))
    with store.writing():
        for entrant in store.people.entrants():
            if entrant.number != run.entrant:
                copy = run._replace(id=f"{entrant.number:06}", entrant=entrant.number)
                number = store.runs.add(copy, store.runs.archive(run) or b"").number
                for first in range(0, len(steps), size := store.steps.most_at_once):
                    store.steps.add([step._replace(run=number) for step in steps[first : first + size]])
