"""Simulates an action on a sample of rows: its effect, who responds, and where it pays."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen import Context, InputError, metrics, rules, shared, stats
from reportgen.arrays import Bools, Floats, Ints
from reportgen.metrics import Design
from reportgen.privacy import FEWEST_ROWS
from reportgen_plugins.levers.compute.changes import Change
from reportgen_plugins.levers.compute.support import Beyond, Support

_RULE_COLUMNS = 12
_CURVE_STEPS = 20
_FEWEST_TO_CHECK_A_RULE = 4 * FEWEST_ROWS
_SMALLEST_RULE_PART = 10  # a rule holds for at least one in so many rows
_CLEARLY_MORE = 0.1  # the least gap between responders and the rest, as a share of the mean absolute gain
_TOP = 0.2  # the share of the changed rows that count as the top responders, or the highest scores


@dataclass(frozen=True)
class Goal:
    sign: int  # 1 to raise the prediction, -1 to lower it
    worth: float | None  # of one unit of the prediction
    currency: str

    @property
    def is_priced(self) -> bool:
        return self.worth is not None


@dataclass(frozen=True)
class Mean:
    """With its 95% interval, which is NaN for a single row."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Action:
    """A change, or a scenario of several, as simulated. The arrays have a value for each row of the sample."""

    name: str
    levers: tuple[Hashable, ...]
    changed: Bools
    effect: Floats  # on the prediction
    gain: Floats  # the effect in the direction of the goal
    net: Floats  # the worth of the gain over the row's exposure, less the cost; with no worth given, the gain
    selected: Bools | None  # afterwards, by a stated cut-off
    cost: Floats
    beyond: Beyond


@dataclass(frozen=True)
class Responders:
    rule: str
    share: float  # of the changed rows
    inside: float  # the mean effect where the rule holds
    outside: float


