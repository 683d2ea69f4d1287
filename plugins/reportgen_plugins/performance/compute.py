"""The model's answers beside its rivals', and the tables behind the charts."""

from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from reportgen import Context, metrics, shared
from reportgen.arrays import Floats, Ints
from reportgen.columns import MISSING, OTHER
from reportgen.privacy import FEWEST_ROWS
from reportgen_plugins.performance import rivals, scores
from reportgen_plugins.performance.scores import Answers, Score

_MOST_TRAINING_ROWS = 5_000
_BINS = 10
_ROWS_PER_BIN = 20
_CALENDAR = {"D": "%d %b %Y", "W": "from %d %b %Y", "M": "%b %Y", "Q": "Q%q %Y", "Y": "%Y"}


@dataclass(frozen=True, eq=False)
class Contest:
    model: Answers
    scores: dict[str, Score]
    constant: Answers | None
    challenger: rivals.Challenger | None
    training: Answers | None  # the model's answers on a sample of the rows that it was fitted on

    @property
    def varies(self) -> bool:
        return bool(np.ptp(self.model.truth))

    @property
    def gain(self) -> float:
        """The share of the constant's squared error that the model removes."""
        if self.constant is None or not self.varies:
            return np.nan
        return 1 - self.model.squared_error.value / self.constant.squared_error.value


def contest(ctx: Context, names: list[str], *, with_challenger: bool) -> Contest:
    classifies, explainer = ctx.task != "regression", ctx.explainer
    model = Answers(ctx.truth, ctx.weights, shared.predictions_all(ctx), shared.decisions(ctx) if classifies else None)
    training = None
    if ctx.has_y_train:
        rows = ctx.sample("training scores", _MOST_TRAINING_ROWS, train=True)
        X = ctx.X_train.iloc[rows]
        decided = explainer.decide(X) if classifies else None
        training = Answers(ctx.truth_train[rows], ctx.weights_train[rows], explainer.predict_all(X), decided)
    scored = {name: scores.score(ctx, name, model) for name in names}
    return Contest(model, scored, rivals.constant(ctx), rivals.challenger(ctx) if with_challenger else None, training)


def metric_table(ctx: Context, found: Contest) -> pd.DataFrame:
    table = pd.DataFrame([{"metric": name, **asdict(score)} for name, score in found.scores.items()])
    others = {"constant": found.constant, "challenger": found.challenger.answers if found.challenger else None}
    for column, answers in (others | {"training": found.training}).items():
        if answers is not None:
            # A constant ranks nothing, though one fitted fold by fold differs a little between folds.
            table[column] = [
                0.5 if (column, name) == ("constant", "auc") else scores.estimate(ctx, name, answers).value
                for name in found.scores
            ]
    return table


