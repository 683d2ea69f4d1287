"""Shapley values in which an unknown column follows the trees' covers.

Let each column be known with probability t. A column's Shapley value is the integral, over t from 0 to 1, of how much
knowing it adds to the expected leaf. That is a polynomial of degree below the tree's breadth, so Gauss-Legendre with
half as many points is exact.

At a split, let z be the product of the shares that its column has taken on the way down, and f = t + z (1 - t).
A row's `pull` is 0 if it has already left the path on this column, and otherwise what knowing the column adds to the
chance of the second child: the first child's share if it passes, and minus the second's if it fails. Then

    chance of the second child = its share + pull * t / f
    the column gains           = pull * integral of  z / f^2 * reach * (worth of the second - worth of the first)

where `reach` is the product of the chances above, and `worth` is a subtree's expected leaf. Every quantity is a
probability or a mean of leaves, and f >= t, so nothing grows with depth and a cover of zero needs no special case.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Floats
from reportgen.kernels.compiling import inlined, kernel, unsigned
from reportgen.kernels.forest import Forest, Trees
from reportgen.kernels.lanes import WIDE, add_to, load_wide, store, where, wide
from reportgen.kernels.nodes import Masks, Nodes, aligned_zeros, fetch_tree, in_lanes, passing_lanes
from reportgen.kernels.tasks import run_all

_BLOCKS_PER_TASK = 4  # more gain nothing, and on wide tables they overflow the cache
_FRAME = np.dtype(
    [
        ("node", np.uint64),
        ("sides_done", np.uint64),
        ("passing", np.uint64),
        ("on_path", np.uint64),  # as it was for the split's column before the split
        ("taken", np.float64),  # likewise
    ]
)


class _Path(NamedTuple):
    """The path from the root to the current node, for a block of rows with one in each lane."""

    on_path: Masks  # by column: the rows that have not left the path on it
    taken: Floats  # by column: z
    frames: NDArray[np.void]  # by level
    pulls: Floats  # by level
    factors: Floats  # by level, kind and point
    reach: Floats  # by level and point
    worth: Floats  # by level, side and point; a leaf's is held at point 0 alone


def by_covers(forest: Forest, encoded: Floats) -> Floats:
    """Rows by columns, for a forest with one margin. Each row adds up to its margin less `forest.start`."""
    result = np.empty((len(encoded), forest.n_columns))
    levels, n_points = forest.depth + 1, (forest.breadth + 1) // 2
    rules, steps = _rules(n_points), 3 * forest.n_nodes * n_points

    def work(blocks: slice) -> None:
        rows = slice(blocks.start * WIDE, blocks.stop * WIDE)
        values = in_lanes(encoded[rows], WIDE)
        gains = aligned_zeros(len(values), forest.n_columns, WIDE)
        path = _Path(
            on_path=np.full(forest.n_columns, ~np.uint64(0)),
            taken=np.ones(forest.n_columns),
            frames=np.empty(levels, _FRAME),
            pulls=aligned_zeros(levels, WIDE),
            factors=np.empty((levels, 2, n_points)),
            reach=aligned_zeros(levels, n_points, WIDE),
            worth=aligned_zeros(levels, 2, n_points, WIDE),
        )
        path.reach[0] = 1
        for trees in forest.in_stages(steps * len(values)):
            _add_gains(forest.nodes, trees, forest.outputs.start, rules, values, path, gains)
        result[rows] = gains.transpose(0, 2, 1).reshape(-1, forest.n_columns)[: len(result[rows])]

    cells = WIDE * (encoded.shape[1] + forest.n_columns)
    run_all(work, forest.row_blocks(-(-len(encoded) // WIDE), _BLOCKS_PER_TASK, steps, cells), forest.n_jobs)
    return result


@cache
def _rules(most_points: int) -> Floats:
    """For each number of points, the points and the weights on [0, 1]."""
    rules = np.zeros((most_points + 1, 2, most_points))
    for n_points in range(1, most_points + 1):
        points, weights = np.polynomial.legendre.leggauss(n_points)
        rules[n_points, :, :n_points] = (points + 1) / 2, weights / 2
    return rules


@inlined
def _pull(nodes: Nodes, split: Any, values: Floats, path: _Path) -> Any:
    """The rows' pulls at a split, and the mask of those that pass it."""
    lanes = load_wide(values, (split.feature,))
    passing, present = passing_lanes(nodes, split, lanes, values[split.feature]), path.on_path[split.column]
    if_failing = where(present, -nodes.share[split.child + 1], wide(0.0))
    return where(present & passing, nodes.share[split.child], if_failing), passing


