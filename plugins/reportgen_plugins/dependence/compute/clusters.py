"""Groups of rows whose curves differ in shape, and a short rule that names each."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.cluster.vq import vq
from scipy.special import logit

from reportgen import Context, rules, shared, stats
from reportgen.arrays import Bools, Floats, Ints
from reportgen_plugins.dependence.compute.curves import IceCurves, steadied

_FEWEST_ROWS = 15
_SMALLEST_SHARE = 0.05
_MATERIAL = 0.15  # the spread between clusters, over that of the predictions
_MATERIAL_UNNAMED = 0.25  # the same, for clusters that no rule names
_SEPARATED = 0.45  # of the variance among the curves
_THIRD_GAINS = 0.2  # of that variance
_ALIKE = 0.8  # correlation
_FLAT = 0.25  # of the other cluster's size
_CRAMPED = 0.6  # of the other cluster's room: only a reversal then counts as another shape
_OFF_BOUNDS = 0.03
_RULE_COLUMNS = 12
_RULE_FITS = 0.6


@dataclass(frozen=True, eq=False)
class Cluster:
    letter: str
    share: float
    mean: Floats  # its centred curve
    rule: rules.Rule | None = None
    precision: float = np.nan  # of the rows that meet the rule, the share in the cluster
    recall: float = np.nan  # of the cluster, the share that meets the rule


def clusters_of(ctx: Context, curve: IceCurves) -> tuple[list[Cluster], float]:
    """Two or three, the largest first, or none if the curves agree; and their spread over that of the predictions."""
    if len(curve.rows) < 4 * _FEWEST_ROWS:
        return [], 0.0
    ice = curve.ice
    predicted = shared.predictions(ctx)[curve.rows]
    room = np.ones(len(ice))
    if ctx.explainer.raw_scale:  # a link bends curves that are really alike
        rows = ctx.X.iloc[curve.rows]
        ice = steadied(curve.trace(curve.rows, curve.grid, "raw"))
        predicted = ctx.explainer.predict(rows, "raw")
    elif ctx.predicts.is_class:  # so do a probability's bounds, and near them it has no room to move at all
        level = np.average(ice, axis=1, weights=curve.shares)
        room = level * (1 - level)
        ice, predicted = (logit(_OFF_BOUNDS + (1 - 2 * _OFF_BOUNDS) * chance) for chance in (ice, predicted))
    variance = max(float(stats.variance(predicted, curve.weights)), (1e-5 * np.abs(ice).max()) ** 2)
    shapes = curve.centred(ice) * np.sqrt(curve.shares / curve.shares.sum())
    members, between = _partition(shapes, curve.weights, room, _MATERIAL**2 * variance)
    members.sort(key=lambda inside: -curve.weights[inside].sum())
    clusters = [_named(ctx, curve, letter, inside) for letter, inside in zip("ABC", members, strict=False)]
    spread = float(np.sqrt(between / variance)) if clusters else 0.0
    return (clusters if spread >= least_spread(clusters) else []), spread


def least_spread(clusters: list[Cluster]) -> float:
    return _MATERIAL if any(cluster.rule for cluster in clusters) else _MATERIAL_UNNAMED


def _partition(shapes: Floats, weights: Floats, room: Floats, least: float) -> tuple[list[Bools], float]:
    """Ward's clusters, with each curve then moved to the nearest centre, and the variance between them."""
    weights = weights / weights.sum()
    overall = np.average(shapes, axis=0, weights=weights)
    total = np.average(np.square(shapes - overall).sum(axis=1), weights=weights)
    if total <= least:
        return [], 0

    def means(values: Floats, members: list[Bools]) -> Floats:
        return np.array([np.average(values[inside], axis=0, weights=weights[inside]) for inside in members])

    tree = linkage(shapes, "ward")
    needed = max(least, _SEPARATED * total)
    best: tuple[list[Bools], float] = [], 0
    for count in (2, 3):
        members = _members(fcluster(tree, count, "maxclust"))
        for _ in range(3):
            members = _members(vq(shapes, means(shapes, members))[0])
        centres = means(shapes, members)
        shares = np.array([weights[inside].sum() for inside in members])
        between = (shares * np.square(centres - overall).sum(axis=1)).sum()
        large = shares.min() >= _SMALLEST_SHARE and min(map(np.count_nonzero, members)) >= _FEWEST_ROWS
        pairs = combinations(zip(centres, means(room, members), strict=True), 2)
        if large and between >= needed and all(_differ(*pair) for pair in pairs):
            best = members, between
            needed = between + _THIRD_GAINS * total
    return best


def _members(labels: Ints) -> list[Bools]:
    return [labels == label for label in np.unique(labels)]


def _differ(*pair: tuple[Floats, float]) -> bool:
    (weak, weak_room), (strong, strong_room) = sorted(pair, key=lambda cluster: float(np.linalg.norm(cluster[0])))
    small, large = np.linalg.norm(weak), np.linalg.norm(strong)
    if min(weak_room, strong_room) < _CRAMPED * max(weak_room, strong_room):
        return bool((weak * strong).sum() < 0 and small > _FLAT * large)
    return bool(small <= _FLAT * large or (weak * strong).sum() < _ALIKE * small * large)


def _named(ctx: Context, curve: IceCurves, letter: str, inside: Bools) -> Cluster:
    """The rule is sought on half of the rows and measured on the other half."""
    weights = ctx.design.row_weights[curve.rows]
    share = float(np.average(inside, weights=weights))
    mean = np.average(curve.lines[inside], axis=0, weights=curve.weights[inside])
    others = [name for name in shared.leading(ctx, _RULE_COLUMNS) if name != curve.column.name]
    candidates = [rule for name in others for rule in _conditions(ctx, name)]
    search, check = _halves(ctx, curve.rows)
    rule = rules.best_rule(candidates, curve.rows[search], inside[search].astype(float), weights[search])
    unnamed = Cluster(letter, share, mean)
    if rule is None:
        return unnamed
    meets_rule, in_cluster = rule.holds[curve.rows[check]], inside[check]
    if not (meets_rule & in_cluster).any():
        return unnamed
    precision = float(np.average(in_cluster[meets_rule], weights=weights[check][meets_rule]))
    recall = float(np.average(meets_rule[in_cluster], weights=weights[check][in_cluster]))
    fits = recall >= _RULE_FITS and precision >= max(_RULE_FITS, (1 + share) / 2)
    return Cluster(letter, share, mean, rule, precision, recall) if fits else unnamed


def _halves(ctx: Context, rows: Ints) -> list[Ints]:
    """Positions among these rows, with each entity on one side."""
    entities = ctx.design[rows].entities
    units, unit_of = np.unique(rows if entities is None else entities, return_inverse=True)
    halves = np.array_split(ctx.rng("dependence rules").permutation(len(units)), 2)
    return [np.flatnonzero(np.isin(unit_of, half)) for half in halves]


@shared.memoised
def _conditions(ctx: Context, name: Hashable) -> list[rules.Rule]:
    return rules.conditions(ctx, [name])
