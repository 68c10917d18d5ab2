"""`env-server solve`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from env_server.cli.common import label_options, load, world_options
from env_server.cli.watch import PAGE
from mdp_core.display import terminal
from mdp_core.display.commands import CSV, PICTURE, json_option
from mdp_core.errors import UserError

if TYPE_CHECKING:
    from env_server.evaluation.solving import Solved

PLANNERS = {"fast": "solve", "policy-iteration": "policy_iteration", "value-iteration": "value_iteration"}
STATES_SHOWN = 100


@click.command()
@click.argument("world")
@click.option("--planner", "--method", type=click.Choice(list(PLANNERS)), default="fast")
@click.option("--tolerance", type=float, help="The largest error allowed in a value.")
@click.option("--plot", type=PICTURE, help="Draw the values and policy (.png, .svg or .pdf).")
@click.option("--policy", type=CSV, help="Save the policy for a server with the same --seed or --plain-ids (.csv).")
@click.option("--watch", "page", type=PAGE, help="Save a page that steps through the sweeps (.html).")
@label_options
@world_options
@json_option
def solve(
    world: str,
    planner: str,
    tolerance: float | None,
    plot: Path | None,
    policy: Path | None,
    page: Path | None,
    seed: int | None,
    plain_ids: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Print WORLD's true values and best policy, with no step limit."""
    from env_server.evaluation.solving import solve_timed
    from mdp_core import planners
    from mdp_core.formats.saved_learners import write_policy

    if policy and seed is None and not plain_ids:
        raise UserError("A policy file needs the server's labels. Give the --seed or --plain-ids that you serve with.")
    solved = solve_timed(load(world, **given), getattr(planners, PLANNERS[planner]), tolerance)
    if policy:
        write_policy(policy, solved.policy_as_served(seed or 0, plain_ids))
    if plot:
        solved.plot(plot)
    if page:
        from env_server.watch.planning import watch_planning  # pages load SciPy

        method = "policy-iteration" if planner == "fast" else planner  # the fast planner is a variant of it
        watch_planning(solved.world, method, tolerance).save(page)
        terminal.note(f"Saved {page}")
    if as_json:
        terminal.print_json(solved.as_json())
    else:
        _print_solution(solved)


def _print_solution(solved: "Solved") -> None:
    from env_server.evaluation import drawing

    world = solved.world
    values = solved.solution.values
    if drawing.fits_terminal(world):
        click.echo("\n".join(drawing.text_map(world, solved.solution.policy, values)) + "\n")
    states = world.real_states[:STATES_SHOWN].tolist()
    columns = {
        "state": [world.state_name(state) for state in states],
        "best action": [solved.best_action(state) or "(terminal)" for state in states],
        "V": values[states].tolist(),
    }
    if (utilities := solved.utilities()) is not None:
        columns["U = R + γV"] = utilities[states].tolist()
    terminal.print_table(list(columns), zip(*columns.values(), strict=True))
    if left_out := len(world.real_states) - len(states):
        click.echo(f"… and {left_out:,} more states; --json has them all.")
    start_value = format(solved.start_value, terminal.number_format(values[states].tolist(), decimals=6))
    click.echo(
        f"\nStart value {start_value} at discount {world.mdp.discount:g}, with no step limit. "
        f"Planned in {solved.seconds * 1000:,.2f} ms."
    )