def bins_of(values: Floats) -> list[Ints]:
    """Up to ten runs of rows of about equal number, in rising order. Ties stay together, and no run is tiny."""
    values = np.asarray(values, np.float64)
    values = (values / (np.abs(values).max() or 1)).round(11)
    order, count = np.argsort(values, kind="stable"), int(np.clip(len(values) // _ROWS_PER_BIN, 1, _BINS))
    cuts = values[order][np.arange(1, count) * len(values) // count]
    starts = [0]
    for start in np.unique([np.searchsorted(values[order], cuts, side) for side in ("left", "right")]):
        if min(start - starts[-1], len(values) - start) >= _ROWS_PER_BIN // 2:
            starts.append(start)
    return list(np.split(order, starts[1:]))


def fit_by_prediction(model: Answers) -> pd.DataFrame:
    """For each band of predictions, the mean outcome and the range that holds the middle 80% of outcomes."""
    records = []
    for rows in bins_of(model.predicted):
        part = model.take(rows)
        low, high = np.quantile(part.truth, [0.1, 0.9], weights=part.weights, method="inverted_cdf")
        predicted, actual = (np.average(values, weights=part.weights) for values in (part.predicted, part.truth))
        records.append({"rows": len(rows), "predicted": predicted, "actual": actual, "low": low, "high": high})
    return pd.DataFrame(records)


def residuals(model: Answers) -> pd.DataFrame:
    """A histogram of actual less predicted. The end bars also hold the rows beyond them."""
    misses = model.truth - model.predicted
    reach = float(f"{np.quantile(np.abs(misses), 0.98):.2g}") or 1.0
    edges = np.linspace(-reach, reach, 2 * int(np.clip(len(misses) ** 0.5 / 2, 3, 15)) + 2)
    mass = np.histogram(misses.clip(-reach, reach), edges, weights=model.weights)[0]
    return pd.DataFrame({"from": edges[:-1], "to": edges[1:], "share": mass / mass.sum()})


def roc(ctx: Context) -> pd.DataFrame:
    """At most 101 points, evenly spread along the curve."""
    from sklearn.metrics import roc_curve

    false, true, _ = roc_curve(ctx.observed, shared.predictions(ctx).round(12), sample_weight=ctx.weights)
    kept = np.unique(np.searchsorted((false + true).round(9), np.linspace(0, 2, 101)).clip(max=len(true) - 1))
    return pd.DataFrame({"false_positive_rate": false[kept], "true_positive_rate": true[kept]})


def confusion(ctx: Context, model: Answers) -> pd.DataFrame:
    """The cells of the confusion matrix that hold any row. Actual classes of under five rows are pooled."""
    labels, truth = np.array([*ctx.class_names, OTHER], object), np.asarray(model.truth, np.intp)
    cells = pd.DataFrame({"actual": _pooled(ctx, truth), "decided": model.decided, "weight": model.weights})
    table = cells.groupby(["actual", "decided"])["weight"].agg(rows="size", share="sum").reset_index()
    table["share"] /= table.groupby("actual")["share"].transform("sum")
    return table.assign(actual=labels[table["actual"]], decided=labels[table["decided"]])


def by_class(ctx: Context, model: Answers) -> pd.DataFrame:
    """Each class's recall and precision, and the class that it is most often taken for. The weakest comes first."""
    labels, truth = [*ctx.class_names, OTHER], np.asarray(model.truth, np.intp)
    decided = np.asarray(model.decided)
    right, chosen = (decided == truth).astype(float), np.bincount(decided, model.weights, len(labels))
    records = []
    for position, rows in pd.DataFrame({"class": _pooled(ctx, truth)}).groupby("class").indices.items():
        if len(rows) >= FEWEST_ROWS:
            weights = model.weights[rows]
            recall = scores.share_score(metrics.mean(right[rows], weights), metrics.effective_rows(weights))
            mistaken = np.bincount(decided[rows], weights * (1 - right[rows]))
            records.append(
                {"class": labels[position], "rows": len(rows), "recall": recall.value}
                | {"low": recall.low, "high": recall.high}
                | {"precision": (weights * right[rows]).sum() / chosen[position] if chosen[position] else np.nan}
                | {"taken_for": labels[mistaken.argmax()] if mistaken.any() else None}
            )
    table = pd.DataFrame(records, columns=["class", "rows", "recall", "low", "high", "precision", "taken_for"])
    return table.sort_values("recall", kind="stable")


def by_period(ctx: Context, model: Answers, name: str, most: int) -> pd.DataFrame:
    """One metric in each period of five rows or more, with the mean outcome and prediction."""
    periods, records = _periods(ctx, most), []
    for code, period in enumerate(periods.categories):
        rows = np.flatnonzero(periods.codes == code)
        if len(rows) >= FEWEST_ROWS and period not in (MISSING, OTHER):
            part = model.take(rows)
            records.append(
                {"period": period, "rows": len(rows), "metric": name, **asdict(scores.score(ctx, name, part))}
                | {"actual": np.average(ctx.observed[rows], weights=part.weights)}
                | {"predicted": np.average(shared.predictions(ctx)[rows], weights=part.weights)}
            )
    return pd.DataFrame(records)


def _periods(ctx: Context, most: int) -> pd.Categorical:
    """Days, weeks, months, quarters or years, whichever is the finest that fits; else ranges of equal size."""
    assert ctx.time is not None
    most = int(np.clip(ctx.n_rows // 30, 2, most))
    if ctx.time.kind == "date" and not ctx.time.private:
        moments = ctx.time.values.dt.tz_localize(None)
        for step, pattern in _CALENDAR.items():
            codes, periods = pd.factorize(moments.dt.to_period(step), sort=True)
            if 1 < len(periods) <= most:
                return pd.Categorical.from_codes(
                    codes, (periods.start_time if step == "W" else periods).strftime(pattern)
                )
    return ctx.time.groups(most if ctx.time.values.nunique() <= most else min(most, 6)).array


def _pooled(ctx: Context, truth: Ints) -> Ints:
    if ctx.task == "binary":
        return truth
    return np.where(np.bincount(truth)[truth] < FEWEST_ROWS, len(ctx.explainer.classes), truth)
