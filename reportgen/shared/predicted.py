"""What the model predicts and decides for the rows."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from reportgen import stats
from reportgen.arrays import Bools, Floats, Ints
from reportgen.data.placeholders import placeholders
from reportgen.host.context import Context, memoised
from reportgen.privacy import FEWEST_ROWS


@memoised
def predictions_all(ctx: Context) -> Floats:
    """For every row, what metrics take: the prediction, or a probability for each class.

    Where out-of-fold predictions were given beside the model, they are those.
    """
    return ctx.scored.predictions


def predictions(ctx: Context) -> Floats:
    """For every row, the prediction or the probability of the explained class."""
    predicted = predictions_all(ctx)
    return predicted if predicted.ndim == 1 else predicted[:, ctx.explainer.output_index]


@memoised
def own_predictions_all(ctx: Context) -> Floats:
    """`predictions_all`, but the model's own even beside out-of-fold ones. Its contributions add up to these."""
    return ctx.explainer.predict_all(ctx.X) if ctx.out_of_fold else predictions_all(ctx)


def own_predictions(ctx: Context) -> Floats:
    """The same for `predictions`."""
    predicted = own_predictions_all(ctx)
    return predicted if predicted.ndim == 1 else predicted[:, ctx.explainer.output_index]


def selection_scores(ctx: Context) -> Floats:
    """What a cut-off is on: each row's prediction, or its probability of the class that is selected."""
    predicted = predictions_all(ctx)
    return predicted[:, ctx.predicts.selected_class] if ctx.predicts.is_class else predicted


@memoised
def prediction_spread(ctx: Context) -> float:
    """The standard deviation of `predictions`, against which an effect counts as large or small. It is never 0."""
    predicted = predictions(ctx)
    return max(float(stats.variance(predicted, ctx.weights)) ** 0.5, 1e-9 * np.abs(predicted).max(), 1e-300)


@memoised
def decisions(ctx: Context) -> Ints:
    """For every row, the position of the class that a classifier decides on, by the cut-off in use."""
    if ctx.use.predictions is None and not ctx.predicts.threshold_is_stated:
        return ctx.explainer.decide(ctx.X)
    decided = ctx.predicts.decide(predictions_all(ctx))
    assert decided is not None
    return decided


@memoised
def selected(ctx: Context) -> Bools | None:
    """The rows that the cut-off in use selects. None if there is no cut-off."""
    if not ctx.predicts.selects:
        return None
    return ctx.predicts.selected(predictions_all(ctx), decisions(ctx) if ctx.predicts.is_class else None)


def scored(ctx: Context, rows: pd.DataFrame, *, by_model: bool = False) -> tuple[Floats, Ints | None]:
    """The model's own `predictions_all` for any rows, such as altered ones, and a classifier's `decisions`.

    With `by_model`, the fitted object itself is called: its trees, as read, would answer for rows that it refuses.
    """
    model = ctx.scored.model
    predicted = (
        ctx.predicts.for_metrics(model.predict(model.rows(rows))) if by_model else ctx.explainer.predict_all(rows)
    )
    if ctx.predicts.is_class and not ctx.predicts.threshold_is_stated:
        return predicted, ctx.explainer.decide(rows)
    return predicted, ctx.predicts.decide(predicted)


def predictions_train(ctx: Context, rows: Ints) -> Floats:
    """`predictions_all` for these of the training rows. With no model, they must have come with theirs."""
    X = ctx.X_train if ctx.has_model or ctx.dataset.train is None else ctx.dataset.train.frame
    return ctx.explainer.predict_all(X.iloc[rows])


@memoised
def squared_errors(ctx: Context) -> Floats:
    """Each row's part in the mean squared error or the Brier score."""
    return ctx.predicts.row_losses(ctx.truth, predictions_all(ctx))


def codes_among_scores(ctx: Context, name: Hashable) -> dict[float, int]:
    """In a column of given predictions, the values that look like a code for "no score", each with its count of rows.

    Not so a fraction, as from a tree's leaf, the score of a few entities, an amount of 0, or a probability of 0 or 1.
    """
    scores = pd.to_numeric(ctx.dataset.rows.frame[name]).to_numpy(float, na_value=np.nan)
    whole = [code for code in placeholders(scores) if code.is_integer()]
    found = [code for code in whole if ctx.design[np.flatnonzero(scores == code)].units >= FEWEST_ROWS]
    if not found or (np.nanmin(scores) >= 0 and np.nanmax(scores) <= 1):
        return {}
    others = scores[~np.isin(scores, found)]
    are_points = (ctx.predicts.is_class or ctx.ranked_classes) and np.nanmax(others) > 1
    return {code: int(np.count_nonzero(scores == code)) for code in found if code or are_points}
