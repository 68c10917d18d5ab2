"""A contest's store: one connection, with its tables by subject."""

from env_server.contest.store.database import Database
from env_server.contest.store.judging import JudgingTables
from env_server.contest.store.log_tables import LogTables
from env_server.contest.store.outputs import OutputTable
from env_server.contest.store.people import PeopleTables
from env_server.contest.store.runs import RunTables
from env_server.contest.store.scores import ScoreTables
from env_server.contest.store.seals import SealTables
from env_server.contest.store.steps import StepTable
from env_server.contest.store.unwritten_dates import UnwrittenDates


class Store:
    """What the rest of the contest reads and writes. `reading` and `writing` make transactions."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.folder = database.path.parent
        self.reading = database.reading
        self.writing = database.writing
        self.close = database.close
        self.log = LogTables(database)
        self.people = PeopleTables(database)
        self.seals = SealTables(database)
        self.runs = RunTables(database)
        self.steps = StepTable(database)
        self.scores = ScoreTables(database)
        self.judging = JudgingTables(database)
        self.outputs = OutputTable(database)
        self.unwritten_dates = UnwrittenDates(database)
