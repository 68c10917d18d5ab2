"""Running a user's code inside a command."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

import click

from agent_client.training.tracebacks import user_frames


@contextmanager
def running_user_code(as_json: bool, advice: str = "") -> Iterator[None]:
    """Keeps its prints out of the JSON. Any error in it ends the command with its own traceback.

    `advice` is printed after such an error, and after Ctrl-C.
    Left to itself, click would hide some kinds of error, and `sys.exit()` would look like success.
    """
    try:
        with redirect_stdout(sys.stderr if as_json else sys.stdout):
            yield
    except KeyboardInterrupt:
        _advise(advice)
        raise
    except BaseException as error:
        frames = user_frames(error.__traceback__)
        if frames is None and isinstance(error, SystemExit):  # from an agent that is installed as a library
            frames = error.__traceback__
        if frames is None and not isinstance(error, SyntaxError):
            raise
        traceback.print_exception(type(error), error, frames)
        _advise(advice)
        raise click.exceptions.Exit(1) from None


def _advise(advice: str) -> None:
    if advice:
        click.echo(f"\n{advice}", err=True)
