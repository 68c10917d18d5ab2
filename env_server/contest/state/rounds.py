"""One round as it stands: its rules, its deadlines, and which runs count."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from env_server.contest.folder.settings import Rules
from env_server.contest.state.judged import Judged
from env_server.contest.store.runs import StoredRun
from env_server.contest.store.seals import Seal
from env_server.contest.store.store import Store
from mdp_core.errors import UserError

Phase = Literal["waiting", "open", "closed"]


class Extension(NamedTuple):
    """A person's extra time. The later of its two deadlines holds."""

    seconds: float = 0.0
    """After the class's deadline, wherever that is moved."""
    until: float | None = None

    def deadline(self, class_closes: float) -> float:
        return max(class_closes + self.seconds, self.until or 0.0)


@dataclass(frozen=True)
class Round:
    """The settings' times, with the seal and the log's changes applied. A time that is not set is infinite."""

    name: str
    title: str | None
    rules: Rules
    seal: Seal | None
    """None until the round has begun."""
    in_settings: bool
    opens: float
    closes: float
    extensions: dict[int, list[Extension]]
    """Those of each entrant's members."""
    frozen_at: float
    revealed_at: float
    secret_until: float
    """When a reveal, of this round or of another, showed its worlds."""
    voided: frozenset[int]
    """The numbers of runs, as is `restarted_after`."""
    restarted_after: int
    judged: Judged | None = None
    """None in a live round."""

    def require_judged(self) -> Judged:
        if self.judged is None:
            raise UserError(
                f"The round {self.name!r} is played live, so it takes no submissions. A judged round has a table "
                "[rounds.NAME.judging], as `contest init --preset homework` writes it."
            )
        return self.judged

    def has_entered(self, store: Store, entrant: int) -> bool:
        """Whether the entrant has a run or a submission that counts."""
        return entrant in self.judged.hand_ins if self.judged else self.current_run(store, entrant) is not None

    @property
    def has_fixed_world(self) -> bool:
        """Whether it has begun on a world that each of its runs can meet."""
        return bool(self.seal and self.seal.signatures)

    @property
    def is_frozen(self) -> bool:
        return self.frozen_at < math.inf

    @property
    def is_revealed(self) -> bool:
        return self.revealed_at < math.inf

    def deadline(self, entrant: int | None = None) -> float:
        """An entrant's, or the class's. Nothing can move it past the moment when the worlds were shown."""
        extensions = self.extensions.get(entrant or 0, [])
        latest = max((extension.deadline(self.closes) for extension in extensions), default=self.closes)
        return min(latest, self.secret_until)

    @cached_property
    def last_deadline(self) -> float:
        return max(map(self.deadline, (None, *self.extensions)))

    def phase(self, now: float, entrant: int | None = None) -> Phase:
        if self.secret_until < math.inf or now >= self.deadline(entrant):
            return "closed"
        return "open" if now >= self.opens else "waiting"

    def is_set_aside(self, run_number: int) -> bool:
        return run_number in self.voided or run_number <= self.restarted_after

    def standing_runs(self, store: Store, entrant: int, most: int = -1, opened_by: float = math.inf) -> list[StoredRun]:
        """The entrant's runs that have not been set aside, the latest first. By default, all of them."""
        limit = most if most < 0 else most + len(self.voided)
        runs = store.runs.latest(entrant, self.name, limit, opened_by)
        standing = [run for run in runs if not self.is_set_aside(run.number)]
        return standing if most < 0 else standing[:most]

    def current_run(self, store: Store, entrant: int) -> StoredRun | None:
        """In practice, the latest run. In a scored round the first, so that undoing a void brings that run back."""
        runs = self.standing_runs(store, entrant, most=1 if self.rules.practice else -1)
        return runs[-1] if runs else None
