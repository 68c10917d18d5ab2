"""The settings, and the files that are made from them."""

import ast

import pytest

from env_server.homework.handout import carried_settings, handout
from env_server.homework.settings import PARTS, HomeworkSettings
from mdp_core.errors import UserError
from mdp_core.formats.settings import checked

NAMES = dict(zip(PARTS, PARTS, strict=True)) | {"adp_agent": "ADPAgent", "contest": "MyAgent"}


def test_the_defaults_give_100_points():
    assert HomeworkSettings().total_points == 100


@pytest.mark.parametrize(("score", "points"), [(0, 0), (20, 0), (35, 7.5), (80, 30), (104, 30)])
def test_the_contest_is_scaled_between_floor_and_full_mark(score, points):
    assert HomeworkSettings(floor=20, full_mark=80).contest_points(score) == points


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"parts": {}}, "parts"),
        ({"parts": {"value_iterations": 10}}, "value_iteration"),
        ({"parts": {"contest": 0}}, "greater than 0"),
        ({"floor": 90}, "floor must be below full_mark"),
        ({"packages": ["a b"]}, "packages"),
    ],
)
def test_bad_settings_are_refused(values, said):
    with pytest.raises(UserError, match=said):
        checked(HomeworkSettings, values, "contest.toml")


@pytest.mark.parametrize("parts", [PARTS, *([part] for part in PARTS)], ids="+".join)
def test_the_handout_has_exactly_the_parts_that_are_graded(parts):
    settings = HomeworkSettings(parts=dict.fromkeys(parts, 12.5))
    files = handout(settings)
    defined = [node.name for node in ast.parse(files["my_agent.py"]).body if hasattr(node, "name")]
    assert defined == [NAMES[part] for part in parts]
    assert [part for part in PARTS if NAMES[part] in files["README.md"].replace("the contest", "")] == list(parts)
    assert f"earn {12.5 * len(parts):g} points" in files["README.md"]
    assert carried_settings(files["my_agent.py"], "") == settings


def test_the_readme_states_the_limits_and_packages():
    readme = handout(HomeworkSettings(contest_seconds=77, memory_mb=333, packages=["pandas"], lanes=9))["README.md"]
    assert all(fact in readme for fact in ("77 s", "333 MB", "`numpy` and `pandas`.", "9 secret worlds"))


@pytest.mark.parametrize("world", ["harbour.toml", "city:size=7,seed=31337", "secret.py:family", "frozen-lake-8x8"])
def test_the_handout_does_not_name_a_secret_world(world):
    assert not any(world in text for text in handout(HomeworkSettings(world=world)).values())


def test_the_block_survives_windows_line_ends_and_says_when_it_is_damaged():
    settings = HomeworkSettings(episodes=12)
    skeleton = handout(settings)["my_agent.py"]
    assert carried_settings(skeleton.replace("\n", "\r\n"), "") == settings
    assert carried_settings("x = 1", "") is None
    with pytest.raises(UserError, match="Copy it again"):
        carried_settings(skeleton.replace("episodes = 12", "episodes 12"), "my_agent.py")


def test_a_skeleton_that_asks_for_planning_says_what_a_model_is():
    skeleton = handout(HomeworkSettings(parts={"adp_agent": 15}))["my_agent.py"]
    assert "A model is a dictionary of dictionaries" in skeleton


@pytest.mark.parametrize(("old", "new"), [("\n", "\r"), ("\n#", "\n    #"), ("# ///", "#///"), ("\n", "  \n\n")])
def test_the_block_survives_an_editor(old, new):
    settings = HomeworkSettings(episodes=12)
    assert carried_settings(handout(settings)["my_agent.py"].replace(old, new), "") == settings


@pytest.mark.parametrize(
    ("ending", "said"),
    [("", "last line, `# ///`, is missing"), pytest.param("#\n" * 20_000 + "# ///", "30,000 characters", id="long")],
)
def test_a_block_with_no_end_in_reach_does_not_pass_for_none(ending, said):
    with pytest.raises(UserError, match=said):
        carried_settings("# /// homework\n# episodes = 12\n" + ending, "my_agent.py")
