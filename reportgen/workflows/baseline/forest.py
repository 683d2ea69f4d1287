"""The forest that reportgen fits itself when it is given data and no model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.pipeline import Pipeline

from reportgen.arrays import has_fractions
from reportgen.data.column import Column
from reportgen.data.dataset import entity_codes
from reportgen.data.entities import MOST_COLUMNS, likely_entity
from reportgen.data.limits import MAX_CLASSES
from reportgen.data.targets import as_weights
from reportgen.data.use import Use
from reportgen.errors import InputError, quoted, suggest
from reportgen.words import listed
from reportgen.workflows.baseline.encoder import TableEncoder

Positions = NDArray[np.intp]

TASKS = ("regression", "classification", "binary", "multiclass")
HELD_OUT_SHARE = 0.25
FEWEST_ROWS = 8
TREES = 100
# Caps on one tree. Its time follows rows times columns tried at a split; its memory follows leaves times classes.
MOST_ROWS = 40_000
MOST_CELLS = 400_000
MOST_LEAF_VALUES = 250_000
_PLAIN_USE = Use()


@dataclass(frozen=True)
class Baseline:
    model: Pipeline
    train: Positions
    held_out: Positions
    note: str  # for the report's first page


def fit_baseline(
    table: pd.DataFrame,
    target: str,
    *,
    use: Use = _PLAIN_USE,
    exclude: Sequence[str] = (),
    not_entities: Sequence[str] = (),
    task: str | None = None,
    seed: int = 0,
) -> Baseline:
    """Splits the rows that have a target, and fits a forest on the columns that are not excluded or of other use."""
    for name in (target, *use.names()):
        if name not in table.columns:
            raise InputError(f"There is no column {name!r}. {suggest(name, table.columns)}")
    if use.offset is not None:
        raise InputError("An offset belongs to a model that was fitted with it. For a baseline, give --exposure alone.")
    not_inputs = (target, use.weights, use.exposure, use.entity, use.benchmark, *exclude)
    inputs = [name for name in table.columns if name not in not_inputs]
    if not inputs:
        raise InputError(f"There is no column to predict {target!r} from. Keep at least one besides the target.")
    labelled = np.flatnonzero(table[target].notna())
    if use.exposure is not None:
        labelled = labelled[_amounts_in(table, use.exposure, labelled, "exposure") > 0]
    if len(labelled) < FEWEST_ROWS:
        raise InputError(
            f"Too few rows have a value for {target!r}: {len(labelled)}. A baseline model needs {FEWEST_ROWS} or more."
        )
    y = table[target].iloc[labelled]
    is_amount = use.exposure is not None or use.target_transform is not None
    classify = _is_classification(y, task or ("regression" if is_amount else None))
    outcomes = _labels(y) if classify else _amounts(y)

    guessed = None
    if use.time is None and use.entity is None:
        guessed = _guess_entity(table[inputs].iloc[labelled], y, classify, (*use.names(), *not_entities))
    if guessed is not None:
        use = use.model_copy(update={"entity": guessed})
        inputs.remove(guessed)
    held, split = _held_out(table.iloc[labelled], y if classify else None, use, seed)
    train = labelled[~held]
    weights = None if use.weights is None else _amounts_in(table, use.weights, train, "weights")
    fitted_to = outcomes[~held]
    if use.exposure is not None and not classify:
        exposure = _amounts_in(table, use.exposure, train, "exposure")
        fitted_to = fitted_to / exposure
        weights = exposure if weights is None else weights * exposure
    if use.target_transform and not classify:
        fitted_to = _logs(fitted_to, use.target_transform, target)
    model = _fit(table[inputs].iloc[train], fitted_to, weights, classify, seed)

    note = (
        f"No model was given, so reportgen fitted a baseline random forest on {len(train):,} rows and held out {split}."
    )
    if guessed is not None:
        note += f" It does not read {guessed}, which looks like an entity, such as a customer or a store."
    if left_out := [name for name in exclude if name != target]:
        note += f" It left out {listed(left_out, 8)}."
    # Naming a column for review must not change the model that is reviewed.
    if protected := [name for name in use.protected if name in inputs]:
        note += f" It reads {listed(protected, 8)} like any other column, unless left out with --drop."
    return Baseline(model, train, labelled[held], note)


def _guess_entity(inputs: pd.DataFrame, y: pd.Series, classify: bool, ruled_out: Sequence[Any]) -> Any:
    """A sole input is all that there is to learn from."""
    columns = {name: Column(name, inputs[name]).plain() for name in inputs.columns[:MOST_COLUMNS]}
    found = likely_entity(columns, y, classify, ruled_out) if len(columns) > 1 else None
    return None if found is None else found.name


def _held_out(rows: pd.DataFrame, classes: pd.Series | None, use: Use, seed: int) -> tuple[NDArray[np.bool_], str]:
    """Which rows are held out, and that in words. Time comes first, as a forecast meets its entities again."""
    if use.time is not None:
        held = _latest_rows(rows[use.time])
        return held, f"the latest {held.sum():,}, with {use.time} from {_spelt(rows[use.time][held].min())} on"
    if use.entity is not None:
        codes = entity_codes(rows[use.entity])
        if not codes.any():
            raise InputError(f"All rows have one value of {use.entity!r}, so none can be held out. Leave out --entity.")
        held = _random_rows(np.zeros(codes.max() + 1, np.intp), seed)[codes]
        return held, f"{held.sum():,} others, which are all the rows of a random quarter of the values of {use.entity}"
    held = _random_rows(np.zeros(len(rows), np.intp) if classes is None else pd.factorize(classes)[0], seed)
    return held, f"{held.sum():,} others, drawn at random"


def _amounts_in(table: pd.DataFrame, name: str, rows: Positions, role: str) -> NDArray[Any]:
    return as_weights(table[name].iloc[rows], len(rows), f"{role} in {name!r}")


def _logs(amounts: NDArray[Any], transform: str, target: str) -> NDArray[Any]:
    with np.errstate(all="ignore"):
        logs = np.log(amounts) if transform == "log" else np.log1p(amounts)
    if not np.isfinite(logs).all():
        cure = "Use log1p." if amounts.min() == 0 else "Leave out --target-transform."
        raise InputError(f"The target {target!r} goes down to {amounts.min():g}, which has no {transform}. {cure}")
    return logs


def _is_classification(y: pd.Series, task: str | None) -> bool:
    if task is not None and task not in TASKS:
        raise InputError(f"There is no task {task!r}. {suggest(task, TASKS)}")
    if y.dtype.kind in "mM":
        raise InputError(f"The target {y.name!r} holds dates or times. Choose a column of numbers or classes.")
    count = y.nunique()
    if task == "binary" and count > 2:
        raise InputError(f"The target {y.name!r} has {count:,} different values, not two. Use --task multiclass.")
    if task is not None:
        return task != "regression"
    if y.dtype.kind in "iuf":
        return count == 2 and not has_fractions(y)
    if count > max(len(y) / 2, 5):
        raise InputError(
            f"The target {y.name!r} is text with {count:,} different values in {len(y):,} rows, such as "
            f"{quoted(y.unique()[:3])}: too many to be classes. Choose another --target, or make it plain numbers."
        )
    labels = pd.Series(y.unique()).astype(str)
    if len(alike := labels[labels.str.casefold().duplicated(keep=False)]):
        raise InputError(
            f"The target {y.name!r} has labels that differ only in letter case: {quoted(alike)}. "
            "Spell each one way or, if they are different classes, give --task classification."
        )
    return True


def _labels(y: pd.Series) -> NDArray[Any]:
    if (count := y.nunique()) > MAX_CLASSES:
        raise InputError(
            f"The target {y.name!r} has {count:,} classes, and the limit is {MAX_CLASSES:,}. "
            "Merge the rare ones or, if they are amounts, use --task regression."
        )
    labels = y.astype(object).infer_objects().to_numpy()
    if labels.dtype.kind != "f":
        return labels
    if not np.isfinite(labels).all() or (labels % 1).any():
        raise InputError(f"The target {y.name!r} holds fractions, which cannot be classes. Use --task regression.")
    return labels.astype(np.int64)


def _amounts(y: pd.Series) -> NDArray[np.float64]:
    amounts = pd.to_numeric(y, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    if (unusable := ~np.isfinite(amounts)).any():
        raise InputError(
            f"A regression needs finite numbers, but the target {y.name!r} holds {quoted(y[unusable].unique(), 3)}. "
            "Name such values with --missing, or use --task classification."
        )
    return amounts


def _random_rows(strata: Positions, seed: int) -> NDArray[np.bool_]:
    """Every fourth row of a shuffle sorted by stratum, so each class gives its share and keeps a row for training."""
    shuffled = np.random.default_rng(seed).permutation(len(strata))
    shuffled = shuffled[np.bincount(strata)[strata[shuffled]] > 1]
    if not len(shuffled):
        raise InputError("Every row has a class of its own, so there is nothing to learn. Choose another --target.")
    held = np.zeros(len(strata), dtype=bool)
    held[shuffled[np.argsort(strata[shuffled], kind="stable")][:: round(1 / HELD_OUT_SHARE)]] = True
    return held


def _latest_rows(times: pd.Series) -> NDArray[np.bool_]:
    """The rows from some time on, as near to the held-out share as whole timestamps allow."""
    if times.dtype.kind not in "iufM":
        raise InputError(
            f"The time column {times.name!r} must hold dates or numbers, not {quoted(times.dropna().unique(), 3)}."
        )
    counts = times.value_counts().sort_index()
    if len(counts) < 2:
        raise InputError(f"The time column {times.name!r} never changes, so no rows are later. Leave out --time.")
    rows_from = (counts.sum() - counts.cumsum().shift()).iloc[1:]
    start = (rows_from - HELD_OUT_SHARE * counts.sum()).abs().idxmin()
    return (times >= start).to_numpy(dtype=bool, na_value=False)


def _spelt(moment: Any) -> str:
    return str(moment).removesuffix(" 00:00:00").removesuffix(".0")


def _fit(X: pd.DataFrame, y: NDArray[Any], weights: NDArray[Any] | None, classify: bool, seed: int) -> Pipeline:
    encoder = TableEncoder().fit(X)
    encoded = encoder.transform(X)
    rows, width = encoded.shape
    tried = min((width + 1) // 2, round(3 * width**0.5))
    sampled = min(rows, MOST_ROWS, max(MOST_CELLS // tried, 2_000))
    leaf_rows = 3 if sampled < 20_000 else 5
    most_leaves = MOST_LEAF_VALUES // (len(pd.unique(y)) if classify else 1)
    forest = (RandomForestClassifier if classify else RandomForestRegressor)(
        n_estimators=TREES,
        min_samples_leaf=leaf_rows,
        max_features=tried,
        max_samples=sampled,
        max_leaf_nodes=most_leaves if most_leaves < sampled // leaf_rows else None,
        random_state=seed,
        n_jobs=-1,
    ).fit(encoded, y, sample_weight=weights)
    # Threads add the trees up in any order, which moves the last bit of a prediction.
    return Pipeline([("encode", encoder), ("forest", forest.set_params(n_jobs=None))])
