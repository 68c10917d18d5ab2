"""Commands on a contest's folder: init, backup and restore."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from env_server.cli.contest.common import FOLDER, on_contest
from env_server.contest.folder.presets import PRESETS
from mdp_core.display.commands import confirm, yes_option
from mdp_core.support.shell import command_line

if TYPE_CHECKING:
    from env_server.contest.folder.contest import Contest


@click.command()
@click.argument("dir", type=FOLDER)
@click.option("--preset", type=click.Choice(["homework", *PRESETS]), default="lecture")
@click.option("--address", default="127.0.0.1:50051", metavar="HOST:PORT", help="Where a live round is played.")
@click.option("--tls/--no-tls", default=None, help="By default TLS is on, except on this machine's own address.")
def init(dir: Path, preset: str, address: str, tls: bool | None) -> None:
    """Write a new contest's settings and secrets."""
    from env_server.contest.folder.creation import create_contest

    create_contest(dir, preset, address, tls)
    if preset == "homework":
        click.echo(f"Made {dir}. Give students the two files in {dir / 'handout'}, and keep all else secret.")
        click.echo(f"{dir / 'contest.toml'} has the points, the limits and the deadline. Then:")
        for words in (("roster", dir, "CLASS_LIST.csv"), ("judge", dir, "SUBMISSIONS.zip", "--feedback", "feedback")):
            click.echo("  " + command_line("env-server", "contest", *words))
        click.echo("  " + command_line("env-server", "contest", "grades", dir, "grades.csv"))
        return
    click.echo(f"Made {dir}. Read {dir / 'contest.toml'}, then enrol your class:")
    click.echo(
        "  " + command_line("env-server", "contest", "roster", dir, "CLASS_LIST.csv", "--tickets", "tickets.csv")
    )


@on_contest()
@click.argument("out", type=FOLDER)
def backup(contest: "Contest", out: Path) -> None:
    """Copy the whole contest to the new folder OUT, even while it is served."""
    from env_server.contest.folder.creation import back_up

    back_up(contest, out)
    click.echo(f"Copied to {out}. It holds the secrets too. To go back to it:")
    click.echo("  " + command_line("env-server", "contest", "restore", out, contest.folder))


@click.command()
@click.argument("backup", type=FOLDER)
@click.argument("dir", type=FOLDER)
@yes_option
def restore(backup: Path, dir: Path, yes: bool) -> None:
    """Put DIR back as it is in BACKUP. DIR as it was is kept beside it, and reveals, their scores and erasures stay."""
    from env_server.contest.admin import restoring

    restored = restoring.restore(backup, dir, lambda question: confirm(question, yes))
    click.echo(f"Restored {dir} from {backup}.")
    for line in restored.notes:
        click.echo(line)
    if restored.kept_in:
        click.echo(f"To take it back: {command_line('env-server', 'contest', 'restore', restored.kept_in, dir)}")


@click.command()
@click.argument("dir", type=FOLDER)
@yes_option
def repair(dir: Path, yes: bool) -> None:
    """Show the damaged rows of the log, the class list and the sealed rules, and go on without a backup."""
    from env_server.contest.admin import repair
    from env_server.contest.folder.contest import Contest

    with Contest(dir) as contest:
        rows = repair.damaged_rows(contest.store)
        if not rows:
            click.echo("The log, the class list and the sealed rules are as they were written.")
            return
        click.echo("These rows are not as they were written. They now read:")
        for row in rows:
            click.echo(f"  {row.table}: {row.values!r}")
        confirm("This deletes the damaged changes of the log, and takes the other rows as they read. Go on?", yes)
        repair.repair(contest)
    click.echo("Repaired. Compare those rows with `contest log` and your own records, and repeat any lost change.")
