"""Models that do not record their levels, their columns' names or their `missing`, in every command."""

import json
import shutil
from pathlib import Path

import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from lightgbm import LGBMRegressor
from sklearn.linear_model import LinearRegression
from xgboost import XGBRegressor

import reportgen
from reportgen.files.model_files import load_model
from tests.support import LIGHTGBM, REFUSED, XGBOOST, model_flags, normal_table

# Fitted by XGBoost 2.1 to a + 0, 10, 20 or 30 for these regions. Its file holds no level's name.
OLD_MODEL = Path(__file__).with_name("xgboost_2_1_categories.json")
EFFECTS = {"east": 0, "north": 10, "south": 20, "west": 30}
LEVELS = {"model": {"categories": {"region": list(EFFECTS)}}}
COMMANDS = {
    "run": "run rows.csv --target y --plugin performance -o run.json",
    "case": "case rows.csv --row 0 --target y -o case.json",
    "reasons": "reasons rows.csv --adverse high -o reasons.csv",
}
VERIFY = "verify run.json --data rows.csv"


def regions(names):
    rows = pd.DataFrame({"a": 0.0, "region": list(names) * 20})
    return rows.assign(y=rows.region.map(EFFECTS) + np.linspace(-0.01, 0.01, len(rows)))


def saved(name):
    return json.loads(Path(name).read_text())


def assert_all_predict(command, flags, truth, tolerance):
    for arguments in COMMANDS.values():
        status, said = command(f"{arguments} {flags}")
        assert status == 0, said
    assert saved("run.json")["provenance"]["metrics"]["rmse"] < tolerance
    assert saved("case.json")["prediction"] == pytest.approx(truth.iloc[0], abs=tolerance)
    np.testing.assert_allclose(pd.read_csv("reasons.csv").prediction, truth, atol=tolerance)


@pytest.fixture
def old_files(own_folder):
    shutil.copy(OLD_MODEL, "model.json")
    rows = regions(["north", "south", "west"])
    rows.to_csv("rows.csv", index=False)
    regions(["west", "east", "south", "north"]).to_csv("train.csv", index=False)
    Path("levels.toml").write_text(f"[model.categories]\nregion = {list(EFFECTS)}")
    return rows


@pytest.mark.parametrize("name", COMMANDS)
def test_codes_are_never_taken_from_the_file_to_be_scored(reportgen_command, old_files, name):
    status, said = reportgen_command(f"{COMMANDS[name]} --model model.json")
    assert status == REFUSED
    assert all(word in said for word in ("'region'", "--train", "[model.categories]"))


@pytest.mark.parametrize("source", ["--train train.csv", "--config levels.toml"])
def test_supplied_levels_keep_their_codes(reportgen_command, old_files, source):
    assert_all_predict(reportgen_command, f"--model model.json {source}", old_files.y, 1)
    assert reportgen_command(f"{VERIFY} --model model.json {source}")[0] == 0
    assert reportgen_command(f"{VERIFY} --model model.json")[0] == REFUSED
    assert "east" not in Path("run.json").read_text()


def test_training_rows_that_lack_a_level_are_refused(reportgen_command, old_files):
    regions(["north", "west"]).to_csv("train.csv", index=False)
    status, said = reportgen_command(f"{COMMANDS['reasons']} --model model.json --train train.csv")
    assert status == REFUSED
    assert "levels of 'region', and has been given 2" in said


def test_a_stored_category_gives_its_own_order(old_files):
    names = dict(zip(EFFECTS, "zyxw", strict=True))
    regions(EFFECTS).astype({"region": "category"}).assign(
        region=lambda rows: rows.region.cat.rename_categories(names)
    ).to_parquet("train.parquet")
    old_files.assign(region=old_files.region.map(names)).to_parquet("rows.parquet")
    found = reportgen.reasons(load_model(OLD_MODEL).fitted, "rows.parquet", adverse="high", X_train="train.parquet")
    np.testing.assert_allclose(found.prediction, old_files.y, atol=1)


