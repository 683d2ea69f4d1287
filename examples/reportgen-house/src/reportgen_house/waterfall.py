"""shap's own waterfall, for reviewers who know it."""

from collections.abc import Callable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd  # type: ignore[import-untyped, unused-ignore]

from reportgen import Context, Image, Plugin, Section, Skip, hookimpl, shared
from reportgen.arrays import Floats

REFERENCE_ROWS = 100  # shap would draw its own sample from more
WALKS = 20  # random orders of the columns, each walked both ways


class ShapWaterfall(Plugin):
    """Draws shap's waterfall for the row with the highest prediction."""

    title = "shap's waterfall"
    question = "How does shap explain the highest prediction?"

    @hookimpl
    def section(self, ctx: Context) -> Section:
        if not ctx.row_level:
            raise Skip("A waterfall shows one row, and privacy.row_level is off.")
        if ctx.model is None:
            raise Skip("shap needs the model, and only its predictions were given.")
        # shap takes seconds to import, which every command would otherwise pay.
        import shap  # type: ignore[import-untyped, unused-ignore]

        row = int(np.argmax(shared.predictions(ctx)))
        prediction = float(ctx.explainer.predict(ctx.X.iloc[[row]])[0])
        reference = ctx.sample("shap reference", REFERENCE_ROWS)
        positions = np.ones(len(ctx.features))
        state = np.random.get_state()  # shap seeds numpy's global generator, which a plugin must leave as it was
        try:
            predict = by_position(ctx.model, ctx)
            explainer = shap.PermutationExplainer(predict, np.outer(reference, positions), seed=ctx.seed)
            explanation = explainer(np.outer([row], positions), max_evals=WALKS * (2 * len(positions) + 1), silent=True)
        except Exception as error:  # models refuse with many types, and the message may quote a cell
            raise Skip(f"shap cannot call this model as it calls scikit-learn's ({type(error).__name__}).") from error
        finally:
            np.random.set_state(state)
        start, effects = float(explanation.base_values[0]), explanation.values[0]
        if not np.isclose(start + effects.sum(), prediction, rtol=1e-4, atol=1e-4 * np.abs(effects).sum()):
            raise Skip("shap's values do not add up to this model's prediction.")

        # shap is given the values as the privacy rules show them, and never the row itself.
        shown = np.array([literal(ctx.column(name).show_case(row)) for name in ctx.features], dtype=object)
        labels = [literal(ctx.label(name)) for name in ctx.features]
        figure = plt.figure()
        shap.plots.waterfall(shap.Explanation(effects, start, shown, feature_names=labels), show=False)

        largest = int(np.argmax(np.abs(effects)))
        answer = (
            f"For {ctx.case_name(row)}, {ctx.outcome} is {ctx.show(prediction)}, against a mean of {ctx.show(start)} "
            f"in {len(reference)} reference rows. The largest part is that of {ctx.label(ctx.features[largest])}: "
            f"{ctx.show_change(effects[largest])}."
        )
        return Section(
            answer,
            [Image("waterfall", figure, answer, caption="From the mean, E[f(X)], to this row's prediction, f(x)")],
            methods=f"SHAP values from shap's PermutationExplainer, estimated from {WALKS} orders of the columns.",
            row_level="the rounded inputs and SHAP values of one row",
        )


def by_position(model: Any, ctx: Context) -> Callable[[Floats], Any]:
    """The model, where each cell names the row to take its value from: shap mixes only numbers, not text or dates."""
    X = ctx.X

    def predict(positions: Floats) -> Any:
        columns = zip(ctx.features, positions.astype(int).T, strict=True)
        rows = ctx.for_model(pd.DataFrame({name: X[name].array.take(taken) for name, taken in columns}))
        return model.predict_proba(rows)[:, ctx.predicts.index] if ctx.predicts.is_class else model.predict(rows)

    return predict


def literal(text: str) -> str:
    """matplotlib reads what lies between two dollar signs as mathematics."""
    return text.replace("$", r"\$")
