"""Gives each lane's agent its own copy of what the agents would share."""

from collections.abc import Sequence
from typing import Any

from agent_client.agent import Agent
from agent_client.training.sharing.places import Place, shared_places
from agent_client.training.sharing.tables import MAX_COPIED_MB, TableFinder
from agent_client.training.sharing.user_code import UserCode
from agent_client.training.sharing.values import Copies, Values


class Separation:
    """Shared variables hold one lane's values at a time. The first lane has the originals.

    A constant or a cache works as well in a copy, so no result depends on telling those from tables. What is too
    large to copy stays shared, and it is an error if its entries then change.
    """

    def __init__(self, agents: Sequence[Agent]) -> None:
        self._agents = agents
        self._code = UserCode(type(agents[0]), *vars(agents[0]).values())
        self._values = Values(self._code)
        self._finder = TableFinder(self._values, type(agents[0]).__name__)
        self._lane = 0
        self._steps = 0
        self._places: list[Place] = []
        self._by_lane: list[list[Any]] = []
        """Each lane's value for each place."""
        self._shared: set[int] = set()
        """The ids of the objects that are copied."""
        self._uncopied: set[int] = set()
        if len(agents) > 1 and self._code.classes:
            self._find_shared_places()
            self._find_shared_attributes()
            self._copy_for_lanes()

    def separated(self, agents: Sequence[Agent]) -> Sequence[Agent]:
        """What to call in place of `agents`, which are the lanes' own or pass their calls on to those."""
        return [InOwnLane(agent, self, lane) for lane, agent in enumerate(agents)] if self._places else agents

    def switch_to(self, lane: int) -> None:
        if lane == self._lane:
            return
        leaving = self._by_lane[self._lane]
        coming = self._by_lane[lane]
        self._lane = lane
        for number, place in enumerate(self._places):
            leaving[number] = place.get()
            if coming[number] is not leaving[number]:
                place.set(coming[number])

    def after_step(self, _step: object) -> None:
        """Lets watchers see the first lane's values. Raises UserError if a table could not be copied."""
        self.switch_to(0)
        self._steps += 1
        if self._steps.bit_count() == 1:  # each time that the count has doubled
            self._finder.look()

    def finish(self) -> str | None:
        """After the last step. Returns a note that names the tables which would have been shared, if any."""
        self.switch_to(0)
        self._finder.look()
        for number, place in enumerate(self._places):
            self._finder.compare_lanes(place.title, [values[number] for values in self._by_lane])
        return self._finder.note()

    def _find_shared_places(self) -> None:
        for place in shared_places(self._code):
            value = place.get()
            may_change = self._values.mutable_parts(value) or place.name in self._code.assigned
            if not (may_change and self._values.can_copy(value)):
                continue
            is_copied = self._admit(value)
            self._finder.watch(place.title, place.get, is_copied)
            if is_copied:
                self._places.append(place)

    def _find_shared_attributes(self) -> None:
        """Two agents may also hold one object that has no name elsewhere, such as a setting."""
        second_has = {id(part) for part in self._values.mutable_parts(vars(self._agents[1]))}
        for name, value in vars(self._agents[0]).items():
            unnamed = second_has - self._shared - self._uncopied
            common = [part for part in self._values.mutable_parts(value) if id(part) in unnamed]
            if common and not self._code.only_records_in(name) and self._values.can_copy(common):
                self._finder.watch(f"the object in self.{name}", common.copy, self._admit(common))

    def _admit(self, value: object) -> bool:
        """Decides whether the value is copied."""
        fits = self._values.size(value) * len(self._agents) <= MAX_COPIED_MB * 2**20
        (self._shared if fits else self._uncopied).update(map(id, self._values.mutable_parts(value)))
        return fits

    def _copy_for_lanes(self) -> None:
        originals = [place.get() for place in self._places]
        self._by_lane = [originals]
        for agent in self._agents[1:]:
            copies: Copies = {}  # one for the lane, so that what was one object stays one
            self._by_lane.append([self._values.copy(value, copies) for value in originals])
            if self._shared:
                self._values.replace_within(vars(agent), self._shared, copies)


class InOwnLane(Agent):
    """Passes each call on, with the shared variables holding the values of that agent's lane."""

    def __init__(self, agent: Agent, separation: Separation, lane: int) -> None:
        self.task = agent.task
        self._agent = agent
        self._switch_to = separation.switch_to
        self._lane = lane

    def actuate(self, state: int) -> int:
        self._switch_to(self._lane)
        return self._agent.actuate(state)

    def percept(self, state: int, action: int, reward: float, next_state: int, terminated: bool) -> None:
        self._switch_to(self._lane)
        self._agent.percept(state, action, reward, next_state, terminated)

    def policy_update(self) -> None:
        self._switch_to(self._lane)
        self._agent.policy_update()
