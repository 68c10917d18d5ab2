"""Tables as people, Windows and spreadsheets save them: the same result, or a message with the cause."""

import csv
import io
import re
import zipfile

import numpy as np
import openpyxl
import pytest
from pytest import approx

from env_server import load_world, serve
from mdp_core.errors import UserError
from mdp_core.formats.notes import InputNote
from tests.support.helpers import HEADER, Bare, env_server, table_world, write

CLEAN = (
    HEADER
    + """start,,Zoë’s home,1,,
Zoë’s home,fly,"depot, east",0.8,1250.5,true
Zoë’s home,fly,Zoë’s home,0.2,-0.04,false
Zoë’s home,wait,Zoë’s home,1,-0.04,false
"""
)
VALUE = (0.8 * 1250.5 - 0.2 * 0.04) / (1 - 0.2 * 0.99)


def rewritten(separator=",", change=lambda row: row):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(map(change, csv.reader(io.StringIO(CLEAN))))
    return text.getvalue()


def commas(row):
    return [cell.replace(".", ",") for cell in row]


VARIANTS = {
    "semicolons": rewritten(";"),
    "tabs": rewritten("\t"),
    "decimal commas": rewritten(";", commas),
    "quoted decimal commas": rewritten(",", commas),
    "old mac lines": CLEAN.replace("\n", "\r"),
    "reordered with a note column": rewritten(",", lambda row: ["note", *reversed(row)]),
    "empty first and last columns": rewritten(",", lambda row: ["", *row, "", ""]),
    "title and empty rows": "My world, spring;\n\n,,,\n" + CLEAN.replace("\n", "\n,,,,,\n"),
    "excel's hint": "sep=;\n" + rewritten(";"),
    "headings and words in capitals": CLEAN.replace(HEADER, "State, Action ,Next State,PROBABILITY,Reward,Terminated\n")
    .replace("true", "TRUE")
    .replace("start", "Start"),
    "german words": rewritten(";", commas).replace("true", "WAHR").replace("false", "FALSCH"),
    "percent and fraction": CLEAN.replace("0.8", "80%").replace("0.2", "1/5"),
    "grouped thousands": CLEAN.replace("1250.5", '"1,250.50"'),
    "german thousands": rewritten(";", commas).replace("1250,5", "1.250,50"),
    "typographic minus": CLEAN.replace("-0.04", "–0.04"),
    "header repeated": CLEAN.replace("Zoë’s home,wait", HEADER + "Zoë’s home,wait"),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("variant", VARIANTS)
def test_a_saved_table_gives_the_same_result(variant, encoding):
    solved = env_server("solve", write("world.csv", VARIANTS[variant], encoding), "--json")
    assert solved["values"] == approx({"Zoë’s home": VALUE, "depot, east": 0})
    assert solved["policy"] == {"Zoë’s home": "fly"}


def test_a_workbook_gives_the_same_result():
    book = openpyxl.Workbook()
    book.active.append(["Notes only"])
    sheet = book.create_sheet()
    for row in csv.reader(io.StringIO(CLEAN)):
        sheet.append(
            [float(c) if re.fullmatch(r"[-\d.]+", c) else {"true": True, "false": False}.get(c, c) for c in row]
        )
    book.save("world.xlsx")
    assert env_server("solve", "world.xlsx", "--json")["start_value"] == approx(VALUE)


@pytest.mark.parametrize(
    "chances", [("0.33",) * 3, ("33%",) * 3, ("0.667", "0.167", "0.167"), ("0.5", "0.17", "0.17", "0.17")]
)
def test_rounded_probabilities_are_scaled(chances):
    assert table_world(" ".join(f"s,a,t,{p},1,yes" for p in chances)).mdp.probability.sum() == approx(1)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("s,a,t,0.8,1,yes s,a,u,0.1,1,yes", "line 2: the probabilities of state 's', action 'a' sum to 0.9,"),
        ("s,a,t,0.8,1,yes s,a,u,0.15,1,yes", "sum to 0.95"),
        ("s,a,t,1/3,1,yes s,a,u,1/3,1,yes", "sum to 0.66"),
        ("s,a,t,1,1,yes s,a,t,1,1,yes", "sum to 2"),
        ("s,a,t,80,1,yes", "line 2: the probability 80 is not between"),
        ("s,a,t,1,1,yes s,b,hom,1,1,no", "line 3: the next_state 'hom' has no rows"),
        ("s,a,t,1,,yes", "line 2: the reward is empty"),
        ("s,,t,1,1,yes", "line 2: the action is empty"),
        ("s,a,t,03-Jan,1,yes", "line 2: the probability '03-Jan' is not a number"),
        ("s,a,t,1,nan,yes", "the reward 'nan' is not a number"),
        ("s,a,t,1,1e999,yes", "too large"),
        ("s,a,t,1,1,maybe", "'maybe' is neither true nor false"),
        ('s,a,t,1,"1,250",yes', "could be 1250 or a decimal fraction"),
        ("s,a,t,1,0,5,yes", "line 2: more cells than the header"),
        ('s,a,"t,1,1,yes s,b,t,1,1,yes s,c,t,1,1,yes', "line 2: .*closing quote"),
        ("start,,nowhere,1,, s,a,t,1,1,yes", "line 2: episodes start in 'nowhere'"),
        ("start,,s,0.5,, s,a,t,1,1,yes", "the start rows sum to 0.5"),
        ("start,,s,1,5, s,a,t,1,1,yes", "line 2: a start row cannot pay"),
        ("start,,S,1,, s,a,t,1,1,yes", "start in 'S'.*Did you mean 's'"),
        ("s,#NAME?,t,1,1,yes", "line 2: the action is a spreadsheet's error"),
        ("", "no rows"),
    ],
)
def test_a_faulty_table_names_the_file_the_line_and_the_cause(rows, message):
    with pytest.raises(UserError, match=f"world.csv.*{message}"):
        table_world(rows)


