"""Answers a clause map from what a report really holds."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from reportgen.document.appendices import FIXED_PARTS
from reportgen.document.record import ClauseAnswer, ClauseMapRecord, Record

if TYPE_CHECKING:
    from reportgen.host.clauses import Clause, ClauseMap

# What a clause can ask to have been given: its name in words, and the test for it.
GIVEN: dict[str, tuple[str, Callable[[Record], object]]] = {
    "y": ("true outcomes", lambda record: record.provenance.has_y),
    "train": ("training rows", lambda record: record.provenance.training_rows),
    "time": ("a time column", lambda record: record.provenance.time is not None),
    "later": ("rows dated after the training rows", lambda record: record.provenance.after_training),
    "groups": ("group columns", lambda record: record.provenance.groups),
    "protected": ("protected columns", lambda record: record.provenance.use.protected),
    "adverse": ("the adverse outcome", lambda record: record.provenance.use.adverse is not None),
    "thresholds": ("the owner's thresholds", lambda record: record.thresholds),
    "directions": ("expected directions", lambda record: any("direction" in c for c in record.columns.values())),
    "trees": ("a model whose trees can be read", lambda record: record.provenance.route == "trees"),
    "responses": (
        "a response to each critical finding and warning",
        lambda record: all(finding.response or finding.level == "note" for finding in record.findings),
    ),
}


def answered(clause_map: "ClauseMap", record: Record) -> ClauseMapRecord:
    applying = [clause for clause in clause_map.clauses if all(GIVEN[name][1](record) for name in clause.when)]
    return ClauseMapRecord(
        title=clause_map.title,
        edition=clause_map.edition,
        date=clause_map.date.isoformat(),
        clauses=[_answer(clause, record) for clause in applying],
    )


def _answer(clause: "Clause", record: Record) -> ClauseAnswer:
    lacks = [GIVEN[name][0] for name in clause.given if not GIVEN[name][1](record)]
    if not lacks and _rests_on_unused_outcomes(clause, record):
        lacks = ["a comparison of the predictions with the true outcomes"]
    gaps = {source: _gap(source, record) for source in clause.computed}
    # An input that was not given is the cause of whatever could not be computed.
    found = [] if lacks else [source.partition("/")[0] for source, gap in gaps.items() if not gap]
    lacks = lacks or [gap for gap in gaps.values() if gap]
    lacks += [f"owner.{name}" for name in clause.owner if name not in record.owner]
    responded = "responses" in clause.given and any(finding.response for finding in record.findings)
    return ClauseAnswer(
        reference=clause.reference,
        asks=clause.asks,
        status="missing" if lacks else "supplied" if clause.owner or responded else "computed",
        sections=list(dict.fromkeys(found)),
        owner=[name for name in clause.owner if name in record.owner],
        lacks=list(dict.fromkeys(lacks)),
    )


def _rests_on_unused_outcomes(clause: "Clause", record: Record) -> bool:
    """A ranker's outcomes are given, but no error is measured. Then only a section that ran can answer for them."""
    errors_were_measured = bool(record.provenance.metrics.keys() - {"mean_prediction"})
    return "y" in clause.given and not errors_were_measured and set(clause.computed) <= FIXED_PARTS.keys()


def _gap(source: str, record: Record) -> str | None:
    """What is lacking, in words, if the report does not hold `source`."""
    name, _, block = source.partition("/")
    if source in FIXED_PARTS:
        return None
    section = next((one for one in record.sections if one.name == name and one.status == "ok"), None)
    if section is None:
        return f"the {name} section"
    if block and not (section.tables.get(block) or block in section.figures):
        return f"“{block}” in the {name} section"
    return None
