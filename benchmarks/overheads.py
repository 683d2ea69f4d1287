"""reportgen against itself: what a pipeline and the set-up cost, and what a second thread gains."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from benchmarks import jobs
from benchmarks.measuring import Goal, Result, close, timed
from benchmarks.workloads import AMES_NUMBERS, NAMES, load


def pipeline(quick: bool) -> Iterator[Result]:
    """The bare forest is given the encoded rows. Both sides sweep the same numeric columns."""
    piped = load("pipeline")
    prepare, forest = piped.model[0], piped.model[1]
    X, X_train = (pd.DataFrame(prepare.transform(rows)) for rows in (piped.X, piped.X_train))
    bare = replace(piped, model=forest, X=X, X_train=X_train)
    swept = [column for column in jobs.leading("pipeline") if column in AMES_NUMBERS]
    through_pipeline = jobs.every_job(piped, swept, quick)
    on_forest = jobs.every_job(bare, [*map(AMES_NUMBERS.index, swept)], quick)
    agrees = close(jobs.maker(piped)().predict(piped.X), jobs.maker(bare)().predict(X))
    for job, call in through_pipeline.items():
        ours, theirs = timed(call, jobs.maker(piped))[0], timed(on_forest[job], jobs.maker(bare))[0]
        yield Result(job, "pipeline", "ours, on the bare forest", ours, theirs, Goal(1.5, 1.1, at_most=True), agrees)


def threads(quick: bool) -> Iterator[Result]:
    for name in ("forest", "boosted"):
        for job, call in jobs.every_job(load(name), jobs.leading(name), quick).items():
            (alone, expected), (together, found) = (timed(call, jobs.maker(load(name), n_jobs)) for n_jobs in (1, 2))
            agrees = np.array_equal(getattr(found, "values", found), getattr(expected, "values", expected))
            yield Result(f"{job}, two threads", name, "ours, one thread", together, alone, Goal(1.7), agrees)


def setup(quick: bool) -> Iterator[Result]:
    """Reading, packing and checking the trees, which is done once for all jobs."""
    for name in NAMES:
        workload = load(name)
        ours, _ = timed(partial(jobs.explainer, workload.model, workload.X))
        theirs, _ = timed(partial(workload.model.predict, workload.X))
        yield Result("Making the Explainer", name, "one predict", ours, theirs, notes=f"{len(workload.X):,} rows")
