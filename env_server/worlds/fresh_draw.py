"""Drawing a user's family in new processes, as a server does after a restart."""

import os
import subprocess
import sys
from functools import lru_cache
from pathlib import Path

from env_server.worlds.user_family import UserFamily
from mdp_core.errors import UserError

HASH_SEEDS = ("1", "2")  # each gives a set of names another order
SECONDS = 120


def check_same_after_restart(family: UserFamily, digest: str) -> None:
    """Refuses a family whose world for the seed 0, which has this digest here, is another in a new process."""
    if fault := _fault(family.spec, family.path, family.code, digest):
        raise UserError(f"{family.spec} would not survive a restart of the server. {fault}")


@lru_cache(maxsize=64)  # a refused round is tried again by each entrant
def _fault(spec: str, path: Path, code: bytes, digest: str) -> str | None:
    command = [sys.executable, "-P", "-m", __name__, spec, str(path)]
    for hash_seed in HASH_SEEDS:
        environment = os.environ | {"PYTHONHASHSEED": hash_seed, "PYTHONIOENCODING": "utf-8"}
        try:
            drawn = subprocess.run(command, input=code, env=environment, capture_output=True, timeout=SECONDS)
        except subprocess.TimeoutExpired:
            return f"In a new process, it drew no world in {SECONDS} seconds."
        if drawn.returncode:
            cause = drawn.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            return f"In a new process, it fails: {cause}"
        if digest.encode() not in drawn.stdout:
            return (
                "In a new process, it gives another world for the same seed. Draw nothing outside the function, and "
                "loop over sorted(names) where names is a set."
            )
    return None


if __name__ == "__main__":
    print(UserFamily(sys.argv[1], Path(sys.argv[2]), sys.stdin.buffer.read()).build(0).digest)
