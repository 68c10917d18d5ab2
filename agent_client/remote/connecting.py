"""`connect`: from an address, a local world or a ticket to an environment."""

import logging
import os
from contextlib import ExitStack
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Unpack

from agent_client.remote.channel import Target
from agent_client.remote.connection import PATIENCE, SILENCE, Connection
from agent_client.remote.environment import Environment
from agent_client.remote.local_server import LocalServer, WorldChanges
from mdp_core.errors import UserError
from mdp_core.formats.files import read_bytes, to_text
from mdp_core.protocol.addresses import DEFAULT_ADDRESS, split_address
from mdp_core.protocol.ticket import MAX_LENGTH, Ticket

ADDRESS_VARIABLE = "BLACKBOX_ADDRESS"
TICKET_VARIABLE = "BLACKBOX_TICKET"
MAX_CERTIFICATE_BYTES = 10_000_000
SHOWN_OF_A_TICKET = 20  # characters; more could hold its secret

log = logging.getLogger("agent_client")


def connect(
    address: str | None = None,
    *,
    local: str | Path | LocalServer | None = None,
    ticket: str | Path | None = None,
    round: str = "",
    seed: int | None = None,
    tls: bool = False,
    ca: str | Path | None = None,
    patience: float = PATIENCE,
    silence: float = SILENCE,
    encoding: str | None = None,
    **changes: Unpack[WorldChanges],
) -> Environment:
    """Connects to the server at `address`, to a private one for the world `local`, or to a ticket's contest.

    `seed` makes the luck repeatable, and a local server's labels too. `ca` is a PEM file to trust for TLS.
    A connection that is silent for `silence` seconds is replaced, and given up after `patience` seconds.
    `encoding` is that of the world's or the ticket's file. `changes`, such as `reward_noise`, are for a local world.
    """
    in_contest = ticket is not None or bool(round)
    if local is not None and (address or in_contest):
        raise UserError("Give a server or a local world, not both.")
    if in_contest and seed is not None:
        raise UserError("A contest takes no seed: nobody may choose their luck.")
    check_seed(seed)
    check_changes(changes, is_local=local is not None)
    with ExitStack() as on_failure:
        server = None
        if local is not None:
            options = {"encoding": encoding, **changes}
            server = local if isinstance(local, LocalServer) else LocalServer(local, seed, options)
            on_failure.callback(server.stop)
            address = server.wait_for_address()
        if in_contest:
            target = _contest_target(_read_ticket(ticket, encoding), address)
        else:
            target = Target(address or os.environ.get(ADDRESS_VARIABLE) or DEFAULT_ADDRESS, tls=tls)
        if ca is not None:
            target = replace(target, tls=True, certificate=_read_text(Path(ca), MAX_CERTIFICATE_BYTES))
        connection = Connection(target, patience, silence, log.warning, server.has_ended if server else lambda: False)
        environment = Environment(connection, round, seed, server)
        on_failure.pop_all()
    return environment


def check_seed(seed: object) -> None:
    if seed is not None and not (isinstance(seed, Integral) and 0 <= int(seed) < 2**64):
        raise UserError(f"A seed is a whole number from 0 to 2**64 - 1, not {seed!r}.")


def check_changes(changes: WorldChanges, is_local: bool) -> None:
    for name, value in changes.items():
        if name not in WorldChanges.__annotations__:
            raise TypeError(f"There is no option {name!r}.")
        if value is not None and not is_local:
            raise UserError(f"Only a local world's {name.replace('_', ' ')} can be set here. A server has its own.")


def _contest_target(ticket: Ticket, address: str | None) -> Target:
    """At another `address`, such as a tunnel's, the certificate must still be for the ticket's host."""
    server_name = split_address(ticket.address)[0] if address else None
    return Target(address or ticket.address, ticket.secret, ticket.tls, ticket.certificate, server_name)


def _read_ticket(ticket: str | Path | None, encoding: str | None) -> Ticket:
    """From the text itself, the file that it names, or the environment."""
    text = str(ticket or os.environ.get(TICKET_VARIABLE, ""))
    if not text:
        raise UserError(f"A contest needs your ticket: give --ticket, or set {TICKET_VARIABLE}.")
    if os.path.isfile(text):
        text = _read_text(Path(text), 2 * MAX_LENGTH, encoding)
        if text.count("bb1.") > 1:
            raise UserError("That file holds several tickets. Give a file with yours alone.")
    elif "bb1." not in text:
        shown = text if len(text) <= SHOWN_OF_A_TICKET else f"{text[:SHOWN_OF_A_TICKET]}…"
        raise UserError(f"There is no file {shown!r}. A ticket itself begins with 'bb1.', so copy all of it.")
    return Ticket.decode(text)


def _read_text(path: Path, limit: int, encoding: str | None = None) -> str:
    return to_text(path, read_bytes(path, limit), encoding)
