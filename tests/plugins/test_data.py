"""The data section: the input sheet, and missing values that say something."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.pipeline import make_pipeline

import reportgen
from reportgen.host.context import Origin
from reportgen_plugins.data import Data

ROWS = 1000
rng = np.random.default_rng(0)
A, NOISE = rng.normal(size=(2, ROWS))
MISSING = rng.random(ROWS) < 0.2
GAPPY = pd.DataFrame({"a": A, "b": np.where(MISSING, np.nan, rng.normal(size=ROWS))})


def section(X, y, *, reads=("a",), roles=None, **more):
    """The model takes every column, and its trees see only those that it `reads`."""
    forest = (RandomForestRegressor if y.dtype.kind == "f" else RandomForestClassifier)(10, min_samples_leaf=20)
    model = make_pipeline(make_column_transformer(("passthrough", list(reads))), forest.set_params(random_state=0))
    ctx = reportgen.Context(model.fit(X, y), X.assign(**roles or {}), y, **more)
    return Data().section(ctx)


def test_the_sheet_describes_each_kind_of_column_and_gives_no_row_away():
    X = pd.DataFrame(
        {
            "a": np.linspace(-1.23456, 98_765.4, ROWS),
            "year": np.resize([1990, 2011], ROWS),
            "since": np.resize([999] * 6 + [1, 2, 3, 4], ROWS),
            "ratio": np.resize([0.5, 2, np.inf, np.nan], ROWS),
            "flag": np.resize([True, True, True, False], ROWS),
            "when": pd.date_range("2020-01-01 08:30", periods=ROWS, tz="UTC"),
            "town": ["Leeds"] * 700 + ["York"] * 298 + ["Marker"] * 2,
            "email": [f"marker{number}@example.org" for number in range(ROWS)],
            "account": 71_000_000 + 7 * np.arange(ROWS),
            "empty": np.nan,
            "count": pd.array(np.resize([3, None], ROWS), "Int64"),
        }
    )
    made = section(X, A)
    sheet = made.blocks[0].data.set_index("feature")
    assert sheet["values"].to_dict() == {
        "a": "−1 to 99,000",
        "year": "1990 to 2011",
        "since": "1 to 999; 999 stands apart, in 60%",
        "ratio": "0.5 to 2; 250 infinite",
        "flag": "True (75%), False (25%)",
        "when": "Jan 2020 to Sep 2022",
        "town": "Leeds (70%), York (30%) and 1 more",
        "email": "(withheld)",
        "account": "(withheld)",
        "empty": "always missing",
        "count": "always 3",
    }
    assert sheet["missing"].tolist() == X.isna().mean().tolist()
    assert "empty never varies" in made.summary


@pytest.mark.parametrize(("reads", "level"), [(("a", "b"), "note"), (("a",), "warning")])
@pytest.mark.parametrize("task", ["regression", "binary", "multiclass"])
def test_a_telling_gap_is_a_warning_only_if_the_model_misses_it(reads, level, task):
    y = A + NOISE + 1.5 * MISSING
    y = {"regression": y, "binary": y > 0.5, "multiclass": np.digitize(y, [-0.5, 1.5])}[task]
    (finding,) = section(GAPPY, y, reads=reads).findings
    assert (finding.code, finding.level, finding.features) == ("missing-matters", level, ("b",))


@pytest.mark.parametrize("reads", [("a",), ("a", "b")])
def test_a_gap_is_measured_in_standard_deviations_of_the_target(reads):
    y = A + NOISE + 1.5 * MISSING
    (finding,) = section(GAPPY, y, reads=reads).findings
    assert finding.value == pytest.approx(1.5 / y.std(), abs=0.15)
    assert finding.limit == 0.25


def test_a_placeholder_is_measured_by_its_share_and_the_range_is_given_in_numbers():
    made = section(pd.DataFrame({"a": np.where(MISSING, 999, np.arange(ROWS) % 10)}), A)
    assert (made.findings[0].value, made.findings[0].limit) == (MISSING.mean(), 0.02)
    assert made.blocks[0].data.loc[0, ["lowest", "highest"]].tolist() == [0, 999]


def test_the_means_are_weighted():
    y, weights = A + 2 * MISSING, np.exp(NOISE / 2)
    (row,) = section(GAPPY, y, roles={"w": weights}, weights="w").blocks[1].data.itertuples()
    assert row.rows == MISSING.sum()
    assert row.observed_missing == pytest.approx(np.average(y[MISSING], weights=weights[MISSING]))
    assert row.observed_filled == pytest.approx(np.average(y[~MISSING], weights=weights[~MISSING]))


def test_many_columns_missing_at_random_give_no_finding():
    gaps = pd.DataFrame(np.where(np.random.default_rng(1).random((ROWS, 200)) < 0.03, np.nan, 1.0)).add_prefix("g")
    made = section(gaps.assign(a=A), np.exp(A + NOISE) > 5)
    assert not made.findings and "no large, clear difference" in made.summary
    assert len(made.blocks[0].data) == 201 and made.blocks[0].data["feature"][0] == "a"


def test_columns_missing_together_share_a_finding():
    (finding,) = section(GAPPY.assign(c=GAPPY.b * 2), A + 2 * MISSING).findings
    assert finding.features == ("b", "c")


def test_another_library_version_is_a_warning():
    (finding,) = section(GAPPY, A, origin=Origin(version_mismatch="It was saved by 1.2.3.")).findings
    assert (finding.code, finding.level) == ("version-mismatch", "warning") and "1.2.3" in finding.message


def test_without_targets_the_sheet_stays_and_the_gap_is_named():
    model = RandomForestRegressor(2, max_depth=2, random_state=0).fit(GAPPY, A)
    report = reportgen.explain(model, GAPPY, plugins=["data"], strict=True)
    assert len(report.to_dict()["sections"][0]["tables"]["inputs"]) == 2
    assert "not compared with the target" in json.dumps(report.to_dict())


@pytest.mark.parametrize(("code", "reads", "noted"), [(999, ["a"], True), (0, ["a"], False), (999, ["b"], False)])
def test_a_code_among_the_numbers_is_noted_if_the_column_matters(code, reads, noted):
    X = pd.DataFrame({"a": np.where(MISSING, code, 50 + A), "b": NOISE})
    findings = [(finding.code, finding.features) for finding in section(X, A + NOISE, reads=reads).findings]
    assert findings == [("placeholder-value", ("a",))] * noted
