"""Times a peer that needs an environment of its own: `.venv-peers`, or the interpreter that PEERS_PYTHON names.

A script in `benchmarks/scripts/` defines `prepare(**inputs)`. Off the clock, that imports the peer and fits or loads
the models. It returns the call to time, which takes no arguments and gives what JSON can hold.
"""

import json
import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import pandas as pd

SCRIPTS = Path(__file__).parent / "scripts"
_OWN_PYTHON = Path(__file__).parents[1] / ".venv-peers" / "bin" / "python"
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class PeerRun(NamedTuple):
    seconds: float  # wall time
    cpu_seconds: float
    results: Any


def run_peer(script: str, *, repeats: int = 1, **inputs: Any) -> PeerRun:
    """The least time of `repeats` calls, and the last one's results.

    The two sides' libraries differ, so nothing is pickled. An input is a DataFrame, or else what JSON can hold.
    """
    python = Path(os.environ.get("PEERS_PYTHON") or _OWN_PYTHON)
    if not python.exists():
        raise RuntimeError(f"There is no {python}. Run `make .venv-peers/.ready`, or set PEERS_PYTHON.")
    tables = {name: given for name, given in inputs.items() if isinstance(given, pd.DataFrame)}
    settings = {name: given for name, given in inputs.items() if name not in tables}
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | _ONE_THREAD
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, table in tables.items():
            table.to_parquet(folder / f"{name}.parquet")
        (folder / "settings.json").write_text(json.dumps(settings))
        command = [python.absolute(), SCRIPTS / "time_peer.py", SCRIPTS / script, str(repeats)]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return PeerRun(**json.loads((folder / "run.json").read_text()))
