"""The section's charts and tables, with their captions and reading notes."""

from functools import partial

import numpy as np
import pandas as pd

from reportgen import Context, Figure, Table, words
from reportgen_plugins.performance import checks, compute, plot, rivals, scores
from reportgen_plugins.performance.calibration import Calibration
from reportgen_plugins.performance.compute import Contest
from reportgen_plugins.performance.scores import LABELS, Answers

_HEIGHT = 2.1
_MOST_CLASSES_DRAWN = 8
_WIDEST_MATRIX = 5
_MEANINGS = {
    "auc": "AUC is how often a row of a class is ranked above a row that is not: 0.5 is guessing.",
    "brier": "The Brier score is the mean squared error of the probabilities.",
    "r2": "R² is the share of the outcome's variance that the predictions explain.",
}


def metric_tables(ctx: Context, found: Contest) -> list[Table]:
    """The numbers go into the JSON as they are. On the page each row has a format of its own."""
    table = compute.metric_table(ctx, found)
    headers = {"metric": "Metric", "value": "Model", "interval": "95% interval", "constant": "Constant"}
    headers |= {"challenger": "Linear challenger", "training": "Model on training rows"}
    shown = pd.DataFrame({"metric": [_row_heading(ctx, name) for name in found.scores]})
    shown["interval"] = [(score.value, scores.show_interval(name, score)) for name, score in found.scores.items()]
    for column in table.columns.intersection(["value", "constant", "challenger", "training"]):
        shown[column] = [(v, scores.formatter(name)(v)) for name, v in zip(found.scores, table[column], strict=True)]
    formats = dict.fromkeys(shown.columns[1:], _text)
    caption = f"Results on {words.count(ctx.n_rows, 'held-out row')}"
    meanings = [text for name, text in _MEANINGS.items() if name in found.scores]
    note = " ".join([*meanings, _how_rivals_were_fitted(ctx, found)])
    return [
        Table("metrics", table, most=0),
        Table("results", shown, caption, headers=headers, formats=formats, note=note.strip()),
    ]


def threshold_tables(table: pd.DataFrame) -> list[Table]:
    if table.empty:
        return []
    records = []
    for row in table.itertuples():
        value, limit = checks.shown_apart(row)
        side = "at least" if row.metric in scores.HIGHER_IS_BETTER else "at most"
        result = row.result.capitalize() + (", within sampling error of the threshold" if row.close else "")
        records.append((scores.heading(row.metric), f"{side} {limit}", value, result))
    shown = pd.DataFrame(records, columns=["metric", "required", "measured", "result"])
    return [Table("thresholds", table, most=0), Table("verdicts", shown, "The owner's thresholds")]


def regression_figures(ctx: Context, model: Answers) -> list[Figure]:
    if ctx.n_rows < 2 * scores.FEWEST_TO_JUDGE:
        return []
    bias = np.average(model.truth - model.predicted, weights=model.weights)
    bands = compute.fit_by_prediction(model)
    ends = {end: bands[end].map(ctx.predicts.digits.coarse) for end in ("low", "high")}  # each is one row's outcome
    return [
        Figure(
            "fit",
            bands.assign(**ends),
            lambda ax, _: plot.fit(ctx, ax, bands),
            f"Actual against predicted {ctx.target}, in bands of the prediction.",
            caption="Actual against predicted",
            note="Each dot is a band of rows, and should lie on the dashes. Bars hold the middle 80% of outcomes.",
            height=_HEIGHT,
            across=2,
        ),
        Figure(
            "residuals",
            compute.residuals(model),
            partial(plot.residuals, ctx),
            f"Histogram of actual less predicted {ctx.target}.",
            caption="Size and direction of the errors",
            note=f"Right of the dashes the model predicts too little. The mean is {ctx.show_change(bias)}. "
            "The end bars include all rows beyond them.",
            height=_HEIGHT,
            across=2,
        ),
    ]


def roc_figure(ctx: Context, found: Contest) -> list[Figure]:
    if not found.varies or "auc" not in found.scores or ctx.n_rows < 2 * scores.FEWEST_TO_JUDGE:
        return []
    chosen = found.model.decided == ctx.explainer.output_index
    false, true = (np.average(chosen, weights=ctx.weights * (ctx.observed == kind)) for kind in (0, 1))
    return [
        Figure(
            "roc",
            compute.roc(ctx),
            partial(plot.roc, (false, true)),
            f"ROC curve, with an area of {scores.show(ctx, 'auc', found.scores['auc'].value)} under it.",
            caption="How well it ranks (ROC curve)",
            note=f"The dashes are chance. At the diamond, its own decisions find {words.percent(true)} of the rows "
            f"that are {_explained(ctx)} and wrongly pick {words.percent(false)} of the others.",
            height=_HEIGHT,
            across=2,
        )
    ]


def calibration_figure(ctx: Context, found: Calibration | None) -> list[Figure]:
    if found is None:
        return []
    of = "its likeliest class" if found.label is None else f"“{found.label}”"
    gap = ctx.show_change(found.error, signed=False)
    noise = ", which sampling alone could give" if found.chance > 0.05 else ""
    return [
        Figure(
            "calibration",
            found.bands,
            plot.calibration,
            f"Actual rate against stated probability. They differ by {gap} on average.",
            caption="Whether its probabilities hold (calibration)",
            note=f"Bands of rows by the probability of {of}, with 95% intervals. They lie {gap} from the dashes "
            f"on average{noise}.",
            height=_HEIGHT,
            across=2,
        )
    ]


