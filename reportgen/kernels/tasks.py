"""Cutting work into short tasks and running them on threads.

Where tasks' results are added up, the cuts and the order of adding do not depend on the number of threads.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

# A step takes about a nanosecond. Ctrl-C has to wait for the kernels that are running.
STEPS_PER_TASK = 200_000_000
STEPS_WORTH_A_THREAD = 1_000_000
CELLS_PER_TASK = 1 << 20

_worker = threading.local()


def spans(count: int, longest: float) -> list[slice]:
    """The fewest runs of about equal length that cover `range(count)`."""
    n_spans = -(-count // max(int(longest), 1))
    return [slice(count * span // n_spans, count * (span + 1) // n_spans) for span in range(n_spans)]


def stages(count: int, longest: float) -> Iterator[slice]:
    """`spans`, for a long task to work through. They end early once nobody is waiting for the task."""
    abandoned = getattr(_worker, "abandoned", None)
    for span in spans(count, longest):
        if abandoned is not None and abandoned.is_set():
            return
        yield span


def in_order(work: Callable[[Task], Result], tasks: Sequence[Task], n_jobs: int) -> Iterator[Result]:
    """Each task's result. Only a few tasks run ahead, which bounds both memory and the wait after Ctrl-C."""
    if n_jobs == 1 or len(tasks) < 2:
        yield from map(work, tasks)
        return
    abandoned = threading.Event()
    pool = ThreadPoolExecutor(n_jobs, "reportgen", setattr, (_worker, "abandoned", abandoned))
    pending: deque[Future[Result]] = deque()
    try:
        for task in tasks:
            pending.append(pool.submit(work, task))
            if len(pending) > 4 * n_jobs:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)


def run_all(work: Callable[[Task], None], tasks: Sequence[Task], n_jobs: int) -> None:
    """For tasks that each write their own part of a result."""
    deque(in_order(work, tasks, n_jobs), maxlen=0)
