"""Shapley values against reference rows, for symmetric trees that each read few columns: every subset is tried.

So a split may read several columns, through a table. To one tree, many rows look alike, and more do on a subset of its
columns. Each subset therefore sorts the rows into kinds by the columns in it, and the references by the others, and
finds a leaf once for each two kinds. A row's mark on a column is a random sum of all that the tree reads of that
column, in 64 bits; two rows are of a kind if their marks add up alike.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import beta

from reportgen.arrays import Floats, Ints
from reportgen.kernels.compiling import inlined, kernel, plain, unsigned
from reportgen.kernels.lanes import count_bits
from reportgen.kernels.lookups import TERM, Keys, Lookups, Records, add_term, by_feature, entry_of
from reportgen.kernels.symmetric import Leaves, Symmetric, leaves_of
from reportgen.kernels.tasks import STEPS_PER_TASK, run_all, spans, stages

MOST_BREADTH = 10
_MOST_ROWS, _MOST_CELLS = 4096, 1 << 22  # in a task; more rows at once share more work


class Readings(NamedTuple):
    """What each tree reads. A tree's columns are numbered by slot, and a subset has a bit for each."""

    columns: Ints  # trees by slots; -1 after the last
    needs: Ints  # trees by levels: the subset that each reads, or 0 after the last
    starts: Ints  # of each tree's terms, and the end of the last's
    terms: Records  # a level that reads one column is one term; any other has those of its table
    slots: Ints  # by term
    bits: Ints  # by term: its level
    salts: Keys  # by a term's place in its tree


class _Side(NamedTuple):
    """The rows or the references, as the current tree sees them."""

    features: Floats  # by member
    leaves: Leaves  # trees by members
    keys: Keys
    cell_of: Ints  # by member; those in a cell are alike on all the tree's columns
    cells: Ints  # a member of each
    cell_counts: Floats
    cell_leaves: Ints
    read: Floats  # by cell: one feature
    marks: Keys  # slots by cells
    parts: Keys  # terms by cells: what each adds to its table's key
    kind_of: Ints  # by cell, for the current subset
    kinds: Ints  # a cell of each
    kind_counts: Floats
    kind_parts: Keys  # levels by kinds: this side's part of the key


class _Space(NamedTuple):
    last_place: Ints  # by a key's highest bits
    leaves: Ints  # by kind of reference
    kind_worth: Floats  # by kind of row
    worth: Floats  # subsets by cells of rows
    gains: Floats  # by cell of rows


@dataclass(frozen=True, eq=False)
class Subsets:
    trees: Symmetric
    readings: Readings
    n_columns: int


def by_subsets(trees: Symmetric, source: Ints, n_columns: int) -> Subsets | None:
    """None if a tree reads too many columns, or a plain feature does not have one column."""
    lookups, sources = trees.lookups, source.tolist()
    if max(sources[: lookups.n_plain]) >= n_columns:
        return None
    table_terms = [lookups.terms_of(table).tolist() for table in range(len(lookups.tables))]
    columns = np.full((len(trees.depths), MOST_BREADTH), -1)
    needs = np.zeros(trees.levels.shape, np.int64)
    terms: list[tuple[Any, ...]] = []
    starts, slots, bits = [0], [], []
    for tree, levels in enumerate(trees.levels.tolist()):
        slot_of: dict[int, int] = {}
        for bit, level in enumerate(levels[: trees.depths[tree]]):
            _, _, feature, _ = level
            own = [level] if sources[feature] < n_columns else table_terms[lookups.table_of[feature]]
            own_slots = [slot_of.setdefault(sources[read], len(slot_of)) for _, _, read, _ in own]
            if len(slot_of) > MOST_BREADTH:
                return None
            needs[tree, bit] = sum({1 << slot for slot in own_slots})
            terms += own
            slots += own_slots
            bits += [bit] * len(own)
        columns[tree, : len(slot_of)] = list(slot_of)
        starts.append(len(terms))
    salts = np.random.default_rng(0).integers(2**64, size=np.diff(starts).max(), dtype=np.uint64) | np.uint64(1)
    readings = Readings(columns, needs, np.array(starts), np.array(terms, TERM), np.array(slots), np.array(bits), salts)
    return Subsets(trees, readings, n_columns)


