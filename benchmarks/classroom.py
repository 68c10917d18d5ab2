"""A whole class at once: the contest server beside a bare echo under the rehearsal's driver, both over TLS."""

import tempfile
from dataclasses import replace
from pathlib import Path

import click
import psutil

from benchmarks.report import Row, print_ratios, serving
from env_server.contest.crowd import drive
from env_server.contest.folder import Contest, create_contest
from env_server.contest.rehearsal import understudy
from mdp_core.terminal import print_table

SECONDS = 10


def memory(process: int) -> float:
    """In MB, with the worker and the board."""
    server = psutil.Process(process)
    return float(sum(p.memory_info().rss for p in (server, *server.children(recursive=True))) / 1e6)


def run() -> None:
    rows: list[Row] = []
    details = []
    for preset, entrants in (("lecture", 300), ("assignment", 300), ("lecture", 1000)):
        with tempfile.TemporaryDirectory() as scratch:
            create_contest(folder := Path(scratch, "contest"), preset, "127.0.0.1:50051", tls=True)
            with Contest(folder) as contest:
                with understudy(contest, "final", entrants) as copy:
                    ours, held = drive(copy.tickets, "final", SECONDS), memory(copy.process)
                lanes = contest.settings.rounds["final"].lanes
                with serving("benchmarks.peers.echo", "--lanes", lanes, "--tls", *contest.tls_files or ()) as (
                    address,
                    _,
                ):
                    tickets = [replace(t, address=address, certificate=contest.trusted) for t in copy.tickets]
                    bare = drive(tickets, "final", SECONDS)["messages_per_second"]
        work, rate = f"{preset}, {entrants:,} entrants", ours["messages_per_second"]
        rows.append((work, rate, "echo", bare, rate / bare, 0.5 if entrants == 300 else None))
        details.append((work, len(ours["errors"]), ours["opening_seconds"], ours["p99_ms"], held))
    print_ratios("A contest", "messages/s", rows)
    click.echo()
    print_table(("", "errors", "seconds to open all runs", "p99 round trip, ms", "memory, MB"), details, decimals=1)
