"""What a record shows of whether its rows were held out from training."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from reportgen import words
from reportgen.document.record import ModelProvenance, Record

# "stated" is the user's word that predictions are out of fold, which nothing can check.
Holdout: TypeAlias = Literal["checked", "stated", "unchecked", "not held out"]

_HEAVY_OVERLAP = 0.1  # of the rows. The headline metrics leave repeats out, but the other sections do not.


def holdout(record: Record) -> Holdout:
    made = record.provenance
    if _has_finding(record, "not-held-out") or _repeated_share(record) >= _HEAVY_OVERLAP:
        return "not held out"
    models: Sequence[ModelProvenance] = made.models
    if all(model.route != "given" and model.use.predictions is not None for model in models or [made]):
        return "stated"
    return "unchecked" if made.repeated_rows is None else "checked"


def lack_of_holdout(record: Record) -> str:
    """Empty unless the rows are known not to have been held out."""
    if holdout(record) != "not held out":
        return ""
    if share := _repeated_share(record):
        return f"held-out rows ({words.percent(share)} of these repeat a training row beyond chance)"
    return "held-out rows (these seem to be the training rows)"


def holdout_caveats(record: Record) -> list[str]:
    """What a reader must know before taking an error for that on new rows."""
    if record.kind == "monitoring":
        return []
    share = _repeated_share(record)
    caveat = {
        "not held out": "The rows were not held out.",
        "stated": "That the predictions are out of fold was not checked.",
        "unchecked": "That the rows were held out was not checked.",
        "checked": f"{words.percent(share)} of the rows repeat a training row beyond chance." if share else "",
    }[holdout(record)]
    shares_entities = _has_finding(record, "entity-overlap")
    return [text for text in (caveat, "Results are worse on new entities." if shares_entities else "") if text]


def _repeated_share(record: Record) -> float:
    return (record.provenance.repeated_rows or 0) / record.provenance.rows


def _has_finding(record: Record, code: str) -> bool:
    return any(finding.code == code and finding.level != "note" for finding in record.findings)
