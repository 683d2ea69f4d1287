"""`reportgen new-plugin`"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from reportgen.cli.terminal import say


def new_plugin(name: Annotated[str, Argument(metavar="NAME", help="The plugin's name, such as my_check.")]) -> None:
    """Write a working plugin package, with a test, in a new folder reportgen-NAME."""
    from reportgen.files.scaffold import write_plugin

    folder = write_plugin(name, Path())
    say(f"Wrote {folder}. Install it beside reportgen, and its section is in the next report:")
    say(f'    python -m pip install -e "./{folder}[test]"')
    say(f"    python -m pytest {folder}")
