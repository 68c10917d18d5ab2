"""A whole class at once: the contest server beside a bare echo under the rehearsal's driver, both over TLS."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import click
import psutil

from benchmarks.report import Row, print_ratios, serving
from env_server import load_world
from env_server.contest.folder.contest import Contest
from env_server.contest.folder.creation import create_contest
from env_server.contest.rehearsal.crowd import drive
from env_server.contest.rehearsal.throwaway import throwaway_contest
from mdp_core.display.terminal import print_table

SECONDS = 10


def memory(process: int) -> float:
    """In MB, with the workers and the board. A library that they share counts once for each."""
    server = psutil.Process(process)
    return float(sum(p.memory_info().rss for p in (server, *server.children(recursive=True))) / 1e6)


@contextmanager
def sampling_memory(process: int) -> Iterator[list[float]]:
    """Yields a list, which gains a sample twice a second."""
    samples: list[float] = []
    done = threading.Event()

    def sample() -> None:
        while not done.wait(0.5):
            with suppress(psutil.NoSuchProcess):  # the worker's helper has just ended
                samples.append(memory(process))

    threading.Thread(target=sample, daemon=True).start()
    try:
        yield samples
    finally:
        done.set()


def run() -> None:
    rows: list[Row] = []
    details = []
    for preset, entrants in (("lecture", 300), ("assignment", 300), ("lecture", 1000)):
        with tempfile.TemporaryDirectory() as scratch:
            create_contest(folder := Path(scratch, "contest"), preset, "127.0.0.1:50051", tls=True)
            with Contest(folder) as contest:
                with (
                    throwaway_contest(contest, "final", entrants, just_started=True) as copy,
                    sampling_memory(copy.process) as samples,
                ):
                    early = drive(copy.tickets, "final", seconds=1)
                with throwaway_contest(contest, "final", entrants) as copy:
                    ours = drive(copy.tickets, "final", SECONDS)
                    held = memory(copy.process)
                    distant = drive(copy.tickets, "final", SECONDS, latency=0.05)
                rules = contest.settings.rounds["final"]
                longest = rules.episodes * load_world(str(rules.world)).max_steps
                minutes = (ours["opening_seconds"] + longest * entrants / distant["messages_per_second"]) / 60
                lanes = rules.lanes
                with serving("benchmarks.peers.echo", "--lanes", lanes, "--tls", *contest.tls_files or ()) as (
                    address,
                    _,
                ):
                    tickets = [replace(t, address=address, certificate=contest.trusted) for t in copy.tickets]
                    bare = drive(tickets, "final", SECONDS)["messages_per_second"]
        work, rate = f"{preset}, {entrants:,} entrants", ours["messages_per_second"]
        rows.append((work, rate, "echo", bare, rate / bare, 0.5 if entrants == 300 else None))
        errors = len(early["errors"] + ours["errors"] + distant["errors"])
        openings = (ours["opening_seconds"], early["opening_seconds"])
        details.append((work, errors, *openings, ours["p99_ms"], held, max(samples), minutes))
    print_ratios("A contest", "messages/s", rows)
    click.echo()
    header = ("", "errors", "seconds to open all runs", "on a server just started", "p99 round trip, ms")
    print_table((*header, "MB in play", "MB at most", "longest run at 50 ms, minutes"), details, decimals=1)
