"""The tables, the charts and the methods."""

from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from reportgen import Block, Figure, KeyFigure, Monitoring, Shift, Table, charts, words
from reportgen_plugins.stability import plot
from reportgen_plugins.stability.compute import SCORE_PSI, Verdict, psi_limit
from reportgen_plugins.stability.findings import psi_text

_MOST_DRAWN = 2
_OWN_FIGURES = ("scores", "trend")
_WITHIN_SWINGS = "within swings"


def methods(monitoring: Monitoring) -> str:
    periods = " and periods" if monitoring.periods else ""
    sentences = [
        "The new rows are counted in the bins that the signed report keeps: about ten for a number, and a column's "
        "common levels. The population stability index (PSI) is Σ (q − p) ln(q / p) over the bins' shares; for a "
        "column, it is also called the characteristic stability index (CSI). A shift counts if its PSI passes a limit "
        "by more than sampling alone gives, and a likelihood-ratio test finds it clear. Over all "
        f"columns{periods} together, the tests raise a false alarm in at most 1% of reports."
    ]
    if any(shift.signed.use is not None for shift in monitoring.whole.columns.values()):
        sentences.append(
            "The limit is 0.1 for the scores. For a column it falls from 0.25 to 0.05 as the model relied on it more "
            "in the signed rows. A column's part in the change of the mean score is the change in its bins' shares "
            "times what each bin added then. It misses changes within a bin, and in how columns go together."
        )
    else:
        sentences.append("The limit is 0.1 for the scores, and 0.25 for a column.")
    if monitoring.signed.seasons:
        sentences.append(
            "Rows that cover less time than the signed ones may stray as far as signed stretches of about their "
            "length clearly did, and only the rest is tested. Over a longer time, only what is left after whole "
            "signed spans is allowed for, by its share of the time. A month's mean score is held to that of the same "
            "signed month and its neighbours. So a PSI can pass its limit and be within the signed swings, whether "
            "those were seasons, steps or a trend. A column that lies mostly beyond the signed range gets no "
            "allowance, and one with no clear swing is tested against only as many signed rows as such a stretch held."
        )
    if any(shift.signed.ends for shift in monitoring.whole.columns.values()):
        sentences.append("The range of a column of numbers is that of the signed rows, not of the training rows.")
    return " ".join(sentences)


def front(monitoring: Monitoring) -> list[Block]:
    ctx, whole = monitoring.ctx, monitoring.whole
    mean = whole.mean_score
    figures = [KeyFigure(ctx.show(mean.after), "Mean score", f"{ctx.show(mean.before)} when signed")]
    if selected := whole.selected:
        before, after = words.percent(selected.before, 1), words.percent(selected.after, 1)
        figures.append(KeyFigure(after, "Selected", f"{before} when signed"))
    is_seasonal = whole.score.psi > SCORE_PSI > whole.score.beyond_seasons.psi
    reading = "Within the signed rows' own swings" if is_seasonal else "0 is no change; from 0.1 it matters"
    figures.append(KeyFigure(psi_text(whole.score.psi), "Stability index (PSI) of scores", reading))
    return [*figures, *([_trend(monitoring)] if monitoring.periods else [])]


def blocks(monitoring: Monitoring, verdicts: Sequence[Verdict]) -> list[Block]:
    whole = monitoring.whole
    drawn = [_shares(monitoring, "scores", "the scores", whole.score, None), *_moved_columns(monitoring, verdicts)]
    figures = [figure(across=min(len(drawn), 2)) for figure in drawn[:_MOST_DRAWN]]
    return [*figures, _columns(monitoring, verdicts), *([_periods(monitoring, verdicts)] if monitoring.periods else [])]


def _moved_columns(monitoring: Monitoring, verdicts: Sequence[Verdict]) -> Iterator[partial[Figure]]:
    for verdict in verdicts:
        for name in verdict.leading:
            title = monitoring.label(name) + monitoring.when([verdict.window])
            figure_name = f"column: {name}" if name in _OWN_FIGURES else str(name)
            yield _shares(monitoring, figure_name, title, verdict.window.columns[name], name)


def _shares(monitoring: Monitoring, name: str, title: str, shift: Shift, feature: Hashable | None) -> partial[Figure]:
    data = pd.DataFrame({"bin": monitoring.bin_labels(feature), "signed": shift.before, "new": shift.after})
    data = data[(data["signed"] > 0) | (data["new"] > 0)]
    data = data.loc[(data["new"] - data["signed"]).abs().nlargest(plot.MOST_BINS).index.sort_values()]
    furthest = data.loc[(data["new"] - data["signed"]).abs().idxmax()]
    alt = (
        f"The distribution of {title}. The largest change is for {furthest['bin']}: "
        f"{words.percent(furthest['new'])} of the new rows, against {words.percent(furthest['signed'])} of all the "
        "signed ones."
    )
    height = charts.height_for(max(len(data), len(monitoring.signed.score.shares)), 0.8)
    return partial(Figure, name, data, plot.draw_shares, alt, caption=f"The distribution of {title}", height=height)


def _trend(monitoring: Monitoring) -> Figure:
    ctx, signed = monitoring.ctx, monitoring.signed.mean_score
    data = pd.DataFrame({"period": period.label, "mean": period.mean_score.after} for period in monitoring.periods)
    data["signed_month"] = _signed_months(monitoring)
    alt = (
        f"The mean score by {monitoring.period_word} runs from {ctx.show(data['mean'].min())} to "
        f"{ctx.show(data['mean'].max())}. It was {ctx.show(signed)} when signed."
    )
    draw = partial(plot.draw_trend, ctx=ctx, signed=signed)
    return Figure("trend", data, draw, alt, caption=f"The mean score by {monitoring.period_word}", height=1.7)


