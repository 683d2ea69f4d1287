"""MLflow's models, as folders and as `pyfunc` wrappers. Every store here is a local folder."""

import json
import re
import sys
import textwrap
from pathlib import Path

import catboost
import lightgbm
import mlflow
import numpy as np
import pandas as pd
import pytest
import skops.io
import xgboost
import yaml
from mlflow.models import infer_signature
from sklearn.metrics import accuracy_score, log_loss, r2_score

import reportgen
from reportgen.errors import InputError
from reportgen.files.model_files import load_model
from tests.host.guide import examples
from tests.support import CATBOOST, LIGHTGBM, XGBOOST, failures, forest_classifier, forest_regressor, provenance

pytestmark = [pytest.mark.usefixtures("own_folder"), pytest.mark.filterwarnings("ignore")]

_rng = np.random.default_rng(0)
X = pd.DataFrame({"a": _rng.normal(size=300).round(3), "b": _rng.integers(0, 9, 300)})
AMOUNT = (3 * X.a + X.b / 3 + _rng.normal(size=300)).rename("y")
WORDS = pd.cut(AMOUNT, [-99, 0, 3, 99], labels=["low", "mid", "top"]).astype(object)
NUMBERS = WORDS.map({"low": 1, "mid": 2, "top": 5})
EVENT = (AMOUNT > 1).astype(int)
RUN = "run rows.csv --target y --plugin performance -o out.json --model"


def save(flavour, model=None, path="model", **options):
    options = {"path": path, "pip_requirements": ["numpy"], **options}
    if flavour == "pyfunc":
        mlflow.pyfunc.save_model(python_model=model, **options)
    else:
        pickled = {"serialization_format": "cloudpickle"} if flavour == "sklearn" else {}
        getattr(mlflow, flavour).save_model(model, **pickled | options)
    return path


def edit(change):
    manifest = yaml.safe_load(Path("model/MLmodel").read_text())
    change(manifest)
    Path("model/MLmodel").write_text(yaml.safe_dump(manifest))


def custom(function, held=None, rows=X):
    """A model that is code of its own, loaded as MLflow's users load it."""

    class Custom(mlflow.pyfunc.PythonModel):
        def __init__(self):
            self.held = held

        def predict(self, context, model_input, params=None):
            return function(model_input)

    return mlflow.pyfunc.load_model(save("pyfunc", Custom(), signature=infer_signature(rows)))


def made_by(model, y, rows=X):
    return provenance(reportgen.explain(model, rows, y, plugins=["performance"], strict=True))


def made_from_files(command, flags, y, rows=X):
    rows.assign(y=y).to_csv("rows.csv", index=False)
    status, printed = command(f"{RUN} {flags}")
    assert status == 0, printed
    return json.loads(Path("out.json").read_text())["provenance"]


@pytest.mark.parametrize(
    ("flavour", "model", "flags"),
    [
        ("sklearn", forest_classifier(), " --trust-pickle"),
        ("xgboost", xgboost.XGBClassifier(**XGBOOST), ""),
        ("lightgbm", lightgbm.LGBMClassifier(**LIGHTGBM), "/MLmodel"),
        ("catboost", catboost.CatBoostClassifier(**CATBOOST), ""),
    ],
)
def test_a_folder_and_its_wrapper_are_the_model_inside(reportgen_command, flavour, model, flags):
    model.fit(X, EVENT)
    save(flavour, getattr(model, "booster_", model), signature=infer_signature(X))
    own = made_by(model, EVENT)
    wrapped = made_by(mlflow.pyfunc.load_model("model"), EVENT)
    for made in (wrapped, made_from_files(reportgen_command, f"model{flags}", EVENT)):
        assert (made["task"], made["route"], made["fingerprints"]) == ("binary", "trees", own["fingerprints"])
        assert made["metrics"]["log_loss"] == pytest.approx(log_loss(EVENT, model.predict_proba(X)), rel=1e-5)


def test_the_signature_orders_the_columns_of_a_model_without_names(reportgen_command):
    model = forest_regressor().fit(X.to_numpy(), AMOUNT)
    wrapped = mlflow.pyfunc.load_model(save("sklearn", model, signature=infer_signature(X)))
    swapped, expected = X[["b", "a"]], model.predict(X.to_numpy())
    from_files = made_from_files(reportgen_command, "model --trust-pickle", AMOUNT, swapped)
    for made in (made_by(wrapped, AMOUNT, swapped), from_files):
        assert made["metrics"]["r2"] == pytest.approx(r2_score(AMOUNT, expected))
    assert reportgen_command("verify out.json --data rows.csv --model model --trust-pickle")[0] == 0
    assert reportgen.verify("out.json", wrapped, swapped, AMOUNT)
    np.testing.assert_allclose(reportgen.Explainer(wrapped, swapped).predict(swapped), expected)
    np.testing.assert_allclose(reportgen.reasons(wrapped, swapped, adverse="high").prediction, expected)
    assert reportgen.case(wrapped, swapped, 3).to_dict()["prediction"] == pytest.approx(expected[3])
    with pytest.raises(InputError, match="missing the model's column 'a'"):
        made_by(wrapped, AMOUNT, X.rename(columns={"a": "c"}))


