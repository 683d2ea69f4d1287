"""Shapley values against reference rows, by walking: for large trees, few references or many columns on a path.

A row or a reference has a pattern at each node: a bit for each column on the path, set if it leaves the path on that
column. A row and a reference are partners for as long as their patterns share no bit. A block of rows goes down a tree
as a list, each with masks of its partners, and a row drops out when it has none left. No branch depends on a row.

A column's bit is its slot on the path. A leaf adds to a row's slots in lanes, and a slot is paid out to its column
when the walk comes back to the split that opened it. A long pattern is cut into words, which are taken in turn.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Floats, Ints
from reportgen.kernels.compiling import inlined, kernel, plain, unsigned
from reportgen.kernels.forest import Forest, Trees
from reportgen.kernels.lanes import NARROW, WIDE, add_to, count_bits, disjoint, load_wide, lowest_bit, narrow, where
from reportgen.kernels.nodes import Masks, Nodes, aligned_zeros, fetch_tree, in_lanes, passes, passing_lanes
from reportgen.kernels.tasks import run_all, spans

_BLOCK = 1024  # rows
_PER_MASK = 2 * WIDE  # references
_AT_ONCE = 2 * _PER_MASK
_PER_WORD = unsigned(2 * NARROW)  # slots

# A visit's list is `members[start:end]`, and lies after the lists of the visits below it on the stack.
_VISIT = np.dtype([(name, np.uint64) for name in ("node", "start", "end", "n_slots", "paying")])
# A member is a row in a list. `tag` overlays the short fields, so that one instruction copies or adds to them all.
_TAG: Any = {"tag": ("u8", 0), "row": ("u2", 0), "pattern": ("u2", 2), "b": ("u2", 4), "first": ("u2", 6)}
_MEMBER = np.dtype(_TAG | {"partners": ("2u8", 8)})
# A row's partners at a leaf, counted from the `first` reference, that have yet to be added.
_CLAIM = np.dtype(_TAG | {"partners": ("u8", 8)})

Words = NDArray[np.uint16]


class _Walk(NamedTuple):
    stack: NDArray[np.void]
    columns: Ints  # by slot
    members: NDArray[np.void]  # by word and place; the words' lists differ only in their patterns
    reference_patterns: Words  # by place on the stack, word and reference
    cases: Words  # by place in the list: 1 if the row passes the split, plus 2 if it has left the path on that column
    rules: NDArray[np.void]  # by case, then child: the partners that a row may keep, and what its tag gains
    a: Words  # at the current leaf, by reference
    claims: NDArray[np.void]
    owed: Floats  # by word, half of the word, row and slot


def add_by_walking(forest: Forest, encoded: Floats, references: Floats, credit: Floats, result: Floats) -> None:
    batches = [references[span] for span in spans(len(references), _AT_ONCE)]
    lanes = [(in_lanes(batch, WIDE), _masks_of_all(len(batch))) for batch in batches]
    output, steps = forest.outputs.start, min(4 * forest.n_nodes, 20 * forest.walk_steps * len(batches[0]))
    weights = plain(np.stack([credit, -credit.T], axis=-1))
    n_visits, n_words = 2 * forest.depth + 1, -(-forest.breadth // int(_PER_WORD))

    def work(rows: slice) -> None:
        by_feature, n_rows = plain(encoded[rows].T), rows.stop - rows.start
        walk, shares = _space(n_visits, n_words, n_rows), np.zeros((forest.n_columns, n_rows))
        for batch in lanes:
            for trees in forest.in_stages(steps * n_rows):
                _add_shares(forest.nodes, trees, output, by_feature, batch, weights, walk, shares)
        result[rows] += shares.T

    cells = encoded.shape[1] + n_visits * n_words
    run_all(work, forest.row_blocks(len(encoded), _BLOCK, steps * len(batches), cells), forest.n_jobs)


def _masks_of_all(n_references: int) -> Masks:
    high, low = divmod((1 << n_references) - 1, 1 << _PER_MASK)
    return np.array([low, high], np.uint64)


def _space(n_visits: int, n_words: int, n_rows: int) -> _Walk:
    return _Walk(
        stack=np.empty(n_visits, _VISIT),
        columns=np.empty(n_words * int(_PER_WORD), np.int64),
        members=np.zeros((n_words, n_visits * n_rows), _MEMBER),
        reference_patterns=np.zeros((n_visits, n_words, _AT_ONCE), np.uint16),
        cases=np.empty(n_rows, np.uint16),
        rules=np.zeros(4 * 2, _MEMBER),
        a=np.empty(_AT_ONCE, np.uint16),
        claims=np.empty(2 * n_rows, _CLAIM),
        owed=aligned_zeros(n_words, 2, n_rows, NARROW),
    )


@inlined
def _push(stack: Any, top: Any, node: Any, start: Any, end: Any, n_slots: Any) -> None:
    visit = stack[top]
    visit.node, visit.start, visit.end, visit.n_slots, visit.paying = node, start, end, n_slots, False


@inlined
def _n_words(n_slots: Any) -> Any:
    return (n_slots + _PER_WORD - unsigned(1)) // _PER_WORD


@inlined
def _bit(slot: Any, word: Any) -> Any:
    """The slot's bit in this word of a pattern, or 0 if it is in another."""
    return np.uint16(unsigned(slot // _PER_WORD == word) << slot % _PER_WORD)


@inlined
def _divide_references(nodes: Nodes, split: Any, references: Floats, slot: Any, top: Any, walk: _Walk) -> None:
    """Writes their patterns at the children, in the next two places on the stack, and the rules' partners."""
    patterns, own_word = walk.reference_patterns, slot // _PER_WORD
    for half in range(2):
        passing = staying = unsigned(0)
        for block in range(2 * half, min(2 * half + 2, len(references))):
            lanes, values = load_wide(references, (block, split.feature)), references[block, split.feature]
            passed, shift = passing_lanes(nodes, split, lanes, values), unsigned(block % 2 * WIDE)
            passing |= passed << shift
            staying |= disjoint(patterns[top, own_word], block * WIDE, _bit(slot, own_word)) << shift
            for word in range(unsigned(patterns.shape[1])):
                bit, none = _bit(slot, word), np.uint16(0)
                for lane in range(WIDE):
                    reference, went = unsigned(block * WIDE + lane), np.uint32(passed & 1 << lane)
                    pattern = patterns[top, word, reference]
                    patterns[top + unsigned(1), word, reference] = pattern | (bit if went else none)
                    patterns[top + unsigned(2), word, reference] = pattern | (none if went else bit)
        # A row that stays on the path keeps all its partners. Any other keeps those that stay on it.
        for case in range(4):
            walk.rules[2 * case].partners[half] = ~unsigned(0) if case == 0 else staying & ~passing
            walk.rules[2 * case + 1].partners[half] = ~unsigned(0) if case == 1 else staying & passing


@inlined
def _keep(member: Any, rule: Any, members: Any, end: Any) -> Any:
    """Puts a row at the end of a child's list, and returns the new end, which moves only if the row has a partner."""
    low, high, kept = member.partners[0] & rule.partners[0], member.partners[1] & rule.partners[1], members[end]
    kept.partners[0], kept.partners[1], kept.tag = low, high, member.tag + rule.tag
    return end + unsigned(low | high != 0)


@inlined
def _divide_rows(nodes: Nodes, split: Any, values: Floats, slot: Any, n_slots: Any, visit: Any, walk: _Walk) -> Any:
    """Returns where the children's lists end. Rules are looked up, as the compiler would make a branch of a choice."""
    start, end, cases, rules = visit.start, visit.end, walk.cases, walk.rules
    members, one, two = walk.members[slot // _PER_WORD], unsigned(1), unsigned(2)
    for place in range(start, end):
        has_left = members[place].pattern >> slot % _PER_WORD & one
        cases[place - start] = passes(nodes, split, values[members[place].row]) + two * has_left
    first = second = end
    for word in range(_n_words(n_slots)):
        for case in range(2):  # a row that is still on the path leaves it at the child that it does not go to
            leaving = rules[2 * case + 1 - case]
            leaving.pattern, leaving.b = _bit(slot, word), 1
        members, first, second = walk.members[word], end, end + end - start
        for place in range(start, end):
            rule = two * cases[place - start]
            first = _keep(members[place], rules[rule], members, first)
            second = _keep(members[place], rules[rule + one], members, second)
    return first, second


@inlined
def _list_claims(members: Any, visit: Any, claims: Any) -> Any:
    n_claims = unsigned(0)
    for half in range(2):
        for place in range(visit.start, visit.end):
            member, claim = members[place], claims[n_claims]
            partners = member.partners[half]
            claim.tag, claim.partners = member.tag, partners
            claim.first = half * _PER_MASK
            n_claims += unsigned(partners != 0)
    return n_claims


@inlined
def _add_leaf(value: float, weights: Floats, visit: Any, reference_patterns: Words, walk: _Walk) -> None:
    """Each round takes one partner from every claim, and keeps the claims that have more."""
    claims, n_words = walk.claims, _n_words(visit.n_slots)
    for reference in range(_AT_ONCE):
        walk.a[reference] = 0
    for word in range(n_words):
        for reference in range(_AT_ONCE):
            walk.a[reference] += count_bits(reference_patterns[word, reference])
    for word in range(n_words):
        waiting = _list_claims(walk.members[word], visit, claims)
        patterns, owed = reference_patterns[word], walk.owed[word]
        while waiting:
            kept = unsigned(0)
            for place in range(waiting):
                claim = claims[place]
                partners, tag, row, debited = claim.partners, claim.tag, claim.row, claim.pattern
                reference = claim.first + unsigned(lowest_bit(partners))
                credited, weight = patterns[reference], weights[walk.a[reference], claim.b]
                credit, debit = weight[0], weight[1]
                for half in range(2):
                    debits = where(debited >> half * NARROW, debit, narrow(0.0))
                    add_to(owed, (half, row), where(credited >> half * NARROW, credit, debits) * value)
                partners &= partners - unsigned(1)
                claims[kept].tag, claims[kept].partners = tag, partners
                kept += unsigned(partners != 0)
            waiting = kept


@inlined
def _pay(slot: Any, visit: Any, walk: _Walk, shares: Floats) -> None:
    owed = walk.owed[slot // _PER_WORD, slot % _PER_WORD // unsigned(NARROW), :, slot % unsigned(NARROW)]
    for place in range(visit.start, visit.end):
        row = walk.members[0, place].row
        shares[row] += owed[row]
        owed[row] = 0


@inlined
def _slot_of(column: Any, visit: Any, walk: _Walk) -> Any:
    """Opens the next slot for a column that is new to the path."""
    for slot in range(visit.n_slots):
        if walk.columns[slot] == column:
            return slot
    walk.columns[visit.n_slots] = column
    if visit.n_slots % _PER_WORD == 0:
        for place in range(visit.start, visit.end):
            member = walk.members[visit.n_slots // _PER_WORD, place]
            known = walk.members[0, place]
            member.tag, member.partners[0], member.partners[1] = known.tag, known.partners[0], known.partners[1]
            member.pattern = 0
    return visit.n_slots


@kernel
def _add_shares(
    nodes: Nodes,
    trees: Trees,
    output: int,
    by_feature: Floats,
    batch: Any,
    weights: Floats,
    walk: _Walk,
    shares: Floats,
) -> None:
    """`weights` hold a leaf's credit and its debit, by a and b. `shares` are by column and row."""
    references, everyone = batch
    stack, n_rows, one = walk.stack, shares.shape[1], unsigned(1)
    for tree in trees:
        fetch_tree(nodes, tree, n_rows * len(references))
        for row in range(n_rows):
            member = walk.members[0, row]
            member.partners[0], member.partners[1], member.row = everyone[0], everyone[1], row
        _push(stack, 0, tree.root, 0, n_rows, 0)
        height = one
        while height:
            top = height = height - one
            visit = stack[top]
            split, start, end = nodes.split[visit.node], visit.start, visit.end
            if start == end:
                continue
            if not split.child:
                value = nodes.value[visit.node, output]
                if value != 0:  # half of a fully grown classifier's leaves are zero
                    _add_leaf(value, weights, visit, walk.reference_patterns[top], walk)
            elif visit.paying:
                _pay(visit.n_slots, visit, walk, shares[split.column])
            else:
                slot = _slot_of(split.column, visit, walk)
                n_slots = max(visit.n_slots, slot + one)
                _divide_references(nodes, split, references, slot, top, walk)
                first, second = _divide_rows(nodes, split, by_feature[split.feature], slot, n_slots, visit, walk)
                _push(stack, top + one, split.child, end, first, n_slots)
                _push(stack, top + one + one, split.child + 1, end + end - start, second, n_slots)
                # The split stays under its children, with nobody to pay unless it opened a slot.
                visit.paying, visit.end = True, end if slot == visit.n_slots else start
                height += unsigned(3)
