"""Seeded damage to good input. `FUZZ_SEED=7 FUZZ_SCALE=50 pytest -k fuzz` goes further than the suite does."""

import os
import random

ODD_VALUES = [
    *(None, True, False, 0, 1, -1, 2, 0.5, -0.0, 1e-320, 1e308, 10**400, 2**63, float("nan"), float("inf")),
    *("", "0", "-0", "a", "٣", "²", "\0", "\ud800", "\x1b[2J", [], {}, [[]], [0, 1], {"0": 1}),
]


def attempts(count):
    """A generator of random numbers for each attempt, so that one can be repeated alone."""
    seed = os.environ.get("FUZZ_SEED", "0")
    return (random.Random(f"{seed} {number}") for number in range(count * int(os.environ.get("FUZZ_SCALE", 1))))


def damaged_bytes(rng, data):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3) if data else 0):
        data[rng.randrange(len(data))] = rng.choice([0, 1, 255, rng.randrange(256)])
    return bytes(data)


def damaged_text(rng, text, pieces):
    for _ in range(rng.randrange(3)):
        place = rng.randrange(len(text) + 1)
        text = text[:place] + rng.choice(pieces) + text[place + rng.choice([0, 1, 5]) :]
    return text


def damaged_value(rng, value):
    """A copy of nested lists, tuples and dictionaries in which one part is replaced, wrapped, dropped or repeated."""
    if not (isinstance(value, list | tuple | dict) and value) or rng.random() < 0.1:
        return rng.choice([*ODD_VALUES, [value], {"0": value}, str(value)])
    entries = list(value.items() if isinstance(value, dict) else enumerate(value))
    place = rng.randrange(len(entries))
    key, entry = entries[place]
    if rng.random() < 0.8:
        entries[place] = (key, damaged_value(rng, entry))
    else:
        other_key = rng.choice(["0", "1", "-0", "²", "\ud800", "9" * 30, str(key).upper()])
        entries[place : place + 1] = rng.choice([[], [(other_key, entry)], [(key, entry), (other_key, entry)]])
    return dict(entries) if isinstance(value, dict) else type(value)(entry for _, entry in entries)
