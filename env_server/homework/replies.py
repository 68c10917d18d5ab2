"""Reads a line that came out of the sandbox. It may be anything at all."""

import json
from typing import NamedTuple

MOST_CHARACTERS = 200_000  # the largest correct reply has about 8,000
DEEPEST = 8
LARGEST_INTEGER = 2**63


class Reply(NamedTuple):
    """`returned` is built of dictionaries, lists, tuples, numbers, text and None alone."""

    returned: object
    printed: str


class BadReply(Exception):
    """The message is for the student."""


def read_reply(line: str) -> Reply:
    if len(line) > MOST_CHARACTERS:
        raise BadReply(f"It returned far more than the answer: over {MOST_CHARACTERS:,} characters as text.")
    try:
        reply = json.loads(line)
        return Reply(_decode(reply["returned"], 0), "" + reply["printed"])
    except (ValueError, TypeError, KeyError, RecursionError):
        raise BadReply("What it returned could not be read. Return dictionaries, lists and numbers.") from None


def _decode(value: object, depth: int) -> object:
    if depth > DEEPEST:
        raise ValueError("nested too deeply")
    match value:
        case {"dict": list(pairs)}:
            return {_decode(key, depth + 1): _decode(entry, depth + 1) for key, entry in pairs}
        case {"tuple": list(entries)}:
            return tuple(_decode(entry, depth + 1) for entry in entries)
        case list():
            return [_decode(entry, depth + 1) for entry in value]
        case dict():
            raise ValueError("an unknown kind of value")
        case int() if abs(value) > LARGEST_INTEGER:  # it would overflow in a comparison with a float
            return "<a huge number>"
    return value
