"""All that the public may know at one moment. The board's page and its JSON are both made from this."""

import math
from typing import Any

from env_server.contest.folder.contest import Contest
from env_server.contest.results.reference_agents import reference_lines
from env_server.contest.results.standings import Standing, read_standings, scored
from env_server.contest.state.rounds import Round
from env_server.contest.state.state import State
from env_server.contest.store.scores import Score
from env_server.simulation.scoring import margin_to_show


def take_snapshot(contest: Contest) -> dict[str, Any]:
    """However long the scoring takes, only runs that had ended when it began are shown."""
    store = contest.store
    with store.reading():
        state = State(contest)
        listed = [round_ for round_ in state.rounds.values() if round_.in_settings]
        unscored = [read_standings(store, state, round_, public=True) for round_ in listed]
    rounds = [
        _public_round(contest, round_, [scored(store, each) for each in standings], state.now)
        for round_, standings in zip(listed, unscored, strict=True)
    ]
    return {"title": contest.settings.title, "time": state.now, "featured": _featured(rounds), "rounds": rounds}


def _featured(rounds: list[dict[str, Any]]) -> str:
    """A scored round that is open, else the last to have closed, else the first of all."""
    begun = [shown for shown in rounds if not shown["practice"] and shown["phase"] != "waiting"]
    featured = max(begun, key=lambda shown: (shown["phase"] == "open", shown["closes"] or 0), default=rounds[0])
    return featured["round"]


def _public_round(contest: Contest, round_: Round, standings: list[Standing], now: float) -> dict[str, Any]:
    playing = [standing for standing in standings if standing.status == "playing"]
    playing.sort(key=lambda standing: standing.entrant.alias)  # never in the order of the class list
    closes = round_.deadline()
    return {
        "round": round_.name,
        "practice": round_.rules.practice,
        "judged": round_.judged is not None,
        "phase": round_.phase(now),
        "opens": round_.opens if 0 < round_.opens < math.inf else None,
        "closes": closes if closes < math.inf else None,
        "frozen": round_.is_frozen,
        "entrants": len(standings),
        "ranking": _ranking(standings),
        "playing": [{"alias": each.entrant.alias, "progress": round(each.progress, 3)} for each in playing],
        "references": [{"agent": agent} | _public(line) for agent, line in reference_lines(contest, round_).items()],
    }


def _ranking(standings: list[Standing]) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = [
        {"alias": standing.entrant.alias} | _public(standing.score)
        for standing in standings
        if standing.score and standing.has_played
    ]
    ranking: list[dict[str, Any]] = []
    for place, row in enumerate(sorted(rows, key=lambda row: (-row["score"], row["alias"])), 1):
        tied = ranking and ranking[-1]["score"] == row["score"]
        ranking.append({"rank": ranking[-1]["rank"] if tied else place} | row)
    return ranking


def _public(score: Score) -> dict[str, Any]:
    margin = margin_to_show(score.margin)
    return {
        "score": round(score.score, 1),
        "margin": None if margin is None else round(margin, 1),
        "curve": score.curve,
    }
