"""A level or a range of one column in which nearly every row has the same outcome."""

from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import bdtr

from reportgen import Column, Context, shared, stats
from reportgen.arrays import Bools, Floats, Ints
from reportgen.metrics import Design, Metric
from reportgen_plugins.leakage.compute.inputs import given_beforehand

MOST_ROWS = 20_000
FEWEST_ROWS = 20  # in the part, and outside it
LEAST_EXPLAINED = 0.1  # of the outcomes' variance, which a part without a rare outcome never reaches
_MOST_COLUMNS = 24
_MOST_OUTCOMES = 50
_RANGES = 40
_MOST_EXCEPTIONS = 0.05
# The rate of other outcomes in the part, over their rate elsewhere. Any strong input has a fairly pure tail.
_EXCEPTION_RATIO = {"is": 0.1, "at most": 0.02, "above": 0.02}
_MOST_FIT_KEPT = 0.5  # outside a part of a number's range
_FALSE_ALARM_CHANCE = 1e-4  # over all the parts tried

Relation = Literal["is", "at most", "above"]


@dataclass(frozen=True)
class Part:
    relation: Relation
    number: float  # one of the column's `numbers`; NaN for its missing values

    def of(self, numbers: Floats) -> Bools:
        if self.relation == "is":
            return np.isnan(numbers) if np.isnan(self.number) else numbers == self.number
        return numbers > self.number if self.relation == "above" else numbers <= self.number


@dataclass(frozen=True, eq=False)
class Settled:
    column: Column
    part: Part
    outcome: float  # an amount, or a class's position
    explained: float


def columns_to_search(ctx: Context, accounted_for: Collection[Hashable]) -> list[Column]:
    influence = shared.influence(ctx)
    exempt = {*accounted_for, *given_beforehand(ctx)}
    columns = (ctx.column(name) for name in influence.index[influence > 0][:_MOST_COLUMNS] if name not in exempt)
    return [one for one in columns if not (one.kind == "date" or one.private or one.identifier or one.always_new)]


def settled_parts(ctx: Context, columns: list[Column]) -> list[Settled]:
    """Each column's most telling part, if it has one. The most telling comes first."""
    rows = ctx.sample("settled", MOST_ROWS)
    outcomes, codes = _common_outcomes(ctx.truth[rows])
    if not len(outcomes) or not np.ptp(codes):
        return []
    design = ctx.design[rows]
    found = []
    for column in columns:
        numbers = column.numbers(column.values.iloc[rows])
        parts = list(_parts(column, numbers))
        settled = []
        for part in parts:
            chance = _FALSE_ALARM_CHANCE / (len(columns) * len(parts))
            inside = part.of(numbers)
            if not (verdict := _judge(inside, part.relation, codes, design, chance)):
                continue
            outcome = float(outcomes[verdict[0]])
            is_level = column.kind != "number" or np.isnan(part.number)
            if is_level or not _is_easy(ctx, outcome, rows, rows[~inside]):
                settled.append(Settled(column, part, outcome, verdict[1]))
        found += [max(settled, key=lambda one: one.explained)] if settled else []
    return sorted(found, key=lambda one: -round(one.explained, 9))


def scores_without(ctx: Context, part: Bools) -> tuple[Metric, float, float]:
    """The usual headline metric, or else the loss: on the rows outside the part, and on all."""
    predicted = shared.predictions_all(ctx)
    decided = shared.decisions(ctx) if ctx.predicts.is_class else None

    def value(metric: Metric, rows: Bools) -> float:
        return metric.value(
            ctx.truth[rows], predicted[rows], ctx.design[rows], None if decided is None else decided[rows]
        )

    metric = next(iter(ctx.predicts.meaningful_metrics.values()))
    if np.isnan(value(metric, ~part)):  # such as the AUC of one class
        metric = ctx.predicts.loss
    return metric, value(metric, ~part), value(metric, np.ones_like(part))


def _is_easy(ctx: Context, outcome: float, rows: Ints, outside: Ints) -> bool:
    """Whether the model does well outside the part too. In an easy problem, most inputs have a pure end."""
    truth, predicted = ctx.truth, shared.predictions_all(ctx)
    if ctx.predicts.is_class:
        truth, predicted = truth == outcome, predicted[:, int(outcome)]

    def fit(among: Ints) -> float:
        sides = truth[among].astype(float), predicted[among]
        return float(np.corrcoef(*sides)[0, 1] ** 2) if all(map(np.ptp, sides)) else 0.0

    return fit(outside) > _MOST_FIT_KEPT * fit(rows)


def _common_outcomes(truth: Floats | Ints) -> tuple[Floats, Ints]:
    """The outcomes that many rows share, and each row's among them. Code -1 holds all the others."""
    values, codes, counts = np.unique(truth, return_inverse=True, return_counts=True)
    common = np.argsort(-counts, kind="stable")[: min(_MOST_OUTCOMES, np.count_nonzero(counts >= FEWEST_ROWS))]
    recoded = np.full(len(values), -1)
    recoded[common] = np.arange(len(common))
    return values[common].astype(float), recoded[codes]


def _parts(column: Column, numbers: Floats) -> Iterator[Part]:
    values, counts = np.unique(numbers, return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:_RANGES]
    yield from (Part("is", float(values[at])) for at in commonest if counts[at] >= FEWEST_ROWS)
    if column.kind == "number" and np.isfinite(values).sum() > 2:
        # Cut where the report can print it, so that a reader's count agrees.
        for edge in dict.fromkeys(map(column.coarse, stats.bin_edges(numbers, _RANGES))):
            yield from (Part("at most", float(edge)), Part("above", float(edge)))


def _judge(part: Bools, relation: Relation, codes: Ints, design: Design, chance: float) -> tuple[int, float] | None:
    """The code of the outcome that the part settles, and the share of the outcomes' variance that it explains."""
    size = np.count_nonzero(part)
    if min(size, len(part) - size) < FEWEST_ROWS:
        return None
    inside = np.bincount(codes[part] + 1, minlength=_MOST_OUTCOMES + 1) / size
    code = int(inside[1:].argmax())
    exceptions = round(1 - inside[code + 1], 12)
    if exceptions > _MOST_EXCEPTIONS:
        return None
    overall = np.bincount(codes + 1, minlength=len(inside)) / len(codes)
    share = size / len(part)
    outside = (overall - share * inside) / (1 - share)
    if exceptions >= _EXCEPTION_RATIO[relation] * (1 - outside[code + 1]):
        return None
    explained = share * (1 - share) * np.square(inside - outside).sum() / (1 - np.square(overall).sum())
    if explained < LEAST_EXPLAINED:
        return None
    units = int(design[part].units)  # an entity's rows are one piece of evidence
    is_clear = bdtr(round(exceptions * units), units, 1 - overall[code + 1]) < chance
    return (code, float(explained)) if is_clear else None
