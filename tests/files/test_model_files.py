"""Model files: sound ones load as the same model, and others give a message."""

import json
import pickle
import re
import sys

import joblib
import numpy as np
import pytest
import sklearn
import skops.io

from reportgen.errors import InputError
from reportgen.files.model_files import load_model
from reportgen.models import Model, fingerprint
from tests.zoo import CASES

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def save(model, path):
    if path.suffix == ".skops":
        skops.io.dump(model, path)
    elif path.suffix == ".joblib":
        joblib.dump(model, path, compress=1)
    else:
        getattr(model, "booster_", model).save_model(str(path))
    return path


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.long)


@pytest.mark.parametrize(
    ("name", "suffix"),
    [
        ("rf_missing_monotone", ".skops"),
        ("hgb_poisson_weighted", ".skops"),
        ("gb_exponential", ".skops"),
        ("wrap_grid_search", ".joblib"),
        ("pipe_onehot_impute", ".skops"),
        ("wrap_calibrated", ".joblib"),
        ("pipe_datetime", ".joblib"),
        ("xgb_pipe_hidden_sparse", ".joblib"),
        ("xgb_early_stop", ".json"),
        ("lgb_missing_kinds", ".txt"),
        ("cat_onehot_multiclass", ".cbm"),
        slow("xgb_categories_recoded", ".ubj"),
        slow("xgb_vector_leaves", ".json"),
        slow("xgb_poisson_pruned", ".json"),
        slow("xgb_dart", ".ubj"),
        slow("lgb_dart_sigmoid", ".txt"),
        slow("lgb_single_leaf", ".txt"),
        slow("lgb_linear_leaves", ".txt"),
        slow("cat_lossguide_poisson", ".cbm"),
        slow("cat_oblivious_nan_max", ".cbm"),
        slow("cat_target_statistics", ".cbm"),
    ],
)
def test_a_saved_model_is_the_same_model(tmp_path, name, suffix):
    case = CASES[name]()
    path = save(case.model, tmp_path / f"model{suffix}")
    loaded = load_model(path, trust_pickle=suffix == ".joblib")
    before, after = Model(case.model, case.X_valid), Model(loaded.fitted, case.X_valid)
    rows = before.rows(case.X_valid)
    assert loaded.version_mismatch is None
    np.testing.assert_allclose(after.predict(rows), before.predict(rows), rtol=1e-12)
    assert fingerprint(after, rows) == fingerprint(before, rows)


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize("name", ["model.pkl", "model.skops", "model.json"])
def test_a_pickle_is_not_run_whatever_it_is_called(tmp_path, name):
    (tmp_path / name).write_bytes(pickle.dumps(Touches(tmp_path / "ran")))
    with pytest.raises(InputError, match=r"--trust-pickle.*skops"):
        load_model(tmp_path / name)
    assert not (tmp_path / "ran").exists()


def test_other_skops_types_are_listed_and_can_be_allowed(tmp_path):
    case = CASES["pipe_datetime"]()
    path = save(case.model, tmp_path / "model.skops")
    with pytest.raises(InputError, match=r"--allow-type tests\.zoo\.common\.date_parts"):
        load_model(path, trust_pickle=True)
    loaded = load_model(path, allow_types=["tests.zoo.common.date_parts"])
    np.testing.assert_array_equal(loaded.fitted.predict(case.X_valid), case.model.predict(case.X_valid))


@pytest.mark.parametrize(
    ("name", "array", "value", "fault"),
    [
        ("rf_plain", lambda model: model[2].tree_.children_left, 10**6, "node that it does not have"),
        ("rf_plain", lambda model: model[2].tree_.children_right, 0, "loop"),
        ("gb_exponential", lambda model: model[2][0].tree_.feature, 4, "column"),
        ("hgb_float64", lambda model: model._predictors[1][0].nodes["left"], 999, "node that it does not have"),
        ("hgb_float64", lambda model: model._predictors[1][0].nodes["is_categorical"], 1, "categories"),
    ],
)
def test_unsound_scikit_learn_trees_are_refused(tmp_path, name, array, value, fault):
    model = CASES[name]().model
    array(model)[0] = value
    with pytest.raises(InputError, match=fault):
        load_model(save(model, tmp_path / "model.skops"))


@pytest.mark.parametrize(
    ("name", "suffix", "pattern", "replacement", "fault"),
    [
        ("xgb_float32_ties", ".json", r'"left_children":\[1', '"left_children":[900', "node that"),
        ("xgb_float32_ties", ".json", r'"split_indices":\[\d', '"split_indices":[77', "column"),
        ("xgb_float32_ties", ".json", r'"tree_info":\[0', '"tree_info":[5', "output"),
        ("lgb_missing_kinds", ".txt", r"left_child=-?\d", "left_child=0", "loop"),
        ("lgb_missing_kinds", ".txt", r"leaf_value=\S+ ", "leaf_value=", "fewer nodes"),
        ("lgb_missing_kinds", ".txt", r"tree_sizes=\d+", "tree_sizes=7", "fails on reading"),
    ],
)
def test_inconsistent_booster_files_are_refused(tmp_path, name, suffix, pattern, replacement, fault):
    path = save(CASES[name]().model, tmp_path / f"model{suffix}")
    path.write_text(re.sub(pattern, replacement, path.read_text(), count=1))
    with pytest.raises(InputError, match=fault):
        load_model(path)


@pytest.mark.parametrize(
    ("name", "suffix"),
    [
        ("rf_plain", ".skops"),
        ("rf_plain", ".joblib"),
        ("xgb_dart", ".json"),
        ("lgb_missing_kinds", ".txt"),
        slow("xgb_dart", ".ubj"),
        slow("cat_oblivious_nan_max", ".cbm"),
    ],
)
def test_truncated_files_are_refused(tmp_path, name, suffix):
    path = save(CASES[name]().model, tmp_path / f"model{suffix}")
    content = path.read_bytes()
    for share in (0, 0.1, 0.6, 0.97):
        path.write_bytes(content[: int(len(content) * share)])
        with pytest.raises(InputError, match="fresh copy"):
            load_model(path, trust_pickle=True)


def test_a_lightgbm_file_cut_before_its_levels_is_refused(tmp_path):
    path = save(CASES["lgb_categories_recoded"]().model, tmp_path / "model.txt")
    text = path.read_text()
    path.write_text(text[: text.index("feature_importances")])
    with pytest.raises(InputError, match="fresh copy"):
        load_model(path)


def test_another_scikit_learn_version_is_named(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sklearn.base.__version__", "1.2.3")
        path = save(CASES["rf_plain"]().model, tmp_path / "model.skops")
    assert re.search(rf"1\.2\.3 .* {sklearn.__version__}", load_model(path).version_mismatch)


@pytest.mark.parametrize("suffix", [".json", slow(".ubj")])
def test_another_xgboost_version_is_named(tmp_path, suffix):
    path = save(CASES["xgb_sparse"]().model, tmp_path / f"model{suffix}")
    if suffix == ".json":
        path.write_text(json.dumps(json.loads(path.read_text()) | {"version": [2, 0, 9]}))
    else:
        path.write_bytes(path.read_bytes()[:-7] + b"i\x02i\x00i\x09}")
    assert "saved by XGBoost 2.0.9" in load_model(path).version_mismatch


def test_a_missing_library_or_file_is_named(tmp_path, monkeypatch):
    path = save(CASES["lgb_single_leaf"]().model, tmp_path / "model.txt")
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    with pytest.raises(InputError, match="needs the lightgbm package"):
        load_model(path)
    with pytest.raises(InputError, match="No such file"):
        load_model(tmp_path / "absent.skops")
