"""The built-in agents' results on the suite, kept on disk. They take most of its time, and are the same each time."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from env_server.evaluation.compare import JobResult
from env_server.evaluation.measure import Measurement
from mdp_core.errors import UserError
from mdp_core.formats import npz
from mdp_core.formats.files import replacing
from mdp_core.support.user_cache import user_cache

INSTALLED_IN = Path(__file__).parents[2]
PACKAGES = ("agent_client", "env_server", "mdp_core")
LIBRARIES = ("numpy", "scipy", "numba")
FIELDS = ("regret", "returns", "steps")


class KeptResults:
    """One file for each agent. It counts only for the same seed, worlds, source code and libraries."""

    def __init__(self, seed: int, fingerprint: str) -> None:
        self._key = [str(seed), fingerprint, _digest_of_source(), *map(metadata.version, LIBRARIES)]
        self._folder = user_cache() / "blackbox-mdp-suite"

    def load(self, agent: str) -> list[JobResult]:
        """Its result at each skill, or none if the file is missing, damaged or out of date."""
        try:
            header, arrays = npz.unpack(self._file(agent).read_bytes())
        except (OSError, ValueError):
            return []
        if header.get("key") != self._key:
            return []
        results = []
        for skill, notes in header["notes"].items():
            regret, returns, steps = (arrays[f"{skill} {field}"] for field in FIELDS)
            results.append(JobResult(skill, agent, Measurement(regret, returns, steps, tuple(notes))))
        return results

    def save(self, agent: str, results: Sequence[JobResult]) -> None:
        """Keeps nothing if the agent failed at a skill, or if the folder cannot be written."""
        found = {result.world: result.measurement for result in results if result.measurement}
        if len(found) < len(results):
            return
        header = {"key": self._key, "notes": {skill: each.notes for skill, each in found.items()}}
        arrays = {f"{skill} {field}": getattr(each, field) for skill, each in found.items() for field in FIELDS}
        with suppress(OSError, UserError):
            self._folder.mkdir(parents=True, exist_ok=True)
            with replacing(self._file(agent)) as file:
                file.write(npz.pack(header, arrays))

    def _file(self, agent: str) -> Path:
        return self._folder / f"{agent}.npz"


def _digest_of_source() -> str:
    """Students edit the built-in agents, so the version's number would not do."""
    digest = hashlib.sha256()
    for package in PACKAGES:
        for path in sorted((INSTALLED_IN / package).rglob("*.py")):
            if path.is_file():  # an editor's lock can be a link to nowhere
                digest.update(path.read_bytes())
    return digest.hexdigest()
