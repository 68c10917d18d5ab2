"""A private server that draws a contest's worth of worlds, serves one run on them, and scores it."""

import json
from collections.abc import Mapping
from typing import Any, Self

from mdp_core.errors import UserError
from mdp_core.formats.notes import tell
from mdp_core.support.processes import ServerProcess, as_arguments


class ScoringServer:
    """An `env-server score` process, which ends with its `with` block or with this process."""

    def __init__(self, options: Mapping[str, object]) -> None:
        """Returns before the server is ready."""
        self._process = ServerProcess(["score", *as_arguments(options)])

    def wait_for_address(self) -> str:
        """Returns once the worlds are drawn, and passes on the server's notes about them."""
        return self._process.wait_for_address(on_note=tell)

    def next_report(self) -> dict[str, Any]:
        """Waits for it. Once the run has ended, one has the score, and the next tells that the debrief is written."""
        assert self._process.child.stdout is not None
        line = self._process.child.stdout.readline()
        report = json.loads(line) if line else {"error": "The scoring server stopped unexpectedly."}
        if "error" in report:
            raise UserError(report["error"])
        return report

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.stop()
