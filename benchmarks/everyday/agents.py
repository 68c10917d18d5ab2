"""The commands that play an agent and report on it. `score` and `watch` draw their luck afresh each time."""

from collections.abc import Iterator

from benchmarks.everyday.timing import Cost, agent_client, env_server


def agents(scale: int) -> Iterator[tuple[str, Cost]]:
    score = ("score", "--preset", "lecture", "--world", "mix", "--debrief", "debrief.html")
    yield "score --debrief, 16 worlds × 120 episodes", agent_client(*score, "--lanes", 16 * scale)
    watch = ("watch", "--no-open")
    yield "watch, 500 episodes", env_server(*watch, "noisy-sea", "--episodes", 500 * scale)
    yield "watch, 1,000 states", env_server(*watch, f"garnet:states={1000 * scale}", "--episodes", 50)
    yield "compare, 3 agents × 20 repeats × 200 episodes", env_server("compare", "--repeats", 20 * scale)


def suite(scale: int) -> Iterator[tuple[str, Cost]]:
    """The suite's runs are fixed, so it is the number of agents that grows."""
    learners = [f"q-learning:xi={0.98 - number / 100:.2f}" for number in range(scale)]
    yield "compare --suite --alone, one agent", env_server("compare", "--suite", "--alone", "--agent", *learners)
