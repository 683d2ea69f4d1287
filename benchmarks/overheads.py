"""reportgen against itself: what a pipeline and the set-up cost, and what a second thread gains."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numba
import numpy as np
import pandas as pd

from benchmarks import jobs
from benchmarks.measuring import Goal, Result, close, in_turns, sized, timed
from benchmarks.workloads import AMES_NUMBERS, NAMES, load


def pipeline(quick: bool) -> Iterator[Result]:
    """The bare forest is given the encoded rows. Both sides sweep the same numeric columns."""
    piped = load("pipeline")
    prepare, forest = piped.model[0], piped.model[1]
    X, X_train = (pd.DataFrame(prepare.transform(rows)) for rows in (piped.X, piped.X_train))
    bare = replace(piped, model=forest, X=X, X_train=X_train)
    swept = [column for column in jobs.leading("pipeline") if column in AMES_NUMBERS]
    n_rows, goal = sized(5000, quick), Goal(1.5, 1.1, at_most=True)
    agrees = close(jobs.maker(piped)().predict(piped.X), jobs.maker(bare)().predict(X))
    on_forest = jobs.every_job(bare, [*map(AMES_NUMBERS.index, swept)], n_rows)
    for (name, notes, job), (_, _, bare_job) in zip(jobs.every_job(piped, swept, n_rows), on_forest, strict=True):
        (ours, _), (theirs, _) = in_turns((job, jobs.maker(piped)), (bare_job, jobs.maker(bare)))
        yield Result(name, "pipeline", "ours, on the bare forest", ours, theirs, goal, agrees, notes)


def threads(quick: bool) -> Iterator[Result]:
    """On enough rows that the kernels, and not pandas, take the time."""
    yield _two_thread_ceiling(sized(1_000_000, quick))
    for workload, n_rows in ((load("forest"), 10_000), (load("boosted"), 50_000)):
        for name, notes, job in jobs.every_job(workload, jobs.leading(workload.name), sized(n_rows, quick)):
            (alone, expected), (together, found) = in_turns(*((job, jobs.maker(workload, n)) for n in (1, 2)))
            title, agrees = f"{name}, two threads", np.array_equal(found, expected)
            yield Result(title, workload.name, "ours, one thread", together, alone, Goal(1.7), agrees, notes)


@numba.njit(nogil=True, fastmath=True)
def _arithmetic(rounds: int) -> float:
    values = np.zeros(1024)
    for _ in range(rounds):
        for i in range(len(values)):
            values[i] = 0.999 * values[i] + 0.001
    return values.sum()


def _two_thread_ceiling(rounds: int) -> Result:
    """Two virtual cores may share one real core's arithmetic units, and then no code gains twice."""

    def work(n_threads: int) -> None:
        with ThreadPoolExecutor(n_threads) as pool:
            list(pool.map(_arithmetic, [rounds, rounds]))

    (alone, _), (together, _) = in_turns((work, lambda: 1), (work, lambda: 2))
    notes = "a control: what this machine allows"
    return Result("A plain arithmetic loop, two threads", "", "one thread", together, alone, notes=notes)


def setup(quick: bool) -> Iterator[Result]:
    """Reading, packing and checking the trees, which is done once for all jobs."""
    for name in NAMES:
        workload = load(name)
        ours, _ = timed(partial(jobs.explainer, workload.model, workload.X))
        theirs, _ = timed(partial(workload.model.predict, workload.X))
        yield Result("Making the Explainer", name, "one predict", ours, theirs, notes=f"{len(workload.X):,} rows")