def test_a_missing_column_is_named():
    assert "column(s) reward" in env_server(
        "solve", write("w.csv", "state,action,next_state,probability\ns,a,t,1"), fails=True
    )


def test_without_the_terminated_column_states_with_no_rows_are_terminal_and_listed():
    world = load_world(write("w.csv", "state,action,next_state,probability,reward\nb,go,a,1,1\na,go,end,1,2\n"))
    assert (world.solve().values[0], world.start[0]) == (approx(1 + 0.99 * 2), 1)
    assert world.notes == ("Terminal, because they have no rows: end",)


def test_a_state_may_be_called_start():
    assert table_world("start,go,t,1,3,yes").solve().values[0] == 3


def test_served_tables_keep_their_numbers_their_noise_and_their_stand_in_actions():
    rows = "start,,70,0.25,, start,,5,0.75,, 5,0,9,0.5,1,yes 5,0,9,0.5,3,yes 70,2,9,1,8,yes 70,1,9,1,-8,yes"
    with serve(table_world(rows), port=0, plain_ids=True) as server:
        client = Bare(server.address)
        run = client.reset(lanes=4000, seed=1)
        rewards, starts = np.array(client.step(run, 1, [0] * 4000).rewards), np.array(run.current_states)
    assert np.mean(starts == 70) == approx(0.25, abs=0.03)
    assert (set(rewards[starts == 70]), set(rewards[starts == 5])) == ({8}, {1, 3})


def test_a_composed_accent_and_a_combining_one_are_the_same_letter():
    assert table_world("café,go,cafe\u0301,1,1,").state_names == ["café"]


@pytest.mark.parametrize(
    ("name", "other", "shown"),
    [
        ("Left", "left", "left"),
        ("Left", "Ｌｅｆｔ", "Ｌｅｆｔ"),
        ("Left", "Le\u200bft", "Le\\u200bft"),
        ("Left", "Left\ufe0f", "Left\\ufe0f"),
        ("go left", "go\u00a0left", "go\\xa0left"),
        ("(1;2)", "(1; 2)", "(1; 2)"),
        ("7", "7.0", "7.0"),
        ("left", "left.", "left."),
    ],
)
@pytest.mark.parametrize("rows", ["s,{},s,1,0,\ns,{},s,1,1,", "{},a,end,1,0,yes\n{},a,end,1,1,yes"])
def test_two_spellings_of_a_name_are_both_shown(name, other, shown, rows):
    with pytest.raises(UserError, match=f"line 3: .*{re.escape(shown)}' looks like .* '{re.escape(name)}'"):
        load_world(write("w.csv", HEADER + rows.format(name, other)))


def lane(heading, *cells):
    """Two steps that pay -1 each, with one more column."""
    rows = "state,action,next_state,probability,{},reward\nlane,walk,gate,1,{},-1\ngate,walk,gate,1,{},-1\n"
    return load_world(write("w.csv", rows.format(heading, *cells))).solve().values[0]


@pytest.mark.parametrize("heading", ["is_terminal", "isDone", "Terminal?"])
def test_other_headings_for_terminated_are_read(heading):
    assert lane(heading, "true", "true") == -1


@pytest.mark.parametrize(
    ("heading", "cells", "remedy"),
    [
        ("ends_episode", "xx", "name it terminated"),
        ("aus", ("no", "yes"), "name it terminated"),
        ("", ("true", "false"), "name it terminated"),
        ("Cost", "23", "into the reward"),
        ("reward2", "23", "into the reward"),
        ("discount", ("0.5", "0.5"), "--discount"),
        ("max_steps", "99", "--max-steps"),
        ("is_start", "01", "the state 'start'"),
    ],
)
def test_an_unused_column_that_could_change_the_result_stops_the_reading(heading, cells, remedy):
    with pytest.raises(UserError, match=f"{heading}.* is not read.*{remedy}"):
        lane(heading, *cells)


