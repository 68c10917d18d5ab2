"""Judges `ADPAgent` by the steps that it takes."""

from env_server.evaluation.agent_process import play
from env_server.homework.endings import explain_ending, usage_of
from env_server.homework.parts.adp_behaviour import faults
from env_server.homework.parts.adp_worlds import EPISODES, AdpRun
from env_server.homework.parts.recording import RecordingSimulator
from env_server.homework.results import Detail, PartResult
from env_server.homework.runner import Runner
from env_server.simulation.simulator import Simulator

PASSED = "It explores at the rate ε, ε decays by ξ, and it ends near the optimum."


def judge_adp_agent(runner: Runner, run: AdpRun) -> PartResult:
    most = runner.settings.parts["adp_agent"]
    simulator = RecordingSimulator(run.masked, run.luck, EPISODES)
    ending = play(runner.adp_job(run.settings, EPISODES), simulator, sandbox=runner.sandbox)
    usage = usage_of(ending)
    if not simulator.finished:
        summary, details, _ = explain_ending(ending)
        return PartResult.lost(most, summary, details, usage)
    trace = Simulator(run.masked, run.luck, EPISODES).replay(simulator.log.actions)
    if fault := next(faults(run, trace), None):
        details = [Detail(label="Likely mistake", text=fault.mistake)] if fault.mistake else []
        return PartResult.lost(most, fault.summary, details, usage)
    return PartResult.won(most, PASSED, usage)
