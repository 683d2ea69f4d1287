"""A score in points against an outcome of two values. It estimates nothing, so only its order is judged."""

from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas as pd

from reportgen import Context, Outcome, impact, shared
from reportgen.arrays import Floats, Ints
from reportgen.metrics import OF_RANKS, Metric, Score
from reportgen.privacy import FEWEST_ROWS
from reportgen.rivalry import FEWEST_TO_CHART, FEWEST_TO_JUDGE, Answers, Benchmark
from reportgen_plugins.performance.compute.curves import score_bands
from reportgen_plugins.performance.compute.rows import JudgedRows, judged_rows

_OF_DECISIONS = ("accuracy", "precision", "recall", "balanced_accuracy", "f1", "error_rate")
_ONLY_IF_ASKED = ("f1", "error_rate")
_GUESSING_ALPHA = 0.005  # on each side, as the rows themselves may say which way the score runs


@dataclass(frozen=True, eq=False)
class Ranking:
    predicts: Outcome  # of the two classes. The explained one is the event: that at the score's adverse end.
    event_is_low: bool  # whether that end is the low one
    known: dict[str, Metric]  # those that an order and a cut-off can give
    rows: JudgedRows
    points: Floats
    model: Answers  # with places in the order where probabilities would be
    scores: dict[str, Score]
    benchmark: Benchmark | None

    @property
    def event(self) -> str:
        return self.predicts.class_names[self.predicts.index]

    @property
    def event_rate(self) -> float:
        return self.model.mean(self.model.truth == self.predicts.index).value

    @property
    def beats_guessing(self) -> bool:
        return self.model.clearly_positive(self.model.estimate(self.known["gini"]), _GUESSING_ALPHA)

    @property
    def runs_backwards(self) -> bool:
        """It can only where the owner names the event."""
        if not self.scores["auc"].value < 0.5:
            return False
        return replace(self, model=replace(self.model, predicted=1 - self.model.predicted)).beats_guessing

    @property
    def is_event_commoner(self) -> bool:
        """Clearly so, as a sample is often drawn with as many rows of each class."""
        return self.model.share(self.model.truth == self.predicts.index).low > 0.5


def evaluate(ctx: Context, classes: Outcome) -> Ranking:
    """The event is that of `impact.event_of_points`."""
    rows = judged_rows(ctx)
    truth = np.asarray(ctx.class_truth, np.intp)[rows.positions]
    points, design = shared.predictions(ctx)[rows.positions], ctx.design[rows.positions]
    event, event_is_low = impact.event_of_points(ctx, rows.positions)
    predicts = replace(classes, index=event, positive=event)
    selected = shared.selected(ctx)
    decided = None if selected is None else np.where(selected[rows.positions], event, 1 - event)
    model = Answers(truth, design, _places(-points if event_is_low else points, event), decided)
    known = {name: predicts.metrics[name] for name in (*OF_RANKS, *(() if decided is None else _OF_DECISIONS))}
    asked = [name for name in known if name not in _ONLY_IF_ASKED or name in ctx.config.thresholds]
    scores = {name: model.score(known[name]) for name in asked}
    benchmark = _benchmark(ctx, rows.positions, model, known["auc"], event)
    return Ranking(predicts, event_is_low, known, rows, points, model, scores, benchmark)


def metric_table(ranking: Ranking) -> pd.DataFrame:
    table = pd.DataFrame([{"metric": name, **asdict(score)} for name, score in ranking.scores.items()])
    if rival := ranking.benchmark:
        table["benchmark"] = [
            rival.rival.value(ranking.known[name]) if name in rival.comparable else np.nan for name in ranking.scores
        ]
    return table


def bands(ranking: Ranking) -> pd.DataFrame:
    """The event's rate in bands of about equal size, from the event's end. Empty if a band would be too small."""
    model, is_event = ranking.model, ranking.model.truth == ranking.predicts.index
    members = score_bands(ranking.points)[:: 1 if ranking.event_is_low else -1]
    if len(model) < FEWEST_TO_CHART or not is_event.any() or min(model.design[m].units for m in members) < FEWEST_ROWS:
        return pd.DataFrame()
    records = []
    for place, rows in enumerate(members, 1):
        band = model.take(rows)
        rate = band.share(is_event[rows])
        records.append((place, len(rows), band.mean(ranking.points[rows]).value, rate.value, rate.low, rate.high))
    table = pd.DataFrame(records, columns=["band", "rows", "mean_score", "actual", "low", "high"])
    events = np.array([(model.weights * is_event)[rows].sum() for rows in members])
    return table.assign(lift=table["actual"] / ranking.event_rate, found=events.cumsum() / events.sum())


def _benchmark(ctx: Context, rows: Ints, model: Answers, auc: Metric, event: int) -> Benchmark | None:
    """Read in whichever direction ranks better."""
    if ctx.benchmark is None:
        return None
    stated = ctx.benchmark[rows]
    own, stated = model.take(~np.isnan(stated)), stated[~np.isnan(stated)]
    if len(own) < FEWEST_TO_JUDGE or own.design.units < FEWEST_ROWS or not np.ptp(own.truth):
        return None
    is_reversed = replace(own, predicted=_places(stated, event)).value(auc) < 0.5
    rival = replace(own, predicted=_places(-stated if is_reversed else stated, event))
    return Benchmark(own, rival, auc, OF_RANKS, is_reversed)


def _places(scores: Floats, event: int) -> Floats:
    """Rows by classes, from 0 to 1, with the event's column in the scores' order."""
    places = pd.Series(scores).round(9).rank(pct=True).to_numpy()
    return np.column_stack([1 - places, places] if event else [places, 1 - places])
