"""`env-server solve --watch`: the sweeps of value iteration or policy iteration as a page."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from env_server.evaluation.solving import true_solution
from env_server.watch.change_log import ArrayLog, ValueLog
from env_server.watch.page import Data, Page, build_page
from env_server.watch.scene import backed_up, check_fits_page, scene_of
from env_server.worlds import World, load_world
from mdp_core.errors import UserError, choices
from mdp_core.formats.snapshots import spread
from mdp_core.mdp import INDEX, MDP
from mdp_core.planners import textbook
from mdp_core.planners.bellman import action_values, rounding_of
from mdp_core.support.arrays import Floats, Ints

MAX_SWEEPS = 20_000
MAX_NUMBERS = 600_000  # sweeps shown × states × actions
SWEEPS_PER_STOP = 10  # in value iteration


class Sweep(NamedTuple):
    """What one sweep did to the values and the policy, which are changed in place."""

    caption: str
    delta: float
    """The largest change of a value."""
    is_stop: bool
    """Whether the player's larger step stops here."""


def watch_planning(
    world: World | str | Path = "grid-city", method: str = "policy-iteration", tolerance: float | None = None
) -> Page:
    """Starts from V = 0 and each state's first action. `tolerance` is the largest error left in a value."""
    world = world if isinstance(world, World) else load_world(world)
    if method not in METHODS:
        raise UserError(f"There is no method {method!r}. {choices(method, METHODS)}")
    check_fits_page(world)
    mdp = world.mdp
    truth = backed_up(mdp, true_solution(world).values)
    error = 10.0**-truth.decimals if tolerance is None else tolerance
    theta = error * (1 - mdp.discount if mdp.discount < 1 else 1 / world.max_steps)
    deltas = [sweep.delta for sweep, _, _ in islice(_sweeps(mdp, method, theta), MAX_SWEEPS + 2)]
    finished = len(deltas) <= MAX_SWEEPS + 1
    deltas = deltas[: MAX_SWEEPS + 1]
    shown = spread(len(deltas), max(MAX_NUMBERS // mdp.begin.size, 2))
    name = method.replace("-", " ")
    track, stops = _track(mdp, _sweeps(mdp, method, theta), shown, truth.decimals)
    changes = [float(f"{delta:.3g}") for delta in deltas[1:]]
    track |= {"name": name, "curve": {"dots": [[], []], "line": [list(range(1, len(deltas))), changes]}}
    notes = [] if finished else [f"It had not settled after {MAX_SWEEPS:,} sweeps, where this page ends."]
    if len(shown) < len(deltas):
        notes.append(f"{len(shown) - 1:,} of the {len(deltas) - 1:,} sweeps are shown.")
    data = {
        "scene": scene_of(world, mdp, truth),
        "tracks": [track],
        "timeline": {"x": shown.tolist(), "frames": [list(range(len(shown)))], "stops": stops, "length": len(changes)},
        "stopName": "one improvement" if method == "policy-iteration" else f"{SWEEPS_PER_STOP} sweeps",
        "notes": notes,
    }
    return build_page("watch", f"{name.capitalize()} solves {world.name}", data)


def _policy_iteration(mdp: MDP, values: Floats, policy: Ints, order: Ints, theta: float) -> Iterator[Sweep]:
    """The loop of `textbook.policy_iteration`, with a pause after each sweep."""
    number = 1
    while True:
        theta = max(theta, rounding_of(values))
        for _ in range(textbook.MAX_EVALUATION):
            delta = textbook.evaluation_sweep(mdp.rows, mdp.discount, values, policy, order, False)
            yield Sweep(f"evaluates policy {number}", delta, is_stop=False)
            if delta <= theta:
                break
        before = values.copy()
        stable = textbook.policy_improvement(mdp.rows, mdp.discount, values, policy, order, theta)
        caption = f"finds policy {number} stable" if stable else f"improves policy {number}"
        yield Sweep(caption, float(np.abs(values - before).max()), is_stop=True)
        if stable and delta <= theta:
            return
        number += not stable


def _value_iteration(mdp: MDP, values: Floats, policy: Ints, order: Ints, theta: float) -> Iterator[Sweep]:
    """The loop of `textbook.value_iteration`, with a pause after each sweep."""
    sweeps = 0
    while True:
        delta = textbook.value_sweep(mdp.rows, mdp.discount, values, policy, order, False)
        sweeps += 1
        yield Sweep("backs up each state's best action", delta, is_stop=sweeps % SWEEPS_PER_STOP == 0)
        if delta <= max(theta, rounding_of(values)):
            return


METHODS = {"policy-iteration": _policy_iteration, "value-iteration": _value_iteration}


def _sweeps(mdp: MDP, method: str, theta: float) -> Iterator[tuple[Sweep, Floats, Ints]]:
    """The start, and then each sweep, with the values and the policy that it leaves."""
    values = np.zeros(mdp.state_count)
    policy = mdp.offered.argmax(axis=1).astype(INDEX)
    order = np.flatnonzero(~mdp.terminal).astype(INDEX)
    yield Sweep("starts from V = 0", 0.0, is_stop=True), values, policy
    for sweep in METHODS[method](mdp, values, policy, order, theta):
        yield sweep, values, policy


def _track(
    mdp: MDP, sweeps: Iterator[tuple[Sweep, Floats, Ints]], shown: Ints, decimals: int
) -> tuple[Data, list[int]]:
    """The track, and the frames at which the larger step stops."""
    logs = {"values": ValueLog(decimals), "backups": ArrayLog(decimals), "policy": ArrayLog(0)}
    frames: dict[str, list[object]] = {"sweep": [], "caption": [], "delta": [], "changes": []}
    stops = {len(shown) - 1}
    last_policy = mdp.offered.argmax(axis=1)
    for number, (sweep, values, policy) in enumerate(islice(sweeps, int(shown[-1]) + 1)):
        frame = len(frames["sweep"])
        if sweep.is_stop:
            stops.add(frame)
        if number == shown[frame]:
            logs["values"].set_all(frame, values)
            logs["backups"].set_all(frame, action_values(mdp.rows, mdp.discount, values))
            logs["policy"].set_all(frame, policy.astype(float))
            frames["sweep"].append(number)
            frames["caption"].append(sweep.caption)
            frames["delta"].append(float(f"{sweep.delta:.3g}"))
            frames["changes"].append(int((policy != last_policy).sum()))
            last_policy = policy.astype(np.int64)
    entries = {name: log.entries for name, log in logs.items()}
    return {"frames": frames, "logs": entries, "hasValues": True, "hasQ": False}, sorted(stops)