def test_what_a_boosters_file_loses_can_be_given_back(reportgen_command):
    booster = lightgbm.LGBMClassifier(**LIGHTGBM).fit(X, EVENT).booster_
    save("lightgbm", booster, signature=infer_signature(X))
    made = made_from_files(reportgen_command, "model --class-name no --class-name yes", np.where(EVENT, "yes", "no"))
    assert made["classes"] == ["no", "yes"]
    assert reportgen_command("verify out.json --data rows.csv --model model")[0] == 0
    model = xgboost.XGBRegressor(**XGBOOST, missing=0).fit(X, AMOUNT)
    save("xgboost", model, "other", signature=infer_signature(X))
    made = made_from_files(reportgen_command, "other --model-missing 0", AMOUNT)
    assert made["metrics"]["r2"] == pytest.approx(model.score(X, AMOUNT), rel=1e-5)


def test_a_pickle_inside_needs_trust_but_not_mlflow(monkeypatch):
    save("sklearn", forest_regressor().fit(X, AMOUNT))
    monkeypatch.setitem(sys.modules, "mlflow", None)
    with pytest.raises(InputError, match=r"model\.pkl is a pickle.*--trust-pickle"):
        load_model("model")
    assert len(load_model("model", trust_pickle=True).fitted.estimators_) == 10


def test_a_folder_cannot_vouch_for_its_own_types():
    save("sklearn", forest_regressor().fit(X, AMOUNT))
    skops.io.dump(textwrap.TextWrapper(), "model/model.skops")
    vouching = {"pickled_model": "model.skops", "skops_trusted_types": ["textwrap.TextWrapper"]}
    edit(lambda manifest: manifest["flavors"]["sklearn"].update(vouching))
    with pytest.raises(InputError, match=r"--allow-type textwrap\.TextWrapper"):
        load_model("model")


def test_a_models_own_code_runs_only_if_trusted(reportgen_command, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    save("xgboost", xgboost.XGBRegressor(**XGBOOST).fit(X, AMOUNT), signature=infer_signature(X))
    Path("model/code").mkdir()
    Path("model/code/own_loader.py").write_text(
        "import pathlib, types\n"
        "pathlib.Path('ran').touch()\n"
        "def _load_pyfunc(path): return types.SimpleNamespace(predict=lambda rows: 3 * rows.a)\n"
    )
    edit(lambda manifest: manifest["flavors"]["python_function"].update(loader_module="own_loader", code="code"))
    with pytest.raises(InputError, match=r"code of its own.*--trust-pickle"):
        load_model("model")
    assert not Path("ran").exists()
    made = made_from_files(reportgen_command, "model --trust-pickle", AMOUNT)
    assert made["metrics"]["r2"] == pytest.approx(r2_score(AMOUNT, 3 * X.a))


def test_a_pickle_finds_the_modules_that_came_with_it(monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    save("sklearn", forest_regressor().fit(X, AMOUNT))
    Path("model/code").mkdir()
    Path("model/code/own_steps.py").write_text("def double(rows): return 2 * rows")
    Path("model/model.pkl").write_bytes(b"cown_steps\ndouble\n.")
    edit(lambda manifest: manifest["flavors"]["sklearn"].update(code="code"))
    assert load_model("model", trust_pickle=True).fitted(4) == 8


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ("flavors: !!python/object/apply:os.mkdir [ran]", "damaged"),
        ("", "damaged"),
        ("flavors: {sklearn: {}}", "damaged"),
        ("flavors: {crate: {}}", "cannot be called from Python"),
        ("flavors: {xgboost: {data: ../model.json}}", "outside the model's folder"),
        ("flavors: {xgboost: {data: model.json}}", "cannot be opened"),
    ],
)
def test_a_faulty_manifest_gets_a_message_and_runs_nothing(manifest, message):
    Path("MLmodel").write_text(manifest)
    with pytest.raises(InputError, match=message):
        load_model(".", trust_pickle=True)
    assert not Path("ran").exists()


