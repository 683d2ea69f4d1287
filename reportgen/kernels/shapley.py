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
from typing import Any

import numpy as np

from reportgen.arrays import Floats
from reportgen.kernels.compiling import inlined, kernel, unsigned
from reportgen.kernels.forest import Forest, Trees
from reportgen.kernels.lanes import NARROW, WIDE, filled, load_narrow, load_wide, store, where
from reportgen.kernels.nodes import Nodes, aligned_zeros, in_lanes, passing_lanes
from reportgen.kernels.tasks import run_all, spans

_BLOCKS_PER_TASK = 8
_FRAME = np.dtype(
    [
        ("node", np.uint64),
        ("next_side", np.uint64),
        ("passing", np.uint64),
        ("on_path", np.uint64),  # as it was for the split's column before the split
        ("taken", np.float64),  # likewise: z
    ]
)


def by_covers(forest: Forest, encoded: Floats) -> Floats:
    """Rows by columns, for a forest with one margin. Each row adds up to its margin less `forest.start`."""
    result = np.empty((len(encoded), forest.n_columns))
    rules = _rules((forest.breadth + 1) // 2)
    levels, n_points = forest.depth + 1, len(rules)

    def work(blocks: slice) -> None:
        rows = slice(blocks.start * WIDE, blocks.stop * WIDE)
        values = in_lanes(encoded[rows], WIDE)
        gains = aligned_zeros(len(values), forest.n_columns, WIDE)
        path = (np.empty(levels, _FRAME), np.full(forest.n_columns, ~np.uint64(0)), np.ones(forest.n_columns))
        space = (
            aligned_zeros(levels, WIDE),
            aligned_zeros(levels, 2, rules.shape[2], NARROW),
            aligned_zeros(levels, n_points, WIDE),
            aligned_zeros(levels + 1, 2, n_points, WIDE),
        )
        space[2][0] = 1
        _add_gains(forest.nodes, forest.trees, forest.outputs.start, rules, values, path, space, gains)
        result[rows] = gains.transpose(0, 2, 1).reshape(-1, forest.n_columns)[: len(result[rows])]

    most = forest.rows_per_task(_BLOCKS_PER_TASK, forest.n_nodes * n_points * 4, WIDE * encoded.shape[1])
    run_all(work, spans(-(-len(encoded) // WIDE), most), forest.n_jobs)
    return result


@cache
def _rules(most_points: int) -> Floats:
    """For each number of points, the points and the weights on [0, 1], in runs of `NARROW`."""
    rules = np.full((most_points + 1, 2, (most_points // NARROW + 1) * NARROW), 0.5)
    for n_points in range(1, most_points + 1):
        points, weights = np.polynomial.legendre.leggauss(n_points)
        rules[n_points, :, :n_points] = (points + 1) / 2, weights / 2
    return rules.reshape(most_points + 1, 2, -1, NARROW)


@inlined
def _factor(factors: Floats, level: Any, kind: int, point: Any) -> Any:
    return factors[level, kind, point // unsigned(NARROW), point % unsigned(NARROW)]


@inlined
def _enter(nodes: Nodes, node: Any, level: Any, rule: Floats, values: Floats, path: Any, space: Any) -> None:
    """Opens a split's frame, with its pulls, and its factors t / f and weight * z / f^2."""
    frames, on_path, taken = path
    pulls, factors, _, _ = space
    frame, split = frames[level], nodes.split[node]
    lanes = load_wide(values, (split.feature,))
    passing = passing_lanes(nodes, split, lanes, values[split.feature])
    present, z = on_path[split.column], taken[split.column]
    frame.node, frame.next_side, frame.passing, frame.on_path, frame.taken = node, 0, passing, present, z
    pull = where(present, -nodes.share[split.child + 1], filled(lanes, 0.0))
    store(pulls, (level,), where(present & passing, nodes.share[split.child], pull))
    for run in range(rule.shape[1]):
        t = load_narrow(rule, (0, run))
        inverse = 1.0 / (t + z * (1.0 - t))
        store(factors, (level, 0, run), t * inverse)
        store(factors, (level, 1, run), load_narrow(rule, (1, run)) * z * inverse * inverse)


@inlined
def _pass_reach_down(share: float, side: Any, level: Any, n_points: Any, space: Any) -> None:
    pulls, factors, reach, _ = space
    pull = load_wide(pulls, (level,)) * (1.0 if side else -1.0)
    for point in range(n_points):
        chance = share + pull * _factor(factors, level, 0, point)
        store(reach, (level + unsigned(1), point), load_wide(reach, (level, point)) * chance)


@inlined
def _pass_worth_up(nodes: Nodes, child: Any, side: Any, level: Any, n_points: Any, space: Any) -> Any:
    """Hands a split's worth to its parent, and returns its column's gain. A leaf's worth is held at point 0 alone."""
    pulls, factors, reach, worth = space
    below, share = level + unsigned(1), nodes.share[child + 1]
    first_varies, second_varies = unsigned(nodes.split[child].child != 0), unsigned(nodes.split[child + 1].child != 0)
    pull = load_wide(pulls, (level,))
    integral = filled(pull, 0.0)
    for point in range(n_points):
        first = load_wide(worth, (below, 0, point * first_varies))
        gap = load_wide(worth, (below, 1, point * second_varies)) - first
        integral = integral + load_wide(reach, (level, point)) * gap * _factor(factors, level, 1, point)
        store(worth, (level, side, point), first + (share + pull * _factor(factors, level, 0, point)) * gap)
    return pull * integral


@kernel
def _add_gains(
    nodes: Nodes, trees: Trees, output: int, rules: Floats, values: Floats, path: Any, space: Any, gains: Floats
) -> None:
    """Depth first, with a row in each lane. For each column, `on_path` and `taken` describe the current path."""
    frames, on_path, taken = path
    worth, one = space[3], unsigned(1)
    for tree in trees:
        if not tree.depth:
            continue
        n_points = unsigned((tree.breadth + 1) // 2)
        rule = rules[n_points]
        for block in range(len(values)):
            level = unsigned(0)
            _enter(nodes, unsigned(tree.root), level, rule, values[block], path, space)
            while True:
                frame = frames[level]
                split, side = nodes.split[frame.node], frame.next_side
                if side < 2:
                    frame.next_side = side + one
                    child = split.child + side
                    if nodes.split[child].child:
                        on_path[split.column] = frame.on_path & (frame.passing if side else ~frame.passing)
                        taken[split.column] = frame.taken * nodes.share[child]
                        _pass_reach_down(nodes.share[child], side, level, n_points, space)
                        level += one
                        _enter(nodes, child, level, rule, values[block], path, space)
                    else:
                        leaf = filled(load_wide(worth, (0, 0, 0)), nodes.value[child, unsigned(output)])
                        store(worth, (level + one, side, 0), leaf)
                    continue
                on_path[split.column], taken[split.column] = frame.on_path, frame.taken
                own_side = frames[level - one].next_side - one if level else unsigned(0)
                gain = _pass_worth_up(nodes, split.child, own_side, level, n_points, space)
                store(gains, (block, split.column), load_wide(gains, (block, split.column)) + gain)
                if not level:
                    break
                level -= one
