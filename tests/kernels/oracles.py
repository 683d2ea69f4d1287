"""Each quantity by its definition, in plain Python, on the trees as they were given."""

from itertools import combinations
from math import comb, isnan

import numpy as np

from reportgen.kernels.ensemble import LEAF


def next_node(tree, node, row):
    value = row[tree.feature[node]]
    if isnan(value):
        goes_left = tree.missing_left[node]
    elif tree.category_set is not None and tree.category_set[node] >= 0:
        words = tree.left_categories[tree.category_set[node]]
        goes_left = value < 32 * len(words) and int(words[int(value) // 32]) >> int(value) % 32 & 1
    else:
        goes_left = value <= tree.threshold[node]
    return tree.left[node] if goes_left else tree.right[node]


def expectation(tree, node, row, known):
    """The cover under a node, and its expected leaf when only the `known` features follow the row."""
    if tree.left[node] == LEAF:
        return tree.cover[node], tree.value[node]
    sides = {child: expectation(tree, child, row, known) for child in (tree.left[node], tree.right[node])}
    total = sum(cover for cover, _ in sides.values())
    if known[tree.feature[node]]:
        return total, sides[next_node(tree, node, row)][1]
    return total, sum(value * (cover / total if total else 0.5) for cover, value in sides.values())


def path_of(tree, row):
    path = [0]
    while tree.left[path[-1]] != LEAF:
        path.append(next_node(tree, path[-1], row))
    return path


def add_up(model, value_of):
    total = model.ensemble.base.copy()
    for tree in model.ensemble.trees:
        total[tree.first_margin : tree.first_margin + tree.value.shape[1]] += value_of(tree)
    return total


def row_margins(model, row):
    return add_up(model, lambda tree: tree.value[path_of(tree, row)[-1]])


def margins(model, rows):
    return np.array([row_margins(model, row) for row in model.encode(rows)])


def path_contributions(model, rows):
    """Rows by columns by margins."""
    result = np.zeros((*rows.shape, len(model.ensemble.base)))
    nothing = np.zeros(len(model.source), bool)
    for shares, row in zip(result, model.encode(rows), strict=True):
        for tree in model.ensemble.trees:
            path = path_of(tree, row)
            means = [expectation(tree, node, row, nothing)[1] for node in path]
            for node, step in zip(path[:-1], np.diff(means, axis=0), strict=True):
                shares[model.source[tree.feature[node]], tree.first_margin : tree.first_margin + len(step)] += step
    return result


def shapley(model, rows, reference=None):
    """Rows by columns by margins, by enumerating every set of columns."""

    def worth(row, columns):
        known = np.isin(model.source, columns)
        if reference is None:
            return add_up(model, lambda tree: expectation(tree, 0, row, known)[1])
        return np.mean([row_margins(model, mix) for mix in np.where(known, row, model.encode(reference))], axis=0)

    n_columns = rows.shape[1]
    sets = [columns for size in range(n_columns + 1) for columns in combinations(range(n_columns), size)]
    result = np.zeros((*rows.shape, len(model.ensemble.base)))
    for shares, row in zip(result, model.encode(rows), strict=True):
        worths = {frozenset(columns): worth(row, columns) for columns in sets}
        for columns, value in worths.items():
            for column in columns:
                gain = value - worths[columns - {column}]
                shares[column] += gain / n_columns / comb(n_columns - 1, len(columns) - 1)
    return result


def replaced(rows, columns, values):
    changed = rows.copy()
    changed.iloc[:, list(columns)] = np.broadcast_to(values, (len(rows), len(columns)))
    return changed
