"""A model that another version saved is read as the same model, or is refused with the name of that version."""

import pickle
import sys
import types
from pathlib import Path

import joblib
import numpy as np
import pytest
import sklearn
import skops.io
import xgboost
from sklearn.linear_model import LinearRegression

import reportgen
from reportgen.errors import InputError
from reportgen.files.model_files import load_model
from tests import stack
from tests.files.other_versions import make
from tests.files.other_versions.make import X, amount

pytestmark = [pytest.mark.usefixtures("own_folder"), pytest.mark.filterwarnings("ignore::UserWarning")]

FOLDER = Path(make.__file__).parent
ADVICE = "Install reportgen in the environment that saved the model"


def saved_by_another(monkeypatch, dump, model):
    with monkeypatch.context() as patch:
        patch.setattr("sklearn.base.__version__", "1.2.3")
        dump(model)


@pytest.mark.parametrize(
    "dump",
    [
        lambda model: Path("model.pkl").write_bytes(pickle.dumps(model, 2)),
        lambda model: joblib.dump(model, "model.pkl"),
        lambda model: joblib.dump(model, "model.pkl", compress=3),
        lambda model: joblib.dump(model, "model.pkl", compress="xz"),
    ],
)
def test_a_module_that_has_moved_is_put_down_to_the_version(monkeypatch, dump):
    model, moved = LinearRegression().fit(X[["a"]], amount), types.ModuleType("_moved")
    moved.Loss = type("Loss", (), {"__module__": "_moved"})
    model.loss_ = moved.Loss()
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "_moved", moved)
        saved_by_another(patch, dump, model)
    message = f"saved by scikit-learn 1.2.3, and cannot be loaded by scikit-learn {sklearn.__version__}. {ADVICE}"
    with pytest.raises(InputError, match=message):
        load_model("model.pkl", trust_pickle=True)


def test_a_module_that_has_moved_within_a_package_is_no_missing_package():
    Path("model.pkl").write_bytes(b"cnumpy._elsewhere\nthing\n.")
    with pytest.raises(InputError, match=f"another version of numpy.*{ADVICE}"):
        load_model("model.pkl", trust_pickle=True)


@pytest.mark.parametrize(
    "line", ["run @ --target y -o out.json", "case @ --row 0 -o out.json", "reasons @ --adverse high -o out.csv"]
)
def test_a_model_that_loads_but_cannot_predict(monkeypatch, reportgen_command, line):
    model = LinearRegression().fit(X[["a"]], amount)
    del model.intercept_
    saved_by_another(monkeypatch, lambda model: skops.io.dump(model, "model.skops"), model)
    X.assign(y=amount).to_csv("rows.csv", index=False)
    status, printed = reportgen_command(line.replace("@", "rows.csv --model model.skops"))
    assert status == 2
    assert "saved by scikit-learn 1.2.3" in printed
    assert ADVICE in printed


@pytest.mark.parametrize("name", ["xgboost_2.1.1_levels.ubj", "xgboost_2.1.1_plain.json", "lightgbm_4.7.0.txt"])
def test_boosters_of_other_versions_take_the_tree_route(name):
    explainer = reportgen.Explainer(load_model(FOLDER / name).fitted, X)
    assert explainer.route == "trees"
    assert explainer.predict(X).mean() == pytest.approx(amount.mean(), abs=0.05)


@pytest.mark.parametrize("name", ["levels.ubj", "plain.json"])
@pytest.mark.parametrize("pickled", [False, True])
def test_a_later_xgboost_model_is_never_misread(name, pickled):
    path = FOLDER / f"xgboost_3.4.1_{name}"
    if pickled:
        Path("model.pkl").write_bytes(pickle.dumps(_Pickled(path.read_bytes())))
        path = Path("model.pkl")
    if stack.has("xgboost", "recorded levels"):
        predicted = reportgen.Explainer(load_model(path, trust_pickle=True).fitted, X).predict(X)
        assert np.mean(predicted) == pytest.approx(amount.mean(), abs=0.05)
    else:
        with pytest.raises(InputError, match=rf"saved by XGBoost 3\.4\.1.*{ADVICE}"):
            load_model(path, trust_pickle=True)


class _Pickled:
    """A booster whose pickle holds another version's bytes."""

    def __init__(self, content):
        self.content = content

    def __reduce__(self):
        return xgboost.Booster, (None, (), bytearray(self.content))
