"""Everything else that users wait for, at the usual size and at ten times that."""

import tempfile
from contextlib import chdir
from functools import partial

import click

from benchmarks.everyday.agents import agents, suite
from benchmarks.everyday.contests import contests
from benchmarks.everyday.large_worlds import large_worlds
from benchmarks.everyday.timing import Cost, agent_client, command, env_server
from benchmarks.report import in_turns, print_ratios
from mdp_core.display.terminal import print_table


def run() -> None:
    _time_help()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        _compile()
        usual = _time_all(scale=1)
        large = _time_all(scale=10)
    click.echo("\nEveryday work\n")
    rows = [(work, seconds, *large.get(work, (None, None))) for work, (seconds, _) in usual.items()]
    print_table(("work, at its usual size", "seconds", "at 10 times the size", "its peak MB"), rows, decimals=3)


def _compile() -> None:
    """Small jobs that need the same loops, so that no timing waits for the compiler."""
    list(large_worlds(1))
    agent_client("score", "--world", "mix", "--lanes", 7, "--episodes", 2, "--debrief", "debrief.html")
    env_server("watch", "--no-open", "--episodes", 2)
    env_server("compare", "--repeats", 2, "--episodes", 2)


def _time_all(scale: int) -> dict[str, Cost]:
    return dict([*large_worlds(scale), *agents(scale), *suite(scale), *contests(scale)])


def _time_help() -> None:
    starts = {"import grpc, numpy": ("-c", "import grpc, numpy")} | {
        m: ("-m", m, "--help") for m in ("env_server", "agent_client")
    }
    ms = in_turns({name: partial(lambda a: 1000 * command(*a)[0], arguments) for name, arguments in starts.items()}, 9)
    bar = ms.pop("import grpc, numpy")
    print_ratios(
        "Starting", "ms", [(f"{name} --help", t, "import grpc, numpy", bar, bar / t, 1) for name, t in ms.items()]
    )
