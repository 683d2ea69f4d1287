"""For each kind of report, how its model and rows are checked, and how it is made from them again."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from reportgen.files.model_inputs import as_stated
from reportgen.host.config import Config
from reportgen.host.context import Context, Origin
from reportgen.host.discovery import Entry
from reportgen.host.fingerprints import model_fingerprint
from reportgen.host.holding import name_mark
from reportgen.host.own_metrics import own_metrics
from reportgen.metrics import Metric
from reportgen.workflows.building import build
from reportgen.workflows.comparison.facts import suited_to
from reportgen.workflows.comparison.run import build_comparison
from reportgen.workflows.explain import build_review
from reportgen.workflows.given import Given
from reportgen.workflows.monitoring.cover import cover_of
from reportgen.workflows.monitoring.mismatch import MISMATCH
from reportgen.workflows.monitoring.opening import Watch, open_monitoring
from reportgen.workflows.monitoring.windows import Monitoring
from reportgen.workflows.recorded import recorded_columns, recorded_use
from reportgen.workflows.report import Report
from reportgen.workflows.study import Study, open_study
from reportgen.workflows.verifying import inputs
from reportgen.workflows.verifying.checks import Json, Verification

Made = tuple[Report, Sequence[Context]]  # with each model's context
Maker = Callable[[Config, Sequence[Entry]], Made]


@dataclass(frozen=True)
class Sources:
    check: Callable[[Sequence[Metric]], Verification]  # takes the plugins' metrics
    make: Maker


def of_review(record: Json, given: Given) -> Sources:
    made, given = record["provenance"], _as_stated(given)
    ctx = inputs.recreate(record, inputs.as_recorded(made, given))

    def make(settings: Config, entries: Sequence[Entry]) -> Made:
        again = inputs.recreate(record, _as_then(made, given, settings))
        return build_review(again, entries), [again]

    return Sources(lambda added: inputs.check_review(record, ctx, added), make)


def of_baseline(record: Json, study: Study) -> Sources:
    use = recorded_use(record["provenance"])
    ctx = open_study(study, Config(use=use))

    def make(settings: Config, entries: Sequence[Entry]) -> Made:
        again = open_study(study, settings.model_copy(update={"use": use}))
        return build_review(again, entries), [again]

    return Sources(lambda added: inputs.check_review(record, ctx, added), make)


def of_comparison(record: Json, sides: Mapping[str, Given]) -> Sources:
    made = {name: own["provenance"] for name, own in inputs.of_each_model(record).items()}
    sides = {name: _as_stated(side) for name, side in sides.items()}
    comparison = inputs.realign(record, {name: inputs.as_recorded(own, sides[name]) for name, own in made.items()})

    def make(settings: Config, entries: Sequence[Entry]) -> Made:
        again = inputs.realign(record, {name: _as_then(own, sides[name], settings) for name, own in made.items()})
        return build_comparison(again, entries), [contender.ctx for contender in again.contenders]

    return Sources(lambda added: inputs.check_comparison(record, comparison, added), make)


def of_monitoring(record: Json, watch: Watch) -> Sources:
    """The rows are counted once, against the signed profile that the report repeats."""
    made = record["provenance"]
    watch = inputs.watch_as_recorded(made, watch)
    counted = open_monitoring(record, watch)

    def make(settings: Config, entries: Sequence[Entry]) -> Made:
        signed = made["signed"]
        again = replace(
            counted,
            config=settings.model_copy(update={"use": counted.config.use}),
            record=_as_signed(record),
            identity=_identity(signed, counted),
            is_other_reference=signed["is_other_reference"],
        )
        again.ctx.scored.add_metrics(own_metrics(entries))
        return build(again, cover_of(again), [MISMATCH, *entries]), [again.ctx]

    return Sources(lambda added: inputs.check_monitoring(record, counted, added), make)


def _as_stated(given: Given) -> Given:
    """With what a [model] table says of it. Rows from files have had that applied, and come with none."""
    if given.model is None:
        return given
    model, X, X_train = as_stated(given.model, suited_to(given.model, given.config).model, given.X, given.X_train)
    return replace(given, model=model, X=X, X_train=X_train)


def _as_then(made: Json, given: Given, settings: Config) -> Given:
    """With the recorded settings, the target's name and only the spare columns that the rows had."""
    recorded = inputs.as_recorded(made, given)
    held = made["held"] or {"others": [], "others_in_training": []}
    y, y_train = (
        targets.rename(made["target"]) if isinstance(targets, pd.Series) else targets
        for targets in (recorded.y, recorded.y_train)
    )
    return replace(
        recorded,
        X=_with_only(given.X, made, [*map(name_mark, recorded.config.use.names()), *held["others"]]),
        X_train=_with_only(
            given.X_train, made, [*map(name_mark, made["training_roles"] + made["groups"]), *held["others_in_training"]]
        ),
        y=y,
        y_train=y_train,
        config=settings.model_copy(update={"use": recorded.config.use, "model": recorded.config.model}),
        seed=made["seed"],
        origin=Origin(version_mismatch=made["version_mismatch"], target=made["target"]),
    )


def _with_only(rows: Any, made: Json, marks: Sequence[str]) -> Any:
    columns = set(recorded_columns(made))
    if not isinstance(rows, pd.DataFrame) or not columns <= set(rows.columns):
        return rows
    return rows.drop(columns=[name for name in rows.columns if name not in columns and name_mark(name) not in marks])


def _as_signed(record: Json) -> Json:
    """As much of the signed review as its monitoring report keeps."""
    made = record["provenance"]
    signed = made["signed"]
    kept = {key: signed[key] for key in ("date", "rows", "columns", "weights", "time", "groups", "fingerprints")}
    provenance = made | kept | {"use": made["use"] | {key: signed[key] for key in ("entity", "protected", "benchmark")}}
    return {**record, "kind": "review", "title": signed["title"], "seal": signed["seal"], "provenance": provenance}


def _identity(signed: Json, counted: Monitoring) -> Any:
    """The record's word is taken only where the fingerprints cannot tell."""
    found, then = model_fingerprint(counted.ctx), signed["fingerprints"]["model"]
    if None in (found.sha256, then, signed["seal"]) or found.uses_rows:
        return signed["identity"]
    return "same" if found.sha256 == then else "differs"
