"""The record of a run."""

from importlib.metadata import version
from typing import Any

from reportgen import words
from reportgen.data.use import OF_ONE_ROW, Use
from reportgen.document.plain import plain
from reportgen.explainer import Contributions
from reportgen.files.model_inputs import ModelInputs
from reportgen.host.provenance import report_date
from reportgen.models import fingerprint
from reportgen.workflows.reasons.reasoner import Reasoner
from reportgen.workflows.reasons.reference import GroupName, Reference
from reportgen.workflows.reasons.sources import RowSource

_FINGERPRINTED_ROWS = 100


class _Positions(list[int]):
    """pandas copies a frame's `attrs` deeply at every step, which thousands of numbers would make slow."""

    def __deepcopy__(self, memo: Any) -> "_Positions":
        return _Positions(self)


def about_method(
    reasoner: Reasoner, reference: Reference, group: GroupName, use: Use, *, own_rows: bool
) -> dict[str, Any]:
    explainer, cut_off = reasoner.explainer, reasoner.cut_off
    first = reference.rows.head(1)
    start = reasoner.factors(first, explainer.predict(first)).shares
    used = set(explainer.used_columns or explainer.columns)
    record = plain(
        {
            "adverse": use.adverse if explainer.task == "regression" else explainer.output,
            "reference": {
                "group": group,
                "description": reference.description + ("" if own_rows else ", of separate reference rows"),
                "seed": reference.seed,
                "cut_off": cut_off.value if cut_off is not None and group == "cutoff" else None,
                "size": len(reference.rows),
                "group_size": reference.group.members,
            },
            "base": start.base,
            "base_is": start.start,
            "method": _method(start),
            "approximation": start.approximation,
            "model": explainer.model.description.name,
            "model_fingerprint": fingerprint(explainer.model, reference.rows.head(_FINGERPRINTED_ROWS)),
            "version": version("reportgen"),
            "date": report_date(),
            "use": use.model_dump(include={*OF_ONE_ROW, *(["protected"] if use.protected else [])}, exclude_none=True),
            "without_text": [
                str(name) for name, texts in reasoner.texts.items() if name in used and not texts.has_text
            ],
        }
    )
    record["reference"]["positions"] = _Positions(sorted(reference.rows.index.tolist()))
    return record


def _method(shares: Contributions) -> str:
    if shares.error is not None:
        return "sampled Shapley values"
    return "Shapley values" if shares.approximation is None else "approximate Shapley values"


def about_inputs(known: ModelInputs, source: RowSource, population: RowSource) -> dict[str, Any]:
    """For the record, once all the rows have been gone through."""
    assert source.unfamiliar is not None and population.unfamiliar is not None
    notes = [*known.notes(), *source.unfamiliar.sentences()]
    if population is not source:
        notes += population.unfamiliar.sentences("reference row")
    if known.by_position:
        notes.append(
            f"The model does not record its columns' names, so they went by position: {words.listed(source.inputs)}."
        )
    return {
        **known.recorded(),
        "columns_by_position": known.by_position,
        "unknown_levels": dict(source.unfamiliar.unknown_levels),
        "empty_columns": list(source.unfamiliar.empty_columns),
        "notes": notes,
    }
