import os
from importlib import import_module
from pathlib import Path

import click

PARTS = (
    "wire",
    "planning",
    "families",
    "classroom",
    "gradebook",
    "startup",
    "everyday",
    "learning",
    "homework",
    "presets",
)


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice([*PARTS, "soak"]))
@click.option("--beside", metavar="VERSION", help="For startup: a commit or a checkout to measure beside this one.")
def main(parts: tuple[str, ...], beside: str | None) -> None:
    """Run the benchmarks: all but the long soak, unless some are named."""
    os.environ["PYTHONPATH"] = str(Path(__file__).resolve().parent.parent)  # for the peers' processes
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    for part in parts or PARTS:
        options = {"beside": beside} if part == "startup" else {}
        import_module(f"benchmarks.{part}").run(**options)


if __name__ == "__main__":
    main()
