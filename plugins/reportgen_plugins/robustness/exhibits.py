"""The table and the methods text of the robustness section."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from reportgen import Block, Context, Table, shared, words
from reportgen_plugins.robustness.compute import NOISE, StressTest, Trial, shown_metrics


def methods(test: StressTest) -> str:
    sentences = []
    if test.noisy_columns:
        sentences.append(
            f"Rows are scored again with independent normal noise in {words.count(len(test.noisy_columns), 'column')} "
            "of numbers. The noise keeps within a column's range, and leaves codes, small counts and very common "
            "values alone. It is random error, not an attack."
        )
    if test.blank:
        sentences.append("Each leading column in turn is made missing in every row.")
    return " ".join(sentences)


def blocks(ctx: Context, test: StressTest) -> list[Block]:
    records = [_record("noise", "With slight noise", None, test.noisy)] if test.noisy else []
    records += [_record("blank", f"{ctx.label(name)} missing", name, one) for name, one in test.blank.items() if one]
    if not records:
        return []
    share = partial(words.percent, decimals=1)
    headers = {"inputs": "Inputs", "mean_move": "Average change"}
    formats: dict[str, Callable[[Any], str]] = {"mean_move": partial(ctx.show_change, signed=False)}
    if test.as_given.flipped:
        headers["flipped"] = "Decisions changed"
    if test.as_given.selected is not None:
        headers["selected"] = "Selected"
    for metric in shown_metrics(ctx):
        headers[metric.name] = words.capital(metric.label)
        formats[metric.name] = partial(ctx.predicts.show_metric, metric)
    sample = "a sample of " if test.n_rows < ctx.n_rows else ""
    noun = "training row" if test.is_memorised else "row"
    return [
        Table(
            "trials",
            pd.DataFrame([_record("none", "As given", None, test.as_given), *records]),
            f"With the inputs altered, in {sample}{words.count(test.n_rows, noun)}",
            headers=headers,
            formats=formats | {"flipped": share, "selected": share},
            note=_note(ctx, test),
        )
    ]


def _record(change: str, inputs: str, name: Hashable | None, trial: Trial) -> dict[str, Any]:
    return {
        "change": change,
        "inputs": inputs,
        "column": None if name is None else str(name),
        "mean_move": trial.mean_move,
        "mean": trial.mean,
        "flipped": trial.flipped.value if trial.flipped else None,
        "selected": trial.selected,
        **trial.results,
    }


def _note(ctx: Context, test: StressTest) -> str:
    sentences = [f"The average change is in {ctx.outcome}, up or down."]
    if test.is_weighted:
        sentences.append("The sample favours rare outcomes, and is weighted back.")
    if test.noisy:
        sentences.append(f"The noise has a standard deviation of {words.percent(NOISE, 0)} of each column's spread.")
    if ctx.predicts.selects:
        sentences.append(f"A row is selected when {ctx.predicts.selection_rule}.")
    if ctx.out_of_fold:
        sentences.append("These are the fitted model's answers. Errors are left out, as it was trained on these rows.")
        if (selected := shared.selected(ctx)) is not None:
            share = words.percent(float(np.average(selected, weights=ctx.design.row_weights)), 1)
            sentences.append(f"The other sections' share selected, {share}, is that of the out-of-fold predictions.")
    return " ".join(sentences)
