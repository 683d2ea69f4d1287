"""Sparse rows give the report that the same rows give when dense."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import reportgen
from reportgen import Context, shared
from reportgen.host.fingerprints import fingerprints
from reportgen_plugins.data.compute.sheet import profiles_of

N_TRAIN = 400


def cells_of(n_rows):
    rng = np.random.default_rng(0)
    cells = rng.normal(size=(n_rows, 70)) * (rng.random((n_rows, 70)) < 0.1)
    cells[:, :3] = rng.integers(2, size=(n_rows, 3))
    cells[:, 3:35] = 0  # so rows differ only in columns that come late
    cells[:, 60] = np.where(cells[:, 60] != 0, 900 + cells[:, 60], 0)
    cells[:, 61] = np.rint(3 * cells[:, 61])
    cells[:, 62] = np.where(cells[:, 62] > 0.5, 999, np.rint(3 * cells[:, 62]))
    cells[:, 63] = 100_000 + np.arange(n_rows)
    cells[:, 64] = 2000.0 * (cells[:, 64] != 0)
    return cells


def as_sparse_frame(cells):
    return pd.DataFrame(cells).astype(pd.SparseDtype(float, 0))


@pytest.fixture(scope="module")
def study():
    cells = cells_of(2500)
    cells[N_TRAIN : N_TRAIN + 100] = cells[:100]
    y = (cells[:, 0] + cells[:, 1] + cells[:, 40] > 0.9).astype(int)
    return RandomForestClassifier(5, max_depth=6, random_state=0).fit(cells[:N_TRAIN], y[:N_TRAIN]), cells, y


def arguments(study, held_as):
    model, cells, y = study
    X, X_train = held_as(cells[N_TRAIN:]), held_as(cells[:N_TRAIN])
    return {"model": model, "X": X, "y": y[N_TRAIN:], "X_train": X_train, "y_train": y[:N_TRAIN]}


@pytest.mark.parametrize("held_as", [sparse.csr_matrix, sparse.csc_array, as_sparse_frame])
def test_profiles_fingerprints_and_repeats_are_those_of_dense_rows(study, held_as):
    ctx, dense = Context(**arguments(study, held_as)), Context(**arguments(study, np.asarray))
    assert profiles_of(ctx) == profiles_of(dense)
    assert fingerprints(ctx) == fingerprints(dense)
    overlap = shared.row_overlap(ctx)
    assert np.flatnonzero(overlap.repeats).tolist() == list(range(100))
    assert overlap.chance == shared.row_overlap(dense).chance
    assert np.allclose(shared.predictions_all(ctx), study[0].predict_proba(study[1][N_TRAIN:]), rtol=0, atol=1e-12)


@pytest.mark.parametrize("model", [RandomForestClassifier(3, random_state=0), LogisticRegression()], ids=type)
@pytest.mark.parametrize("dense_columns", [[], ["x1", "x40"]])
@pytest.mark.filterwarnings("ignore:pandas.DataFrame with sparse columns", "error:X does not have valid feature names")
def test_a_model_that_knows_its_sparse_columns_by_name_gives_its_own_numbers(study, model, dense_columns):
    dense, y = pd.DataFrame(study[1][:200, :63].clip(-5, 5).repeat([2] + [1] * 62, 1)).add_prefix("x"), study[2][:200]
    X = dense.astype({name: pd.SparseDtype(float, 0) for name in dense if name not in dense_columns})
    model.fit(X, y)
    ctx = Context(model, X, y)
    assert ctx.explainer.route != "predict"
    assert np.allclose(shared.predictions_all(ctx), model.predict_proba(ctx.for_model(ctx.X)), rtol=0, atol=1e-12)
    curves = ctx.explainer.ice(X[:9], "x41", [0, 2])
    assert np.allclose(curves[:, 1], model.predict_proba(dense[:9].assign(x41=2))[:, 1], rtol=0, atol=1e-12)
    found, expected = (reportgen.Explainer(model, rows).permutation_importance(rows, y) for rows in (X, dense))
    pd.testing.assert_frame_equal(found, expected)


@pytest.mark.long
@pytest.mark.parametrize("held_as", [sparse.csr_matrix, as_sparse_frame])
def test_every_section_is_that_of_dense_rows(study, held_as):
    found, expected = (
        reportgen.explain(**arguments(study, one), strict=True).to_dict()["sections"] for one in (held_as, np.asarray)
    )
    for section, dense in zip(found, expected, strict=True):
        if section["name"] != "robustness":  # the model refuses gaps in sparse rows alone
            assert section["summary"] == dense["summary"]
            assert list(section["tables"]) == list(dense["tables"])
            for name, table in section["tables"].items():
                pd.testing.assert_frame_equal(pd.DataFrame(table), pd.DataFrame(dense["tables"][name]))
