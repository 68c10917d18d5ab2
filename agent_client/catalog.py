"""The built-in agents by name. The table lives outside `agents`, which a user's own agent never loads."""

DEFAULT_AGENT = "adp"
DEFAULT_EPISODES = 500

BUILT_IN = {
    "adp": "agent_client.agents.adp:ADP",
    "optimistic-adp": "agent_client.agents.optimistic_adp:OptimisticADP",
    "passive-adp": "agent_client.agents.passive_adp:PassiveADP",
    "direct-utility": "agent_client.agents.direct_utility:DirectUtility",
    "monte-carlo": "agent_client.agents.monte_carlo:MonteCarlo",
    "q-learning": "agent_client.agents.q_learning:QLearning",
    "random": "agent_client.agents.uniform:Random",
    "human": "agent_client.agents.human:Human",
}
SLOW_TO_COMPILE = ("adp", "optimistic-adp")
"""Their constructors load compiled loops, which takes seconds the first time."""
