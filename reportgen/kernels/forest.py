"""Checking an ensemble and packing it for the kernels, which have no bounds checks of their own."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Bools, Floats, Ints
from reportgen.kernels.compiling import inlined, kernel, plain
from reportgen.kernels.ensemble import LEAF, Ensemble, Tree
from reportgen.kernels.nodes import SET_HEADER, SPLIT, Indices, Nodes, average_children
from reportgen.kernels.tasks import CELLS_PER_TASK, STEPS_PER_TASK, STEPS_WORTH_A_THREAD, spans, stages

log = logging.getLogger("reportgen")

TREE = np.dtype(
    [
        ("root", np.uint32),
        ("size", np.uint32),
        ("depth", np.uint32),  # the most splits on one path
        ("breadth", np.uint32),  # the most distinct columns on one path
        ("margin", np.uint32),  # the first to which it adds
    ]
)
Trees = NDArray[np.void]

_NODES_PER_MESSAGE = 4_000_000  # about a second's work
_BAD_CHILD, _SHARED_NODE, _BAD_FEATURE, _BAD_SET, _BAD_LEAF = range(1, 6)
_FAULTS = {
    _BAD_CHILD: "has a split whose child does not exist",
    _SHARED_NODE: "has a node that can be reached in two ways",
    _BAD_FEATURE: "splits on a feature that does not exist",
    _BAD_SET: "names a set of categories that does not exist",
    _BAD_LEAF: "has a leaf whose cover is negative, or whose cover or value is not finite",
}


@dataclass(frozen=True, eq=False)
class Forest:
    """Packed trees. Their margins are `base` + the nodes' values in `outputs`, added from each tree's `margin` on."""

    nodes: Nodes
    trees: Trees
    base: Floats
    outputs: range
    source: Ints
    n_columns: int
    n_jobs: int

    def only(self, margin: int) -> "Forest":
        """The trees that add to one margin, as a forest of their own over the same nodes."""
        if len(self.base) == 1:
            return self
        vector_leaves = len(self.outputs) > 1
        trees = self.trees.copy() if vector_leaves else self.trees[self.trees["margin"] == margin]
        trees["margin"] = 0
        outputs = range(margin, margin + 1) if vector_leaves else self.outputs
        return replace(self, trees=trees, base=self.base[margin : margin + 1], outputs=outputs)

    def features_of(self, columns: Any) -> Bools:
        return np.isin(self.source, columns)

    def total(self, per_tree: Floats) -> Floats:
        """The margins, if each tree gives its row of `per_tree`, which is shaped like the nodes' values."""
        margins = self.base.copy()
        np.add.at(margins, self.trees["margin"][:, None] + np.arange(len(self.outputs)), per_tree[:, self.outputs])
        return margins

    @property
    def start(self) -> Floats:
        """The mean margins by cover."""
        return self.total(self.nodes.value[self.trees["root"]])

    @property
    def n_nodes(self) -> int:
        return int(self.trees["size"].sum())

    @property
    def depth(self) -> int:
        return int(self.trees["depth"].max(initial=0))

    @property
    def breadth(self) -> int:
        return int(self.trees["breadth"].max(initial=0))

    def rows_to_repay(self, nodes_per_row: int, least: int, most: int) -> int:
        """A big tree needs many rows at once to repay reading it. A small one leaves the cache to a few rows."""
        return min(max(self.n_nodes // max(len(self.trees), 1) // nodes_per_row, least), most)

    @property
    def walk_steps(self) -> int:
        """The most steps that one row takes through all trees."""
        return int(self.trees["depth"].sum()) + len(self.trees) * len(self.outputs)

    def row_blocks(self, n_rows: int, most: int, steps_per_row: float, cells_per_row: int) -> list[slice]:
        """Tasks for a kernel that treats each row on its own, so that they may be cut to suit the threads."""
        longest = max(1, min(most, CELLS_PER_TASK // (cells_per_row + 1)))
        if n_rows * steps_per_row > STEPS_WORTH_A_THREAD:
            n_rounds = ceil(n_rows / longest / self.n_jobs)
            longest = ceil(n_rows / n_rounds / self.n_jobs)
        return spans(n_rows, longest)

    def in_stages(self, steps: float) -> Iterator[Trees]:
        """The trees, few enough at a time that work of this many steps in all can be interrupted."""
        return (self.trees[span] for span in stages(len(self.trees), len(self.trees) * STEPS_PER_TASK / (steps + 1)))


def pack(ensemble: Ensemble, source: Ints, n_columns: int, n_jobs: int) -> Forest:
    """`source` gives each feature's column. Raises ValueError if the trees are not sound."""
    source, base = plain(source, np.int64), plain(ensemble.base).reshape(-1)
    if source.shape != (ensemble.n_features,) or ((source < 0) | (source >= n_columns)).any():
        raise ValueError("Each feature must come from one of the columns.")
    width = ensemble.trees[0].value.shape[-1] if ensemble.trees else 1
    room, sets = 0, []
    for tree in ensemble.trees:
        room += len(tree.left)
        sets.append(_category_sets(tree))
    all_sets = np.concatenate([np.zeros(0, np.uint32), *(tree_sets.ravel() for tree_sets in sets)])
    nodes = Nodes(np.zeros(room, SPLIT), all_sets, np.zeros((room, width)), np.zeros(room))
    trees = np.zeros(len(ensemble.trees), TREE)
    uses = np.zeros(n_columns, np.int64)
    n_nodes = first_set = 0
    for number, (tree, tree_sets) in enumerate(zip(ensemble.trees, sets, strict=True)):
        if width not in (1, len(base)) or not 0 <= tree.first_margin <= len(base) - width:
            raise ValueError(f"Tree {number} adds to a margin that does not exist.")
        size = len(tree.left)
        if n_nodes % _NODES_PER_MESSAGE + size >= _NODES_PER_MESSAGE:
            log.info("Reading tree %s of %s", f"{number + 1:,}", f"{len(trees):,}")
        category_set = np.full(size, -1) if tree.category_set is None else tree.category_set
        links = [plain(part, np.int64) for part in (tree.left, tree.right, tree.feature, category_set)]
        fields = (*links, plain(tree.threshold), plain(tree.missing_left, np.bool_), plain(tree.cover))
        if size == 0 or tree.value.shape != (size, width) or any(part.shape != (size,) for part in fields):
            raise ValueError(f"Tree {number} has no nodes, or arrays whose shapes do not agree.")
        trees[number] = (n_nodes, 0, 0, 0, tree.first_margin)
        scratch = (np.zeros(size, np.bool_), np.empty((size + 1, 3), np.int64), np.empty(size, np.int64), uses)
        set_layout = (first_set, len(tree_sets), tree_sets.shape[2])
        if fault := _pack_tree(fields, plain(tree.value), set_layout, source, scratch, nodes, trees[number:]):
            raise ValueError(f"Tree {number} {_FAULTS[fault]}.")
        n_nodes += int(trees["size"][number])
        first_set += tree_sets.size
    nodes = Nodes(nodes.split[:n_nodes], all_sets, nodes.value[:n_nodes], nodes.share[:n_nodes])
    return Forest(nodes, trees, base, range(width), source, n_columns, n_jobs)


def _category_sets(tree: Tree) -> Indices:
    """Each set twice: for a split that sends missing values right, and for one that sends them left."""
    n_sets, n_words = tree.left_categories.shape
    sets = np.empty((n_sets, 2, SET_HEADER + n_words), np.uint32)
    sets[:, :, 0] = 32 * n_words
    sets[:, :, 1] = (0, 1)
    sets[:, :, SET_HEADER:] = tree.left_categories[:, None]
    return sets


@inlined
def _turn(split: Any, threshold: float, missing_left: bool) -> None:
    """Writes `value <= threshold` as a test that a missing value fails."""
    if not missing_left:
        split.sign, split.limit = 1, threshold
    elif threshold < np.inf:
        split.sign, split.limit = -1, -np.nextafter(threshold, np.inf)
    else:
        split.sign, split.limit = -1, np.inf if np.isnan(threshold) else np.nan


@inlined
def _average_upwards(nodes: Nodes, root: int, end: int) -> None:
    """Given the leaves' covers in `share`, sets the splits' values and turns all covers into shares."""
    for node in range(end - 1, root - 1, -1):
        child = nodes.split[node].child
        if child:
            cover = nodes.share[node] = nodes.share[child] + nodes.share[child + 1]
            for side in range(2):
                nodes.share[child + side] = nodes.share[child + side] / cover if cover > 0 else 0.5
            average_children(nodes, node, child)
    nodes.share[root] = 1


@kernel
def _pack_tree(
    fields: Any, value: Floats, set_layout: Any, source: Ints, scratch: Any, nodes: Nodes, trees: Trees
) -> int:
    """Copies what the root can reach, depth first, and measures it in `trees[0]`. Returns a fault's number, or 0.

    `path` holds the columns of the splits above the current node, and `uses` counts each column in it.
    """
    left, right, feature, category_set, threshold, missing_left, cover = fields
    first_set, n_sets, set_size = set_layout
    seen, stack, path, uses = scratch
    tree = trees[0]
    stack[0, 0], stack[0, 1], stack[0, 2] = 0, tree.root, 0
    top, end, path_length, breadth = 1, tree.root + 1, 0, 0
    while top:
        top -= 1
        old, node, level = stack[top, 0], stack[top, 1], stack[top, 2]
        if seen[old]:
            return _SHARED_NODE
        seen[old] = True
        while path_length > level:
            path_length -= 1
            uses[path[path_length]] -= 1
            breadth -= uses[path[path_length]] == 0
        if left[old] == LEAF:
            sound = 0 <= cover[old] < np.inf
            for output in range(value.shape[1]):
                nodes.value[node, output] = value[old, output]
                sound &= np.isfinite(value[old, output])
            if not sound:
                return _BAD_LEAF
            nodes.share[node], nodes.split[node].sign, nodes.split[node].limit = cover[old], 1, np.nan
            tree.depth, tree.breadth = max(tree.depth, level), max(tree.breadth, breadth)
            continue
        if not (0 <= left[old] < len(left) and 0 <= right[old] < len(left)):
            return _BAD_CHILD
        if end + 2 - tree.root > len(left):
            return _SHARED_NODE
        if not 0 <= feature[old] < len(source):
            return _BAD_FEATURE
        if not -1 <= category_set[old] < n_sets:
            return _BAD_SET
        split = nodes.split[node]
        split.feature, split.column, split.child = feature[old], source[feature[old]], end
        if category_set[old] == -1:
            _turn(split, threshold[old], missing_left[old])
        else:
            split.limit = first_set + (2 * category_set[old] + missing_left[old]) * set_size
        path[level], path_length = split.column, level + 1
        breadth += uses[split.column] == 0
        uses[split.column] += 1
        for side in range(1, -1, -1):
            stack[top, 0] = left[old] if side != missing_left[old] else right[old]
            stack[top, 1], stack[top, 2] = end + side, level + 1
            top += 1
        end += 2
    for level in range(path_length):
        uses[path[level]] = 0
    tree.size = end - tree.root
    _average_upwards(nodes, tree.root, end)
    return 0
