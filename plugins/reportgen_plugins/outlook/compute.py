"""Expected and measured results, and whether they have clearly fallen."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from scipy.special import ndtri

from reportgen import InputError, Monitoring, Window, metrics
from reportgen.metrics import Estimate, Metric, Score
from reportgen.privacy import FEWEST_ROWS
from reportgen.rivalry import Benchmark
from reportgen_plugins.outlook import impossible
from reportgen_plugins.outlook.benchmark import FEWEST_OUTCOMES, benchmarks_of

# Of a false alarm, over all metrics and periods together; again for the outcomes' level; and for thresholds.
CHANCE = 0.005
NEARLY_ALL = 0.95
_LEAST_FALL = 0.02  # in a rate or an index, such as AUC
_LEAST_RISE = 0.1  # in an error, as a share of it
_LEAST_WORSENING = 0.05  # in a plugin's own metric, as a share of its size
_LEAST_BIAS = 0.1  # of the mean outcome, or of its spread where it takes both signs
_LEFT_OVER = 0.25  # of a shortfall, that the outcomes' level need not account for
_SHORT_PERIODS = ("day", "week")
_ALSO_TOLD = ("recall", "precision", "mae")
_Z_95 = float(ndtri(0.975))

Basis = Literal["measured", "expected"]


@dataclass(frozen=True, eq=False)
class Drop:
    basis: Basis
    window: Window
    metric: Metric
    value: float
    limit: float


@dataclass(frozen=True)
class Level:
    """The mean outcome and the mean score of the rows that have both."""

    actual: float
    predicted: float
    limit: float  # of the change in their difference
    change: float
    has_moved: bool
    is_within_swings: bool  # less the signed rows' own swings over time, the change is under the limit
    is_off: bool  # clearly and by the limit, seasons apart, whether or not it was so when signed


@dataclass(frozen=True, eq=False)
class Results:
    window: Window
    expected: dict[str, Score]
    measured: dict[str, Score]
    drops: list[Drop]
    level: Level | None


@dataclass(frozen=True, eq=False)
class Threshold:
    metric: Metric
    limit: float
    basis: Basis | None  # None if it can be neither measured nor estimated
    score: Score
    is_missed: bool
    is_clear: bool
    lapses: dict[Window, Score] = field(default_factory=dict)  # the periods that clearly miss it, if the whole does not
    is_lapsing: bool = False  # they include the latest
    by_period: dict[Window, Score] = field(default_factory=dict)

    @property
    def short_periods(self) -> list[Window]:
        """Those whose figure misses it, clearly or not."""
        return [window for window, score in self.by_period.items() if self.metric.margin(score.value, self.limit) < 0]


@dataclass(frozen=True, eq=False)
class Outlook:
    headline: Metric
    judged: list[Metric]
    whole: Results
    periods: list[Results]
    thresholds: list[Threshold]
    unproven: list[Metric]  # judged, and measured to be worse by enough to matter, but short of a drop
    also_worse: list[Metric]  # clearly, over the whole. They move with the mix of rows, so raise nothing.
    benchmarks: dict[Window, Benchmark]

    @property
    def benchmark(self) -> Benchmark | None:
        return self.benchmarks.get(self.whole.window)

    def drops(self, basis: Basis) -> list[Drop]:
        return [drop for results in (self.whole, *self.periods) for drop in results.drops if drop.basis == basis]


def outlook_of(monitoring: Monitoring) -> Outlook:
    predicts = monitoring.ctx.predicts
    limits = [_per_row(monitoring, name, limit) for name, limit in monitoring.config.thresholds.items()]
    usual = [name for name in predicts.usual_metrics if name in predicts.meaningful_metrics]
    signed = [name for name in monitoring.signed.metrics if name in predicts.metrics]
    names = [*_signed_headline(monitoring), *(signed or usual[:5]), *predicts.own_metrics]
    names += [metric.name for metric, _ in limits]
    if impossible.in_new_rows(monitoring):
        names = ["rmse" if name == "deviance" else name for name in names]
    shown = [predicts.metrics[name] for name in dict.fromkeys(names) if not predicts.metrics[name].is_total]
    # The ranking can hold while the decisions go wrong, and a few huge errors can hide a rise in all the others.
    second = "mae" if usual[0] == "rmse" else "accuracy"
    judged = [one for one in shown if one is shown[0] or one.name in (second, usual[0]) or one.is_own]
    chance = CHANCE / len(monitoring.windows)
    whole = _results(monitoring, monitoring.whole, shown, judged, chance)
    followed = list({one.name: one for one in [*judged, *(metric for metric, _ in limits)]}.values())
    periods = [_results(monitoring, period, followed, judged, chance) for period in monitoring.periods]
    thresholds = [
        _with_lapses(monitoring, _threshold(metric, limit, whole), periods, chance / len(limits))
        for metric, limit in limits
    ]
    worse = [one for one in shown if _is_worse_by_enough(monitoring, whole, one)]
    unproven = [one for one in worse if one in judged and all(drop.metric is not one for drop in whole.drops)]
    others = [one for one in shown if one.name in _ALSO_TOLD and one not in judged]
    fallen = [
        one for one in others if one in worse and _has_fallen(monitoring, whole.window, one, CHANCE / len(others))
    ]
    return Outlook(shown[0], judged, whole, periods, thresholds, unproven, fallen, benchmarks_of(monitoring, shown[0]))


def _is_worse_by_enough(monitoring: Monitoring, whole: Results, metric: Metric) -> bool:
    if metric.name not in whole.measured or metric.name not in monitoring.signed.metrics:
        return False
    limit = _limit(metric, worst_signed(monitoring, whole.window, metric))
    return metric.margin(whole.measured[metric.name].value, limit) < 0


def _signed_headline(monitoring: Monitoring) -> list[str]:
    """The review's, if it was a plugin's own metric and these rows can give a figure for it."""
    chosen, own = monitoring.signed_metric, monitoring.ctx.predicts.own_metrics
    names = [own[chosen].per_row.name] if chosen in own else []
    whole = monitoring.whole
    at_hand = monitoring.signed.metrics if len(whole.labelled) >= FEWEST_OUTCOMES else whole.expected
    return [name for name in names if name in at_hand]


def _per_row(monitoring: Monitoring, name: str, limit: float) -> tuple[Metric, float]:
    """A threshold on a total was set for the signed rows, so it is spread over them."""
    try:
        metric = metrics.choose(name, monitoring.ctx.predicts.metrics)
    except InputError as error:
        raise InputError(f"In the configuration's thresholds: {error}") from error
    if not metric.is_total:
        return metric, limit
    if monitoring.signed.weight is None:
        raise InputError(f"{name} is a total, which grows with the rows. Set the threshold on {metric.per_row.name}.")
    return metric.per_row, limit / monitoring.signed.weight


def _results(
    monitoring: Monitoring, window: Window, shown: list[Metric], judged: list[Metric], chance: float
) -> Results:
    signed, rows = monitoring.signed.metrics, window.labelled
    expected: dict[str, Score] = {}
    measured: dict[str, Score] = {}
    drops = []
    has_outcomes = len(rows) >= FEWEST_OUTCOMES and rows.design.units >= FEWEST_ROWS
    for metric in shown:
        if found := window.expected.get(metric.name):
            low, high = np.clip([found.value - _Z_95 * found.error, found.value + _Z_95 * found.error], *metric.bounds)
            expected[metric.name] = Score(found.value, float(low), float(high))
        if has_outcomes and rows.truth is not None:
            score = metric.score(rows.truth, rows.predicted, rows.design, rows.decided)
            measured |= {metric.name: score} if np.isfinite(score.value) else {}
    for metric in judged:
        if metric.name not in signed or not (window is monitoring.whole or window.leeway.covers(metric.name)):
            continue
        reference = worst_signed(monitoring, window, metric)
        limit = _limit(metric, reference)
        if metric.name in measured and _has_fallen(monitoring, window, metric, chance / len(judged)):
            drops.append(Drop("measured", window, metric, measured[metric.name].value, limit))
        # Outcomes have the last word, once nearly all are in.
        is_settled = metric.name in measured and window.labelled_rows >= NEARLY_ALL * window.rows
        is_foreseen = metric is shown[0] or metric.name not in ("accuracy", "mae")
        if (found := window.expected.get(metric.name)) and not is_settled and is_foreseen:
            fall = -metric.margin(found.value, reference)
            if metric.margin(found.value, limit) < 0 and fall > -ndtri(chance) * found.error:
                drops.append(Drop("expected", window, metric, found.value, limit))
    return Results(window, expected, measured, drops, _level(monitoring, window, chance) if has_outcomes else None)


def worst_signed(monitoring: Monitoring, window: Window, metric: Metric) -> float:
    """The signed figure, in the worst of the signed stretches of time that were about as long."""
    value = monitoring.signed.metrics[metric.name].value
    ends = np.clip(np.add(value, window.leeway.range(metric.name)), *metric.bounds).tolist()
    return float(min(ends, key=lambda end: metric.margin(end, value)))


def _limit(metric: Metric, reference: float) -> float:
    """The value from which a fall matters."""
    if metric.is_own:
        return reference + (-1 if metric.higher_is_better else 1) * _LEAST_WORSENING * abs(reference)
    return reference - _LEAST_FALL if metric.higher_is_better else reference * (1 + _LEAST_RISE)


def _has_fallen(monitoring: Monitoring, window: Window, metric: Metric, chance: float) -> bool:
    """Rows that have an outcome may be a chosen few, such as those approved. They must also do worse than such rows."""
    rows, signed = window.labelled, monitoring.signed.metrics[metric.name]
    assert rows.truth is not None
    estimate = metric(rows.truth, rows.predicted, rows.design, rows.decided)
    references, error = [worst_signed(monitoring, window, metric)], signed.error
    if window.labelled_rows < NEARLY_ALL * window.rows and (alike := window.expected_of_labelled.get(metric.name)):
        references.append(alike.value)
    margin = _margin(monitoring, window, estimate, error, chance)
    return all(
        metric.margin(estimate.value, _limit(metric, value)) < 0 and -metric.margin(estimate.value, value) > margin
        for value in references
    )


def _margin(monitoring: Monitoring, window: Window, estimate: Estimate, signed_error: float, chance: float) -> float:
    """How far chance takes a figure from the signed one."""
    return estimate.reach(1 - 2 * chance) * float(
        np.hypot(_error(monitoring, window, estimate, signed_error), signed_error)
    )


def _error(monitoring: Monitoring, window: Window, estimate: Estimate, signed_error: float) -> float:
    """Few rows understate their own, so it has a floor."""
    rows = metrics.effective_rows(window.labelled.design.weights)
    floor = signed_error * (monitoring.signed.mean_score_rows / rows) ** 0.5
    return float(np.fmax(estimate.error, floor))


def _level(monitoring: Monitoring, window: Window, chance: float) -> Level | None:
    predicts, signed, rows = monitoring.ctx.predicts, monitoring.signed, window.labelled
    if signed.mean_residual is None or rows.truth is None or not predicts.aims_at_mean:
        return None
    scores = rows.predicted if rows.predicted.ndim == 1 else rows.predicted[:, predicts.index]
    residual = metrics.mean(predicts.observed(rows.truth) - scores, rows.design)
    predicted = metrics.mean(scores, rows.design).value
    usual = signed.mean_residual.value if window.labelled_rows >= NEARLY_ALL * window.rows else window.usual_residual
    change, outcome = residual.value - usual, predicted + usual
    size = (
        min(outcome, 1 - outcome) if predicts.is_class else outcome if signed.is_never_negative else signed.score_spread
    )
    limit = _LEAST_BIAS * abs(size)
    margin = _margin(monitoring, window, residual, signed.mean_residual.error, chance / 2)
    beyond_seasons = change - float(np.clip(change, *window.leeway.range("mean residual")))
    is_harmful = abs(residual.value) > limit  # a move toward the scores is not
    has_moved = window.is_judged and is_harmful and abs(beyond_seasons) > max(limit, margin)
    noise = residual.reach(1 - CHANCE) * _error(monitoring, window, residual, signed.mean_residual.error)
    gap = residual.value - float(np.clip(residual.value, *window.leeway.range("mean residual")))
    is_off = abs(gap) > max(limit, noise)
    return Level(predicted + residual.value, predicted, limit, change, has_moved, abs(beyond_seasons) <= limit, is_off)


def is_due_to_level(monitoring: Monitoring, outlook: Outlook, metric: Metric, limit: float) -> bool:
    """Whether an amount's figure would meet the limit, or come most of the way, with outcomes at their signed level."""
    level, rows = outlook.whole.level, monitoring.whole.labelled
    if not (level and level.has_moved) or monitoring.ctx.predicts.is_class or rows.truth is None:
        return False
    usual = level.actual - level.change
    is_ratio = rows.truth.min() >= 0 and min(usual, level.actual) > 0
    truth = rows.truth * (usual / level.actual) if is_ratio else rows.truth - level.change
    now, then = (metric.value(own, rows.predicted, rows.design, rows.decided) for own in (rows.truth, truth))
    return metric.margin(now, limit) < 0 and metric.margin(then, limit) >= _LEFT_OVER * metric.margin(now, limit)


