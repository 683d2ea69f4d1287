"""What a monitoring report says of itself: the opening of page one, and its provenance."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from reportgen import words
from reportgen.document.seal import short_form
from reportgen.host.fingerprints import FEWEST_ROWS_MARKED, MARK_DIGITS
from reportgen.kinds import Dates
from reportgen.workflows import introduction as of_one
from reportgen.workflows.monitoring.windows import Monitoring
from reportgen.workflows.record import Cover, described_provenance, headings
from reportgen.workflows.recorded import recorded_use


def cover_of(monitoring: Monitoring) -> Cover:
    ctx, signed = monitoring.ctx, monitoring.record["provenance"]
    made = described_provenance(ctx)
    made["notes"] = [*ctx.origin.notes, *ctx.scored.notes()]  # the others count only the first rows
    made["fingerprints"]["data"] = data_fingerprint(monitoring)
    made |= {
        "rows": monitoring.whole.rows,
        "rows_set_aside": _set_aside(monitoring),
        "has_y": monitoring.tallier.target is not None,
        "target": monitoring.target_name,
        "metrics": headline_metrics(monitoring),
        "held": None,  # it would tell of the first rows only
        "signed": {
            **{key: monitoring.record[key] for key in ("title", "seal")},
            **{key: signed[key] for key in ("date", "rows", "columns", "weights", "time", "groups", "fingerprints")},
            **{key: signed["use"][key] for key in ("protected", "entity", "benchmark")},
            "metric": monitoring.signed_metric,
            "identity": monitoring.identity,
            "is_other_reference": monitoring.is_other_reference,
        },
    }
    return Cover(
        kicker="Model monitoring",
        title=f"Monitoring of a model of {of_one.target_in_title(ctx)}",
        introduction=" ".join(
            [
                *_model(monitoring),
                *of_one.what_is_followed(ctx),
                *of_one.how_called(ctx),
                *_signed_seal(monitoring),
                *_selection(monitoring),
                *_rows(monitoring),
                *_roles(monitoring),
                *made["notes"],
            ]
        ),
        provenance=made,
        headings=headings(ctx),
        profile=monitoring.signed,
    )


def data_fingerprint(monitoring: Monitoring) -> dict[str, Any]:
    marks, rows = monitoring.tally.marks.astype("<u8"), monitoring.whole.rows
    each = [hashlib.sha256(mark.tobytes()).hexdigest()[:MARK_DIGITS] for mark in marks]
    return {
        "sha256": hashlib.sha256(f"{rows};".encode() + marks.tobytes()).hexdigest(),
        "columns": each if rows >= FEWEST_ROWS_MARKED else [],
    }


def headline_metrics(monitoring: Monitoring) -> dict[str, float]:
    whole, known = monitoring.whole, monitoring.ctx.predicts.metrics
    found = {"mean_prediction": whole.mean_score.after}
    if (rows := whole.labelled).truth is not None:
        names = [name for name in monitoring.ctx.predicts.recorded_metrics if not known[name].is_total]
        found |= {name: known[name].value(rows.truth, rows.predicted, rows.design, rows.decided) for name in names}
    return found


def _model(monitoring: Monitoring) -> Iterator[str]:
    ctx = monitoring.ctx
    review, predicts = f"the review of {monitoring.record['provenance']['date']}", of_one.what_is_predicted(ctx)
    if not ctx.has_model:
        yield f"The scores in {ctx.label(ctx.use.predictions)} predict {predicts}, and are set against {review}."
        yield "With no model, nothing shows whether the same one made them."
        return
    yield f"The model ({of_one.model_in_brief(ctx)}) predicts {predicts}."
    yield {
        "same": f"It is the model of {review}.",
        "differs": f"It is not the model of {review}.",
        "unchecked": f"Its fingerprint cannot show whether it is the model of {review}: run verify on that review.",
    }[monitoring.identity]


def _signed_seal(monitoring: Monitoring) -> Iterator[str]:
    if seal := monitoring.record["seal"]:
        yield f"That review has the seal {short_form(seal)}."


def _selection(monitoring: Monitoring) -> Iterator[str]:
    ctx = monitoring.ctx
    if (selected := monitoring.whole.selected) is None:
        yield from of_one.adverse_side(ctx)
    else:
        share = words.percent(selected.after)
        yield f"{of_one.selected_as(ctx)} when {ctx.predicts.selection_rule}: that is {share} of the new rows."


def _rows(monitoring: Monitoring) -> Iterator[str]:
    whole = monitoring.whole
    signed = f"{monitoring.signed.rows:,} signed rows"
    repeats = monitoring.record["provenance"]["rows"] - monitoring.signed.rows
    if repeats > 0 and not monitoring.is_other_reference:
        signed += f", without {repeats:,} repeats of training rows"
    yield f"It is followed on {words.count(whole.rows, 'new row')}{_span(monitoring)}, against {signed}."
    if whole.labelled_rows == whole.rows:
        yield "All have their outcome."
    elif whole.labelled_rows:
        yield f"The outcome is known for {whole.labelled_rows:,} of them."
    elif monitoring.tallier.target is not None and monitoring.ctx.scored.model.unjudged:
        yield "Their outcomes are not used."
    else:
        yield "No outcomes are known."
    if set_aside := _set_aside(monitoring):
        yield (
            f"{words.count(set_aside, 'row')} with no weight or exposure "
            f"{'was' if set_aside == 1 else 'were'} set aside."
        )


def _span(monitoring: Monitoring) -> str:
    periods, times, time = monitoring.periods, monitoring.whole.times, monitoring.ctx.time
    if not periods:
        return ""
    if times and time and monitoring.tallier.periods.are_dates and not time.private:
        # The first and the last are single rows' dates, so only their months are given.
        months = dict.fromkeys(f"{moment:%b %Y}" for moment in Dates().moments(np.array(times)))
        return f", dated {' to '.join(months)} and shown by {monitoring.period_word}"
    return f", shown in {words.count(len(periods), monitoring.period_word)} {monitoring.span(periods[0], periods[-1])}"


def _roles(monitoring: Monitoring) -> Iterator[str]:
    then, now, label = recorded_use(monitoring.record["provenance"]), monitoring.ctx.use, monitoring.label
    if amounts := [name for name in (now.weights, now.exposure) if name is not None]:
        yield f"Averages are weighted by {words.listed(map(label, amounts))}."
    if then.weights is not None and now.weights is None:
        yield f"The signed rows were weighted by {label(then.weights)}. The new rows lack it, and count equally."
    if now.entity is not None:
        but = "" if now.time is None else f", but not for {of_one.SHARED_SHOCKS}"
        yield f"Tests and intervals allow for rows that share a value of {label(now.entity)}{but}."
    elif then.entity is not None:
        yield f"The new rows lack {label(then.entity)}, so their intervals take them to be independent."


def _set_aside(monitoring: Monitoring) -> int:
    return int(monitoring.tally.sums["set aside"].sum())
