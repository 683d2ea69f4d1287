"""Writing to the terminal. Users' text is never read as markup or as control codes."""

import shutil
import sys
import textwrap

import typer

from reportgen.words import visible

_COLOURS = {"critical": "red", "warning": "yellow", "failed": "red"}


def say(text: str, *, tag: str = "", err: bool = False) -> None:
    """A paragraph, after a `tag` in the margin if there is one."""
    stream, margin = sys.stderr if err else sys.stdout, " " * 10 if tag else ""
    text = visible(text).encode(stream.encoding or "utf-8", "backslashreplace").decode(stream.encoding or "utf-8")
    if stream.isatty() and tag:
        text = f"\n{margin}".join(textwrap.wrap(text, max(shutil.get_terminal_size().columns - len(margin), 40)))
    typer.echo(typer.style(f"{tag:<10}", fg=_COLOURS.get(tag), bold=True) + text if tag else text, err=err)


def complain(message: str) -> None:
    say(f"reportgen: {message}", err=True)