@inlined
def _factors(z: float, rule: Floats, point: Any) -> tuple[float, float]:
    """t / f, and the point's weight times z / f^2."""
    t = rule[0, point]
    inverse = 1 / (t + z * (1 - t))
    return t * inverse, rule[1, point] * z * inverse * inverse


@inlined
def _reach_below(path: _Path, level: Any, point: Any, share: float, pull: Any) -> Any:
    return load_wide(path.reach, (level, point)) * (share + pull * path.factors[level, 0, point])


@inlined
def _open(nodes: Nodes, node: Any, level: Any, rule: Floats, values: Floats, path: _Path) -> None:
    frame, split = path.frames[level], nodes.split[node]
    pull, frame.passing = _pull(nodes, split, values, path)
    store(path.pulls, (level,), pull)
    frame.node, frame.sides_done = node, 0
    frame.on_path, frame.taken = path.on_path[split.column], path.taken[split.column]
    for point in range(rule.shape[1]):
        path.factors[level, 0, point], path.factors[level, 1, point] = _factors(frame.taken, rule, point)


@inlined
def _next_child(
    nodes: Nodes, value: Floats, level: Any, rule: Floats, values: Floats, path: _Path, gains: Floats
) -> Any:
    """Steps to a split's next child, and returns it if it must be opened.

    A leaf is settled at once, and so is a split between two leaves: those are a third or more of all splits.
    """
    frame, below = path.frames[level], level + unsigned(1)
    parent, side = nodes.split[frame.node], frame.sides_done
    frame.sides_done = side + unsigned(1)
    child = parent.child + side
    split, share = nodes.split[child], nodes.share[child]
    pull = load_wide(path.pulls, (level,)) * (1.0 if side else -1.0)
    if not split.child:
        store(path.worth, (below, side, 0), wide(value[child]))
        return unsigned(0)
    path.on_path[parent.column] = frame.on_path & (frame.passing if side else ~frame.passing)
    path.taken[parent.column] = frame.taken * share
    if nodes.split[split.child].child | nodes.split[split.child + 1].child:
        for point in range(rule.shape[1]):
            store(path.reach, (below, point), _reach_below(path, level, point, share, pull))
        return child
    pulled_gap = _pull(nodes, split, values, path)[0] * (value[split.child + 1] - value[split.child])
    z, mean, integral = path.taken[split.column], value[child], wide(0.0)
    for point in range(rule.shape[1]):
        for_chance, for_gain = _factors(z, rule, point)
        integral = integral + _reach_below(path, level, point, share, pull) * for_gain
        store(path.worth, (below, side, point), mean + pulled_gap * for_chance)
    add_to(gains, (split.column,), pulled_gap * integral)
    return unsigned(0)


@inlined
def _close(nodes: Nodes, level: Any, n_points: int, path: _Path, gains: Floats) -> None:
    """Credits a split's column, and hands its worth to its parent."""
    frame, one = path.frames[level], unsigned(1)
    split = nodes.split[frame.node]
    path.on_path[split.column], path.taken[split.column] = frame.on_path, frame.taken
    side = path.frames[level - one].sides_done - one if level else unsigned(0)
    first_varies, second_varies = nodes.split[split.child].child != 0, nodes.split[split.child + 1].child != 0
    share, pull = nodes.share[split.child + 1], load_wide(path.pulls, (level,))
    integral = wide(0.0)
    for point in range(n_points):
        first = load_wide(path.worth, (level + one, 0, point * first_varies))
        gap = load_wide(path.worth, (level + one, 1, point * second_varies)) - first
        integral = integral + load_wide(path.reach, (level, point)) * gap * path.factors[level, 1, point]
        store(path.worth, (level, side, point), first + (share + pull * path.factors[level, 0, point]) * gap)
    add_to(gains, (split.column,), pull * integral)


@kernel
def _add_gains(
    nodes: Nodes, trees: Trees, output: int, rules: Floats, values: Floats, path: _Path, gains: Floats
) -> None:
    value = nodes.value[:, output]
    for tree in trees:
        if not tree.depth:
            continue
        fetch_tree(nodes, tree, tree.size)
        n_points = (tree.breadth + 1) // 2
        rule = rules[n_points, :, :n_points]
        for block in range(len(values)):
            level = unsigned(0)
            _open(nodes, tree.root, level, rule, values[block], path)
            while True:
                if path.frames[level].sides_done == 2:
                    _close(nodes, level, n_points, path, gains[block])
                    if not level:
                        break
                    level -= unsigned(1)
                    continue
                child = _next_child(nodes, value, level, rule, values[block], path, gains[block])
                if child:
                    level += unsigned(1)
                    _open(nodes, child, level, rule, values[block], path)
