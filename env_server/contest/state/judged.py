"""What the log holds about a judged round."""

import hashlib
import json
from collections.abc import Sequence
from datetime import tzinfo
from typing import NamedTuple

from env_server.contest.store.seals import Seal

SCORING_RULES = ("floor", "full_mark", "practice_world")  # like the points, they change nothing that a program does


class Collection(NamedTuple):
    """When a round's latest download was made, and what is left over from its downloads."""

    at: float = 0.0
    unmatched: Sequence[Sequence[str]] = ()
    """For each submission that has no owner yet, the digests of its submitter and of any program."""


class Judged(NamedTuple):
    """A judged round's values in force."""

    hand_ins: dict[int, int]
    """The number of each entrant's submission."""
    collection: Collection
    draw: int | None
    """The number of its secret worlds and inputs. None until the first judging."""
    test: str
    """Names the conditions under which programs run. While it stays the same, so do their judgements."""
    zone: tzinfo | None
    """That of the deadline as it is written, which is taken for the course's."""


def name_of_test(seal: Seal | None, draw: int | None) -> str:
    if seal is None or draw is None:
        return ""
    judging = seal.rules["judging"]
    conditions = {key: value for key, value in judging.items() if key not in SCORING_RULES}
    conditions["parts"] = sorted(judging["parts"])
    described = json.dumps([draw, seal.rules["episodes"], conditions], sort_keys=True)
    return hashlib.sha256(described.encode()).hexdigest()
