"""The state machine of a round that is judged. A stand-in takes the place of the sandbox."""

from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, rule

from tests.env_server.contest.stateful.choices import PEOPLE, TEAMS, THEN
from tests.env_server.contest.stateful.judged_term import PARTS, JudgedTerm
from tests.env_server.contest.stateful.machine import AnyCourse
from tests.env_server.contest.stateful.model import FAMILY, Rules
from tests.support.archives import write_zip
from tests.support.course import downloaded_now

PASSED = st.sampled_from([*PARTS, " ".join(PARTS), "nothing"])


class JudgedCourse(AnyCourse):
    """One homework, and three people at the start."""

    rounds = ("exam",)

    def __init__(self, clock, monkeypatch):
        super().__init__(clock, monkeypatch, JudgedTerm)
        self.room.extra_rules = {"judging": {"parts": PARTS, "packages": []}}

    @initialize(team=TEAMS)
    def begin(self, team):
        self.term.tables = {"exam": Rules(FAMILY, lanes=2)}
        self.checked.edit_dates("exam", (None, self.term.now + 915))
        self.room.write_settings(self.term)
        self.room.serve()
        self.roster({"ada": team, "bob": team, "cy": None}, "", then="")
        self.backup()

    @invariant()
    def grades_are_the_models(self):
        self.wait(1)
        self.checked.check_all_grades()

    @rule(passed=st.dictionaries(PEOPLE, PASSED, min_size=1), then=THEN)
    def judge(self, passed, then):
        one_for_each_entrant = {self.term.entrant(who, "exam"): who for who in passed if who in self.term.active}
        file = self.room.new_path(".zip")
        download = {who: f"# {passed[who]}, from {who} in {file.stem}\n" for who in one_for_each_entrant.values()}
        if download:
            self.checked.crash_at = None  # which of the programs it had judged by then cannot be predicted
            write_zip(file, {f"{who}/my_agent.py": code for who, code in download.items()})
            self._in_round("judge", "exam", [download, "exam"], ["judge", downloaded_now(file)], then)

    @rule(round=st.just("exam"), steps=st.none())
    def everyone_plays(self, round, steps):
        self.judge({"ada": "estimate_model", "cy": "direct_utility"}, then="")