class Simulation:
    """`rows` are the positions of the sample, and `scores` its predictions if nothing is done."""

    def __init__(self, ctx: Context, rows: Ints, goal: Goal) -> None:
        self._ctx = ctx
        self.goal = goal
        self.rows = rows
        self._design = ctx.design[rows]
        self.weights = self._design.row_weights
        self._exposure = np.ones(len(rows)) if self._design.exposure is None else self._design.exposure
        self._X = ctx.X.iloc[rows]
        self.scores = ctx.explainer.predict(self._X)
        if not np.isfinite(self.scores).all():
            raise InputError("The model gives no finite prediction for some rows. Leave those rows out.")
        self.selected = self._selected(self._X) if ctx.predicts.threshold_is_stated else None
        self._support = Support(ctx)
        self._conditions = rules.conditions(ctx, shared.influence(ctx).index[:_RULE_COLUMNS])

    def run(self, name: str, changes: Sequence[Change]) -> Action:
        """The changes are made in their order, and each costs only in the rows that it changes."""
        after = self._X.copy(deep=False)  # its columns are replaced whole, never written into
        changed = np.zeros(len(self.rows), bool)
        cost = np.zeros(len(self.rows))
        columns = [change.column_in(self._ctx) for change in changes]
        for column in columns:
            after[column.name] = column.values.iloc[self.rows]
        for change, column in zip(changes, columns, strict=True):
            after[column.name], is_changed = change.apply(column, after[column.name])
            changed |= is_changed
            cost += change.cost * is_changed
        effect = np.zeros(len(self.rows))
        if changed.any():
            effect[changed] = self._predict(name, after[changed]) - self.scores[changed]
        effect[np.abs(effect) <= 1e-12 * np.abs(self.scores)] = 0
        gain = self.goal.sign * effect + 0.0  # the sum turns a negative zero into zero
        levers = tuple(dict.fromkeys(column.name for column in columns))
        total = gain * self._exposure
        net = total / self.average(self._exposure) if self.goal.worth is None else self.goal.worth * total - cost
        selected = None if self.selected is None else self._selected(after)
        beyond = self._support.beyond(self._X, after, levers)
        return Action(
            name,
            levers,
            changed=changed,
            effect=effect,
            gain=gain,
            net=net,
            selected=selected,
            cost=cost,
            beyond=beyond,
        )

    def average(self, values: Floats | Bools) -> float:
        return float(np.average(values, weights=self.weights))

    def mean(self, values: Floats) -> Mean:
        """Over rows."""
        return _mean(values, self._design.by_row)

    def mean_rate(self, values: Floats) -> Mean:
        """Over units of exposure, or with none over rows."""
        return _mean(values, self._design)

    def responders(self, action: Action) -> Responders | None:
        """The rule is sought on half of the changed rows. The other half must confirm it, and gives the figures."""
        changed = self._ctx.rng("lever-halves").permutation(np.flatnonzero(action.changed))
        entities = self._design.entities
        units = np.arange(len(changed)) if entities is None else pd.factorize(entities[changed])[0]
        search, check = changed[units % 2 == 0], changed[units % 2 == 1]
        if len(check) < _FEWEST_TO_CHECK_A_RULE:
            return None
        gain, weights = action.gain, self._design.weights
        fewest = max(len(search) // _SMALLEST_RULE_PART, 2 * FEWEST_ROWS)
        rule = rules.best_rule(self._conditions, self.rows[search], gain[search], weights[search], fewest=fewest)
        if rule is None:
            return None
        holds = rule.holds[self.rows]
        sides = [check[holds[check]], check[~holds[check]]]
        if min(self._design[side].units for side in sides) < FEWEST_ROWS:
            return None
        inside, outside = (_mean(gain[side], self._design[side]) for side in sides)
        is_significant = inside.low > max(outside.high, 0)
        is_material = inside.value - outside.value > _CLEARLY_MORE * np.abs(gain[check]).mean()
        if not (is_significant and is_material):
            return None
        share = float(np.average(holds[changed], weights=self.weights[changed]))
        return Responders(rule.text, share, self.goal.sign * inside.value, self.goal.sign * outside.value)

    def overlap(self, action: Action) -> float:
        """Of the fifth of the changed rows that gain most, the share that is also in the fifth that scores highest."""
        gain, scores, weights = (values[action.changed] for values in (action.gain, self.scores, self.weights))
        if len(gain) < FEWEST_ROWS / _TOP or np.ptp(gain) <= 1e-9 * np.abs(gain).max():
            return np.nan
        return float(np.average(_in_top(scores, weights), weights=_in_top(gain, weights) * weights))

    def curves(self, action: Action) -> pd.DataFrame:
        """The net value per row as more of the changed rows are acted on, in order of net value or of score."""
        net, scores = action.net[action.changed], self.scores[action.changed]
        weights = self.weights[action.changed] / self.weights.sum()
        shares = np.linspace(0, weights.sum(), min(_CURVE_STEPS, len(net) // FEWEST_ROWS) + 1)

        def cumulative_net(keys: Floats) -> Floats:
            ranks = np.unique(-keys, return_inverse=True)[1]  # tied rows are taken together
            reached = np.append(0, np.bincount(ranks, weights).cumsum())
            earned = np.append(0, np.bincount(ranks, weights * net).cumsum())
            return np.interp(shares, reached, earned)

        return pd.DataFrame(
            {"acted_on": shares, "by_response": cumulative_net(net), "by_score": cumulative_net(scores)}
        )

    def _selected(self, rows: pd.DataFrame) -> Bools:
        return self._ctx.predicts.selected(self._ctx.explainer.predict_all(rows))

    def _predict(self, name: str, rows: pd.DataFrame) -> Floats:
        try:
            predicted = self._ctx.explainer.predict(rows)
        except InputError as error:
            raise InputError(f"The model refuses the rows that the lever {name!r} makes. {error}") from error
        if not np.isfinite(predicted).all():
            raise InputError(f"The model gives no finite prediction after the lever {name!r}. Limit the change.")
        return predicted


def _mean(values: Floats, design: Design) -> Mean:
    if design.entities is None:
        return Mean(*stats.mean_with_bounds(values, design.weights))
    found = metrics.mean(values, design)
    return Mean(found.value, *(found.interval() if design.units > 1 else (np.nan, np.nan)))


def _in_top(keys: Floats, weights: Floats) -> Floats:
    """How much of each row is in the top share. Rows that tie at its edge share the room that is left."""
    ranks = np.unique(-keys, return_inverse=True)[1]
    sizes = np.bincount(ranks, weights) / weights.sum()
    return np.clip((_TOP - sizes.cumsum() + sizes) / sizes, 0, 1)[ranks]