def ranking_that_held(monitoring: Monitoring, outlook: Outlook) -> Metric | None:
    """The measure of the rows' order, if it is as good as when signed and has fallen in no period."""
    fallen = {drop.metric.name for drop in outlook.drops("measured")}
    for name in ("auc", "gini"):
        if (score := outlook.whole.measured.get(name)) and (signed := monitoring.signed.metrics.get(name)):
            has_held = score.value >= signed.value - _LEAST_FALL and name not in fallen
            return monitoring.ctx.predicts.metrics[name] if has_held else None
    return None


def _threshold(metric: Metric, limit: float, whole: Results) -> Threshold:
    basis: Basis = "measured" if metric.name in whole.measured else "expected"
    if (score := (whole.expected | whole.measured).get(metric.name)) is None:
        return Threshold(metric, limit, None, Score(np.nan), is_missed=False, is_clear=False)
    least, most = metric.acceptable(limit)
    is_missed = metric.margin(score.value, limit) < 0
    is_clear = score.high < least or score.low > most if is_missed else least <= score.low and score.high <= most
    return Threshold(metric, limit, basis, score, is_missed, bool(is_clear))


def _with_lapses(monitoring: Monitoring, whole: Threshold, periods: list[Results], chance: float) -> Threshold:
    """Good periods can carry bad ones over a threshold."""
    scores = {
        one.window: score
        for one in periods
        if (score := (one.measured if whole.basis == "measured" else one.expected).get(whole.metric.name))
    }
    whole = replace(whole, by_period=scores)
    if whole.basis is None or (whole.is_missed and whole.is_clear):
        return whole
    least, most = whole.metric.acceptable(whole.limit)
    wider = float(-ndtri(chance)) / _Z_95
    lapses = {
        window: score
        for window, score in scores.items()
        if score.value + wider * (score.high - score.value) < least
        or score.value - wider * (score.value - score.low) > most
    }
    # The rows of one day or week can share a passing shock, which their interval leaves out.
    latest = list(scores)[-2 if monitoring.period_word in _SHORT_PERIODS else -1 :]
    return replace(whole, lapses=lapses, is_lapsing=bool(lapses) and all(window in lapses for window in latest))
