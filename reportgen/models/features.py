"""From the user's rows to the numbers that the trees compare."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.arrays import Floats, Ints
from reportgen.data.frames import Feed, library_of
from reportgen.errors import InputError, quoted
from reportgen.kernels.lookups import Lookup
from reportgen.models.quiet import quietly

_IN_NO_SET = float(2**24)  # a category code beyond every node's set
_BLOCK_CELLS = 2**23


@dataclass(frozen=True, eq=False)
class Levels:
    """Codes each value by its place in `known`. Any other value counts as missing, or is refused."""

    known: pd.Index
    refuses_unseen: bool = False
    takes_missing: ClassVar[bool] = True

    def codes(self, values: Any) -> Floats:
        if isinstance(values, pd.Categorical):
            places = np.append(self._places(values.categories), -1)[values.codes]
        else:
            places = self._places(values)
        if self.refuses_unseen and (unseen := (places < 0) & ~pd.isna(values)).any():
            raise ValueError(f"it was not fitted on the level {quoted(values[unseen][:1])}")
        return np.where(places < 0, np.nan, places)

    def _places(self, values: Any) -> Ints:
        # With its type stated, so that None, which can be a level, does not become NaN.
        return self.known.get_indexer(pd.Index(values, dtype=values.dtype))


@dataclass(frozen=True, eq=False)
class Features:
    """How an estimator reads its input. Feature f is the input's column `inputs[f]`, after these rules."""

    inputs: Ints
    precision: type[np.floating[Any]]
    levels: dict[int, Levels] = field(default_factory=dict)
    category_codes: frozenset[int] = frozenset()  # features that arrive as codes: fractions are cut off
    zero_is_missing: frozenset[int] = frozenset()
    absent: float = 0.0  # what a sparse matrix's absent entries are
    missing: float = np.nan  # a number that stands for missing
    zero_width: float = 0.0  # numbers this near to zero are zero
    integer_arrays_as_float32: bool = False
    lookups: tuple[Lookup, ...] = ()  # tables that give the trees further features, by keys made from these

    def keep(self, used: Ints) -> "Features":
        """Only these features, numbered afresh."""
        place = {old: new for new, old in enumerate(used.tolist())}
        return replace(
            self,
            inputs=self.inputs[used],
            levels={place[old]: levels for old, levels in self.levels.items() if old in place},
            category_codes=frozenset(place[old] for old in self.category_codes if old in place),
            zero_is_missing=frozenset(place[old] for old in self.zero_is_missing if old in place),
        )

    def __call__(self, data: Any) -> Floats:
        if library_of(data) == "polars":
            data = data.to_pandas()
        if not self.levels:
            return self._apply_rules(self._numbers(data, self.inputs))
        features = np.zeros((data.shape[0], len(self.inputs)))
        plain = np.array([feature for feature in range(len(self.inputs)) if feature not in self.levels], int)
        features[:, plain] = self._numbers(data, self.inputs[plain])
        for feature, levels in self.levels.items():
            column = self.inputs[feature]
            values = data[data.columns[column]].array if isinstance(data, pd.DataFrame) else data[:, column]
            features[:, feature] = levels.codes(values)
        return self._apply_rules(features)

    def _numbers(self, data: Any, columns: Ints) -> Floats:
        whole = len(columns) == data.shape[1] and (np.diff(columns) == 1).all()
        if isinstance(data, pd.DataFrame):
            numbers = (data if whole else data.take(columns, axis=1)).to_numpy(self.precision, na_value=np.nan)
        elif sparse.issparse(data):
            stored = data.tocsr()[:, columns].tocoo()
            numbers = np.full(stored.shape, self.absent, self.precision)
            numbers[stored.row, stored.col] = stored.data
        else:
            numbers = np.asarray(data) if whole else np.asarray(data)[:, columns]
            narrow = self.integer_arrays_as_float32 and numbers.dtype.kind != "f"
            numbers = numbers.astype(np.float32 if narrow else self.precision, copy=False)
        numbers = np.array(numbers, np.float64, order="C")
        if not np.isnan(self.missing):
            numbers[numbers == self.precision(self.missing)] = np.nan
        return numbers

    def _apply_rules(self, features: Floats) -> Floats:
        if self.zero_width:
            features[np.abs(features) <= self.zero_width] = 0.0
        if columns := list(self.zero_is_missing):
            features[:, columns] = np.where(features[:, columns] == 0, np.nan, features[:, columns])
        if columns := list(self.category_codes):
            codes = features[:, columns]
            features[:, columns] = np.where((codes < 0) | (codes > _IN_NO_SET), _IN_NO_SET, np.trunc(codes))
        return features


