"""The other side of `benchmarks.peers`: runs in the peers' environment, in the folder that holds the inputs."""

import json
import runpy
import sys
import time
from pathlib import Path

import pandas as pd

script, repeats = sys.argv[1:]
tables = {path.stem: pd.read_parquet(path) for path in Path().glob("*.parquet")}
call = runpy.run_path(script)["prepare"](**tables, **json.loads(Path("settings.json").read_text()))
times = []
for _ in range(int(repeats)):
    start, cpu_start = time.perf_counter(), time.process_time()
    results = call()
    times.append((time.perf_counter() - start, time.process_time() - cpu_start))
seconds, cpu_seconds = map(min, zip(*times, strict=True))
Path("run.json").write_text(json.dumps({"seconds": seconds, "cpu_seconds": cpu_seconds, "results": results}))
