"""The lists in the report of `contest judge`."""

TAKE_ANYWAY = "To take it anyway, add --assign SUBMISSION WHO."
# A heading and a remedy for each of the report's lists, in the order in which they are shown.
SECTIONS = {
    "unmatched": (
        "Unmatched",
        "Import the course system's own class list with `contest roster`, or use --assign or --ignore.",
    ),
    "ambiguous": ("Ambiguous", "Say whose it is, or which one counts, with --assign."),
    "unowned": ("Files that are part of no submission", "If one is someone's work, judge it as ID/my_agent.py."),
    "unreadable": ("Unreadable, so 0", "They can hand in again, or you can mend it in the unpacked download."),
    "unusable": ("Unreadable, so their earlier submission stays", TAKE_ANYWAY),
    "older": ("Not taken, because it seems older than the stored one", TAKE_ANYWAY),
    "voided": ("Not taken, because you voided it", TAKE_ANYWAY),
    "after_reveal": ("Not taken, because the worlds have been revealed", "`contest adjust` can set a score."),
    "dropped": ("Stored but not judged, because they have been dropped", "`contest undo` brings a person back."),
    "ignored": ("Ignored, as you asked", "--assign takes that back."),
    "taken_back": ("No longer counted for them, as you asked", "Judge their own download again if they have one."),
    "absent": ("Not in this download, so their earlier submission stays", "`contest void` sets one aside."),
    "late": ("Late", "They count in full. Take a penalty in the course system, or use `contest extend` or `adjust`."),
    "maybe_late": ("Late in Canvas, but with an extension here", "The download has no times, so look in Canvas."),
    "probably_late": ("Probably late", "It has no time, but a download from after their deadline lacked it."),
    "after_feedback": ("Handed in after a page that showed graded inputs", "`contest restart` draws a new test."),
    "missing": ("Missing", "Judge a later download, or use `contest extend` or `contest adjust --excuse`."),
    "over_limit": (
        "Stopped at a limit",
        "Correct code may be slow on this machine. To allow more, edit contest.toml and add --new-rules.",
    ),
    "maybe_older": (
        "Lower than before, and the download does not prove that it is newer",
        "It counts. If this download is an old one, take it back with `contest undo`.",
    ),
    "changed": ("Scores that have changed", ""),
    "failed": ("Not judged, through no fault of theirs", ""),
}
NAMES_ONLY = ("absent", "missing")  # these can be most of the class
