"""A classifier's decisions against the truth, class by class."""

import numpy as np
import pandas as pd

from reportgen import Context, Outcome
from reportgen.arrays import Ints
from reportgen.columns import OTHER
from reportgen.privacy import FEWEST_ROWS
from reportgen.rivalry import Answers


def confusion(predicts: Outcome, model: Answers) -> pd.DataFrame:
    """The cells of the confusion matrix that hold any row, each with its share of the actual class."""
    labels = np.array([*predicts.class_names, OTHER], object)
    rows = pd.DataFrame({"actual": _pooled_classes(predicts, model), "decided": model.decided, "weight": model.weights})
    cells = rows.groupby(["actual", "decided"])["weight"].agg(rows="size", share="sum").reset_index()
    cells["share"] /= cells.groupby("actual")["share"].transform("sum")
    return cells.assign(actual=labels[cells["actual"]], decided=labels[cells["decided"]])


def by_class(ctx: Context, model: Answers) -> pd.DataFrame:
    """Each class's recall and precision, and the class that it is most often taken for. The weakest comes first."""
    labels = [*ctx.class_names, OTHER]
    decided = np.asarray(model.decided)
    is_right = (decided == model.truth).astype(float)
    selected_weight = np.bincount(decided, model.weights, len(labels))
    records = []
    for position, rows in (
        pd.DataFrame({"class": _pooled_classes(ctx.predicts, model)}).groupby("class").indices.items()
    ):
        if model.design[rows].units < FEWEST_ROWS:
            continue
        weights = model.weights[rows]
        recall = model.take(rows).share(is_right[rows] > 0)
        right_weight = (weights * is_right[rows]).sum()
        mistaken_weight = np.bincount(decided[rows], weights * (1 - is_right[rows]))
        records.append(
            {
                "class": labels[position],
                "rows": len(rows),
                "recall": recall.value,
                "low": recall.low,
                "high": recall.high,
                "precision": right_weight / selected_weight[position] if selected_weight[position] else np.nan,
                "taken_for": labels[mistaken_weight.argmax()] if mistaken_weight.any() else None,
            }
        )
    table = pd.DataFrame(records, columns=["class", "rows", "recall", "low", "high", "precision", "taken_for"])
    return table.sort_values("recall", kind="stable")


def _pooled_classes(predicts: Outcome, model: Answers) -> Ints:
    """Each row's class. Among more than two, those of under five rows share a position after the last."""
    truth = np.asarray(model.truth, np.intp)
    n_classes = len(predicts.classes)
    return truth if n_classes == 2 else np.where(np.bincount(truth)[truth] < FEWEST_ROWS, n_classes, truth)
