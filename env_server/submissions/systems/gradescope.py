"""Gradescope: `submission_ID/` folders, and `submission_metadata.yml`, which says whose each is."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import takewhile
from typing import Any

import yaml

from env_server.submissions.entries import MB, Entry, check_size
from env_server.submissions.records import SubmissionError
from env_server.submissions.systems.attempt import Attempt, Sorted, identifiers

METADATA = "submission_metadata.yml"
MAX_METADATA = 200 * MB  # it holds the autograder's output for every past attempt
LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def sort(entries: list[Entry]) -> Sorted:
    found = Sorted()
    metadata = next((entry for entry in entries if entry.path == METADATA), None)
    for attempt in _read_metadata(metadata) if metadata else ():
        found.add(attempt)
    for entry in entries:
        source, _, path = entry.path.partition("/")
        if source in found.attempts:
            found.attempts[source].files.append(entry.at(path or source))
        elif entry is not metadata:
            found.unowned.append(entry)
    return found


def _read_metadata(entry: Entry) -> list[Attempt]:
    check_size(METADATA, entry.size, MAX_METADATA)
    try:
        return [_attempt(source, record) for source, record in _records(entry.read())]
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError, RecursionError):
        raise SubmissionError(f"{METADATA} is not as Gradescope writes it. Export the submissions again.") from None


def _records(content: bytes) -> Iterator[tuple[str, Any]]:
    """One submission at a time. `yaml.load` would need 50 times the file's size in memory."""
    events = yaml.parse(content, LOADER)
    start = next((event for event in events if isinstance(event, yaml.NodeEvent)), None)
    if not isinstance(start, yaml.MappingStartEvent):
        raise TypeError("not a mapping")
    values = _values(events, {})
    for source, record in zip(values, values, strict=True):
        if not isinstance(source, str):
            raise TypeError("not a folder's name")
        yield source, record


def _values(events: Iterator[Any], anchors: dict[str, Any]) -> Iterator[Any]:
    """Those of the list or mapping that has just begun, with all scalars as text, so that an id keeps its zeros."""
    for event in takewhile(lambda event: not isinstance(event, yaml.CollectionEndEvent), events):
        if isinstance(event, yaml.ScalarEvent):
            value: Any = event.value
        elif isinstance(event, yaml.AliasEvent):
            value = anchors[event.anchor or ""]
        elif isinstance(event, yaml.SequenceStartEvent):
            value = list(_values(events, anchors))
        else:
            inner = _values(events, anchors)
            value = dict(zip(inner, inner, strict=True))
        if event.anchor:
            anchors[event.anchor] = value
        yield value


def _attempt(source: str, record: dict[str, Any]) -> Attempt:
    submitters = tuple(
        identifiers(student_id=person.get(":sid"), email=person.get(":email"), name=person.get(":name"))
        for person in record[":submitters"]
    )
    return Attempt(source, submitters, submitted_at=_time(record.get(":created_at", "")))


def _time(text: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(text.replace(" ", "T", 1).replace(" ", ""))  # Ruby puts a space before the zone
    return None
