import sys

import pytest

from reportgen.cli import main


@pytest.fixture
def reportgen_command(own_folder, monkeypatch, capsys):
    """Runs a command line in this process, and gives its exit status and all that it printed."""

    def command(arguments):
        monkeypatch.setattr(sys, "argv", ["reportgen", *arguments.split()])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, " ".join("".join(capsys.readouterr()).split())

    return command