def against_references(subsets: Subsets, margin: int, plain_rows: Floats, references: Floats) -> Floats:
    """Rows by columns. Each row adds up to its margin less the references' mean."""
    trees, readings = subsets.trees, subsets.readings
    values, result = plain(trees.values[:, margin]), np.empty((len(plain_rows), subsets.n_columns))
    breadth = int((readings.columns >= 0).sum(axis=1).max())
    weights = np.zeros((breadth + 1, breadth))  # by the number of columns, and of those already known
    for size in range(1, breadth + 1):
        weights[size, :size] = beta(np.arange(size) + 1, size - np.arange(size)) / len(references)

    def work(rows: slice) -> None:
        n_rows = rows.stop - rows.start
        sides = (_side(subsets, plain_rows[rows]), _side(subsets, references))
        space = _Space(
            last_place=np.zeros(1 << (4 * max(n_rows, len(references))).bit_length(), np.int64),
            leaves=np.empty(len(references), np.int64),
            kind_worth=np.empty(n_rows),
            worth=np.empty((1 << breadth, n_rows)),
            gains=np.empty(n_rows),
        )
        shares = np.zeros((subsets.n_columns, n_rows))
        for stage in stages(len(values), STEPS_PER_TASK / (n_rows * len(references) << breadth)):
            span = (stage.start, stage.stop)
            _add_shares(trees.lookups, trees.levels, values, readings, weights, span, sides, space, shares)
        result[rows] = shares.T

    cells = len(trees.lookups.table_of) + len(values) // 4
    most = min(_MOST_ROWS, _MOST_CELLS / cells, max(len(plain_rows) / trees.n_jobs + 1, 256))
    run_all(work, spans(len(plain_rows), most), trees.n_jobs)
    return result


def _side(subsets: Subsets, plain_rows: Floats) -> _Side:
    size, features = len(plain_rows), by_feature(subsets.trees.lookups, plain_rows)
    return _Side(
        features=features,
        leaves=leaves_of(subsets.trees, features),
        keys=np.empty(size, np.uint64),
        cell_of=np.empty(size, np.int64),
        cells=np.empty(size, np.int64),
        cell_counts=np.empty(size),
        cell_leaves=np.empty(size, np.int64),
        read=np.empty(size),
        marks=np.empty((MOST_BREADTH, size), np.uint64),
        parts=np.empty((len(subsets.readings.salts), size), np.uint64),
        kind_of=np.empty(size, np.int64),
        kinds=np.empty(size, np.int64),
        kind_counts=np.empty(size),
        kind_parts=np.empty((subsets.trees.depth, size), np.uint64),
    )


@inlined
def _clear(values: Any) -> None:
    for place in range(len(values)):
        values[place] = 0


@inlined
def _list_distinct(keys: Keys, place_of: Ints, firsts: Ints, last_place: Ints) -> int:
    """Lists the first holder of each key, notes the place of each in the list, and returns its length."""
    n_bits = 2
    while 1 << n_bits < 4 * len(keys):
        n_bits += 1
    for slot in range(1 << n_bits):
        last_place[slot] = -1
    shift, mask, n_distinct = unsigned(64 - n_bits), unsigned((1 << n_bits) - 1), 0
    for member in range(len(keys)):
        key = keys[member]
        slot = key >> shift
        place = last_place[slot]
        while place >= 0 and keys[unsigned(firsts[unsigned(place)])] != key:
            slot = (slot + unsigned(1)) & mask
            place = last_place[slot]
        if place < 0:
            place = last_place[slot] = n_distinct
            firsts[n_distinct] = member
            n_distinct += 1
        place_of[member] = place
    return n_distinct


@inlined
def _sort_into_cells(readings: Readings, tree: int, side: _Side, last_place: Ints) -> int:
    start, end = readings.starts[tree], readings.starts[tree + 1]
    _clear(side.keys)
    for place in range(start, end):
        term = readings.terms[place]
        add_term(term, readings.salts[place - start], side.features[term.feature], side.keys)
    n_cells = _list_distinct(side.keys, side.cell_of, side.cells, last_place)
    _clear(side.cell_counts[:n_cells])
    for cell in side.cell_of:
        side.cell_counts[unsigned(cell)] += 1
    for cell in range(n_cells):
        side.cell_leaves[cell] = side.leaves[tree, unsigned(side.cells[cell])]
    for slot in range(MOST_BREADTH):
        _clear(side.marks[slot, :n_cells])
    for place in range(start, end):
        term, parts = readings.terms[place], side.parts[place - start, :n_cells]
        for cell in range(n_cells):
            side.read[cell] = side.features[term.feature, unsigned(side.cells[cell])]
        _clear(parts)
        add_term(term, term.multiplier, side.read, parts)
        add_term(term, readings.salts[place - start], side.read, side.marks[readings.slots[place], :n_cells])
    return n_cells


