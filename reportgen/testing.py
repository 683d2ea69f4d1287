"""`check_plugin`: the contract that every plugin keeps, as one call for its author's tests."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import joblib
import matplotlib
import numpy as np
import pandas as pd
from markupsafe import escape
from pypdf import PdfReader
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder, StandardScaler

from reportgen import words
from reportgen.document.record import ReportKind
from reportgen.errors import InputError
from reportgen.host.config import ConfigSource, load_config
from reportgen.host.discovery import Choice, Entry, installed, select
from reportgen.host.own_metrics import own_metrics
from reportgen.host.plugin import PROJECT, Plugin
from reportgen.workflows.comparison.run import compare
from reportgen.workflows.explain import explain
from reportgen.workflows.monitoring.run import monitor
from reportgen.workflows.report import Report
from reportgen.writers.formats import SUFFIXES

__all__ = ["check_plugin"]

_ROWS, _TRAINING_ROWS = 400, 240
_PRIVATE = "zqprivate"  # is in every index label and e-mail address, and so in no report
_MARKUP = "<blink>"


@dataclass(frozen=True, eq=False)
class _Scenario:
    name: str
    model: Any
    data: dict[str, Any]
    training: tuple[pd.DataFrame, pd.Series]  # what the model was fitted on, even if the report is not told
    roles: dict[str, Any] = field(default_factory=dict)
    make_report: Callable[..., Report] = explain

    def state(self) -> dict[str, Any]:
        """What a plugin must leave as it found it."""
        return {
            "the model": joblib.hash(self.model),
            "the data": [values.to_csv() for values in self.data.values()],
            "matplotlib's settings": dict(dict.items(matplotlib.rcParams)),
            "numpy's global random state (use ctx.rng)": joblib.hash(np.random.get_state()),
        }


def check_plugin(
    plugin: str | Plugin | type[Plugin], *, config: ConfigSource = None, formats: Iterable[str] = SUFFIXES
) -> dict[str, Report]:
    """Runs a plugin on eight small models, and raises AssertionError where it breaks the contract.

    It must not fail, must repeat exactly, must leave its inputs alone, must keep identifiers out of the report, and
    must render in each of `formats`. It may skip its section or return None, but not in every scenario. Every model
    has the columns `amount`, `age`, `visits` and `region`, for options that name one. Returns the reports by scenario,
    for checks of your own.

    The scenarios are run for each kind of report that the plugin serves. After the first kind, their names say which.
    A plugin that concludes has the built-in sections beside it.
    """
    reports, suffixes = {}, tuple(formats)
    try:
        entries = select(plugin, load_config(config), None)
    except InputError as error:
        raise AssertionError(f"The plugin cannot be run. {error}") from error
    _require(entries, "The configuration switches the plugin off, so there is nothing to check.")
    name, concludes = entries[0].name, any(entry.concludes for entry in entries)
    kinds = list(_FOR_KIND) if concludes else [kind for entry in entries for kind in entry.report_kinds]
    for kind, scenario in _scenarios_for(kinds or ["review"]):
        plugins: list[Choice] = [*_built_in(kind, but=name), plugin] if concludes else [plugin]
        try:
            reports[scenario.name] = report = _checked_run(plugins, scenario, config)
            _check_content(report, name)
            _check_files(report, suffixes)
        except Exception as error:
            cause = str(error) if isinstance(error, AssertionError) else f"it raised {type(error).__name__}: {error}"
            raise AssertionError(f"In the scenario {scenario.name!r}, {cause}") from error
    if kinds:
        _check_not_silent(reports.values(), name)
    _check_metrics(plugin, entries, config)
    return reports


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise AssertionError(fault)


def _built_in(kind: ReportKind, *, but: str) -> list[type[Plugin]]:
    ours = [entry for entry in installed() if entry.origin == PROJECT and entry.name != but]
    return [entry.kind for entry in ours if entry.kind and kind in entry.report_kinds]


def _check_not_silent(reports: Iterable[Report], name: str) -> None:
    sections = [section for report in reports for section in report.to_dict()["sections"] if section["name"] == name]
    sentences = [
        "In every scenario, the plugin was skipped or returned None, so nothing was checked.",
        *dict.fromkeys(section["summary"] for section in sections),
        "Give it the options that it needs, or a config such as {'use': {'protected': ['region']}}.",
    ]
    _require(any(section["status"] == "ok" for section in sections), " ".join(sentences))


def _checked_run(plugins: list[Choice], scenario: _Scenario, config: ConfigSource) -> Report:
    before = scenario.state()
    arguments = {**scenario.data, **scenario.roles, "plugins": plugins, "config": config, "strict": True}
    first, second = (scenario.make_report(scenario.model, **arguments) for _ in range(2))
    for thing, state in scenario.state().items():
        _require(state == before[thing], f"the plugin changed {thing}.")
    if first.to_dict()["provenance"]["date"] == second.to_dict()["provenance"]["date"]:
        _require(first.to_dict() == second.to_dict(), "a second run gave other words or numbers. Use ctx.rng.")
        _require(first.to_html() == second.to_html(), "a second run drew another page. Use ctx.rng.")
    return first


def _check_metrics(plugin: str | Plugin | type[Plugin], entries: Iterable[Entry], config: ConfigSource) -> None:
    """Each must give a number and an interval for each of its tasks, on weighted rows and at a cut-off."""
    added = own_metrics(entries)
    for scenario in _scenarios() if added else ():
        if suited := [metric.per_row for metric in added if scenario.name in metric.tasks]:
            X, y = scenario.data["X"], scenario.data["y"]
            use: dict[str, Any] = {
                "weights": "weight",
                "threshold": y.median() if scenario.name == "regression" else None,
            }
            try:
                report = explain(
                    scenario.model, X.assign(weight=1 + X["visits"]), y, **use, plugins=[plugin], config=config
                )
            except InputError as error:
                raise AssertionError(f"In the scenario {scenario.name!r} with weights, {error}") from error
            for metric in suited:
                _require(
                    metric.name in report.to_dict()["profile"]["metrics"],
                    f"In the scenario {scenario.name!r}, the metric {metric.name!r} gives no number, or no interval.",
                )


def _check_content(report: Report, plugin: str) -> None:
    record, page = report.to_dict(), report.to_html()
    _require(_MARKUP not in page, "a column's name reached the page as HTML. Do not mark it safe.")
    _require(_PRIVATE not in json.dumps(record) + page, "the report holds an identifier. Use Column.show.")
    for section in (one for one in record["sections"] if one["name"] == plugin):
        _require(section["summary"].strip(), "the section has no summary.")
        for name, figure in section["figures"].items():
            _require(figure["alt"].strip(), f"the figure {name!r} has no alt text.")
        for finding in (one for one in record["findings"] if one["section"] == plugin):
            code, blocks = finding["code"], [None, *section["tables"], *section["figures"]]
            _require(finding["evidence"] in blocks, f"the evidence for {code!r} is no table or figure of the section.")
            _require(escape(words.visible(finding["message"])) in page, f"the finding {code!r} is not on the page.")


def _check_files(report: Report, suffixes: Iterable[str]) -> None:
    with TemporaryDirectory() as folder:
        for suffix in suffixes:
            path = report.save(Path(folder, f"report.{suffix.lstrip('.')}"))
            if path.suffix == ".pdf":  # only here can the text of charts be read
                text = "".join(page.extract_text() for page in PdfReader(path).pages)
                _require(_PRIVATE not in text, "a chart shows an identifier. Use Column.show.")


def _scenarios_for(kinds: Iterable[ReportKind]) -> Iterator[tuple[ReportKind, _Scenario]]:
    for position, kind in enumerate(kinds):
        for scenario in map(_FOR_KIND[kind], _scenarios()):
            yield kind, replace(scenario, name=f"{scenario.name}, {kind}") if position else scenario


def _scenarios() -> Iterator[_Scenario]:
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "amount": rng.lognormal(7, 0.5, _ROWS).round(2),
            "age": rng.integers(18, 80, _ROWS),
            "visits": rng.poisson(2, _ROWS),
            "region": rng.choice(["north", "south", "east"], _ROWS),
            "day": pd.date_range("2024-01-01", periods=_ROWS),
        },
        index=[f"{_PRIVATE}-{number}" for number in range(_ROWS)],
    )
    score = X["amount"] / 500 + X["age"] / 20 * (X["region"] == "north") + rng.normal(0, 0.5, _ROWS)
    price = (1000 * score).rename("price")
    status = pd.qcut(score, [0, 0.7, 1], ["good", "late"]).astype(str).rename("status")
    grade = pd.qcut(score, 3, ["low", "middle", "high"]).astype(str).rename("grade")
    trees = {"n_estimators": 8, "max_depth": 5, "random_state": 0}

    yield _fitted("regression", RandomForestRegressor(**trees), X, price, time="day")
    yield _fitted("binary", RandomForestClassifier(**trees), X, status, groups=["region"])
    yield _fitted("multiclass", RandomForestClassifier(**trees), X, grade)
    unlabelled = _fitted("no target", RandomForestRegressor(**trees), X, price)
    yield replace(unlabelled, data={"X": unlabelled.data["X"]})
    holed = X.mask((rng.random(X.shape) < 0.2) & (X.columns != "day")).assign(empty=np.nan)
    yield _fitted("missing values", RandomForestRegressor(**trees), holed, price)
    awkward = {
        f'{_MARKUP} & "co"': score + rng.normal(0, 0.5, _ROWS),
        "$ paid, in $": score + rng.normal(0, 0.5, _ROWS),
        "_größe {{ x }}\n%s": rng.choice(["$1 to $2", _MARKUP, "missing"], _ROWS),
        "a very long name " * 8: score + rng.normal(0, 0.5, _ROWS),
        "feature": 1,
        "email": X.index + "@example.org",
    }
    yield _fitted("awkward names", RandomForestRegressor(**trees), X.assign(**awkward), price)
    yield _fitted("additive", make_pipeline(StandardScaler(), LogisticRegression()), X, status)
    yield _fitted("not a tree", make_pipeline(StandardScaler(), KNeighborsClassifier(25, algorithm="brute")), X, status)


def _fitted(name: str, estimator: Any, X: pd.DataFrame, y: pd.Series, **roles: Any) -> _Scenario:
    """The model is fitted on the earlier rows, and does not take `day`."""
    inputs = X.drop(columns="day")
    encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    text = list(inputs.select_dtypes(exclude="number"))
    model = make_pipeline(make_column_transformer((encoder, text), remainder="passthrough"), estimator)
    train, held_out = slice(_TRAINING_ROWS), slice(_TRAINING_ROWS, None)
    model.fit(inputs.iloc[train], y.iloc[train])
    data = {"X": X.iloc[held_out], "y": y.iloc[held_out], "X_train": X.iloc[train], "y_train": y.iloc[train]}
    return _Scenario(name, model, data, (inputs.iloc[train], y.iloc[train]), roles)


def _as_comparison(scenario: _Scenario) -> _Scenario:
    """The model challenges one that was fitted on fewer rows and columns. A binary one has given scores beside it."""
    inputs, y = (part.iloc[: _TRAINING_ROWS // 2] for part in scenario.training)
    models = {"current": clone(scenario.model).fit(inputs.drop(columns="age"), y), f"new {_MARKUP}": scenario.model}
    data = scenario.data
    if len(getattr(scenario.model, "classes_", ())) == 2:
        data = data | {"X": data["X"].assign(score=data["X"]["amount"].rank(pct=True))}
        models["vendor"] = "score"
    return replace(scenario, model=models, data=data, make_report=compare)


def _as_monitoring(scenario: _Scenario) -> _Scenario:
    """The rows come again, later. Then `amount` is in another unit, and the latest outcomes are not yet known."""
    signed = explain(scenario.model, **scenario.data, **scenario.roles, plugins=[])
    X = scenario.data["X"]
    later = X.assign(day=X["day"] + pd.Timedelta(days=len(X)), amount=100 * X["amount"])
    data = {"X": pd.concat([X, later])}
    if (y := scenario.data.get("y")) is not None:
        data["y"] = pd.concat([y, y.where(np.arange(len(y)) < len(y) / 2)])
    roles = {"time": "day"} if scenario.roles else {}
    return replace(scenario, data=data, roles=roles, make_report=partial(monitor, signed))


_FOR_KIND: dict[ReportKind, Callable[[_Scenario], _Scenario]] = {
    "review": lambda scenario: scenario,
    "comparison": _as_comparison,
    "monitoring": _as_monitoring,
}
