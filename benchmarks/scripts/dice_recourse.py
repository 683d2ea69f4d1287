"""DiCE's counterfactuals at its default settings, one for each row."""

from collections.abc import Callable
from typing import Any

import dice_ml
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from xgboost import XGBClassifier

_MODELS = {"RandomForestClassifier": RandomForestClassifier, "XGBClassifier": XGBClassifier}


def prepare(
    train: pd.DataFrame, rows: pd.DataFrame, kind: str, settings: dict[str, Any], changeable: list[str]
) -> Callable[[], list[list[float] | None]]:
    model = _MODELS[kind](**settings).fit(train.drop(columns="target"), train["target"])

    def counterfactuals() -> list[list[float] | None]:
        data = dice_ml.Data(dataframe=train, continuous_features=list(rows), outcome_name="target")
        dice = dice_ml.Dice(data, dice_ml.Model(model=model, backend="sklearn"), method="random")
        found = dice.generate_counterfactuals(
            rows, total_CFs=1, desired_class=0, features_to_vary=changeable, random_seed=0
        )
        tables = [one.final_cfs_df_sparse for one in found.cf_examples_list]
        return [None if table is None else table[changeable].iloc[0].astype(float).tolist() for table in tables]

    return counterfactuals