@inlined
def _sort_into_kinds(
    readings: Readings, tree: int, subset: int, mixed: int, side: _Side, n_cells: int, last_place: Ints
) -> int:
    """`subset` holds the columns that this side gives, and `mixed` the levels that read both sides."""
    keys = side.keys[:n_cells]
    _clear(keys)
    for slot in range(MOST_BREADTH):
        if subset >> slot & 1:
            for cell in range(n_cells):
                keys[cell] += side.marks[slot, cell]
    n_kinds = _list_distinct(keys, side.kind_of, side.kinds, last_place)
    for bit in range(len(side.kind_parts)):
        if mixed >> bit & 1:
            _clear(side.kind_parts[bit, :n_kinds])
    start = readings.starts[tree]
    for place in range(start, readings.starts[tree + 1]):
        bit = readings.bits[place]
        if mixed >> bit & subset >> readings.slots[place] & 1:
            for kind in range(n_kinds):
                side.kind_parts[bit, kind] += side.parts[place - start, unsigned(side.kinds[kind])]
    return n_kinds


@inlined
def _set_mixed_bit(lookups: Lookups, level: Any, bit: int, row_part: Any, reference_parts: Keys, leaves: Ints) -> None:
    table, threshold = lookups.tables[lookups.table_of[level.feature]], level.threshold
    first_slot, shift, width = table.first_slot, table.shift, table.n_features
    first = table.first_value + unsigned(level.feature) - table.first_feature
    for kind in range(len(leaves)):
        entry = entry_of(lookups, first_slot, shift, row_part + reference_parts[kind])
        leaves[kind] |= np.int64(lookups.values[first + entry * width] > threshold) << bit


@kernel
def _add_shares(
    lookups: Lookups,
    levels: Records,
    values: Floats,
    readings: Readings,
    weights: Floats,
    span: tuple[int, int],
    sides: tuple[_Side, _Side],
    space: _Space,
    shares: Floats,
) -> None:
    rows, references = sides
    for tree in range(span[0], span[1]):
        everything = 0
        for need in readings.needs[tree]:
            everything |= need
        n_cells = _sort_into_cells(readings, tree, rows, space.last_place)
        n_reference_cells = _sort_into_cells(readings, tree, references, space.last_place)

        for subset in range(everything + 1):
            rest, of_rows, of_references, mixed = everything ^ subset, 0, 0, 0
            for bit in range(levels.shape[1]):
                need = readings.needs[tree, bit]
                of_rows |= int(need & rest == 0) << bit
                of_references |= int(need & subset == 0) << bit
                mixed |= int(need & rest != 0 and need & subset != 0) << bit
            n_kinds = _sort_into_kinds(readings, tree, subset, mixed, rows, n_cells, space.last_place)
            n_others = _sort_into_kinds(readings, tree, rest, mixed, references, n_reference_cells, space.last_place)
            leaves, counts = space.leaves[:n_others], references.kind_counts
            _clear(counts[:n_others])
            for cell in range(n_reference_cells):
                counts[unsigned(references.kind_of[cell])] += references.cell_counts[cell]
            for other in range(n_others):
                references.kinds[other] = references.cell_leaves[references.kinds[other]] & of_references
            for kind in range(n_kinds):
                own = rows.cell_leaves[rows.kinds[kind]] & of_rows
                for other in range(n_others):
                    leaves[other] = own | references.kinds[other]
                for bit in range(levels.shape[1]):
                    if mixed >> bit & 1:
                        row_part = rows.kind_parts[bit, kind]
                        _set_mixed_bit(lookups, levels[tree, bit], bit, row_part, references.kind_parts[bit], leaves)
                total = 0.0
                for other in range(n_others):
                    total += counts[other] * values[tree, unsigned(leaves[other])]
                space.kind_worth[kind] = total
            for cell in range(n_cells):
                space.worth[subset, cell] = space.kind_worth[unsigned(rows.kind_of[cell])]

        breadth, gains = count_bits(unsigned(everything)), space.gains[:n_cells]
        for slot in range(breadth):
            _clear(gains)
            for subset in range(everything + 1):
                if not subset >> slot & 1:
                    weight = weights[breadth, count_bits(unsigned(subset))]
                    known, unknown = space.worth[subset | 1 << slot], space.worth[subset]
                    for cell in range(n_cells):
                        gains[cell] += weight * (known[cell] - unknown[cell])
            column_shares = shares[readings.columns[tree, slot]]
            for row in range(len(column_shares)):
                column_shares[row] += gains[unsigned(rows.cell_of[row])]
