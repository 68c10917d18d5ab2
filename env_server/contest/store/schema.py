"""The tables of the present format."""

FORMAT = 2

TABLES = {
    # An entrant is one person or one team. `team_round` is the round whose own list made the team, or ''.
    "entrants": """(
        number INTEGER PRIMARY KEY AUTOINCREMENT, alias TEXT NOT NULL UNIQUE, team TEXT,
        team_round TEXT NOT NULL DEFAULT '', UNIQUE (team, team_round))""",
    # `identity` is JSON: the columns by which course systems know the person. `entrant` is theirs alone.
    "people": """(
        number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, name TEXT NOT NULL, email TEXT NOT NULL,
        identity TEXT NOT NULL, entrant INTEGER NOT NULL, checksum INTEGER)""",
    # The hashes of erased people's tickets, by which `restore` finds those people in a backup.
    "erased_tickets": "(secret_hash TEXT PRIMARY KEY)",
    # The log. A server watches its last number to know when to look again. `changes` counts an event's changes.
    "events": """(
        number INTEGER PRIMARY KEY AUTOINCREMENT, at REAL NOT NULL, author TEXT NOT NULL, action TEXT NOT NULL,
        round TEXT NOT NULL, entrant INTEGER, reason TEXT NOT NULL, undoes INTEGER,
        changes INTEGER NOT NULL DEFAULT 0, checksum INTEGER)""",
    # What each event changed. `old` and `new` are JSON. The latest `new` of a (kind, round, subject) is in force.
    "changes": """(
        number INTEGER PRIMARY KEY, event INTEGER NOT NULL, kind TEXT NOT NULL, round TEXT NOT NULL,
        subject INTEGER NOT NULL, old TEXT NOT NULL, new TEXT NOT NULL, reason TEXT NOT NULL, checksum INTEGER)""",
    "unwritten_dates": "(event INTEGER PRIMARY KEY)",
    "outputs": "(purpose TEXT, digest TEXT, PRIMARY KEY (purpose, digest)) WITHOUT ROWID",
    # What a round's first run fixed. `rules` and `signatures` are JSON.
    "seals": """(
        number INTEGER PRIMARY KEY AUTOINCREMENT, rules TEXT NOT NULL, signatures TEXT NOT NULL,
        file_digest TEXT NOT NULL, archive BLOB, checksum INTEGER)""",
    # The fixed worlds that entrants may know. `how` is 'practice' or 'reveal'.
    "shown_worlds": "(signature TEXT PRIMARY KEY, round TEXT NOT NULL, how TEXT NOT NULL, at REAL NOT NULL)",
    # `replaced` is when a newer practice run closed this one, of which only the score then remains.
    "runs": """(
        number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, entrant INTEGER NOT NULL,
        round TEXT NOT NULL, attempt INTEGER NOT NULL, request_id TEXT NOT NULL, lanes INTEGER NOT NULL,
        episodes INTEGER NOT NULL, opened REAL NOT NULL, replaced REAL, UNIQUE (entrant, round, attempt))""",
    "run_worlds": "(run INTEGER PRIMARY KEY, archive BLOB NOT NULL)",
    # One row for each acknowledged request. `steps` and `played` (episodes) are the run's totals after it.
    "steps": """(
        run INTEGER, sequence INTEGER, actions BLOB NOT NULL, steps INTEGER NOT NULL, played INTEGER NOT NULL,
        at REAL NOT NULL, checksum INTEGER, PRIMARY KEY (run, sequence)) WITHOUT ROWID""",
    # A run's score if it ended after `sequence` requests. `summary` is JSON.
    "scores": "(run INTEGER PRIMARY KEY, sequence INTEGER NOT NULL, summary TEXT NOT NULL, checksum INTEGER)",
    "reference_scores": "(rules TEXT, agent TEXT, summary TEXT NOT NULL, PRIMARY KEY (rules, agent))",
    # A judged round's secret key and worlds. `worlds` identifies the rules that they were drawn under.
    "judging_draws": """(
        number INTEGER PRIMARY KEY AUTOINCREMENT, round TEXT NOT NULL, worlds TEXT NOT NULL,
        last_event INTEGER NOT NULL, key TEXT NOT NULL, archive BLOB NOT NULL)""",
    # Every submission that was taken. The log says which are in force. `details` is JSON.
    "hand_ins": """(
        number INTEGER PRIMARY KEY AUTOINCREMENT, entrant INTEGER NOT NULL, round TEXT NOT NULL, program TEXT,
        details TEXT NOT NULL)""",
    # `files` is a zip.
    "programs": "(digest TEXT PRIMARY KEY, files BLOB NOT NULL)",
    # `outcome` is the JSON that grades follow from, and `result` the compressed JSON of the feedback and the actions.
    "judgements": """(
        test TEXT, program TEXT, attempt INTEGER, outcome TEXT NOT NULL, checksum INTEGER NOT NULL,
        result BLOB NOT NULL, PRIMARY KEY (test, program, attempt))""",
}


def create_statements(*tables: str) -> list[str]:
    return [f"CREATE TABLE {table} {TABLES[table]}" for table in tables]
