"""The command line. Each command imports what it needs when it runs, so that help appears at once."""

import atexit
import gc
import sys
import warnings

import typer

from reportgen.cli.case import case
from reportgen.cli.compare import compare
from reportgen.cli.init import init
from reportgen.cli.monitor import monitor
from reportgen.cli.new_plugin import new_plugin
from reportgen.cli.plugins import plugins
from reportgen.cli.reasons import reasons
from reportgen.cli.recourse import recourse
from reportgen.cli.run import run
from reportgen.cli.terminal import complain
from reportgen.cli.verify import verify
from reportgen.errors import InputError
from reportgen.workflows.sweeping import RARE_SWEEPS

app = typer.Typer(
    help="Turns a fitted model and its data into the report that a reviewer needs.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (run, compare, monitor, case, reasons, recourse, verify, init, plugins, new_plugin):
    app.command()(command)


def main() -> None:
    warnings.showwarning = lambda message, *_, **__: complain(f"warning: {message}")
    gc.set_threshold(*RARE_SWEEPS)
    atexit.register(gc.freeze)
    try:
        app()
    except InputError as error:
        complain(str(error))
        sys.exit(2)