def _signed_months(monitoring: Monitoring) -> list[float]:
    means = [period.signed_month if monitoring.period_word == "month" else None for period in monitoring.periods]
    return [np.nan if mean is None else mean for mean in means]


def _columns(monitoring: Monitoring, verdicts: Sequence[Verdict]) -> Table:
    ctx, records = monitoring.ctx, list[dict[str, Any]]()
    for name, shift in monitoring.whole.columns.items():
        records.append(
            {
                "feature": name,
                "psi": shift.psi,
                "limit": psi_limit(monitoring, shift) + shift.chance_psi,
                "p_value": float(f"{shift.p_value:.3g}"),
                "use": shift.signed.use,
                "score_move": None if shift.signed.use is None else shift.score_move,
                "moved": _whether_moved(monitoring, verdicts, name),
                "beyond_range": shift.beyond_range,
            }
        )
    records.sort(
        key=lambda row: (row["moved"] in ("no", _WITHIN_SWINGS), -round(row["psi"] * (row["use"] or 1e-3), 12))
    )
    keys = ["feature", "psi", "limit", "p_value", "use", "score_move", "moved", "beyond_range"]
    headers = {"feature": "Column", "psi": "PSI", "limit": "Limit", "moved": "Moved"}
    if any(verdict.outside for verdict in verdicts):
        headers["beyond_range"] = "Beyond signed range"
    note = ""
    if any(row["use"] is not None for row in records):
        headers |= {"use": "Importance", "score_move": "Moves the mean score by"}
        change, traced = monitoring.whole.mean_score.change, sum(row["score_move"] for row in records)
        note = (
            "Importance is the standard deviation of the column's effect, over that of the scores. All columns "
            f"together account for {ctx.show_change(traced)}, and the mean score has changed by "
            f"{ctx.show_change(change)}."
        )
    if any(row["moved"] == _WITHIN_SWINGS for row in records):
        note += (
            " Within swings means about as far as the signed rows moved over their own time, by season or otherwise."
        )
    return Table(
        "columns",
        pd.DataFrame(records, columns=keys),
        "Each column over all the new rows, the shifts that matter most first",
        headers=headers,
        formats={
            "psi": psi_text,
            "limit": psi_text,
            "use": words.percent,
            "beyond_range": words.percent,
            "score_move": ctx.show_change,
        },
        note=note.strip(),
    )


def _whether_moved(monitoring: Monitoring, verdicts: Sequence[Verdict], name: Hashable) -> str:
    moved = [verdict for verdict in verdicts if name in verdict.leading or name in verdict.minor]
    if moved:
        return "yes" if moved[0] is verdicts[0] else f"in {words.count(len(moved), monitoring.period_word)}"
    if name in verdicts[0].outside:
        return "out of range"
    shift = monitoring.whole.columns[name]
    limit, left = psi_limit(monitoring, shift), shift.beyond_seasons
    return _WITHIN_SWINGS if shift.psi > limit + shift.chance_psi and left.psi <= limit + left.chance_psi else "no"


def _periods(monitoring: Monitoring, verdicts: Sequence[Verdict]) -> Table:
    data = pd.DataFrame(
        {
            "period": verdict.window.label,
            "rows": verdict.window.rows,
            "mean": verdict.window.mean_score.after,
            "selected": verdict.window.selected.after if verdict.window.selected else np.nan,
            "psi": verdict.window.score.psi,
            "scores_moved": bool(verdict.scores) if verdict.window.is_judged else None,
            "columns": monitoring.ctx.labels(verdict.leading, 2) if verdict.leading else None,
        }
        for verdict in verdicts[1:]
    )
    data["signed_month"] = _signed_months(monitoring)
    judged = {"scores_moved": "Scores moved", "columns": "Leading columns that moved"}
    headers = {
        "period": words.capital(monitoring.period_word),
        "rows": "Rows",
        "mean": "Mean score",
        **({"signed_month": "That month when signed"} if data["signed_month"].notna().any() else {}),
        **({"selected": "Selected"} if monitoring.whole.selected else {}),
        "psi": "PSI",
        **(judged if data["scores_moved"].notna().any() else {}),
    }
    formats: dict[str, Any] = {
        "mean": monitoring.ctx.show,
        "signed_month": monitoring.ctx.show,
        "selected": partial(words.percent, decimals=1),
        "psi": psi_text,
    }
    caption, note = f"The scores by {monitoring.period_word}", _unlisted(monitoring, verdicts)
    return Table("periods", data, caption, headers=headers, formats=formats, most=len(data), note=note)


def _unlisted(monitoring: Monitoring, verdicts: Sequence[Verdict]) -> str:
    """A column that moved over all the rows, and is listed for no period, has not stood still in them."""
    judged = [verdict for verdict in verdicts[1:] if verdict.window.is_judged]
    names = [name for name in verdicts[0].leading if not any(name in verdict.leading for verdict in judged)]
    if not (judged and names):
        return ""
    word, ranges = monitoring.period_word, []
    for name in names:
        psis = [verdict.window.columns[name].psi for verdict in judged]
        ranges.append(f"{monitoring.label(name)} (PSI by {word} {psi_text(min(psis))} to {psi_text(max(psis))})")
    return (
        f"A {word} lists only what is clear in its own rows, beyond the signed rows' own swings. Over all the new "
        f"rows, {words.listed(ranges, 3)} moved too."
    )
