"""A contest's source of runs: Reset and Step, with tickets, rounds and a record of every step."""

from collections.abc import Awaitable, Callable
from concurrent.futures import Executor
from contextlib import AbstractContextManager, suppress
from urllib.parse import quote

from env_server.contest import clock
from env_server.contest.folder.contest import Contest
from env_server.contest.runs import replay
from env_server.contest.runs.opening import existing_run
from env_server.contest.server import jobs
from env_server.contest.server.gate import Gate, find_round, require_open
from env_server.contest.server.journal import Journal
from env_server.contest.server.loaded_runs import LoadedRun, LoadedRuns
from env_server.contest.server.stock import Stock
from env_server.contest.server.turns import Turns
from env_server.contest.server.worker import CANNOT_WRITE, Worker, one_process
from env_server.contest.state.rounds import Round
from env_server.contest.store.database import StoreError
from env_server.contest.store.steps import StoredStep
from env_server.logs import QuietLog
from env_server.server.run import Refusal, Run
from env_server.server.run_source import Caller, check_reset
from mdp_core.proto import environment_pb2 as pb
from mdp_core.protocol.ticket import PRACTICE


class ContestRuns:
    """A `RunSource`. With a thread as its executor, all of it runs in one process, as a test may want."""

    def __init__(self, contest: Contest, board_url: str, new_executor: Callable[[], Executor] = one_process) -> None:
        self._store = contest.store
        self._board_url = board_url
        self._log = QuietLog()
        self._gate = Gate(contest)
        self._turns = Turns()
        self._loaded = LoadedRuns(contest.store)
        self._worker = Worker(contest, new_executor)
        self.stock = Stock(self._worker)
        self._journal = Journal(contest.folder, self._loaded.forget)

    def warm_up(self) -> None:
        self._worker.warm_up()

    def close(self) -> None:
        self._worker.close()
        self._journal.close()

    async def tick(self) -> None:
        """Frees unused runs and processes, and notices an edit of the settings even while nobody calls."""
        self._loaded.forget_unused()
        self._worker.tick()
        with suppress(StoreError):  # the next request reports it
            self._gate.refresh()

    def attend(self, caller: Caller) -> AbstractContextManager[None]:
        return self._turns.call_of(self._gate.admit(caller).number)

    async def reset(self, caller: Caller, request: pb.ResetRequest) -> pb.ResetResponse:
        check_reset(request)
        if request.HasField("seed"):
            raise Refusal("INVALID_ARGUMENT", "A contest takes no seed: nobody may choose their luck.")
        round_name = request.round or PRACTICE
        if request.task_only:
            return await self._describe_task(caller, round_name)
        run_id = request.run_id or await self._open(caller, round_name, request.request_id)
        loaded = await self._find(caller, run_id)
        entrant = loaded.stored.entrant
        response = self._with_board(loaded.run.report(), entrant, loaded.stored.round_name)
        if request.run_id:
            await self._turns.run(entrant, self._add_history_and_score(response, loaded, request.history_from))
        return response

    async def step(self, caller: Caller, run_id: str, sequence: int, actions: bytes) -> bytes:
        loaded = await self._find(caller, run_id)
        run = loaded.run
        stored = loaded.stored
        if sequence == 0:
            raise Refusal("INVALID_ARGUMENT", f"A contest needs sequence numbers. The next is {run.sequence + 1}.")
        if run.repeats(sequence, actions):
            return run.step(sequence, actions)
        require_open(self._gate.state.rounds[stored.round_name], stored.entrant)
        reply = run.step(sequence, actions)
        simulator = run.simulator
        narrowed = replay.narrow(actions, simulator.masked.mdp.action_count)
        step = StoredStep(
            stored.number, sequence, narrowed, simulator.steps, simulator.episodes_played, loaded.last_used
        )
        if not await self._turns.take(stored.entrant, self._journal.append(step)):
            raise Refusal("RESOURCE_EXHAUSTED", CANNOT_WRITE)
        return reply

    async def _turn_in(self, caller: Caller, round_name: str) -> tuple[Round, int]:
        """Waits until the caller's entrant has nothing under way. Returns the round and that entrant."""
        while True:
            person = self._gate.admit(caller)
            round_ = find_round(self._gate.state, round_name)
            entrant = self._gate.state.enrolled.entrant_of(person, round_name).number
            if not self._turns.is_busy(entrant):
                return round_, entrant
            await self._turns.wait_for(entrant)

    def _require_entry(self, round_: Round, entrant: int) -> None:
        """A scored run can still be looked at, with its score, after its round has closed."""
        if round_.rules.practice or not round_.current_run(self._store, entrant):
            require_open(round_, entrant)

    async def _describe_task(self, caller: Caller, round_name: str) -> pb.ResetResponse:
        round_, entrant = await self._turn_in(caller, round_name)
        self._require_entry(round_, entrant)
        encoded = await self._turns.run(entrant, self._worker.do(jobs.describe_task, round_name))
        return self._with_board(pb.ResetResponse.FromString(encoded), entrant, round_name)

    async def _open(self, caller: Caller, round_name: str, request_id: str) -> str:
        round_, entrant = await self._turn_in(caller, round_name)
        self._require_entry(round_, entrant)
        if existing := existing_run(self._store, round_, entrant, request_id):
            return existing.id
        self._loaded.forget_round(entrant, round_name)  # the new run closes them, and they must take no step meanwhile
        self._log("%s plays %s", self._gate.state.enrolled.entrants[entrant].alias, round_name)
        opening = self._worker.do(jobs.open_and_load, entrant, round_name, request_id, self.stock.take(round_name))
        return await self._turns.run(entrant, self._keep(opening))

    async def _find(self, caller: Caller, run_id: str) -> LoadedRun:
        """The caller's run, once its entrant has nothing under way."""
        while True:
            person = self._gate.admit(caller)
            state = self._gate.state
            stored = self._loaded.stored(run_id)
            if stored is None or stored.entrant != state.enrolled.entrant_of(person, stored.round_name).number:
                raise Refusal("NOT_FOUND", "You have no such run. Open one with Reset.")  # the same for another's
            if self._turns.is_busy(stored.entrant):
                await self._turns.wait_for(stored.entrant)
            elif loaded := self._loaded.playable(state, stored):
                return loaded
            else:
                await self._turns.run(stored.entrant, self._keep(self._worker.do(jobs.load, run_id)))

    async def _keep(self, loading: Awaitable[Run]) -> str:
        run = await loading
        self._loaded.add(run)
        return run.id

    async def _add_history_and_score(self, response: pb.ResetResponse, loaded: LoadedRun, history_from: int) -> None:
        stored = loaded.stored
        round_ = self._gate.state.rounds[stored.round_name]
        if history_from:
            page, loaded.bookmark = await self._worker.do(jobs.history, stored.id, history_from, loaded.bookmark)
            response.history.ParseFromString(page)
        if loaded.run.simulator.finished or round_.phase(clock.now(), stored.entrant) == "closed":
            score = await self._worker.do(jobs.public_score, stored)
            if score is not None:
                response.score = score

    def _with_board(self, response: pb.ResetResponse, entrant: int, round_name: str) -> pb.ResetResponse:
        alias = self._gate.state.enrolled.entrants[entrant].alias
        response.alias = alias
        response.board_url = f"{self._board_url.rstrip('/')}/{quote(round_name)}#{quote(alias, safe='')}"
        return response
