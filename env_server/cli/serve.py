"""`env-server serve`."""

import gc
from pathlib import Path
from typing import Any

import click

from env_server.cli.common import PORT, announce_and_wait, label_options, load, start_log, world_options
from env_server.server.limits import MAX_LANES, Limits
from mdp_core.display.commands import INPUT
from mdp_core.errors import UserError
from mdp_core.protocol.addresses import DEFAULT_HOST, DEFAULT_PORT


@click.command()
@click.argument("world", default="grid-city")
@click.option("--host", default=DEFAULT_HOST, help="0.0.0.0 lets other machines in. unix:PATH makes a Unix socket.")
@click.option("--port", type=PORT, default=DEFAULT_PORT, metavar="P", help="0 picks a free one.")
@label_options
@world_options
@click.option("--max-lanes", type=click.IntRange(1, MAX_LANES), default=Limits().lanes, help="Lanes in one run.")
@click.option("--max-total-lanes", type=click.IntRange(1), default=Limits().total_lanes, help="Lanes in all runs.")
@click.option("--max-runs", type=click.IntRange(1), default=Limits().runs, help="Runs kept.")
@click.option("--tls-cert", type=INPUT, help="Speak TLS, with this PEM certificate and its chain.")
@click.option("--tls-key", type=INPUT, help="The certificate's PEM key.")
def serve(
    world: str,
    host: str,
    port: int,
    seed: int | None,
    plain_ids: bool,
    max_lanes: int,
    max_total_lanes: int,
    max_runs: int,
    tls_cert: Path | None,
    tls_key: Path | None,
    **given: Any,
) -> None:
    """Serve WORLD (grid-city by default) until Ctrl-C."""
    gc.disable()  # what the libraries make is never garbage, and walking it would take a tenth of the start
    from env_server.server import listener

    gc.freeze()
    gc.enable()
    if (tls_cert is None) != (tls_key is None):
        raise UserError("TLS needs both --tls-cert and --tls-key.")
    tls = listener.Tls(tls_cert, tls_key) if tls_cert and tls_key else None
    limits = Limits(max_lanes, max_total_lanes, max_runs)
    truth = load(world, **given)
    start_log()
    with listener.serve(truth, host=host, port=port, seed=seed, plain_ids=plain_ids, limits=limits, tls=tls) as running:
        announce_and_wait(running.address)
