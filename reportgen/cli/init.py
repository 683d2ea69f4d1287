"""`reportgen init`"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from reportgen.cli.terminal import say
from reportgen.errors import InputError


def init(path: Annotated[Path, Argument(metavar="[FILE]", help="Where to write it.")] = Path("reportgen.toml")) -> None:
    """Write a commented configuration to fill in. An existing file is never overwritten."""
    from reportgen.files.output import check_output, replacing
    from reportgen.files.starter import starter_config

    path = check_output(path, [".toml"])
    if path.exists():
        raise InputError(f"{path} exists already, and is left as it is. Give another name: reportgen init other.toml")
    with replacing(path) as draft:
        draft.write_text(starter_config(), encoding="utf-8")
    say(f"Wrote {path}. Fill in what you know, then pass it with --config {path}.")
