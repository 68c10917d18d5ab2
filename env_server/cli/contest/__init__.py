"""The `env-server contest` commands, a few to a file. To add one, write it with `on_contest` and list it here."""

from typing import Any

import click

from env_server.cli.contest import (
    autograder,
    changes,
    checking,
    class_list,
    folder,
    history,
    judging,
    results,
    rounds,
    trying,
)
from mdp_core.errors import UserError


class FileCommands(click.Group):
    """These commands run no agent's code, so a file that cannot be used is always the user's to mend."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except OSError as error:
            raise UserError(f"{error.filename or 'A file'} cannot be used: {error.strerror or error}.") from None


@click.group(
    cls=FileCommands,
    commands=[
        *(folder.init, folder.backup, folder.restore, folder.repair),
        *(class_list.roster, class_list.reissue, class_list.drop, class_list.erase),
        *(checking.check, trying.rehearse),
        *(rounds.serve, rounds.open_round, rounds.freeze, rounds.restart, rounds.reveal),
        *(judging.judge, judging.handout, judging.collect, autograder.autograder),
        *(changes.extend, changes.void, changes.adjust),
        *(results.status, results.results, results.grades),
        *(history.log, history.undo),
    ],
)
def contest() -> None:
    """Run a homework or a classroom competition, from class list to grades.

    WHO is a person's id, email, login, name or alias. --round can be left out if there is one scored round.
    """
