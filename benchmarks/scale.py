"""Time and memory of a whole report at ten times the usual size: `python -m benchmarks.scale [SHAPE]`"""

import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import joblib
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

import reportgen

# Held-out rows (and as many training rows), numeric columns, levels of a text column.
SHAPES = {
    "100,000 rows": (100_000, 20, 0),
    "1,000,000 rows": (1_000_000, 20, 0),
    "100 columns": (10_000, 100, 0),
    "1,000 columns": (10_000, 1000, 0),
    "10,000 levels": (500_000, 10, 10_000),
    "100,000 levels": (500_000, 10, 100_000),
    "1,000 sparse columns": (100_000, 1000, 0),
    "10,000 sparse columns": (100_000, 10_000, 0),
}


def study(shape: str) -> tuple[Any, ...]:
    rows, columns, levels = SHAPES[shape]
    rng = np.random.default_rng(0)
    model: Any = RandomForestRegressor(
        50, min_samples_leaf=10, max_features=0.3, max_depth=20, random_state=0, n_jobs=-1
    )
    if "sparse" in shape:
        rare = sparse.random_array((2 * rows, columns - 5), density=20 / columns, rng=rng)
        X = sparse.hstack([sparse.random_array((2 * rows, 5), density=0.5, rng=rng), rare], format="csr")
        signal = X[:, :3].toarray()
    else:
        X = pd.DataFrame(rng.normal(size=(2 * rows, columns))).add_prefix("x")
        signal = X.iloc[:, :3].to_numpy()
    y = signal[:, 0] + signal[:, 1] * signal[:, 2] + rng.normal(0, 0.3, 2 * rows)
    if levels:
        X["product"] = pd.Series(rng.integers(levels, size=2 * rows)).map("p{}".format)
        codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
        model = make_pipeline(make_column_transformer((codes, ["product"]), remainder="passthrough"), model)
    fitted_on = min(rows, 20_000 if columns < 1000 else 5000)
    return model.fit(X[:fitted_on], y[:fitted_on]), X[rows:], y[rows:], X[:rows], y[:rows]


def peak() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def measure(shape: str, path: str) -> None:
    model, X, y, X_train, y_train = joblib.load(path)
    loaded, start = peak(), time.perf_counter()
    reportgen.explain(model, X, y, X_train=X_train, y_train=y_train, strict=True)
    print(f"| {shape} | {time.perf_counter() - start:.1f} | {peak() - loaded:,.0f} |", flush=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["make", shape, path]:
            joblib.dump(study(shape), path)
        case ["measure", shape, path]:
            measure(shape, path)
        case chosen:
            print("| Input | Seconds | MB above the data |\n|---|---:|---:|", flush=True)
            for shape in chosen or SHAPES:
                with TemporaryDirectory() as scratch:
                    for step in ("make", "measure"):  # apart, so that making the data does not count as memory used
                        subprocess.run(
                            [sys.executable, "-m", "benchmarks.scale", step, shape, Path(scratch, "study")], check=True
                        )
