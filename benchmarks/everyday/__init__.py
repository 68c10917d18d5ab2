"""Everything else that users wait for, at the usual size and at ten times that."""

import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Callable, Iterator
from contextlib import chdir, suppress
from functools import partial
from pathlib import Path

import click
import psutil
import tomlkit

from agent_client import connect, play, train
from benchmarks.report import in_turns, print_ratios, serving
from benchmarks.worlds import field_map
from env_server import load_world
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
from env_server.worlds.table import write_world
from mdp_core.display.terminal import print_table

Cost = tuple[float, int | None]
"""Seconds, and for a command its peak memory in MB."""


def command(*arguments: object) -> Cost:
    began, peak = time.perf_counter(), 0
    with psutil.Popen(
        [sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.002)
    assert process.returncode == 0, arguments
    return time.perf_counter() - began, peak // 10**6


def call(work: Callable[[], object]) -> Cost:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began, None


env_server, agent_client = partial(command, "-m", "env_server"), partial(command, "-m", "agent_client")


def worlds(scale: int) -> Iterator[tuple[str, Cost]]:
    side = round((100_000 * scale) ** 0.5)
    Path("big.toml").write_text(f'slip = 0.2\nstep_reward = -0.04\nmap = """\n{field_map(side, seed=scale)}\n"""')
    yield "solve --json, grid of 100,000 states", env_server("solve", "big.toml", "--json")
    began = time.perf_counter()
    with serving("env_server", "serve", "big.toml", "--port", 0) as (address, process):
        ready = time.perf_counter() - began
        train("random", address, episodes=1, lanes=4096)
        yield "serve that grid", (ready, psutil.Process(process).memory_info().rss // 10**6)
        steps = [
            "--agent",
            "random",
            "--lanes",
            500 * min(scale, 2),
            "--episodes",
            max(1, scale // 2),
            "--trials",
            "trials.csv",
        ]
        agent_client("train", address, *steps)
    write_world(load_world(f"garnet:states={5000 * scale},branching=5,seed={scale}"), Path("big.csv"))
    yield "solve, table of 100,000 rows", env_server("solve", "big.csv")
    yield "passive, 100,000 steps", agent_client("passive", "trials.csv", "--discount", 0.99, "--json")
    yield "compare, 3 agents × 20 repeats × 200 episodes", env_server("compare", "--repeats", 20 * scale)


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


def run() -> None:
    starts = {"import grpc, numpy": ("-c", "import grpc, numpy")} | {
        m: ("-m", m, "--help") for m in ("env_server", "agent_client")
    }
    ms = in_turns({name: partial(lambda a: 1000 * command(*a)[0], arguments) for name, arguments in starts.items()}, 15)
    bar = ms.pop("import grpc, numpy")
    print_ratios(
        "Starting", "ms", [(f"{name} --help", t, "import grpc, numpy", bar, bar / t, 1) for name, t in ms.items()]
    )
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        list(worlds(1))  # so that nothing below waits for the compiler
        usual, large = (dict([*worlds(scale), *contests(scale)]) for scale in (1, 10))
    click.echo("\nEveryday work\n")
    rows = [(work, usual[work][0], large[work][0], large[work][1]) for work in usual]
    print_table(("work, at its usual size", "seconds", "at 10 times the size", "its peak MB"), rows, decimals=3)
