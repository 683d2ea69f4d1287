"""Saves small models, named for the versions that are installed. Run on the floor and on the newest libraries."""

from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import xgboost

rng = np.random.RandomState(0)
X = pd.DataFrame({"a": rng.normal(size=90), "b": rng.normal(size=90), "c": pd.Categorical(rng.choice([*"xyz"], 90))})
amount = 7 + X.a + (X.c == "y")

if __name__ == "__main__":
    folder, small = Path(__file__).parent, {"n_estimators": 2, "max_depth": 2}
    name = f"xgboost_{xgboost.__version__}"
    xgboost.XGBRegressor(**small, enable_categorical=True).fit(X, amount).save_model(folder / f"{name}_levels.ubj")
    classes = pd.qcut(amount, 3, labels=False)
    xgboost.XGBClassifier(**small).fit(X[["a", "b"]], classes).save_model(folder / f"{name}_classes.json")
    xgboost.XGBRegressor(**small).fit(X[["a", "b"]], amount).save_model(folder / f"{name}_plain.json")
    booster = lightgbm.LGBMRegressor(**small, verbose=-1).fit(X, amount).booster_
    booster.save_model(folder / f"lightgbm_{lightgbm.__version__}.txt")