@pytest.mark.parametrize(
    ("heading", "cells"),
    [("Notes", ("yes", "no")), ("reward comment", "ab"), ("last updated", "12"), ("", "01"), ("cost", ("", ""))],
)
def test_a_harmless_column_passes_in_silence(heading, cells, recwarn):
    assert lane(heading, *cells) == approx(-100)
    assert not recwarn


def test_any_other_column_is_mentioned():
    with pytest.warns(InputNote, match=r"ignored the column\(s\) 'colour'"):
        assert lane("colour", "red", "blue") == approx(-100)


def test_full_width_digits_are_numbers():
    assert table_world("s,a,t,１,－１．５,yes").solve().values[0] == -1.5


def test_id_headings_are_read():
    text = "idstatefrom,idaction,idstateto,probability,reward\n0,0,0,1,1\n0,1,1,1,0\n1,0,1,1,2\n"
    assert load_world(write("w.csv", text), discount=0.5).solve().values == approx([2, 4])


def test_a_note_may_have_line_breaks_but_ditto_marks_swallow_no_rows():
    assert lane("notes", '"one, two, three\nand four"', "") == approx(-100)
    with pytest.raises(UserError, match="line 2: a cell swallows"):
        lane("notes", '"', '"')


def test_a_row_above_the_header_is_not_dropped():
    with pytest.raises(UserError, match="line 1: this looks like data"):
        load_world(write("w.csv", "s,b,t,1,9,yes\n" + HEADER + "s,a,t,1,1,yes"))


def test_a_second_sheet_of_rows_is_not_dropped():
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("More")):
        sheet.append(HEADER.strip().split(","))
        sheet.append(["s", sheet.title, "t", 1, 1, True])
    book.save("w.xlsx")
    with pytest.raises(UserError, match="the sheets 'Sheet' and 'More' both hold"):
        load_world("w.xlsx")


def workbook_with(*rows, stored=b"<v />"):
    """Saves w.xlsx as a script does, with `stored` as the result of each formula."""
    book = openpyxl.Workbook()
    for row in ([*HEADER.strip().split(","), "note"], *rows):
        book.active.append(row)
    book.save("plain.xlsx")
    with zipfile.ZipFile("plain.xlsx") as plain, zipfile.ZipFile("w.xlsx", "w") as changed:
        for name in plain.namelist():
            changed.writestr(name, re.sub(rb"<v ?/>|<v></v>", stored, plain.read(name)))
    return "w.xlsx"


@pytest.mark.parametrize(
    ("rows", "stored", "message"),
    [
        ([["s", "a", "s", 1, 1, "=TRUE()"]], b"<v />", "line 2: the terminated is a formula with no stored result"),
        ([["s", "a", "t", 1, "=1+1", True]], b"<v>0</v>", "line 2: the reward is a formula with no stored result"),
        ([["s", "a", "t", 1, 1, True], ["=A2"] * 6], b"<v />", "line 3: the state is a formula"),
        ([["s", "a", "s", 1, 1, "#REF!"]], b"<v />", "line 2: the terminated is a spreadsheet's error, #REF!"),
    ],
)
def test_a_formula_without_a_result_is_not_read_as_empty_or_zero(rows, stored, message):
    with pytest.raises(UserError, match=message):
        load_world(workbook_with(*rows, stored=stored))


def test_a_formula_counts_as_its_result_and_needs_none_in_a_note():
    assert load_world(workbook_with(["s", "a", "t", 1, "=1+1", True], stored=b"<v>2</v>")).solve().values[0] == 2
    assert load_world(workbook_with(["s", "a", "t", 1, 2, True, "=1+1"])).solve().values[0] == 2


@pytest.mark.parametrize("title", ["discount,0.5", "# Pond (γ = 0.5)"])
def test_a_discount_above_the_header_is_not_skipped_in_silence(title):
    with pytest.warns(InputNote, match="line 1 is above the header.*--discount"):
        load_world(write("w.csv", f"{title}\n{HEADER}s,a,s,1,1,false\n"))


def test_a_workbook_that_unpacks_to_too_much_is_refused(monkeypatch):
    workbook_with(["a", "go", "a", 1, 1])
    monkeypatch.setattr("mdp_core.formats.sheets.MAX_UNPACKED", 1_000)
    with pytest.raises(UserError, match="unpacks to more than the limit of 1,000 bytes"):
        load_world("w.xlsx")
