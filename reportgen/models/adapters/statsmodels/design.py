"""From the user's columns to the design matrix of a statsmodels model."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.data.frames import as_frame, library_of
from reportgen.errors import InputError, quoted
from reportgen.models.adapters import formulas
from reportgen.models.adapters.formulas import Feature
from reportgen.models.adapters.parts import named_columns
from reportgen.models.schema import Expected, with_levels

_CONSTANTS = ("const", "constant", "intercept")


@dataclass(frozen=True, eq=False)
class Design:
    """It keeps the results and not the formula's parsed form, which only the model knows how to pickle."""

    results: Any

    @property
    def model(self) -> Any:
        return self.results.model

    def __call__(self, data: Any) -> Floats:
        """Every row is kept, and one with a missing number has NaN."""
        rows = named_columns(data, self.columns) if self.columns else as_frame(data)
        linear = self._from_columns(rows) if self._spec is None else self._from_formula(rows)
        if not self._smooth_columns:
            return linear
        return np.hstack([linear, self.model.smoother.transform(_floats(rows[self._smooth_columns]))])

    @cached_property
    def features(self) -> list[Feature]:
        if self._spec is None:
            named = enumerate(self._linear_names)
            linear = [Feature(name, frozenset([] if at == self.constant else [name])) for at, name in named]
        else:
            linear = formulas.features_of(self._spec, set(map(str, _names_in(self.model.data.frame))))
        smooths = zip(self._smooth_columns, self.model.smoother.smoothers, strict=True) if self._smooth_columns else ()
        return linear + [Feature(name, frozenset([name])) for name, one in smooths for _ in range(one.dim_basis)]

    @cached_property
    def columns(self) -> list[str] | None:
        """In the order of the training rows. None for a model that was fitted on an array."""
        if self._spec is None and self._has_made_up_names:
            return None
        read = {name for feature in self.features for name in feature.columns}
        trained = self._linear_names if self._spec is None else map(str, _names_in(self.model.data.frame))
        return [name for name in dict.fromkeys([*trained, *self._smooth_columns]) if name in read]

    @property
    def width(self) -> int:
        return len(self.columns or self._linear_names) - (not self.columns and self.constant is not None)

    @cached_property
    def constant(self) -> int | None:
        """Where add_constant put its ones. A column that merely never varied in training stays an input."""
        position = getattr(self.model, "data_linear", self.model.data).const_idx
        if self._spec is not None or position is None:
            return None
        is_ones = self.model.exog is None or self.model.exog[0, position] == 1
        return int(position) if is_ones and self._linear_names[position].lower() in _CONSTANTS else None

    def expected(self) -> dict[int, Expected]:
        if self._spec is None:
            return {}
        levels = formulas.levels_of(self._spec)
        kinds = {name: _expected(self._training_rows[name], levels.get(name)) for name in self._training_rows}
        return {position: kinds[name] for position, name in enumerate(self.columns or ()) if name in kinds}

    def check(self) -> None:
        """Raises InputError if the formula would give wrong predictions on new rows."""
        if self._spec is None:
            return
        if list(self._spec.column_names) != self._linear_names:
            raise InputError(
                "The model's formula gives other columns than it was fitted on, as after loading a pickle under "
                "another formula engine. Set statsmodels.formula.options.formula_engine as it was, and load it again."
            )
        rows = self._training_rows.dropna()
        for name, levels in formulas.levels_of(self._spec).items():
            rows = rows[rows[name].isin(levels)] if name in rows else rows  # others were dropped in fitting
        if len(rows):
            formulas.require_row_wise(self._from_formula, rows, [feature.term for feature in self.features])

    @property
    def _spec(self) -> Any:
        holders = [(self.model, "_linear"), (self.model, ""), (self.model.data, "")]
        # Before statsmodels 0.15, it was called design_info.
        found = (getattr(one, name + end, None) for one, end in holders for name in ("model_spec", "design_info"))
        return next(filter(None, found), None) if hasattr(self.model.data, "frame") else None

    @cached_property
    def _smooth_columns(self) -> list[str]:
        return [*map(str, self.model.smoother.variable_names)] if hasattr(self.model, "smoother") else []

    @cached_property
    def _linear_names(self) -> list[str]:
        """Without those of the variance's parameters, such as alpha. Removing a model's data can lose them all."""
        model = self.model
        count = len(self.results.params) - getattr(model, "k_extra", 0) if model.exog is None else model.exog.shape[1]
        count = getattr(model, "k_exog_linear", getattr(model, "k_fe", count))
        numbered = ["const" if at == model.data.const_idx else f"x{at}" for at in range(count)]
        return [*map(str, model.data.xnames or getattr(self._spec, "column_names", numbered))][:count]

    @property
    def _has_made_up_names(self) -> bool:
        is_pandas = isinstance(self.model.data.orig_exog, pd.DataFrame)
        is_numbered = all(re.fullmatch(r"const|x\d+", name) for name in self._linear_names)
        return is_numbered and not is_pandas and not self._smooth_columns

    @cached_property
    def _training_rows(self) -> pd.DataFrame:
        """A sample, of the columns that the formula reads."""
        frame = self.model.data.frame
        names = [name for name in self.columns or () if name in _names_in(frame)]
        frame = pd.DataFrame({name: frame[name] for name in names}) if isinstance(frame, dict) else frame
        return as_frame(formulas.trial_rows(frame))[names]

    def _from_columns(self, rows: pd.DataFrame) -> Floats:
        if self.columns:
            rows = rows[[name for at, name in enumerate(self._linear_names) if at != self.constant]]
        if self.constant is None or rows.shape[1] == len(self._linear_names):
            return _floats(rows)
        return np.insert(_floats(rows), self.constant, 1.0, axis=1)

    def _from_formula(self, rows: pd.DataFrame) -> Floats:
        spec = self._spec
        levels = formulas.levels_of(spec)
        trained = self._training_rows.dtypes
        rows = pd.DataFrame({name: _as_trained(rows[name], dtype, levels.get(name)) for name, dtype in trained.items()})
        if library_of(spec) != "patsy":
            return np.asarray(spec.get_model_matrix(rows, na_action="ignore"), np.float64)
        import patsy

        try:
            return np.asarray(patsy.build_design_matrices([spec], rows, NA_action=patsy.NAAction(NA_types=[]))[0])
        except patsy.PatsyError as error:
            if "outermost knots" in str(error):
                raise ValueError(f"some values lie outside the knots of {error.origin.relevant_code()}") from error
            raise


