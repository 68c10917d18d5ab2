"""The two ready-made contests. `docs/instructors.md` has the measurements behind their sizes."""

PRESETS = {
    "lecture": {"world": "city:size=6", "lanes": 12, "episodes": 100},
    "assignment": {"world": "city:size=7", "lanes": 64, "episodes": 150},
}
