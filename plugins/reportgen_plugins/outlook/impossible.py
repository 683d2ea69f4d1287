"""Predictions for the new rows that the model's own deviance rules out."""

from reportgen import Finding, Monitoring, shared


def in_new_rows(monitoring: Monitoring) -> shared.ImpossiblePredictions | None:
    """Among those with an outcome, on which a deviance would be measured."""
    rows = monitoring.whole.labelled
    if monitoring.ctx.predicts.deviance_power is None or rows.truth is None or (rows.truth < 0).any():
        return None
    return shared.ImpossiblePredictions.among(rows.truth, rows.predicted) or None


def raised(monitoring: Monitoring) -> list[Finding]:
    if not (found := in_new_rows(monitoring)):
        return []
    message = (
        f"The model predicts {found.told('measured row')}. No deviance exists for such predictions, so errors are "
        f"judged by RMSE. {found.cure}"
    )
    return [Finding("impossible-predictions", found.level(monitoring.ctx), message, value=found.share, limit=0)]
