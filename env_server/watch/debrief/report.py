"""Builds the debrief's page by replaying a run. It needs no store, so any scored run can have one."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from env_server.evaluation.unmask import unmask_steps
from env_server.simulation.masking import MaskedWorlds, mask_worlds
from env_server.simulation.scoring import Baselines, baselines, margin_to_show, replay_returns
from env_server.simulation.simulator import Simulator
from env_server.watch.debrief.legends import Legend, unmasked_world, with_own_actions
from env_server.watch.debrief.losses import losses_of
from env_server.watch.debrief.tally import TIE, Tally
from env_server.watch.page import Data, Page, build_page
from env_server.watch.recording import Budget, Labels, Played, record
from env_server.watch.scene import Truth, fits_page, picture_of, place_name
from env_server.worlds import World
from mdp_core.planners.bellman import action_values
from mdp_core.protocol.steps import INT, NO_ACTION, History
from mdp_core.support.arrays import Floats, Ints, Records

MISTAKES = 3  # for each world
LEAST_POINTS = 0.05
WORST_WORLDS = 3  # these can be replayed
REPLAY_BUDGET = Budget(steps=800, counts=8_000)
MAX_STATES_DRAWN = 20_000  # in all worlds together, the worst first


class PlayedRun(NamedTuple):
    """All that decides what happened in a run, finished or not."""

    masked: MaskedWorlds
    legends: Sequence[Legend]
    """One for each world, from `legend_of`."""
    rng_states: Ints
    """Each lane's first, as the Simulator was given them."""
    episodes: int
    actions: Iterable[Ints]
    """Pages shaped steps × lanes, such as `[ActionLog.actions]`."""


def debrief_page(run: PlayedRun, who: str, title: str) -> Page:
    """The page is headed "`who` scored 61.2", under `title`. Its `data` has `score`, `steps` and `played`."""
    pages = [page for page in run.actions if len(page)]
    simulator = Simulator(run.masked, run.rng_states, run.episodes)
    world_of_lane = simulator.lanes["world"].copy()
    tally = Tally(run.masked, world_of_lane)
    returns = replay_returns(simulator, pages, tally)
    marks = Baselines._make(by_world[world_of_lane] for by_world in baselines(run.masked))
    score, margin = marks.run_score(returns)
    losses = losses_of(simulator, tally, marks, returns)
    describer = _Describer(run, pages, tally, marks, returns.mean(axis=1))
    worlds = [
        describer.describe(lane, world_of_lane.item(lane)) | {"cause": losses.main_cause_by_lane[lane]}
        for lane in np.argsort(describer.scores, kind="stable").tolist()
    ]
    data = {
        "score": score,
        "margin": margin_to_show(margin),
        "steps": simulator.steps,
        "played": simulator.episodes_played,
        "episodes": run.episodes * len(worlds),
        "losses": {loss.name: loss.points for loss in (*losses.causes, *losses.corrections)},
        "worlds": worlds,
    }
    values = {
        "who": who,
        "heading": title,
        "run": data,
        "losses": losses.rounded(score),
        "worst": worlds[:WORST_WORLDS],
    }
    return build_page("debrief", f"{who} · {title}", data, **values)


class _Describer:
    """Describes lanes, the worst first, with pictures and replays for as long as the page has room."""

    def __init__(self, run: PlayedRun, pages: list[Ints], tally: Tally, marks: Baselines, means: Floats) -> None:
        self.scores = marks.scores(means)
        self._run = run
        self._pages = pages
        self._tally = tally
        self._marks = marks
        self._means = means
        self._next_values = tally.regret.optimal[-2]  # after an episode's first step
        self._q = action_values(run.masked.mdp.rows, run.masked.mdp.discount, self._next_values)
        self._states_drawn = 0
        self._replays = 0

    def describe(self, lane: int, w: int) -> Data:
        masked = self._run.masked
        legend = self._run.legends[w]
        world = with_own_actions(unmasked_world(masked, w, legend), legend)
        own = slice(*masked.first_state[w : w + 2])
        labels = Labels(masked.label[own], masked.true_action[w].argsort())
        truth = Truth(self._q[own][:, labels.actions], self._next_values[own])
        pairs = self._tally.pairs(lane)[:, labels.actions]
        optimal = self._marks.optimal.item(lane)
        blind = self._marks.blind.item(lane)
        points = pairs["loss"] * 100 / self._run.episodes / (optimal - blind)
        returns = {"yours": self._means.item(lane), "optimal": optimal, "blind": blind}
        described: Data = {
            "number": lane + 1,
            "score": round(max(self.scores.item(lane), 0.0), 1),
            "returns": {name: f"{value:z.{truth.decimals}f}".replace("-", "−") for name, value in returns.items()},
            "actions": [world.action_name(action) for action in masked.true_action[w].tolist()],
            "mistakes": _mistakes(world, truth, labels, pairs, points),
        }
        self._states_drawn += world.mdp.state_count
        if self._states_drawn <= MAX_STATES_DRAWN and fits_page(world):
            visits = pairs["tries"].sum(axis=1)
            described |= {"picture": picture_of(world, truth), "visits": visits.tolist(), "ids": labels.states.tolist()}
            if self._replays < WORST_WORLDS and visits.any():
                self._replays += 1
                played = Played("your agent", self._steps_of(lane, world, masked.true_action[w]))
                described["replay"] = record(world, truth, labels, [played], optimal, REPLAY_BUDGET)
        return described

    def _steps_of(self, lane: int, world: World, true_action: Ints) -> History:
        """A lane depends only on its own random numbers and actions, so it can be replayed alone."""
        actions = np.concatenate([page[:, lane] for page in self._pages])
        actions = true_action[actions[actions != NO_ACTION]].astype(INT)
        plain = mask_worlds([world], 0, plain_ids=True)
        alone = Simulator(plain, self._run.rng_states[lane : lane + 1], self._run.episodes)
        seen = alone.replay(actions.reshape(-1, 1)).seen
        return unmask_steps(plain, History._make(column[:, 0] for column in seen))


def _mistakes(world: World, truth: Truth, labels: Labels, pairs: Records, points: Floats) -> list[Data]:
    """The costliest pairs. `pairs` and `points` have the world's own order of actions."""
    carried_out = world.carried_out
    points = _by_action_carried_out(points, carried_out)
    times = _by_action_carried_out(pairs["mistakes"], carried_out)
    mistakes = []
    for pair in np.argsort(-points.ravel(), kind="stable")[:MISTAKES].tolist():
        state, action = divmod(pair, world.mdp.action_count)
        if points[state, action] >= LEAST_POINTS:
            q = truth.q[state]
            late = bool(np.isclose(q[action], q.max(), rtol=TIE, atol=0))  # it is wrong only near the step limit
            costliest = np.where(carried_out[state] == action, pairs[state]["worst"], 0).argmax()
            better = labels.actions.tolist().index(pairs[state, costliest]["better"]) if late else int(q.argmax())
            mistake = {
                "state": state,
                "place": place_name(world, state),
                "id": labels.states.item(state),
                "took": world.action_name(action),
                "better": world.action_name(carried_out.item(state, better)),
                "late": late,
                "times": int(times[state, action]),
                "points": round(points.item(state, action), 1),
            }
            mistakes.append(mistake)
    return mistakes


def _by_action_carried_out(amounts: Floats, carried_out: Ints) -> Floats:
    """Moves the amount of each action that its state does not offer to the one that stands in for it."""
    sums = np.zeros(amounts.shape)
    np.add.at(sums, (np.arange(len(amounts))[:, None], carried_out), amounts)
    return sums
