"""The `econ-env` command."""

import signal
import sys
import warnings
from typing import Annotated

import typer

from baselines.cli import (
    adapt,
    calibrate,
    evaluate,
    exploit,
    replay,
    report,
    schedule,
    suite,
    train,
    tune,
)
from baselines.cli.terminal import complain
from econ_env import DivergedError
from econ_env.extending import plugins

app = typer.Typer(
    help="Learn tax policy by reinforcement learning.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    train.train,
    evaluate.evaluate,
    adapt.adapt,
    exploit.exploit,
    report.report,
    replay.replay,
    schedule.schedule,
    tune.tune,
    suite.suite,
    calibrate.calibrate,
):
    app.command()(command)


@app.callback()
def _load_plugins(
    names: Annotated[
        list[str] | None,
        typer.Option(
            "--plugin",
            metavar="MODULE_OR_FILE",
            help="First import this code, which registers economies or objectives of your own.",
        ),
    ] = None,
) -> None:
    for name in names or []:
        plugins.load(name)


def main() -> None:
    """Run a command. Bad input ends in one line that names the cause, and no traceback."""
    warnings.showwarning = lambda message, *_, **__: complain("warning", message)
    signal.signal(signal.SIGTERM, _interrupt)
    try:
        app()
    except (ValueError, DivergedError) as error:
        complain("error", error)
        sys.exit(1)
    except OSError as error:
        where = f": {error.filename}" if error.filename else ""
        complain("error", f"{error.strerror or error}{where}")
        sys.exit(1)
    except MemoryError:
        complain("error", "out of memory: use fewer envs, fewer workers or a smaller buffer")
        sys.exit(1)


def _interrupt(*_: object) -> None:
    raise KeyboardInterrupt
