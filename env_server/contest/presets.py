"""The two ready-made contests. `docs/instructors.md` has the measurements behind their sizes."""

PRESETS = {
    "lecture": {"world": "city:size=6", "lanes": 16, "episodes": 120},
    "assignment": {"world": "city:size=7", "lanes": 96, "episodes": 400},
}
