"""`agent-client train` and `agent-client play`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from agent_client.catalog import BUILT_IN, DEFAULT_AGENT, DEFAULT_EPISODES
from agent_client.cli.user_code import running_user_code
from agent_client.remote.local_server import shared_seed, starting_early
from mdp_core.display.change_options import CHANGES, change_options
from mdp_core.display.commands import CSV, INPUT, PICTURE, SEED, Amount, Output, json_option, options
from mdp_core.display.reading import encoding_option
from mdp_core.errors import UserError
from mdp_core.formats.specs import parse_options
from mdp_core.protocol.ticket import PRACTICE
from mdp_core.support.processes import exit_without_collecting

COUNT = click.IntRange(1, 2**32 - 1)
AGENT_HELP = f"{', '.join(BUILT_IN)}, file.py:Class or module:Class.  [default: {DEFAULT_AGENT}]"
RESUME_ADVICE = "No step is lost. When you are ready, run the same command, and the run goes on from where it stands."

agent_options = options(
    click.option("--agent", metavar="AGENT", help=AGENT_HELP),
    click.option("--set", "pairs", multiple=True, metavar="KEY=VALUE", help="A setting of the agent."),
    click.option("--seed", type=SEED, metavar="N", help="Make the randomness repeatable."),
)
connection_options = options(
    click.option("--ca", type=INPUT, help="Use TLS, trusting this PEM certificate."),
    click.option(
        "--patience", type=Amount(most=1e6), default=120.0, metavar="SECONDS", help="How long to keep reconnecting."
    ),
    encoding_option,
)
output_options = options(
    click.option("--returns", type=CSV, help="Save each episode's total reward (.csv)."),
    click.option("--plot", type=PICTURE, help="Save the learning curve (.png, .svg or .pdf)."),
    click.option("--trials", type=CSV, help="Save every step, for `passive` (.csv)."),
    click.option("--show-steps", type=click.IntRange(0), default=0, metavar="N", help="Print the first N steps."),
    click.option("--quiet", is_flag=True, help="Show no progress."),
    json_option,
)


@click.command()
@click.argument("address", required=False)
@click.option("--local", metavar="WORLD", help="Start a private server for this world instead.")
@change_options
@click.option("--episodes", type=COUNT, default=DEFAULT_EPISODES, metavar="N", help="Episodes for each lane.")
@click.option("--lanes", type=COUNT, default=1, metavar="L", help="Copies of the world, feeding one learner.")
@click.option("--repeats", type=COUNT, default=1, metavar="R", help="Copies of the world, each with its own learner.")
@agent_options
@click.option("--policy", type=INPUT, help="The policy that passive-adp or direct-utility follows.")
@click.option("--load", type=INPUT, help="Go on from a saved learner.")
@click.option("--greedy", is_flag=True, help="With --load: only follow what it learned.")
@click.option("--tls", is_flag=True, help="Use TLS, trusting the public authorities.")
@connection_options
@click.option(
    "--save", type=Output(".npz", ".csv"), multiple=True, help="Save the learner (.npz) or its policy (.csv)."
)
@click.option("--save-if-possible", type=Output(".npz"), hidden=True)  # for `env-server demo`, which takes any agent
@click.option("--snapshots", type=Output(".npz"), hidden=True)  # for `env-server watch`
@output_options
def train(
    address: str | None,
    local: str | None,
    episodes: int,
    lanes: int,
    repeats: int,
    agent: str | None,
    pairs: tuple[str, ...],
    seed: int | None,
    policy: Path | None,
    load: Path | None,
    greedy: bool,
    tls: bool,
    ca: Path | None,
    patience: float,
    encoding: str | None,
    save: tuple[Path, ...],
    save_if_possible: Path | None,
    **choices: Any,
) -> None:
    """Train an agent on the server at ADDRESS (127.0.0.1:50051 by default), which may be unix:PATH."""
    _check_where_to_train(address, local)
    connection: dict[str, Any] = {"tls": tls, "ca": ca, "patience": patience, "encoding": encoding}
    changes = {name: choices.pop(name) for name in CHANGES}
    settings = parse_options(pairs)
    if policy:
        settings["policy"] = policy
    # The server comes before the imports, so that both processes load their libraries at once.
    server = click.get_current_context().with_resource(starting_early(local, seed, {"encoding": encoding, **changes}))

    from agent_client.agent import implements
    from agent_client.cli.reporting import Outputs, play_and_report
    from agent_client.remote.connecting import connect
    from agent_client.training.factory import AgentFactory
    from agent_client.training.opening import open_training
    from agent_client.training.result import check_savable
    from agent_client.training.seeding import seeded_globals

    outputs = Outputs(**choices, save=list(save), local_seed=shared_seed() if server and seed is None else None)
    with running_user_code(outputs.as_json), seeded_globals(seed):
        factory = AgentFactory(agent, settings, load, greedy, encoding)
        if save:
            check_savable(factory.kind)
        if save_if_possible and implements(factory.kind, "knowledge"):
            outputs = replace(outputs, learner_for_demo=save_if_possible)
        if factory.name in BUILT_IN:
            exit_without_collecting()
        if server:
            factory.load_compiled_code()
        with connect(address, local=server, seed=seed, **connection, **changes) as env:
            report = play_and_report(open_training(env, factory, episodes, lanes, repeats, seed), outputs)
    outputs.print_json(report)


def _check_where_to_train(address: str | None, local: str | None) -> None:
    if local and local.startswith("--"):
        raise UserError(f"--local needs a world, such as grid-city, and not {local}.")
    if address and ":" not in address:
        raise UserError(f"An address is HOST:PORT, not {address[:80]!r}. A world is given as --local WORLD.")


@click.command()
@click.option("--ticket", metavar="T", help="Your ticket, or a file that holds it.  [default: $BLACKBOX_TICKET]")
@click.option("--round", "round_name", default=PRACTICE, metavar="R", help="The round to play.")
@click.option("--address", metavar="HOST:PORT", help="Use this address in place of the ticket's.")
@agent_options
@connection_options
@output_options
def play(
    ticket: str | None,
    round_name: str,
    address: str | None,
    agent: str | None,
    pairs: tuple[str, ...],
    seed: int | None,
    ca: Path | None,
    patience: float,
    encoding: str | None,
    **output_choices: Any,
) -> None:
    """Play a contest run, or resume one that was interrupted. It ends with the run's score."""
    from agent_client.cli.reporting import Outputs, play_and_report
    from agent_client.training.opening import entering_round

    outputs = Outputs(**output_choices)
    connection = {"address": address, "ca": ca, "patience": patience, "encoding": encoding}
    advice = "" if round_name in ("", PRACTICE) else RESUME_ADVICE
    with (
        running_user_code(outputs.as_json, advice),
        entering_round(agent, ticket, round_name, seed, parse_options(pairs), **connection) as training,
    ):
        report = play_and_report(training, outputs)
    report["alias"] = training.info.alias
    report["board"] = training.info.board_url
    report["already_played"] = training.already_played
    outputs.print_json(report)