def _names_in(frame: Any) -> list[Any]:
    return list(getattr(frame, "columns", frame))


def _floats(rows: pd.DataFrame) -> Floats:
    return rows.to_numpy(np.float64, na_value=np.nan)


def _expected(trained: pd.Series, levels: tuple[Any, ...] | None) -> Expected:
    if trained.dtype.kind in "bM":
        return Expected("boolean" if trained.dtype.kind == "b" else "date")
    if levels is not None:
        return with_levels(levels)
    return Expected("number" if trained.dtype.kind in "iuf" else "unknown")


def _as_trained(values: pd.Series, dtype: Any, levels: tuple[Any, ...] | None) -> pd.Series:
    """Patsy refuses a category whose levels are in another order, and formulaic reads a new level as the first."""
    if levels is not None:
        met = pd.Series(values.unique())
        if met.isna().any():
            raise ValueError(f"it gives NaN where {quoted([values.name])} is missing")
        if unseen := set(met) - set(levels):
            raise ValueError(f"Found unknown categories {sorted(unseen, key=str)} in {quoted([values.name])}")
    if isinstance(dtype, pd.CategoricalDtype):
        return values.astype("category").cat.set_categories(dtype.categories, ordered=dtype.ordered)
    if isinstance(values.dtype, pd.CategoricalDtype | pd.StringDtype):
        values = values.astype(object)
    if dtype.kind == "b" and values.dtype.kind == "b":
        return values.astype(bool)
    is_plain_number = isinstance(values.dtype, np.dtype) and values.dtype.kind in "iuf"
    if dtype.kind in "iuf" and not is_plain_number:
        return pd.Series(values.to_numpy(np.float64, na_value=np.nan), values.index)
    return values
