"""Everything that a plugin is given."""

import hashlib
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np
import pandas as pd

from reportgen import words
from reportgen.arrays import Floats, Ints
from reportgen.columns import Column
from reportgen.digits import Digits, in_full
from reportgen.errors import InputError, suggest
from reportgen.host.config import ColumnSettings, Config, ConfigSource, load_config
from reportgen.host.plugin import Skip
from reportgen.host.rows import Rows, as_times, read_only, require
from reportgen.host.scoring import score
from reportgen.kinds import storage_of
from reportgen.models import as_frame

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_SAMPLE_CELLS = 10_000_000
_NO_Y = "It needs the true outcomes (y), which were not given."
_NO_Y_TRAIN = "It needs the training outcomes, which were not given."


@dataclass(frozen=True, eq=False)
class Origin:
    """What is known of how the model and the rows were obtained, when they came from files."""

    notes: Sequence[str] = ()  # for the first page
    version_mismatch: str | None = None
    row_numbers: Ints | None = None  # the rows' positions in the file, if they are a part of it
    target: str | None = None
    baseline: bool = False  # reportgen fitted the model itself
    dropped: Sequence[str] = ()  # columns that the baseline was denied
    reading: Mapping[str, Any] | None = None  # the flags that said how to read the files


class Context:
    """The model, the rows and the settings of one report. Asking for something absent skips the section.

    Rows are addressed by position. The index of `X` holds the row numbers that a reader sees, not the user's labels.
    """

    def __init__(
        self,
        model: Any,
        X: Any,
        y: Any = None,
        *,
        X_train: Any = None,
        y_train: Any = None,
        output: Any = None,
        time: Hashable | None = None,
        groups: Iterable[Hashable] = (),
        weights: Hashable | None = None,
        config: ConfigSource = None,
        seed: int = 0,
        origin: Origin | None = None,
    ) -> None:
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise InputError(f"The seed must be a whole number, 0 or more, not {seed!r}.")
        if y_train is not None and X_train is None:
            raise InputError("y_train was given without X_train. Give both, or X_train alone.")
        self.config: Config = load_config(config)
        self.seed, self.origin = int(seed), origin or Origin()
        self.groups = (groups,) if isinstance(groups, str) else tuple(dict.fromkeys(groups))
        self.weights_name, self._time_name = weights, time
        roles = [("time", time), ("weights", weights), ("privacy.case_label", self.config.privacy.case_label)]
        given = as_frame(X)
        for role, name in [*roles, *(("groups", group) for group in self.groups)]:
            if name is not None:
                require(given, name, role)

        self.scored = score(
            model,
            X,
            y,
            X_train=X_train,
            y_train=y_train,
            output=output,
            weights=weights,
            row_numbers=self.origin.row_numbers,
        )
        self.explainer = self.scored.explainer
        self.features = self.explainer.columns
        self.task = self.explainer.task
        self._rows, self._train = self.scored.rows, self.scored.train
        self.has_train = X_train is not None
        self.has_y = y is not None and not self.scored.unjudged
        self.has_y_train = y_train is not None and not self.scored.unjudged
        self.n_rows, self.set_aside = len(self._rows.X), self._rows.set_aside
        self._memo: dict[Hashable, Any] = {}
        self._columns: dict[Hashable, Column] = {}

        named = self.origin.target or (self._rows.y.name if self._rows.y is not None else None)
        self.target_name = named if isinstance(named, str) else None
        self._check_column_settings()
        self.time = None if time is None else self._make_column(time, _as_times)

    @property
    def X(self) -> pd.DataFrame:
        """The model's columns of the rows under review."""
        return self._rows.X.copy(deep=False)

    @property
    def frame(self) -> pd.DataFrame:
        """Those rows with all their columns, also the ones that the model does not take."""
        return self._rows.frame.copy(deep=False)

    @property
    def y(self) -> pd.Series:
        """The targets as given."""
        return self._if_judged(self._rows.y, _NO_Y).copy(deep=False)

    @property
    def truth(self) -> Floats | Ints:
        """The targets as metrics take them: numbers, or positions in `explainer.classes`."""
        return self._if_judged(self._rows.truth, _NO_Y)

    @property
    def observed(self) -> Floats:
        """The targets on the scale of `explainer.predict`: numbers, or 1 for the explained class and 0 otherwise."""
        return self._as_observed(self.truth)

    @property
    def weights(self) -> Floats:
        """Each row's weight: all ones unless weights were given, and never zero."""
        return self._rows.weights

    @property
    def X_train(self) -> pd.DataFrame:
        return self._training.X.copy(deep=False)

    @property
    def y_train(self) -> pd.Series:
        return self._if_judged(self._training.y, _NO_Y_TRAIN).copy(deep=False)

    @property
    def truth_train(self) -> Floats | Ints:
        return self._if_judged(self._training.truth, _NO_Y_TRAIN)

    @property
    def observed_train(self) -> Floats:
        return self._as_observed(self.truth_train)

    @property
    def weights_train(self) -> Floats:
        return self._training.weights

    @property
    def row_level(self) -> bool:
        """Whether single rows may be shown: explained cases, scatters and one row's curve."""
        return self.config.privacy.row_level

    def column(self, name: Hashable) -> Column:
        if name not in self._columns:
            require(self._rows.frame, name, "An option")
            self._columns[name] = self._make_column(name, lambda values: values)
        return self._columns[name]

    def settings(self, name: Hashable) -> ColumnSettings:
        """What the owner says of a column."""
        return self.config.columns.get(str(name)) or ColumnSettings()

    def label(self, name: Hashable | list[Hashable]) -> str:
        name = tuple(name) if isinstance(name, list) else name  # as a report's record holds a tuple
        return self.column(name).label if name in self._rows.frame.columns else words.visible(str(name))

    def labels(self, names: Iterable[Hashable], most: int = 5) -> str:
        """The columns' labels as a list in words."""
        return words.listed(map(self.label, names), most)

    def case_name(self, position: int) -> str:
        """What a reader is told a row is called: its number, or its value in the owner's `case_label` column."""
        if (name := self.config.privacy.case_label) is not None:
            return words.visible(str(self._rows.frame[name].iloc[position]))
        return f"row {self._rows.X.index[position]}"

    @property
    def target(self) -> str:
        """The target's label."""
        several = self.task == "regression" and len(self.explainer.model.outputs) > 1
        unnamed = f"target {self.explainer.output}" if several else "the target"
        return words.visible(self.settings(self.target_name).label or self.target_name or unnamed)

    @cached_property
    def class_names(self) -> tuple[str, ...]:
        """Each of `explainer.classes` as text."""
        return tuple(map(words.class_name, self.explainer.classes))

    @property
    def explained_class(self) -> str:
        """The class that a classifier's report explains, as text."""
        return words.class_name(self.explainer.output)

    @property
    def outcome(self) -> str:
        """What is explained, to use in a sentence: "price", or "the probability that status is bad"."""
        if self.task == "regression":
            return self.target
        return f"the probability that {self.target} is {self.explained_class}"

    @property
    def unit(self) -> str:
        """The unit of a regression's target, if the owner gave one."""
        return self.settings(self.target_name).unit if self.task == "regression" else ""

    @property
    def outcomes_needed(self) -> str:
        """What is lacking when `has_y` is false, to follow "needs" or "without"."""
        return "outcomes that the predictions can be set against" if self.scored.unjudged else "the true outcomes (y)"

    @cached_property
    def digits(self) -> Digits:
        """How finely a regression's outcome is written."""
        if self.has_y:
            return Digits.of(self.observed)
        return Digits.of(self.explainer.predict(self.X.iloc[self.sample("digits", 500)]))

    def show(self, prediction: float) -> str:
        """A prediction or a mean outcome: "18,800 USD", or "34.5%"."""
        if self.task != "regression":
            return words.percent(prediction, 1)
        return f"{self.digits.text(prediction)} {self.unit}".strip()

    def show_case(self, outcome: float) -> str:
        """`show` for what is, or may be, one row's own outcome."""
        if self.task != "regression":
            return self.show(outcome)
        return f"{in_full(self.digits.coarse(outcome))} {self.unit}".strip()

    def show_change(self, change: float, *, signed: bool = True) -> str:
        """A difference between predictions: "+1,200 USD", or "−3.2 points"."""
        if self.task != "regression":
            return f"{words.aligned([10], signed=signed)(100 * change)} points"
        return f"{self.digits.change_text(change, signed=signed)} {self.unit}".strip()

    def show_error(self, error: float) -> str:
        """The size of an error, with the target's unit if it has one. Errors are compared by ratio, so get 3 digits."""
        return f"{words.number(error)} {self.unit}".strip()

    def columns_with_stand_ins(self) -> list[Hashable]:
        """Those for which a stand-in such as "level 1" has been given so far."""
        return [name for name, column in self._columns.items() if column.gave_stand_in]

    def rng(self, label: str) -> np.random.Generator:
        """Random numbers that depend on the seed and the label alone."""
        return np.random.default_rng([self.seed, *hashlib.sha256(label.encode()).digest()[:8]])

    def sample(self, label: str, most: int, *, train: bool = False) -> Ints:
        """Positions of at most `most` rows, in order; fewer if the table is very wide."""
        available = len((self._training if train else self._rows).X)
        most = min(most, max(_SAMPLE_CELLS // len(self.features), 200))
        if available <= most:
            return np.arange(available)
        return np.sort(self.rng(label).choice(available, most, replace=False))

    @property
    def _training(self) -> Rows:
        return _present(self._train, "It needs the training rows, which were not given.")

    def _if_judged(self, targets: Result | None, reason: str) -> Result:
        if self.scored.unjudged:
            raise Skip(self.scored.unjudged)
        return _present(targets, reason)

    def _as_observed(self, truth: Floats | Ints) -> Floats:
        return (truth if self.task == "regression" else truth == self.explainer.output_index).astype(float)

    def _make_column(self, name: Hashable, convert: Callable[[pd.Series], pd.Series]) -> Column:
        settings = self.settings(name)
        train = convert(self._train.frame[name]) if self._train and name in self._train.frame.columns else None
        identifier = False if name == self._time_name and settings.identifier is None else settings.identifier
        values = convert(self._rows.frame[name])
        label, grouped = settings.label, name in self.groups
        return Column(name, values, train, label=label, unit=settings.unit, identifier=identifier, grouped=grouped)

    def _check_column_settings(self) -> None:
        known = {str(name) for name in self._rows.frame.columns} | {self.target_name or ""}
        for name, settings in self.config.columns.items():
            # With no named target, one entry may well be the target's; a column known too late may rightly be gone.
            if name not in known and not settings.known_too_late and self.target_name:
                raise InputError(
                    f"The configuration describes a column {name!r}, which is not in the data. {suggest(name, known)}"
                )


def memoised(
    function: Callable[Concatenate[Context, Arguments], Result],
) -> Callable[Concatenate[Context, Arguments], Result]:
    """Makes `function(ctx, ...)` run once for each report, whichever sections ask for it."""

    @wraps(function)
    def once(ctx: Context, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        key = (function, args, tuple(kwargs.items()))
        if key not in ctx._memo:
            ctx._memo[key] = function(ctx, *args, **kwargs)
        result = ctx._memo[key]
        if isinstance(result, pd.DataFrame | pd.Series):
            return result.copy(deep=False)
        return read_only(result) if isinstance(result, np.ndarray) else result

    return once


def _as_times(values: pd.Series) -> pd.Series:
    storage = storage_of(values)
    if storage.kind == "category":
        return as_times(values)
    return storage.plain(values) if storage.kind == "date" else values


def _present(value: Result | None, reason: str) -> Result:
    if value is None:
        raise Skip(reason)
    return value