def test_numbered_levels_with_gaps(old_files):
    numbers = dict(zip(EFFECTS, [2, 5, 10, 40], strict=True))
    for name, rows in {"train.csv": regions([*EFFECTS, None]), "rows.csv": regions(["west", None, "north"])}.items():
        rows.assign(region=rows.region.map(numbers)).to_csv(name, index=False)
    found = reportgen.reasons(load_model(OLD_MODEL).fitted, "rows.csv", adverse="high", X_train="train.csv")
    assert found.prediction[[0, 2]].tolist() == pytest.approx([30, 10], abs=1)


@pytest.mark.parametrize("container", ["pandas", "dask", "polars"])
def test_new_levels_in_some_pieces_move_no_code(container):
    rows = pd.concat([regions(["north", "aaa"]), regions(["west", "bbb"])], ignore_index=True)
    given = {"pandas": rows, "dask": dd.from_pandas(rows, npartitions=2), "polars": pl.from_pandas(rows)}[container]
    options = {"adverse": "high", "config": LEVELS, "contributions": True}
    found = reportgen.reasons(load_model(OLD_MODEL).fitted, given, reference_rows=regions(["south", "ccc"]), **options)
    own = reportgen.reasons(load_model(OLD_MODEL).fitted, given, **options)
    found, own = (table.compute() if container == "dask" else table for table in (found, own))
    known = rows.y.notna().to_numpy()
    np.testing.assert_allclose(found.prediction[known], rows.y[known], atol=1)
    new_level = found.prediction.iloc[1]
    np.testing.assert_allclose(found.base + found.contribution_region, found.prediction, atol=1e-3)
    assert found.base.iloc[0] == pytest.approx((20 + new_level) / 2, abs=1)
    assert own.base.iloc[0] == pytest.approx(own.prediction.mean(), abs=1e-3)


def test_a_frame_keeps_its_own_codes_unless_its_partitions_could_differ():
    rows = regions(["north", "west"]).astype({"region": pd.CategoricalDtype(list(EFFECTS))})
    model = load_model(OLD_MODEL).fitted
    np.testing.assert_allclose(reportgen.reasons(model, rows, adverse="high").prediction, rows.y, atol=1)
    lazy = dd.from_pandas(regions(["north", "west"]), npartitions=2).astype({"region": "category"})
    with pytest.raises(reportgen.InputError, match="only by their codes"):
        reportgen.reasons(model, lazy, adverse="high")


def test_lightgbm_recodes_a_file_that_lacks_a_level(old_files):
    train = regions(EFFECTS).astype({"region": "category"})
    model = LGBMRegressor(**LIGHTGBM, min_child_samples=2, min_data_per_group=2, learning_rate=0.5).fit(
        train[["a", "region"]], train.y
    )
    np.testing.assert_allclose(reportgen.reasons(model, "rows.csv", adverse="high").prediction, old_files.y, atol=1)


@pytest.fixture
def nameless(own_folder, rng):
    """The file has the columns in another order than the model, and one more."""
    rows = normal_table(rng, 120, "abc").assign(y=lambda rows: rows.a + 10 * rows.b + 100 * rows.c)
    rows.to_csv("train.csv", index=False)
    rows.assign(note="x")[["c", "y", "note", "a", "b"]].to_csv("rows.csv", index=False)
    Path("order.toml").write_text('[model]\ncolumns = ["a", "b", "c"]')
    return rows, LinearRegression().fit(rows[["a", "b", "c"]].to_numpy(), rows.y)


def test_a_stated_order_holds_in_every_command(reportgen_command, nameless):
    rows, model = nameless
    flags = " ".join(model_flags(model))
    assert_all_predict(reportgen_command, f"{flags} --config order.toml", rows.y, 1e-6)
    assert saved("run.json")["provenance"]["reading"] == {"column_order_from": "configuration"}
    assert not saved("reasons.csv.json")["columns_by_position"]
    assert reportgen_command(f"{VERIFY} {flags}")[0] == 0


