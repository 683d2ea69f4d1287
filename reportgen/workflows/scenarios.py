"""The small models and rows on which `check_plugin` tries a plugin, for each kind of report."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import joblib
import matplotlib
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder, StandardScaler

from reportgen.document.record import ReportKind
from reportgen.workflows.comparison.run import compare
from reportgen.workflows.explain import explain
from reportgen.workflows.monitoring.run import monitor
from reportgen.workflows.report import Report

_ROWS, _TRAINING_ROWS = 400, 240
PRIVATE = "zqprivate"  # is in every index label and e-mail address, and so in no report
MARKUP = "<blink>"
_ADVERSE = "late"


@dataclass(frozen=True, eq=False)
class Scenario:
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
            # The backend is no text until pyplot first chooses one, which changes nothing of the user's.
            **{
                f"matplotlib's settings ({key})": value
                for key, value in dict.items(matplotlib.rcParams)
                if key != "backend" or isinstance(value, str)
            },
            "numpy's global random state (use ctx.rng)": joblib.hash(np.random.get_state()),
        }


def scenarios_for(kinds: Iterable[ReportKind], *, name_adverse: bool = False) -> Iterator[tuple[ReportKind, Scenario]]:
    for position, kind in enumerate(kinds):
        for scenario in map(FOR_KIND[kind], review_scenarios(name_adverse=name_adverse)):
            yield kind, replace(scenario, name=f"{scenario.name}, {kind}") if position else scenario


def review_scenarios(*, name_adverse: bool = False) -> Iterator[Scenario]:
    for scenario in _reviews():
        is_named = name_adverse and _ADVERSE in getattr(scenario.model, "classes_", np.array([])).tolist()
        yield replace(scenario, roles=scenario.roles | {"adverse": _ADVERSE}) if is_named else scenario


def _reviews() -> Iterator[Scenario]:
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "amount": rng.lognormal(7, 0.5, _ROWS).round(2),
            "age": rng.integers(18, 80, _ROWS),
            "visits": rng.poisson(2, _ROWS),
            "region": rng.choice(["north", "south", "east"], _ROWS),
            "day": pd.date_range("2024-01-01", periods=_ROWS),
        },
        index=[f"{PRIVATE}-{number}" for number in range(_ROWS)],
    )
    score = X["amount"] / 500 + X["age"] / 20 * (X["region"] == "north") + rng.normal(0, 0.5, _ROWS)
    price = (1000 * score).rename("price")
    status = pd.qcut(score, [0, 0.7, 1], ["good", _ADVERSE]).astype(str).rename("status")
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
        f'{MARKUP} & "co"': score + rng.normal(0, 0.5, _ROWS),
        "$ paid, in $": score + rng.normal(0, 0.5, _ROWS),
        "_größe {{ x }}\n%s": rng.choice(["$1 to $2", MARKUP, "missing"], _ROWS),
        "a very long name " * 8: score + rng.normal(0, 0.5, _ROWS),
        "feature": 1,
        "email": X.index + "@example.org",
    }
    yield _fitted("awkward names", RandomForestRegressor(**trees), X.assign(**awkward), price)
    yield _fitted("additive", make_pipeline(StandardScaler(), LogisticRegression()), X, status)
    yield _fitted("not a tree", make_pipeline(StandardScaler(), KNeighborsClassifier(25, algorithm="brute")), X, status)
    coded = X.assign(region=pd.factorize(X["region"], sort=True)[0])
    yield _fitted("bare regressor", RandomForestRegressor(**trees), coded, price)
    yield _fitted("bare classifier", RandomForestClassifier(**trees), coded, status)


def _fitted(name: str, estimator: Any, X: pd.DataFrame, y: pd.Series, **roles: Any) -> Scenario:
    """The model is fitted on the earlier rows, and does not take `day`. It is a pipeline if there is text to encode."""
    inputs = X.drop(columns="day")
    encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    text = list(inputs.select_dtypes(exclude="number"))
    encoding = make_column_transformer((encoder, text), remainder="passthrough")
    model = make_pipeline(encoding, estimator) if text else estimator
    train, held_out = slice(_TRAINING_ROWS), slice(_TRAINING_ROWS, None)
    model.fit(inputs.iloc[train], y.iloc[train])
    data = {"X": X.iloc[held_out], "y": y.iloc[held_out], "X_train": X.iloc[train], "y_train": y.iloc[train]}
    return Scenario(name, model, data, (inputs.iloc[train], y.iloc[train]), roles)


def _as_comparison(scenario: Scenario) -> Scenario:
    """The model challenges one that was fitted on fewer rows and columns. A binary one has given scores beside it."""
    inputs, y = (part.iloc[: _TRAINING_ROWS // 2] for part in scenario.training)
    models = {"current": clone(scenario.model).fit(inputs.drop(columns="age"), y), f"new {MARKUP}": scenario.model}
    data = scenario.data
    if len(getattr(scenario.model, "classes_", ())) == 2:
        data = data | {"X": data["X"].assign(score=data["X"]["amount"].rank(pct=True))}
        models["vendor"] = "score"
    return replace(scenario, model=models, data=data, make_report=compare)


def _as_monitoring(scenario: Scenario) -> Scenario:
    """The rows come again, later. Then `amount` is in another unit, and the latest outcomes are not yet known."""
    signed = explain(scenario.model, **scenario.data, **scenario.roles, plugins=[])
    X = scenario.data["X"]
    later = X.assign(day=X["day"] + pd.Timedelta(days=len(X)), amount=100 * X["amount"])
    data = {"X": pd.concat([X, later])}
    if (y := scenario.data.get("y")) is not None:
        data["y"] = pd.concat([y, y.where(np.arange(len(y)) < len(y) / 2)])
    roles = {"time": "day"} if scenario.roles.keys() - {"adverse"} else {}
    return replace(scenario, data=data, roles=roles, make_report=partial(monitor, signed))


FOR_KIND: dict[ReportKind, Callable[[Scenario], Scenario]] = {
    "review": lambda scenario: scenario,
    "comparison": _as_comparison,
    "monitoring": _as_monitoring,
}
