"""The table of an additive model's terms: coefficients, with odds ratios, relativities or points."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from reportgen import Block, Context, Table, Text, words
from reportgen_plugins.dependence.compute.terms import Terms

_METHODS = (
    "The table of terms is read from the fitted model, in each column's own units, whatever scaling or coding its "
    "pipeline does. It has no standard errors, as the model is not fitted again."
)
_MOST_ROWS_SHOWN = 40  # a page
_RARE = 0.01  # of rows


def blocks(ctx: Context, terms: Terms) -> list[Block]:
    shown: list[Block] = [_table(ctx, terms)] if terms.tabled else []
    sentences = []
    if terms.flat:
        sentences.append(f"No effect in these rows: {ctx.labels(terms.flat, 8)}.")
    if terms.untabled:
        reason = "values are withheld or seldom repeat, or other columns count for more"
        sentences.append(f"Not in the table of terms ({reason}): {ctx.labels(terms.untabled, 8)}.")
    return [*shown, Text(" ".join(sentences), small=True)] if sentences else shown


def methods(shown: list[Block]) -> str:
    return _METHODS if any(isinstance(block, Table) for block in shown) else ""


def _table(ctx: Context, terms: Terms) -> Table:
    table = pd.DataFrame([{"feature": term.name, **vars(entry)} for term in terms.tabled for entry in term.entries])
    is_base = table.pop("is_base")
    table["value"] = table["value"].where(~is_base, table["value"] + " (base)")
    # In a long table, one column's rare levels must not crowd other columns off the page.
    is_put_off = (table["share"].astype(float) < _RARE) & ~is_base & (len(table) > _MOST_ROWS_SHOWN)
    table = pd.concat([table[~is_put_off], table[is_put_off]])
    names = table["feature"].iloc[: int((~is_put_off).sum())].tolist()
    most = _rows_shown(names)
    put_off = " Values with under 1% of the rows are not printed." if is_put_off.any() else ""
    if later := [name for name in dict.fromkeys(names) if name not in names[:most]]:
        put_off += f" The terms of {ctx.labels(later, 3)}, which count for less, are not printed."
    scale, ratio = ctx.explainer.raw_scale, _ratio_name(ctx)
    headers = {
        "feature": "Column",
        "value": "Value",
        "share": "Rows" if ctx.use.exposure is None else "Exposure",
        "coefficient": "Coefficient",
    }
    if ratio:
        with np.errstate(over="ignore"):
            table["ratio"] = np.exp(table["coefficient"])
        headers["ratio"] = words.capital(ratio)
    if table["points"].notna().any():
        headers["points"] = "Scorecard points"
    else:
        del table["points"]
    if table["share"].isna().all():
        del headers["share"]
    on_scale = f"to the {scale}{ctx.predicts.for_class()}" if scale else f"to {ctx.outcome}"
    return Table(
        "terms",
        table,
        f"The model's terms: what each value adds {on_scale}",
        headers=headers,
        formats={"share": words.percent, "coefficient": words.number, "ratio": _show_ratio, "points": words.number},
        most=most,
        note=_note(ctx, terms, ratio) + put_off,
    )


def _rows_shown(names: list[Hashable]) -> int:
    """`names` has each row's column. The page ends with a whole column, unless the first alone is too long for it."""
    if len(names) <= _MOST_ROWS_SHOWN:
        return len(names)
    return names.index(names[_MOST_ROWS_SHOWN]) or _MOST_ROWS_SHOWN


def _show_ratio(ratio: float) -> str:
    """Near 1, three figures would hide a slope."""
    return f"{ratio:.3f}" if 0.1 <= ratio < 10 else words.number(ratio)


def _ratio_name(ctx: Context) -> str | None:
    scale = ctx.explainer.raw_scale
    if scale == "log-odds":
        return "odds ratio"
    return "relativity" if scale == "log of the prediction" or ctx.use.target_transform == "log" else None


def _note(ctx: Context, terms: Terms, ratio: str | None) -> str:
    forms = {term.form for term in terms.tabled}
    observed = [term.name for term in terms.tabled if term.form == "observed bins"]
    has_points = any(entry.points is not None for term in terms.tabled for entry in term.entries)
    outer = "" if ctx.explainer.capabilities.exact else ", or where these rows' values end"
    multiplied = "the odds are" if ratio == "odds ratio" else "the prediction is"
    sentences = {
        "“Per” gives the slope of a straight line.": "line" in forms,
        "Levels and bins are set against their column's base, and those with under five rows are left out.": bool(
            forms & {"levels", "bins", "observed bins"}
        ),
        f"Bins end at the model's own cut points{outer}.": "bins" in forms and not observed,
        f"Bins of {ctx.labels(observed, 3)} end at the values met here, not at cut points.": bool(observed),
        "A curved term is given at its 5th, 25th, 50th, 75th and 95th percentiles, against the 50th.": "curve" in forms,
        "Percentiles are weighted, as the shares are.": "curve" in forms and np.ptp(ctx.weights) > 0,
        f"The {ratio} is what {multiplied} multiplied by, with all else the same.": bool(ratio),
        "Scorecard points are the card's own. Elsewhere in this report, “points” are percentage points of "
        "probability.": has_points and ctx.predicts.is_class,
        "That the model is a sum of these terms was checked, not proven.": not ctx.explainer.capabilities.exact,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)