def test_a_folder_above_the_model_points_to_it():
    save("sklearn", forest_regressor().fit(X, AMOUNT), "run/artifacts/model")
    with pytest.raises(InputError, match=r"no MLmodel file.*Did you mean run/artifacts/model\?"):
        load_model("run")


def test_the_version_in_the_manifest_is_named():
    save("lightgbm", lightgbm.LGBMRegressor(**LIGHTGBM).fit(X, AMOUNT).booster_)
    edit(lambda manifest: manifest["flavors"]["lightgbm"].update(lgb_version="4.0.1"))
    assert "saved by LightGBM 4.0.1" in load_model("model").version_mismatch


@pytest.mark.parametrize("holds_it", [False, True])
@pytest.mark.parametrize(
    ("y", "container"),
    [
        (WORDS, list),
        (NUMBERS, np.array),
        (NUMBERS, lambda labels: pd.DataFrame({"label": labels * 1.0})),
        (EVENT > 0, pd.Series),
        (EVENT + 1, np.array),
    ],
)
def test_a_model_that_gives_only_labels_is_a_classifier(y, container, holds_it):
    inner = forest_classifier().fit(X, y)
    model = custom(lambda rows: container(inner.predict(rows)), inner if holds_it else None)
    made = made_by(model, y)
    assert (made["task"], made["classes"]) == ("binary" if y.nunique() == 2 else "multiclass", sorted({*y}))
    assert made["metrics"]["accuracy"] == pytest.approx(accuracy_score(y, inner.predict(X)))
    assert not reportgen.Explainer(model, X).outcome.has_probabilities
    assert any("it is a classifier" in note for note in made["notes"])


@pytest.mark.parametrize("named", [False, True])
def test_a_model_that_gives_probabilities_is_a_classifier(named):
    inner = forest_classifier().fit(X, WORDS)

    def predict(rows):
        shares = inner.predict_proba(rows)
        return pd.DataFrame(shares, columns=["p_low", "p_mid", "p_top"]).iloc[:, ::-1] if named else shares

    made = made_by(custom(predict), WORDS)
    assert made["metrics"]["log_loss"] == pytest.approx(log_loss(WORDS, inner.predict_proba(X)), rel=1e-6)


def test_labels_beside_a_score_are_refused():
    with pytest.raises(InputError, match="only its probabilities"):
        made_by(custom(lambda rows: pd.DataFrame({"label": (rows.a > 0) * 1, "score": rows.a})), EVENT)


def test_a_rounded_regression_stays_one():
    y = AMOUNT.round()
    inner = forest_regressor().fit(X, y)
    made = made_by(custom(lambda rows: inner.predict(rows).round(), inner), y)
    assert made["metrics"]["r2"] == pytest.approx(r2_score(y, inner.predict(X).round()))


def test_whole_numbers_are_amounts_if_high_is_bad():
    found = reportgen.reasons(custom(lambda rows: rows.b * 10), X[:20], adverse="high", reference_size=3)
    assert found.prediction.tolist() == (X.b[:20] * 10).tolist()


def test_files_are_given_the_types_of_the_signature(reportgen_command):
    rows = X.assign(town=np.resize(["01", "02"], len(X)))
    custom(lambda rows: 3 * rows.a + (rows.town == "01"), rows=rows.astype({"a": "float32", "b": float}))
    made = made_from_files(reportgen_command, "model --trust-pickle", AMOUNT, rows)
    assert made["metrics"]["r2"] == pytest.approx(r2_score(AMOUNT, 3 * X.a + (rows.town == "01")), rel=1e-5)
    assert reportgen_command("verify out.json --data rows.csv --model model --trust-pickle")[0] == 0


def test_every_section_runs_on_labels_behind_a_signature():
    inner = forest_classifier().fit(X, WORDS)
    report = reportgen.explain(custom(inner.predict), X[:150], WORDS[:150], X_train=X[150:], y_train=WORDS[150:])
    assert not failures(report)
    assert not [s["summary"] for s in report.to_dict()["sections"] if re.search("cannot predict", s["summary"])]


def test_the_manual_logs_a_report_to_a_run(tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", (tmp_path / "store").as_uri())
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    model = forest_classifier().fit(X, EVENT)
    save("sklearn", model, "models/risk")
    exec("\n".join(examples("mlflow.md", "python")), {"X": X, "y": EVENT})
    run = mlflow.last_active_run()
    assert run.data.metrics["review_log_loss"] == pytest.approx(log_loss(EVENT, model.predict_proba(X)))
    folder = Path(mlflow.artifacts.download_artifacts(run_id=run.info.run_id, artifact_path="review"))
    assert reportgen.verify(folder / "review.html", model, X, EVENT)
    assert json.loads((folder / "review.json").read_text())["provenance"]["route"] == "trees"