def test_the_training_file_gives_the_order(reportgen_command, nameless):
    rows, model = nameless
    flags = " ".join([*model_flags(model), "--train train.csv"])
    for name in ("run", "case"):
        assert reportgen_command(f"{COMMANDS[name]} {flags}")[0] == 0
    assert saved("run.json")["provenance"]["metrics"]["rmse"] < 1e-6
    assert saved("case.json")["prediction"] == pytest.approx(rows.y[0])
    assert reportgen_command(f"{VERIFY} {flags}")[0] == 0
    # Here nothing says that y is the outcome, until the rows to be scored come without it.
    assert reportgen_command(f"{COMMANDS['reasons']} {flags}")[0] == REFUSED
    rows[["c", "a", "b"]].to_csv("rows.csv", index=False)
    assert reportgen_command(f"{COMMANDS['reasons']} {flags}")[0] == 0
    np.testing.assert_allclose(pd.read_csv("reasons.csv").prediction, rows.y)


def test_an_input_may_also_have_a_role_beside_a_dropped_column(reportgen_command, nameless):
    rows, model = nameless
    rows.assign(note="x").to_csv("train.csv", index=False)
    assert (
        reportgen_command(" ".join([COMMANDS["run"], *model_flags(model), "--train train.csv --drop note --time b"]))[0]
        == 0
    )
    assert saved("run.json")["provenance"]["metrics"]["rmse"] < 1e-6


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, lambda rows: dd.from_pandas(rows, npartitions=2)])
def test_frames_are_put_in_the_supplied_order(nameless, convert):
    rows, model = nameless
    found = reportgen.reasons(model, convert(rows[["c", "a", "b"]]), adverse="high", X_train=rows[["a", "b", "c"]])
    np.testing.assert_allclose(np.asarray(found.prediction), rows.y)
    with pytest.raises(reportgen.InputError, match="missing the model's column 'b'"):
        reportgen.reasons(model, convert(rows[["c", "a", "y"]]), adverse="high", config="order.toml")


def test_reasons_says_when_columns_went_by_position(reportgen_command, nameless):
    rows, model = nameless
    rows[["a", "b", "c"]].to_csv("rows.csv", index=False)
    said = reportgen_command(" ".join([COMMANDS["reasons"], *model_flags(model)]))[1]
    assert "by position: a, b and c" in said
    assert saved("reasons.csv.json")["columns_by_position"]


def test_a_partition_column_has_no_position(nameless):
    rows, model = nameless
    rows = rows[["a", "b", "c"]].assign(a=np.sign(rows.a))
    rows.to_parquet("parts", partition_cols=["a"])
    with pytest.raises(reportgen.InputError, match="gives 'a' none"):
        reportgen.reasons(model, "parts", adverse="high")
    found = reportgen.reasons(model, "parts", adverse="high", config="order.toml")
    np.testing.assert_allclose(sorted(found.prediction), sorted(model.predict(rows.to_numpy())))


@pytest.mark.parametrize(
    ("stated", "cause"),
    [
        ({"columns": ["a", "b"]}, "takes 3 columns"),
        ({"columns": ["a", "a", "b"]}, "each once"),
        ({"categories": {"a": ["x"]}}, "List its columns"),
        ({"missing": -999}, "for an XGBoost model"),
    ],
)
def test_what_cannot_be_true_of_the_model_is_refused(nameless, stated, cause):
    with pytest.raises(reportgen.InputError, match=cause):
        reportgen.reasons(nameless[1], "rows.csv", adverse="high", config={"model": stated})


def test_missing_is_stated_for_an_xgboost_file(reportgen_command, rng):
    X = normal_table(rng, 200, "ab").round(3)
    y = X.a.where(X.index % 4 > 0, 9)
    X.loc[::4, "a"] = -999
    X.loc[1::4, "a"] -= 2000
    model = XGBRegressor(**XGBOOST, missing=-999).fit(X, y)
    model.save_model("model.json")
    rows = X.assign(y=model.predict(X).astype(float))
    rows.to_csv("rows.csv", index=False)
    assert_all_predict(reportgen_command, "--model model.json --model-missing -999", rows.y, 1e-3)
    assert reportgen_command(f"{VERIFY} --model model.json")[0] == 0
    joblib.dump(model, "model.joblib")
    assert reportgen_command(f"{VERIFY} --model model.joblib --trust-pickle")[0] == 0