@dataclass(frozen=True, eq=False)
class Encoder:
    """Runs rows through the pipeline's own steps, a block at a time, and picks the features out of the result."""

    feed: Feed
    steps: tuple[Any, ...]
    features: Features
    step_width: int  # columns in the steps' output

    def __call__(self, rows: pd.DataFrame) -> Floats:
        try:
            with quietly():
                return self._encode(rows)
        except MemoryError:
            raise
        except Exception as error:
            raise refusal(error, rows) from error

    def only_for(self, column: int) -> "Encoder":
        """One that need get only this column's features right, which may spare it some steps."""
        steps = (step.only_for(column) if hasattr(step, "only_for") else step for step in self.steps)
        return replace(self, steps=tuple(steps))

    def _encode(self, rows: pd.DataFrame) -> Floats:
        if not self.steps and self.feed.container == "pandas":
            return self.features(rows)
        data = self.feed(rows)
        block = max(256, _BLOCK_CELLS // max(self.step_width, 1))
        if len(rows) <= block:
            return self._block(data)
        encoded = np.empty((len(rows), len(self.features.inputs)))
        for start in range(0, len(rows), block):
            span = slice(start, start + block)
            part = data.iloc[span].reset_index(drop=True) if hasattr(data, "iloc") else data[span]
            encoded[span] = self._block(part)
        return encoded

    def _block(self, data: Any) -> Floats:
        for step in self.steps:
            data = step.transform(data)
        return self.features(data)


def refusal(error: Exception, rows: pd.DataFrame) -> InputError:
    """What to tell the user when their model raises on rows."""
    return InputError(f"The model cannot predict on these rows ({cause_of(error)}). {_cure(str(error), rows)}")


def _cure(complaint: str, rows: pd.DataFrame) -> str:
    """The libraries do not say which column is at fault."""
    # CatBoost takes missing numbers, and refuses only missing levels.
    suspects = rows.select_dtypes(exclude="number") if "cat_features" in complaint else rows.select_dtypes("floating")
    replace_them = "replace them as was done for training, or leave those rows out"
    if "infinity" in complaint and (columns := _columns_with(suspects.isin([np.inf, -np.inf]))):
        return f"There are infinite values in {columns}: {replace_them}."
    if "NaN" in complaint and (columns := _columns_with(suspects.isna())):
        return f"There are missing values in {columns}: {replace_them}."
    if re.search("Found (unknown categories|a category not)", complaint):
        levels = [level for _, level in re.findall(r"""([`'"])(.+?)\1""", complaint)]
        if columns := _columns_with(rows.select_dtypes(exclude="number").isin(levels)):
            return f"Those levels are in {columns}: leave their rows out, or refit so that it accepts them."
    return "Give it columns of the types and levels that it was fitted on."


def _columns_with(flags: pd.DataFrame) -> str:
    columns = flags.columns[flags.any().to_numpy(bool)].tolist()
    return quoted(columns) if columns else ""


def cause_of(error: BaseException) -> str:
    """An error's first line, without the time and source line that the boosting libraries put before it."""
    line = re.sub(r"^(\[[\d:]+\] )?\S+\.\w+:\d+: ", "", str(error).strip().partition("\n")[0]).rstrip(".")
    return line if type(error) is ValueError else f"{type(error).__name__}: {line}"
