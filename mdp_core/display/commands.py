"""What both commands share: option types, and a user's mistake reported as one message."""

import math
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from mdp_core.display.reading import printing_input_notes
from mdp_core.display.streams import keep_output_readable
from mdp_core.errors import UserError, UserStop
from mdp_core.support.outputs import check_writable
from mdp_core.support.processes import exit_with_parent

if sys.platform == "win32":
    import ctypes
    import msvcrt

HELP = {"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 110}
SEED = click.IntRange(0, 2**64 - 1)
INPUT = click.Path(dir_okay=False, path_type=Path)

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
yes_option = click.option("--yes", is_flag=True, help="Do not ask for confirmation.")


class Commands(click.Group):
    """A command group in which a user's mistake is one message, with no traceback."""

    def main(self, *args: Any, **kwargs: Any) -> Any:
        keep_output_readable()
        return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        exit_with_parent()
        os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # its log lines repeat our messages, cryptically
        os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
        # NumPy's idle threads wait for 2²⁰ cycles. Left alone, they keep the other process from a core for 50 ms.
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
        try:
            with printing_input_notes():
                return super().invoke(ctx)
        except UserError as error:
            raise click.ClickException(str(error)) from None
        except UserStop:
            ctx.exit(0)
        except EOFError as error:  # click would take it for Ctrl-D, and print only "Aborted!"
            sys.excepthook(type(error), error, error.__traceback__)
            ctx.exit(1)


def confirm(question: str, yes: bool) -> None:
    """Returns if the user agrees, or has given --yes. Otherwise the command ends."""
    if yes:
        return
    if not _can_ask():
        raise UserError(f"{question} There is no terminal to ask in, so nothing was done. Add --yes to go ahead.")
    click.confirm(question, abort=True, err=True)


def _can_ask() -> bool:
    if sys.stdin is None or not sys.stdin.isatty():
        return False
    if sys.platform == "win32":  # where NUL also claims to be a terminal
        console = ctypes.c_void_p(msvcrt.get_osfhandle(sys.stdin.fileno()))
        return bool(ctypes.windll.kernel32.GetConsoleMode(console, ctypes.byref(ctypes.c_ulong())))
    return True


class Output(click.Path):
    """A file to write. It is checked before the work starts, so that a typo cannot cost the result."""

    def __init__(self, *suffixes: str) -> None:
        super().__init__(dir_okay=False, readable=False, path_type=Path)
        self.suffixes = suffixes

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = Path(os.fsdecode(super().convert(value, param, ctx)))
        if path.suffix.lower() not in self.suffixes:
            self.fail(f"the name must end in {' or '.join(self.suffixes)}.", param, ctx)
        check_writable(path)
        return path


class Amount(click.FloatRange):
    """A number above 0. FloatRange alone lets NaN through."""

    def __init__(self, most: float) -> None:
        super().__init__(0, most, min_open=True)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        return self.fail("it must be a number.", param, ctx) if math.isnan(number) else number


CSV = Output(".csv")
PICTURE = Output(".png", ".svg", ".pdf")


def options(*decorators: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Bundles options that several commands share."""

    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


@click.command()
def proto() -> None:
    """Print the .proto file, from which to generate a client in any language."""
    click.echo((Path(__file__).parent.parent / "proto" / "environment.proto").read_text("utf-8"), nl=False)
