"""Margins when chosen columns take the values of some points, and all others those of some rows.

Both sets go down a tree together: a split on a chosen column divides the points, and any other divides the rows.
Where either set is empty the walk stops. So a leaf is reached by exactly those points and rows that meet there.
"""

from functools import reduce
from itertools import islice
from math import ceil
from operator import iadd
from typing import Any

import numpy as np

from reportgen.arrays import Bools, Floats
from reportgen.kernels.compiling import inlined, kernel, plain, unsigned
from reportgen.kernels.forest import Forest, Trees
from reportgen.kernels.nodes import Indices, Nodes, fetch_tree, passes
from reportgen.kernels.tasks import CELLS_PER_TASK, STEPS_PER_TASK, in_order, spans

_NODES_PER_TASK = 1 << 17
_POINTS_PER_TASK = 1 << 15
_MOST_BATCHES = 12  # of trees, unless that makes a task too long


def ice(forest: Forest, encoded: Floats, chosen: Bools, grid: Floats) -> Floats:
    """Rows by grid, for a forest with one margin. Of the encoded `grid`, only the `chosen` features are read."""
    points, point_of = _distinct(grid, chosen)
    n_points = points.shape[1]
    block = forest.rows_to_repay(1, 512, 4096)
    blocks = spans(len(encoded), min(block, CELLS_PER_TASK // max(n_points, encoded.shape[1])))
    n_batches = 1 << (forest.n_nodes // _NODES_PER_TASK).bit_length()  # a power of two shares out evenly
    batches = spans(len(forest.trees), ceil(len(forest.trees) / n_batches)) or [slice(0, 0)]

    def work(task: tuple[slice, slice]) -> Floats:
        rows, trees = task
        steps = np.zeros((n_points + 1, rows.stop - rows.start))
        steps[0] = 0 if trees.start else forest.base[0]
        _run(forest, trees, chosen, points, plain(encoded[rows].T), steps, each_row=True)
        return steps[:-1]

    parts = in_order(work, [(rows, trees) for rows in blocks for trees in batches], forest.n_jobs)
    curves = np.empty((len(grid), len(encoded)))
    for rows in blocks:
        curves[:, rows] = reduce(iadd, islice(parts, len(batches)))[point_of]
    return curves.T


def dependence(forest: Forest, encoded: Floats, chosen: Bools) -> Floats:
    """For each row, the mean margin over all rows when they take its values of the `chosen` features."""
    points, point_of = _distinct(encoded, chosen)
    by_feature = plain(encoded.T)
    steps_per_tree = 100 * len(encoded) * (forest.depth + 1)
    batches = spans(len(forest.trees), min(ceil(len(forest.trees) / _MOST_BATCHES), STEPS_PER_TASK / steps_per_tree))
    tasks = [(block, trees) for block in spans(points.shape[1], _POINTS_PER_TASK) for trees in batches]

    def work(task: tuple[slice, slice]) -> Floats:
        block, trees = task
        sums = np.zeros((block.stop - block.start, 1))
        _run(forest, trees, chosen, plain(points[:, block]), by_feature, sums, each_row=False)
        return sums[:, 0]

    totals = np.zeros(points.shape[1])
    for (block, _), sums in zip(tasks, in_order(work, tasks, forest.n_jobs), strict=True):
        totals[block] += sums
    return (forest.base[0] + totals / len(encoded))[point_of]


def _distinct(encoded: Floats, chosen: Bools) -> tuple[Floats, Any]:
    """The distinct points, sorted, as chosen features by points; and which of them each row is."""
    values = encoded[:, chosen].T
    order = np.lexsort(values) if len(values) else np.arange(len(encoded))
    values = values[:, order]
    is_new = np.ones(len(encoded), np.bool_)
    is_new[1:] = (values[:, 1:].view(np.int64) != values[:, :-1].view(np.int64)).any(axis=0)
    point_of = np.empty_like(order)
    point_of[order] = np.cumsum(is_new) - 1
    return plain(values[:, is_new]), point_of


def _run(
    forest: Forest, trees: slice, chosen: Bools, points: Floats, rows: Floats, result: Floats, each_row: bool
) -> None:
    place = np.where(chosen, np.cumsum(chosen) - 1, -1)
    lists = np.empty((2 * forest.depth + 1) * (points.shape[1] + rows.shape[1]), np.uint32)
    stack = np.empty((forest.depth + 1, 6), np.uint64)
    data = (place, points, rows)
    _meet(forest.nodes, forest.trees[trees], forest.outputs.start, data, lists, stack, result, each_row)


@inlined
def _divide(nodes: Nodes, split: Any, values: Floats, lists: Indices, start: Any, end: Any, free: Any) -> Any:
    """Copies a list, keeping its order: those that fail from `free` on, and those that pass one list's length later."""
    failed, passed = free, free + end - start
    for place in range(start, end):
        member = lists[place]
        passing = passes(nodes, split, values[member])
        lists[failed] = lists[passed] = member
        failed += passing ^ unsigned(1)
        passed += passing
    return failed, passed


@inlined
def _add_to_curves(value: float, lists: Indices, visit: Any, steps: Floats) -> None:
    """Each run of neighbouring points adds the value where it starts, and takes it away after its end."""
    _, point, points_end, rows_start, rows_end, _ = visit
    one = unsigned(1)
    while point < points_end:
        first, last = lists[point], points_end - one
        if lists[last] - first != last - point:
            last = point
            while lists[last + one] == lists[last] + one:
                last += one
        rising, falling = steps[first], steps[lists[last] + one]
        for place in range(rows_start, rows_end):
            row = lists[place]
            rising[row] += value
            falling[row] -= value
        point = last + one


@kernel
def _meet(
    nodes: Nodes, trees: Trees, output: int, data: Any, lists: Indices, stack: Any, result: Floats, each_row: bool
) -> None:
    """Adds to `result` a value for each point and `each_row`, or else one sum over the rows for each point.

    A visit is a node, the start and end in `lists` of its points and of its rows, and where `lists` is free.
    """
    place_of, points, rows = data
    n_points, n_both = unsigned(points.shape[1]), unsigned(points.shape[1] + rows.shape[1])
    for member in range(n_both):
        lists[member] = member if member < n_points else member - n_points
    for tree in trees:
        fetch_tree(nodes, tree, 2 * rows.shape[1])
        visit = (unsigned(tree.root), unsigned(0), n_points, n_points, n_both, n_both)
        top = 0
        while True:
            node, points_start, points_end, rows_start, rows_end, free = visit
            split = nodes.split[node]
            if split.child:
                child = unsigned(split.child)
                if place_of[split.feature] >= 0:
                    values, middle = points[place_of[split.feature]], free + points_end - points_start
                    failed, passed = _divide(nodes, split, values, lists, points_start, points_end, free)
                    visit = (child, free, failed, rows_start, rows_end, passed)
                    second = (child + unsigned(1), middle, passed, rows_start, rows_end, passed)
                else:
                    values, middle = rows[split.feature], free + rows_end - rows_start
                    failed, passed = _divide(nodes, split, values, lists, rows_start, rows_end, free)
                    visit = (child, points_start, points_end, free, failed, passed)
                    second = (child + unsigned(1), points_start, points_end, middle, passed, passed)
                if failed == free:
                    visit = second
                else:
                    for field in range(6):
                        stack[top, field] = second[field]
                    top += passed != middle
                continue
            if each_row:
                _add_to_curves(nodes.value[node, output], lists, visit, result)
            else:
                weighted = nodes.value[node, output] * (rows_end - rows_start)
                for place in range(points_start, points_end):
                    result[lists[place], 0] += weighted
            if not top:
                break
            top -= 1
            visit = (stack[top, 0], stack[top, 1], stack[top, 2], stack[top, 3], stack[top, 4], stack[top, 5])
    if each_row:
        for point in range(len(result) - 1):
            for row in range(result.shape[1]):
                result[point + 1, row] += result[point, row]
