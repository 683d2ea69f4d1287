"""`reportgen verify` and `reportgen.verify`."""

import json
from types import SimpleNamespace

import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
import skops.io
import xgboost
from scipy import sparse
from sklearn.ensemble import RandomForestRegressor

import reportgen
from reportgen import InputError
from reportgen.document.seal import seal_of
from tests.samples import FORMATS, command, forest
from tests.zoo import CASES


@pytest.fixture(scope="module")
def files(study, tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    paths = SimpleNamespace(model=folder / "m.skops", data=folder / "test.csv", train=folder / "train.parquet")
    skops.io.dump(study.model, paths.model)
    study.test.to_csv(paths.data, index=False)
    study.train.to_parquet(paths.train)
    return paths


@pytest.fixture(scope="module")
def report(study):
    return study.explain(**study.training, time="sold", groups=["agent"], weights="share")


def differences(report, study, *, model=None, test=None, train=None):
    test, train = study.test if test is None else test, study.train if train is None else train
    found = reportgen.verify(report, model or study.model, test, test.price, X_train=train, y_train=train.price)
    assert bool(found) == (not found.differences)
    return {check.subject: check.message for check in found.differences}


@pytest.mark.parametrize("kind", FORMATS)
def test_a_report_from_python_matches_its_files(report, files, kind, tmp_path):
    saved = report.save(tmp_path / f"r.{kind}")
    status, said = command("verify", saved, "--model", files.model, "--data", files.data, "--train", files.train)
    assert status == 0
    assert "matches these files. Passed: the model; the data; the training data; the headline metrics;" in said
    assert "Not checked: the counts section against a new run" in said.splitlines()[-1]


def test_training_rows_may_have_lacked_columns_that_their_file_has(study, files, tmp_path):
    inputs = study.train[["area", "rooms", "district"]]
    saved = study.explain(X_train=inputs, time="sold", weights="share").save(tmp_path / "r.json")
    assert command("verify", saved, "--model", files.model, "--data", files.data, "--train", files.train)[0] == 0


def test_levels_that_python_left_misspelt_are_read_as_written(study, files, tmp_path):
    rows = study.test.replace({"district": {"harbour": "Harbour "}})
    rows.to_csv(tmp_path / "rows.csv", index=False)
    saved = study.explain(X=rows).save(tmp_path / "r.json")
    assert command("verify", saved, "--model", files.model, "--data", tmp_path / "rows.csv")[0] == 0
    assert command("verify", saved, "--model", files.model, "--data", files.data)[0] == 1


def test_a_report_from_the_command_line_matches_objects_in_python(study, files, tmp_path):
    inputs = ["--model", files.model, "--train", files.train, "--time", "sold", "--plugin", "performance"]
    command("run", files.data, "--target", "price", *inputs, "-o", tmp_path / "r.html")
    assert differences(tmp_path / "r.html", study) == {}


def test_changed_data_exits_with_1_and_names_the_column(report, study, files, tmp_path):
    study.test.assign(rooms=study.test.rooms + 1).to_csv(tmp_path / "changed.csv", index=False)
    saved = report.save(tmp_path / "r.json")
    status, said = command("verify", saved, "--model", files.model, "--data", tmp_path / "changed.csv")
    assert status == 1
    assert "other values in 'rooms'." in said
    assert "rmse is" in said
    assert "unchecked The report also used 400 training rows" in said


@pytest.mark.parametrize("column", ["area", "rooms", "district", "sold", "agent", "share", "price"])
def test_one_changed_cell_is_found(report, study, column):
    changed, values = study.test.copy(), study.test[column]
    changed.loc[changed.index[0], column] = values[values != values.iloc[0]].iloc[0]
    assert differences(report, study, test=changed)["data"].endswith(f"in {column!r}.")


def test_it_says_which_part_differs(report, study):
    assert differences(report, study, test=study.test.iloc[:, ::-1].assign(extra=1)) == {}
    assert "199, not 200" in differences(report, study, test=study.test[1:])["data"]
    assert "another order" in differences(report, study, test=study.test[::-1])["data"]
    assert list(differences(report, study, train=study.train.assign(price=1.0))) == ["train"]
    other = forest(study.train[["area", "rooms", "district"]], study.train.price, random_state=1)
    found = differences(report, study, model=other)
    assert list(found) == ["model", "metrics"]
    assert "'random_state'" in found["model"]
    assert "made without any" in differences(study.explain(), study)["train"]


def test_an_edited_metric_is_a_difference_and_another_version_only_a_note(report, study, tmp_path):
    record = report.to_dict()
    record["provenance"]["metrics"]["r2"] = 0.999
    record["provenance"]["versions"]["numpy"] = "0.1"
    (tmp_path / "r.json").write_text(json.dumps(record | {"seal": seal_of(record)}))
    found = reportgen.verify(tmp_path / "r.json", study.model, study.test, study.test.price)
    assert [check.subject for check in found.differences] == ["metrics"]
    assert "numpy 0.1" in found.notes[0]


@pytest.mark.long
def test_a_baseline_is_fitted_again_as_it_was(study, files, tmp_path):
    data, saved = tmp_path / "rows.csv", tmp_path / "r.json"
    study.test.astype({"rooms": object}).replace({"rooms": {1: "unknown"}}).to_csv(data, index=False)
    flags = ["--drop", "share", "--time", "sold", "--group", "agent", "--seed", 3, "--missing", "unknown"]
    command("run", data, "--target", "district", *flags, "--plugin", "interactions", "-o", saved)
    assert command("verify", saved, "--data", data)[0] == 0
    assert command("verify", saved, "--data", files.data)[0] == 1
    with pytest.raises(InputError, match="Leave out --model"):
        command("verify", saved, "--data", data, "--model", files.model)


def test_a_report_without_y_or_without_its_name(study, files, tmp_path):
    arguments = ["verify", tmp_path / "r.json", "--model", files.model, "--data", files.data]
    study.explain(y=None).save(tmp_path / "r.json")
    assert command(*arguments)[0] == 0
    study.explain(y=study.test.price.to_numpy()).save(tmp_path / "r.json")
    assert command(*arguments)[0] == 0
    study.explain(y=study.test.price.to_numpy() + 1).save(tmp_path / "r.json")
    with pytest.raises(InputError, match="--target"):
        command(*arguments)
    assert command(*arguments, "--target", "price")[0] == 1


@pytest.mark.filterwarnings("error")
def test_a_report_on_arrays_matches_a_file_with_names(study, tmp_path):
    X, y = study.test[["area", "rooms"]].to_numpy(), study.test.price.to_numpy()
    model = RandomForestRegressor(5, random_state=0).fit(X, y)
    joblib.dump(model, tmp_path / "m.joblib")
    study.test[["area", "rooms", "price"]].to_csv(tmp_path / "rows.csv", index=False)
    saved = reportgen.explain(model, X, y, plugins=[]).save(tmp_path / "r.json")
    flags = ["--model", tmp_path / "m.joblib", "--trust-pickle", "--data", tmp_path / "rows.csv"]
    assert command("verify", saved, *flags)[0] == 0
    assert command("verify", saved, *flags, "--target", "price")[0] == 0


@pytest.mark.long
@pytest.mark.parametrize("library", [xgboost, lightgbm])
def test_a_booster_matches_its_own_file(study, library, tmp_path):
    X = study.test[["area", "rooms", "district"]].astype({"district": "category", "area": "float32"})
    y = (study.test.price > 150_000).astype(int).rename("dear")
    if library is xgboost:
        model = xgboost.XGBClassifier(n_estimators=5, enable_categorical=True).fit(X, y)
        model.save_model(path := tmp_path / "m.ubj")
    else:
        model = lightgbm.LGBMClassifier(n_estimators=5, verbose=-1).fit(X, y)
        model.booster_.save_model(path := tmp_path / "m.txt")
    X.assign(dear=y).to_csv(tmp_path / "rows.csv", index=False)
    report = reportgen.explain(model, X, y, plugins=[])
    assert report.to_dict()["provenance"]["versions"][library.__name__] == library.__version__
    status, said = command("verify", report.save(tmp_path / "r.json"), "--model", path, "--data", tmp_path / "rows.csv")
    assert status == 0, said


def test_a_configuration_is_compared_when_given(study, files, tmp_path):
    config = tmp_path / "c.toml"
    config.write_text('[owner]\npurpose = "Prices"\n[columns.area]\nunit = "m2"')
    saved = study.explain(config=config).save(tmp_path / "r.json")
    arguments = ["verify", saved, "--model", files.model, "--data", files.data, "--config", config]
    assert command(*arguments)[0] == 0
    config.write_text(config.read_text().replace("Prices", "Rents"))
    status, said = command(*arguments)
    assert status == 1
    assert "'owner.purpose'" in said


@pytest.mark.parametrize("content", [b"", b"[]", b'{"format": 1}', b"<html></html>", b"%PDF-1.7 cut", b"\xff\x00"])
def test_what_is_not_a_report_is_bad_input(study, content, tmp_path):
    (tmp_path / "r.pdf").write_bytes(content)
    with pytest.raises(InputError, match="holds no record"):
        reportgen.verify(tmp_path / "r.pdf", study.model, study.test)


def test_what_is_left_out_is_asked_for(report, study, files, tmp_path):
    with pytest.raises(InputError, match="Cannot read the report"):
        command("verify", tmp_path / "r.json", "--data", files.data)
    with pytest.raises(InputError, match="with --model"):
        command("verify", report.save(tmp_path / "r.json"), "--data", files.data)
    with pytest.raises(InputError, match="Give y too"):
        reportgen.verify(report, study.model, study.test)


def test_the_headline_metrics_are_the_weighted_ones(report, study):
    errors = study.model.predict(study.test) - study.test.price
    metrics = report.to_dict()["provenance"]["metrics"]
    assert metrics["mae"] == pytest.approx(np.average(errors.abs(), weights=study.test.share))


@pytest.mark.long
@pytest.mark.parametrize("name", CASES)
def test_every_kind_of_model_matches_its_saved_files(name, tmp_path):
    case = CASES[name]()
    saved = reportgen.explain(case.model, case.X_valid, case.y_valid, plugins=[]).save(tmp_path / "r.json")
    joblib.dump(case.model, tmp_path / "m.joblib")
    rows = pd.DataFrame(case.X_valid.toarray() if sparse.issparse(case.X_valid) else case.X_valid).add_prefix("")
    rows.assign(outcome=np.reshape(np.asarray(case.y_valid), (len(rows), -1))[:, 0]).to_csv(
        tmp_path / "rows.csv", index=False
    )
    flags = ["--model", tmp_path / "m.joblib", "--trust-pickle", "--data", tmp_path / "rows.csv", "--target", "outcome"]
    status, said = command("verify", saved, *flags)
    assert status == 0, said


def test_short_columns_have_no_hash_of_their_own(study):
    few = study.explain(X=study.test[:20], y=study.test.price[:20]).to_dict()
    assert few["provenance"]["fingerprints"]["data"]["columns"] == []
