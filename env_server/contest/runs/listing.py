"""From the names in a round's `world` to their worlds: out of the folder, or out of the seal."""

from pathlib import Path

from env_server.contest.runs.listed_function import changed_files, open_function, sealed_function, sealed_path
from env_server.contest.runs.listed_worlds import ListedWorld
from env_server.worlds.catalog import open_source
from env_server.worlds.sources import Member
from env_server.worlds.stored import unpack_world
from env_server.worlds.user_family import code_file
from mdp_core.formats import npz


def open_listed(name: str, folder: Path, max_outcomes: int) -> ListedWorld:
    """From the folder's files as they are now."""
    if file := code_file(name):
        return open_function(name, folder / file)
    return ListedWorld(open_source(name, folder=folder, max_outcomes=max_outcomes))


def unpack_listed(archive: bytes, names: tuple[str, ...], folder: Path, max_outcomes: int) -> list[ListedWorld]:
    """Raises ValueError or KeyError if the archive is damaged."""
    header, arrays = npz.unpack(archive)
    listed: list[ListedWorld] = []
    for n, about in enumerate(header["listed"]):
        data = arrays[f"bytes_{n}"].tobytes()
        if about["kind"] == "world":
            listed.append(ListedWorld(Member.fixed(unpack_world(data))))
        elif about["kind"] == "function":
            listed.append(sealed_function(names[n], folder, about, data))
        else:
            listed.append(open_listed(names[n], folder, max_outcomes))
    return listed


def changed_since_seal(archive: bytes, names: tuple[str, ...], folder: Path) -> list[str]:
    """The modules and data files of the sealed functions that are no longer as they were. No function is run."""
    header, _ = npz.unpack(archive)
    changed = []
    for name, about in zip(names, header["listed"], strict=True):
        if about["kind"] == "function":
            changed += changed_files(about, sealed_path(name, folder, about).resolve().parent)
    return list(dict.fromkeys(changed))