def class_figure(table: pd.DataFrame) -> list[Figure]:
    if table.empty:
        return []
    some = len(table) > _MOST_CLASSES_DRAWN
    others = (
        f" The other classes reach {words.percent(table['recall'].iloc[_MOST_CLASSES_DRAWN])} or more." if some else ""
    )
    return [
        Figure(
            "recall",
            table.head(_MOST_CLASSES_DRAWN),
            plot.classes,
            f"Recall by class. The lowest is {words.percent(table['recall'].iloc[0])}, for {table['class'].iloc[0]}.",
            caption=f"The {_MOST_CLASSES_DRAWN} classes that it finds least often"
            if some
            else "How often it finds each class",
            note=f"The share of each class's rows that it decides rightly, with 95% intervals.{others}",
            height=_HEIGHT,
            across=2,
        )
    ]


def decision_tables(ctx: Context, model: Answers, classes: pd.DataFrame) -> list[Table]:
    """The confusion matrix, or where that would be too wide, what the weakest classes are taken for."""
    cells, labels = compute.confusion(ctx, model), ctx.class_names
    wide = len(labels) > _WIDEST_MATRIX
    headers = {"class": "Class", "rows": "Rows", "recall": "Recall", "precision": "Precision"}
    tables = [
        Table("confusion", cells.nlargest(1000, "rows").sort_index(), most=0),
        Table(
            "classes",
            classes,
            "The weakest classes",
            headers=headers | {"taken_for": "Most often taken for"},
            formats=dict.fromkeys(["recall", "precision"], scores.formatter("recall")),
            most=5 if wide else 0,
        ),
    ]
    if wide:
        return tables
    texts = {(c.actual, c.decided): (c.rows, f"{c.rows:,} ({words.percent(c.share)})") for c in cells.itertuples()}
    matrix = pd.DataFrame({"actual": cells["actual"].unique()})
    headers = {"actual": "Actual class"}
    for label, short in zip(labels, words.shortened(labels, 22), strict=True):
        matrix[f"decided {label}"] = [texts.get((actual, label), (0, "0")) for actual in matrix["actual"]]
        headers[f"decided {label}"] = f"Decided {short}"
    weighted = "weighted " if ctx.weights_name is not None else ""
    note = f"Rows, and their {weighted}share of the actual class. {_decision_rule(ctx)}"
    formats = dict.fromkeys(matrix.columns[1:], _text)
    return [*tables, Table("matrix", matrix, "Its decisions", headers=headers, formats=formats, note=note)]


def period_blocks(ctx: Context, found: Contest, name: str, most: int) -> list[Figure | Table]:
    table = compute.by_period(ctx, found.model, name, most) if ctx.time else pd.DataFrame()
    if ctx.time is None or len(table) < 2 or table["value"].count() < 2:
        return []
    worst = table.loc[table["value"].idxmin() if name in scores.HIGHER_IS_BETTER else table["value"].idxmax()]
    left_out = ctx.n_rows - table["rows"].sum()
    note = (
        f"With 95% intervals; the dashes are all rows together. The weakest period is {worst['period']}, at "
        f"{scores.show(ctx, name, worst['value'])} on {words.count(worst['rows'], 'row')}."
    )
    if left_out:
        note += f" Left out, as undated or in tiny periods: {words.count(left_out, 'row')}."
    draw = partial(plot.periods, name, found.scores[name].value)
    alt, caption = f"The model's {LABELS[name]} in each period.", f"Results by period of {ctx.time.label}"
    return [
        Figure("by_period", table, draw, alt, caption=caption, note=note, height=1.5),
        Table("periods", table, most=0),
    ]


def _text(cell: tuple[float, str]) -> str:
    return cell[1]


def _explained(ctx: Context) -> str:
    return f"“{words.shortened([ctx.explained_class], 24)[0]}”"


def _row_heading(ctx: Context, name: str) -> str:
    of = f" for {_explained(ctx)}" if name in ("precision", "recall", "f1") else ""
    unit = f"{ctx.unit}; " if ctx.unit and name in ("rmse", "mae") else ""
    return scores.heading(name) + of + ("" if name in scores.HIGHER_IS_BETTER else f" ({unit}lower is better)")


def _decision_rule(ctx: Context) -> str:
    positive, threshold = ctx.explainer.model.positive, ctx.explainer.model.threshold
    if positive is None or threshold is None or not scores.gives_probabilities(ctx):
        return "The decisions are the model's own."
    label = ctx.class_names[positive]
    return f"The model's threshold for deciding “{label}” is a probability of {words.percent(threshold, 1)}."


def _how_rivals_were_fitted(ctx: Context, found: Contest) -> str:
    if found.constant is None:
        return ""
    text = "The constant is " + ("the mean outcome" if ctx.task == "regression" else "each class's share of the rows")
    if found.challenger:
        text += f", and the challenger a {'ridge' if ctx.task == 'regression' else 'logistic'} regression"
    text += ". Both were" if found.challenger else ". It was"
    if ctx.has_y_train:
        text += " fitted on the training rows"
    else:
        text += f" cross-fitted on the held-out rows, in {min(rivals.FOLDS, ctx.n_rows)} folds"
    if found.challenger and found.challenger.fitted_rows < (
        len(ctx.truth_train) if ctx.has_y_train else 0.75 * ctx.n_rows
    ):
        text += f", the challenger on {found.challenger.fitted_rows:,} of them"
    if found.challenger and len(found.challenger.rows) < ctx.n_rows:
        text += f". The challenger is scored on {words.count(len(found.challenger.rows), 'row')}"
    return f"{text}."
