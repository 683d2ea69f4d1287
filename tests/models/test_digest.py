"""A model's fingerprint."""

import lightgbm
import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline

import reportgen
from reportgen.models import Model, fingerprint
from tests.models.samples import NOTES, binary_table
from tests.support import (
    LIGHTGBM,
    cli,
    forest_regressor,
    model_flags,
    normal_table,
    run_on_file,
)

pytestmark = pytest.mark.usefixtures("own_folder")


def test_a_tfidf_pipeline_verifies_in_a_new_process(rng):
    X = normal_table(rng, 300).assign(note=rng.choice(NOTES, 300))
    y = X.a + X.note.str.contains("late")
    words = make_column_transformer((TfidfVectorizer(), "note"), remainder="passthrough")
    flags = model_flags(make_pipeline(words, forest_regressor()).fit(X, y))
    X.assign(y=y).to_parquet("rows.parquet")
    assert run_on_file("rows.parquet", *flags)
    done = cli("verify", "report.json", "--data", "rows.parquet", *flags)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("rows", [400, 1500])
def test_own_code_is_told_apart_beyond_the_first_rows_and_on_made_up_ones(rng, rows):
    X = normal_table(rng, rows)
    X["b"] = X.a + X.b / 100
    last = X.c.iloc[-1]
    variants = [
        lambda given: given.a,
        lambda given: given.a + (given.c == last),
        lambda given: given.a + ((given.a - given.b).abs() > 1),
    ]
    assert len({fingerprint(Model(function, X), X) for function in variants}) == len(variants)


def test_verify_does_not_blame_own_code_for_other_rows(rng):
    X = normal_table(rng, 100)
    report = reportgen.explain(lambda rows: rows.a, X, X.a, plugins=["performance"])
    checks = reportgen.verify(report, lambda rows: rows.a, X + 1, X.a).checks
    assert [check.status for check in checks[:2]] == ["unchecked", "differs"]


def test_a_setting_that_lightgbm_hands_on_to_predict_counts(rng):
    X, y = binary_table(rng)
    model = lightgbm.LGBMClassifier(**LIGHTGBM).fit(X, y)
    before = model.predict_proba(X), fingerprint(Model(model, X), X)
    model.set_params(pred_early_stop=True, pred_early_stop_margin=0.5, pred_early_stop_freq=1)
    assert not np.allclose(model.predict_proba(X), before[0])
    assert fingerprint(Model(model, X), X) != before[1]
