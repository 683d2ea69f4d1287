"""What a clause can ask of a report's inputs, and of the validator. Each test gives what is lacking, or nothing."""

from collections.abc import Callable
from typing import TypeAlias

from reportgen.document.holdout import holdout, lack_of_holdout
from reportgen.document.record import Record

Condition: TypeAlias = Callable[[Record], str]


def _needs(thing: str, is_there: Callable[[Record], object]) -> Condition:
    return lambda record: "" if is_there(record) else thing


def _first_of(*conditions: Condition) -> Condition:
    return lambda record: next(filter(None, (condition(record) for condition in conditions)), "")


def _responses(record: Record) -> bool:
    return all(finding.response or finding.level == "note" for finding in record.findings)


def _has_models(record: Record) -> bool:
    return all(one.route != "given" for one in (record.provenance, *record.provenance.models))


def _is_tracked(record: Record) -> bool:
    return all(one.closed or (one.message and one.owner and one.due) for one in record.validator.findings)


_OUTCOMES = _needs("true outcomes", lambda record: record.provenance.has_y)
# A ranker's outcomes are given, but no error is measured on them.
_ERRORS = _first_of(
    _OUTCOMES,
    _needs(
        "a comparison of the predictions with the true outcomes",
        lambda record: record.provenance.metrics.keys() - {"mean_prediction"},
    ),
)

GIVEN: dict[str, Condition] = {
    "y": _OUTCOMES,
    "errors": _ERRORS,
    "unseen": _first_of(_ERRORS, lack_of_holdout),
    "held_out": _first_of(
        _ERRORS,
        lack_of_holdout,
        _needs(
            "a check against the training rows that these rows were held out",
            lambda record: holdout(record) != "unchecked",
        ),
    ),
    # Whatever sets the rows against the training rows shows nothing if they are the same.
    "train": _first_of(_needs("training rows", lambda record: record.provenance.training_rows), lack_of_holdout),
    "time": _needs("a time column", lambda record: record.provenance.time is not None),
    "later": _needs("rows dated after the training rows", lambda record: record.provenance.after_training),
    "groups": _needs("group columns", lambda record: record.provenance.groups),
    "protected": _needs("protected columns", lambda record: record.provenance.use.protected),
    "adverse": _needs("the adverse outcome", lambda record: record.provenance.use.adverse is not None),
    "thresholds": _needs("the owner's thresholds", lambda record: record.thresholds),
    "directions": _needs("expected directions", lambda record: any("direction" in c for c in record.columns.values())),
    "model": _needs("the model itself", _has_models),
    "trees": _needs("a model whose trees can be read", lambda record: record.provenance.route == "trees"),
    "read": _needs("a model whose trees or terms can be read", lambda record: record.provenance.tolerance is not None),
    "responses": _needs("a response to each critical finding and warning", _responses),
    "validator_opinion": _needs("validator.opinion", lambda record: record.validator.opinion),
    "validator_conditions": _needs("validator.conditions", lambda record: record.validator.conditions),
    "validator_findings": _needs("validator.findings", lambda record: record.validator.findings),
}

OF_VALIDATOR: dict[str, Condition] = {
    "name": _needs("validator.name", lambda record: record.validator.name),
    "opinion": GIVEN["validator_opinion"],
    "conditions": GIVEN["validator_conditions"],
    "findings": _first_of(
        GIVEN["validator_findings"],
        _needs("a message, owner and due date for each of the validator's findings", _is_tracked),
    ),
}
