"""Shapley values and path contributions, against the fastest peer for each job.

Shapley values are timed from the fitted model, so both sides pay for reading the trees. A peer whose cost is linear
in the rows, or in the trees, may be timed on a part of them and scaled up; its set-up is counted once.
"""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import shap
import shapiq
import xgboost
from woodelf import WoodelfExplainer

from benchmarks import jobs
from benchmarks.measuring import Goal, Result, close, differing_rows, sized, timed
from benchmarks.workloads import load

Explain = Callable[[pd.DataFrame], np.ndarray]
# Of a classifier, the second class is explained.
_CLASS = 1


@dataclass(frozen=True)
class Peer:
    name: str
    set_up: Callable[[Any, pd.DataFrame | None], Explain]
    most_rows: int | None = None
    most_trees: int | None = None


def _shap(model: Any, reference: pd.DataFrame | None) -> Explain:
    made = shap.TreeExplainer(model, reference)
    output = _CLASS if hasattr(model, "classes_") else 0
    return lambda X: np.atleast_3d(made.shap_values(X, check_additivity=False))[..., output]


def _shapiq(model: Any, _: None) -> Explain:
    made = shapiq.TreeExplainer(model, class_index=_CLASS if hasattr(model, "classes_") else None)
    # It finishes setting up when it first explains a row.
    made.explain(np.zeros(model.n_features_in_))
    return lambda X: np.array([row.get_n_order_values(1) for row in made.explain_X(X.to_numpy())])


def _woodelf(model: Any, reference: pd.DataFrame | None) -> Explain:
    return lambda X: WoodelfExplainer(model, reference).shap_values(X, verbose=False)


def _xgboost(model: Any, _: None, approximate: bool = False) -> Explain:
    booster = model.get_booster()
    return lambda X: booster.predict(xgboost.DMatrix(X), pred_contribs=True, approx_contribs=approximate)[:, :-1]


def _lightgbm(model: Any, _: None) -> Explain:
    return lambda X: model.predict(X, pred_contrib=True)[:, :-1]


_FOREST_PEERS = (Peer("shap", _shap, 10), Peer("shapiq", _shapiq, 100))
_BOOSTED_PEERS = (Peer("XGBoost", _xgboost, 2000), Peer("woodelf", _woodelf))
_WOODELF_ON_A_FOREST = Peer("woodelf", _woodelf, most_trees=2)


def shapley(quick: bool) -> Iterator[Result]:
    compare = partial(_compare, "Shapley values", quick=quick)
    yield compare("forest", 2000, (*_FOREST_PEERS, _WOODELF_ON_A_FOREST), Goal(15, 40))
    yield compare("wide", 2000, _FOREST_PEERS, Goal(15, 40))
    yield compare("multiclass", 2000, _FOREST_PEERS, Goal(15, 40))
    yield compare("boosted", 10_000, _BOOSTED_PEERS, Goal(10, 25))
    yield compare("boosted", 100_000, _BOOSTED_PEERS, Goal(3, 10))
    # woodelf does not read splits on categories.
    yield compare("leafwise", 10_000, (Peer("LightGBM", _lightgbm, 1000),), Goal(10, 25))


def references(quick: bool) -> Iterator[Result]:
    for name, n_rows, peers in (
        ("forest", 200, (Peer("shap", _shap, 20), _WOODELF_ON_A_FOREST)),
        ("boosted", 10_000, (Peer("shap", _shap, 200), Peer("woodelf", _woodelf))),
    ):
        reference = load(name).X_train[: jobs.N_REFERENCES]
        yield _compare(jobs.WITH_REFERENCES, name, n_rows, peers, Goal(2, 5), quick, reference)


def path(quick: bool) -> Iterator[Result]:
    X, _ = load("boosted").rows(sized(10_000, quick))
    ours, found = timed(lambda ex: ex.contributions(X, method="path"), jobs.maker(load("boosted")))
    theirs, expected = timed(partial(_xgboost(load("boosted").model, None, approximate=True), X))
    agrees = close(found.values, expected)
    yield Result("Path contributions", "boosted", "XGBoost", ours, theirs, Goal(1.5, 4), agrees, f"{len(X):,} rows")


def _our_values(model: Any, X: pd.DataFrame, reference: pd.DataFrame | None) -> np.ndarray:
    ex = jobs.explainer(model, X, output=_CLASS if hasattr(model, "classes_") else None)
    return ex.contributions(X, reference=reference, scale="raw").values.to_numpy()


def _compare(
    job: str,
    name: str,
    n_rows: int,
    peers: tuple[Peer, ...],
    goal: Goal,
    quick: bool,
    reference: pd.DataFrame | None = None,
) -> Result:
    model, (X, _) = load(name).model, load(name).rows(sized(n_rows, quick))
    ours, values = timed(partial(_our_values, model, X, reference))
    seconds, notes, agrees = {}, [f"{len(X):,} rows"], True
    for peer in peers:
        part, rows, expected, scale, how = model, X, values, 1.0, ""
        if peer.most_rows:
            rows = X[: sized(peer.most_rows, quick)]
            expected, scale, how = values[: len(rows)], len(X) / len(rows), f", scaled from {len(rows):,} rows"
        if peer.most_trees:
            part = copy.copy(model).set_params(n_estimators=peer.most_trees)
            part.estimators_ = model.estimators_[: peer.most_trees]
            expected, scale = _our_values(part, X, reference), model.n_estimators / peer.most_trees
            how = f", scaled from {peer.most_trees} trees"
        setting_up, explain = timed(partial(peer.set_up, part, reference))
        explaining, found = timed(partial(explain, rows))
        seconds[peer.name] = setting_up + explaining * scale
        # shap and woodelf misplace a value that is one float32 step below an XGBoost threshold. On such a rare row,
        # the first peer must agree with us once the fractions are a little lower.
        disputed = differing_rows(expected, found)
        if 0 < len(disputed) <= len(rows) / 1000:
            odd = rows.iloc[disputed]
            agrees &= close(expected[disputed], peers[0].set_up(part, reference)(odd - 1e-6 * (odd % 1 != 0)))
            how += f", misreading {len(disputed)} of the rows"
        else:
            agrees &= not len(disputed)
        notes.append(f"{peer.name} {seconds[peer.name]:.1f} s{how}")
    fastest = min(seconds, key=seconds.__getitem__)
    return Result(job, name, fastest, ours, seconds[fastest], goal, agrees, "; ".join(notes))
