"""A report's main numbers from scikit-learn and shap, on as many rows: `plain.py WORKLOAD_FILE OUTPUT`"""

import json
import sys
from itertools import combinations
from pathlib import Path

import joblib
import numpy as np
import shap
from sklearn.inspection import partial_dependence, permutation_importance

model, X, y, *_ = joblib.load(sys.argv[1])
shuffled = permutation_importance(model, X[:5000], y[:5000], scoring="neg_root_mean_squared_error", random_state=0)
leading = X.columns[np.argsort(-shuffled.importances_mean)]
contributions = shap.TreeExplainer(model).shap_values(X[:500], check_additivity=False)
spread = np.std([tree.predict(X.to_numpy()) for tree in model.estimators_], axis=0)

rows = X[:400]
curves = [partial_dependence(model, rows, [name], kind="individual", grid_resolution=32) for name in leading[:6]]


def effect(*names: str) -> np.ndarray:
    crossed = rows.iloc[np.tile(np.arange(len(rows)), len(rows))].copy()
    crossed[list(names)] = np.repeat(rows[list(names)].to_numpy(), len(rows), axis=0)
    return model.predict(crossed).reshape(len(rows), -1).mean(axis=1)


alone = {name: effect(name) for name in leading[:5]}
strengths = [np.std(effect(a, b) - alone[a] - alone[b]) for a, b in list(combinations(alone, 2))[:8]]
Path(sys.argv[2]).write_text(json.dumps(dict(zip(X.columns, shuffled.importances_mean, strict=True))))
