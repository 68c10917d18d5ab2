"""Why a server cannot be reached, from gRPC's account of the failure, and what to do about it."""

import os
import re

from agent_client.remote.channel import Target
from mdp_core.protocol.addresses import is_local, split_address

PROXY_VARIABLES = ("grpc_proxy", "https_proxy", "http_proxy")  # gRPC takes the first that is set


def tls_failed(cause: str) -> bool:
    return any(sign in cause for sign in ("SSL_ERROR", "verification", "not in peer certificate"))


def nothing_listens(cause: str) -> bool:
    return any(sign in cause for sign in ("refused", "resolving", "lookup", "No such file"))


def proxy_forbids(cause: str) -> bool:
    return "proxy returned response code 4" in cause


def explain_no_contact(target: Target, cause: str) -> str:
    """For a server that has never answered."""
    if tls_failed(cause):
        return (
            f"TLS failed with {target.address}: its certificate is not the trusted one, or it does not speak "
            f"TLS. ({cause})"
        )
    if advice := _proxy_advice(target.address):
        return f"Cannot reach {target.address}. {advice} ({cause})"
    if target.secret:
        advice = "Check your network, or ask your instructor whether the contest is up."
    else:
        advice = "Start one in another terminal with `env-server serve`, or practise offline with --local grid-city."
        if not (nothing_listens(cause) or target.tls):
            advice = f"If it uses TLS, add --tls or --ca FILE. {advice}"
    return f"No server answers at {target.address}. {advice}"


def explain_giving_up(target: Target, cause: str, waited: float) -> str:
    """For a server that has been silent for too long."""
    gave_up = f"Gave up on {target.address} after {waited:.0f} s."
    if advice := _proxy_advice(target.address):
        return f"{gave_up} {advice} Last error: {cause}"
    if "refused" in cause:
        return f"{gave_up} Its server has stopped, and has not come back."
    return f"{gave_up} Last error: {cause}"


def _proxy_advice(address: str) -> str:
    """Empty unless gRPC goes through a proxy to this address."""
    variable = next((name for name in PROXY_VARIABLES if name in os.environ), None)
    if variable is None or not os.environ[variable] or is_local(address):
        return ""
    host, _ = split_address(address)
    exempting = "no_grpc_proxy" if "no_grpc_proxy" in os.environ else "no_proxy"
    exempt = os.environ.get(exempting, "").lower().replace(",", " ").split()
    if host.lower().endswith(tuple(exempt)):
        return ""
    proxy = re.sub(r"[^/]*@", "", os.environ[variable])  # without its password
    return (
        f"The connection goes through the proxy {proxy}, which the variable {variable} names. To go round it, add "
        f"{host} to the variable {exempting}. Otherwise have the proxy allow this address, or use another network."
    )
