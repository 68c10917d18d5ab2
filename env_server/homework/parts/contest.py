"""Judges `MyAgent`, or a run command, by its score on the contest's worlds."""

import math
from typing import NamedTuple, Self

from env_server.evaluation.agent_process import play
from env_server.homework.display import printable
from env_server.homework.endings import explain_ending, printed_details, usage_of
from env_server.homework.parts.recording import RecordingSimulator
from env_server.homework.results import Actions, ContestRun, Detail, PartResult
from env_server.homework.runner import Runner
from env_server.homework.settings import JudgingRules
from env_server.sandbox import Ending, Reason
from env_server.simulation.masking import MaskedWorlds
from env_server.simulation.scoring import Baselines, baselines, margin_to_show, replay_returns
from env_server.simulation.simulator import Simulator
from mdp_core.support.arrays import Ints

UNPLAYED = "Each episode that is left unplayed counts as the worst possible play."


class ContestWorlds(NamedTuple):
    """Masked worlds, each lane's luck, and the baselines that scores are measured from."""

    masked: MaskedWorlds
    luck: Ints
    baselines: Baselines

    @classmethod
    def of(cls, masked: MaskedWorlds, luck: Ints) -> Self:
        return cls(masked, luck, baselines(masked))


def judge_contest(runner: Runner, worlds: ContestWorlds, public: ContestWorlds | None) -> tuple[PartResult, ContestRun]:
    """`worlds` are secret if `public` ones are given. A crash is then shown as it recurs in those."""
    settings = runner.settings
    ending, simulator = _play(runner, worlds)
    actions = simulator.log.actions
    returns = replay_returns(Simulator(worlds.masked, worlds.luck, settings.episodes), [actions])
    score, margin_or_nan = worlds.baselines.run_score(returns)
    margin = None if math.isnan(margin_or_nan) else margin_or_nan
    points = settings.contest_points(score)
    summary = score_sentence(settings, score, margin)
    own_words = printed_details(ending) if simulator.finished else _failure_details(ending)
    details = []
    if not simulator.finished:
        total = len(worlds.luck) * settings.episodes
        summary = f"It stopped after {simulator.episodes_played:,} of {total:,} episodes. {summary}"
        details = [] if public is None else _secret_failure(runner, ending, public)
    if public is None:
        details += own_words
    if simulator.episodes_played > 0 and not simulator.finished:
        details.append(Detail(label="Note", text=UNPLAYED))
    part = PartResult(
        points=points,
        max_points=settings.parts["contest"],
        passed=simulator.finished and points > 0,
        summary=summary,
        details=tuple(details),
        usage=usage_of(ending),
    )
    run = ContestRun(
        score=score,
        margin=margin,
        finished=simulator.finished,
        actions=Actions.pack(actions),
        secret_details=() if public is None else tuple(own_words),
    )
    return part, run


def score_sentence(rules: JudgingRules, score: float, margin: float | None) -> str:
    """The end of the part's summary."""
    margin = margin_to_show(margin)
    shown = f"{score:.1f}" if margin is None else f"{score:.1f} ± {margin:.1f}"
    return f"It scored {shown}. Points begin above {rules.floor:g}, and are full from {rules.full_mark:g}."


def _play(runner: Runner, worlds: ContestWorlds) -> tuple[Ending, RecordingSimulator]:
    simulator = RecordingSimulator(worlds.masked, worlds.luck, runner.settings.episodes)
    return play(runner.contest_job(len(worlds.luck)), simulator, sandbox=runner.sandbox), simulator


def _failure_details(ending: Ending) -> list[Detail]:
    summary, details, _ = explain_ending(ending)
    return [Detail(label="Cause", text=printable(summary)), *details]


def _secret_failure(runner: Runner, ending: Ending, public: ContestWorlds) -> list[Detail]:
    """Quotes nothing of `ending` but a limit's fixed sentence: even an exit code is the agent's to choose."""
    if ending.reason not in (Reason.CRASH, Reason.FINISHED):
        return [Detail(label="Cause", text=ending.message)]
    again, simulator = _play(runner, public)
    if simulator.finished:
        text = "It crashed or exited in the secret worlds, but not in public ones. Its output waits for the reveal."
        return [Detail(label="Cause", text=text)]
    return [*_failure_details(again), Detail(label="Note", text="This output is from a second try, in public worlds.")]
