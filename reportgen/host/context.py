"""Everything that a plugin is given."""

import hashlib
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any, Concatenate, Final, Literal, ParamSpec, TypeVar

import numpy as np
import pandas as pd

from reportgen import words
from reportgen.arrays import Floats, Ints
from reportgen.data.column import Column
from reportgen.data.dataset import Dataset, Rows, read_only, require
from reportgen.data.frames import as_frame, own_copy
from reportgen.data.outcome import Outcome
from reportgen.data.targets import as_finite, as_series, check_same_order, find_output
from reportgen.errors import InputError, Skip, suggest
from reportgen.estimation.design import Design
from reportgen.host.column_checks import check_column, check_numeric_codes
from reportgen.host.config import ColumnSettings, Config, ConfigSource, load_config
from reportgen.host.scoring import ScoredModel
from reportgen.kinds import type_code
from reportgen.models import Model
from reportgen.models.interpretation import column_names, interpret, with_training_levels

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_SAMPLE_CELLS = 10_000_000
_UNDESCRIBED = ColumnSettings()
_NO_Y = "It needs the true outcomes (y), which were not given."
_NO_TRAIN = "It needs the training rows, which were not given."
_NO_Y_TRAIN = "It needs the training outcomes, which were not given."


@dataclass(frozen=True, eq=False)
class Origin:
    """What is known of how the model and the rows were obtained, when they came from files."""

    notes: Sequence[str] = ()  # for the first page
    version_mismatch: str | None = None
    row_numbers: Ints | None = None  # the rows' positions in the file, if they are a part of it
    set_aside: int = 0  # rows of the file that were left out before these were chosen
    target: str | None = None
    baseline: bool = False  # reportgen fitted the model itself
    dropped: Sequence[str] = ()  # columns that the baseline was denied
    reading: Mapping[str, Any] | None = None  # the flags that said how to read the files


class Context:
    """A plugin's view of one model on one `Dataset`. Asking for something absent skips the section.

    Rows are addressed by position. The index of `X` holds the row numbers that a reader sees, not the user's labels.
    """

    report_kind: Final[Literal["review"]] = "review"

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
        self.config: Config = load_config(config).with_use(time=time, groups=groups, weights=weights)
        self.seed, self.origin = int(seed), origin or Origin()
        self.use = use = self.config.use
        self.groups, self.weights_name = use.compared, use.weights
        given = as_frame(X)
        for role, name in [*use.columns(), ("privacy.case_label", self.config.privacy.case_label)]:
            if name is not None:
                require(given, name, role)
        check_same_order(X, y)
        check_same_order(X_train, y_train, "X_train", "y_train")
        if not isinstance(model, Model):
            order = self.config.model.columns or column_names(X_train)
            model = interpret(model, X, y, use=use, output=output, training_columns=order)

        X = with_training_levels(model, X, X_train)
        rows = _rows(model, X, y, output, use=use, numbers=self.origin.row_numbers)
        train = None if X_train is None else _rows(model, X_train, y_train, output, use=use, y_name="y_train")
        named = self.origin.target or (None if rows.y is None else rows.y.name)
        self.target_name = named if isinstance(named, str) else None
        self.dataset = Dataset(rows, train, use, self.config.columns, self.target_name)
        self._check_column_settings()
        self.time = self.dataset.time

        self.scored = ScoredModel(model, self.dataset, output)
        self.has_model = not model.is_given
        self.model = model.fitted if self.has_model else None
        self.out_of_fold = self.has_model and use.predictions is not None
        self.explainer = self.scored.explainer
        self.features = self.scored.features
        self.task = self.explainer.task
        self.has_y = self.scored.truth is not None
        self.has_train = train is not None
        self.has_y_train = self.scored.truth_train is not None
        self.n_rows = len(rows.frame)
        self.set_aside = rows.set_aside
        self.plugin_options: dict[str, dict[str, Any]] = {}  # of the review's plugins, by name
        self._memo: dict[Hashable, Any] = {}

    @property
    def X(self) -> pd.DataFrame:
        """The model's columns of the rows under review."""
        return own_copy(self.scored.X)

    @property
    def frame(self) -> pd.DataFrame:
        """Those rows with all their columns, also the ones that the model does not take."""
        return own_copy(self.dataset.rows.frame)

    @property
    def y(self) -> pd.Series:
        """The targets as given."""
        return own_copy(self._if_judged(self.dataset.rows.y, _NO_Y))

    @property
    def truth(self) -> Floats | Ints:
        """The targets as metrics take them: numbers, or positions in `explainer.classes`."""
        return self._if_judged(self.scored.truth, _NO_Y)

    @property
    def ranked_classes(self) -> Outcome | None:
        """For a score in points, the target's two classes. `has_y` is false then, since no error can be measured."""
        return self.scored.ranked_classes

    @property
    def class_truth(self) -> Floats | Ints:
        """`truth`, or for a score in points, each row's position in `ranked_classes`."""
        classes = self.ranked_classes
        return self.truth if classes is None else classes.truth(_present(self.dataset.rows.y, _NO_Y))

    @property
    def observed(self) -> Floats:
        """The targets on the scale of `explainer.predict`: numbers, or 1 for the explained class and 0 otherwise."""
        return self.predicts.observed(self.truth)

    @property
    def weights(self) -> Floats:
        """Each row's weight times its exposure: all ones unless either was given, and never zero."""
        return self.dataset.rows.weights

    @property
    def design(self) -> Design:
        """The weights with the rows' entities and exposure. Pass it in their place for any interval or test."""
        return self.dataset.rows.design

    @property
    def design_train(self) -> Design:
        return self._training.design

    @property
    def benchmark(self) -> Floats | None:
        """The owner's rival predictions, on the scale of `explainer.predict`. NaN where there is none."""
        if self.use.benchmark is None:
            return None
        values = self.dataset.rows.frame[self.use.benchmark]
        filled = values.notna().to_numpy()
        numbers = np.full(len(values), np.nan)
        numbers[filled] = as_finite(values[filled], "benchmark")
        return numbers

    def is_known_in_time(self, name: Hashable) -> bool:
        """Whether the owner says so of this input, outright or by declaring a benchmark that it equals in every row."""
        if (too_late := self.settings(name).known_too_late) is not None:
            return not too_late
        if (stated := self.benchmark) is None:
            return False
        column = self.column(name)
        return name == self.use.benchmark or (
            column.kind == "number" and np.allclose(column.numbers(), stated, rtol=1e-6, atol=0, equal_nan=True)
        )

    @property
    def X_train(self) -> pd.DataFrame:
        return own_copy(_present(self.scored.X_train, _NO_TRAIN))

    @property
    def y_train(self) -> pd.Series:
        return own_copy(self._if_judged(self._training.y, _NO_Y_TRAIN))

    @property
    def truth_train(self) -> Floats | Ints:
        return self._if_judged(self.scored.truth_train, _NO_Y_TRAIN if self.has_train else _NO_TRAIN)

    @property
    def observed_train(self) -> Floats:
        return self.predicts.observed(self.truth_train)

    @property
    def weights_train(self) -> Floats:
        return self._training.weights

    def for_model(self, rows: pd.DataFrame) -> Any:
        """Rows of `X` in the container and the column types that `model` itself takes."""
        return replace(self.scored.model.feed, is_lenient=False)(self.scored.model.rows(rows))

    @property
    def row_level(self) -> bool:
        """Whether single rows may be shown: explained cases, scatters and one row's curve."""
        return self.config.privacy.row_level

    def column(self, name: Hashable) -> Column:
        return self.dataset.column(name)

    def settings(self, name: Hashable) -> ColumnSettings:
        """What the owner says of a column."""
        return self.config.columns.get(str(name)) or _UNDESCRIBED

    def label(self, name: Hashable) -> str:
        return self.column(name).label if name in self.dataset.rows.frame.columns else words.visible(str(name))

    def labels(self, names: Iterable[Hashable], most: int = 5) -> str:
        """The columns' labels as a list in words."""
        # Of thousands, all but the first few are only counted.
        return words.listed((self.label(name) if at <= most else name for at, name in enumerate(names)), most)

    def case_name(self, position: int) -> str:
        """What a reader is told a row is called: its number, or its value in the owner's `case_label` column."""
        if (name := self.config.privacy.case_label) is not None:
            return words.visible(str(self.dataset.rows.frame[name].iloc[position]))
        return f"row {self.scored.X.index[position]}"

    @property
    def predicts(self) -> Outcome:
        """What the model predicts: its metrics, loss, unit and cut-off, and the words for it."""
        return self.scored.outcome

    @property
    def target(self) -> str:
        """The target's label."""
        return self.predicts.target

    @property
    def class_names(self) -> tuple[str, ...]:
        """Each of `explainer.classes` as text, in the owner's words where there are any."""
        return self.predicts.class_names

    @property
    def explained_class(self) -> str:
        """The class that a classifier's report explains, as text."""
        outcome = self.predicts
        return outcome.class_names[outcome.index] if outcome.is_class else words.class_name(self.explainer.output)

    @property
    def outcome(self) -> str:
        """What is explained, to use in a sentence: "price", or "the probability that status is bad"."""
        return self.predicts.phrase

    @property
    def unit(self) -> str:
        """The unit of a regression's target, if the owner gave one."""
        return self.predicts.unit

    @property
    def outcomes_needed(self) -> str:
        """What is lacking when `has_y` is false, to follow "needs" or "without"."""
        unjudged = self.scored.model.unjudged
        return "outcomes that the predictions can be set against" if unjudged else "the true outcomes (y)"

    def show(self, prediction: float) -> str:
        return self.predicts.show(prediction)

    def show_change(self, change: float, *, signed: bool = True) -> str:
        return self.predicts.show_change(change, signed=signed)

    def rng(self, label: str) -> np.random.Generator:
        """Random numbers that depend on the seed and the label alone."""
        return np.random.default_rng([self.seed, *hashlib.sha256(label.encode()).digest()[:8]])

    def sample(self, label: str, most: int, *, train: bool = False) -> Ints:
        """Positions of at most `most` rows, in order; fewer if the table is very wide.

        To score them against outcomes, pass them through `shared.with_rare_outcomes`.
        """
        available = len(self._training.frame) if train else self.n_rows
        most = min(most, max(_SAMPLE_CELLS // max(len(self.features), 1), 200))
        if available <= most:
            return np.arange(available)
        return np.sort(self.rng(label).choice(available, most, replace=False))

    @property
    def _training(self) -> Rows:
        return _present(self.dataset.train, _NO_TRAIN)

    def _if_judged(self, targets: Result | None, reason: str) -> Result:
        if self.scored.model.unjudged:
            raise Skip(self.scored.model.unjudged)
        return _present(targets, reason)

    def _check_column_settings(self) -> None:
        known = {str(name) for name in self.dataset.rows.frame.columns} | {self.target_name or ""}
        for name, settings in self.config.columns.items():
            # With no named target, one entry may well be the target's; a column known too late may rightly be gone.
            if name not in known and not settings.known_too_late and self.target_name:
                raise InputError(
                    f"The configuration describes a column {name!r}, which is not in the data. {suggest(name, known)}"
                )
        rows = self.dataset.rows
        for column in rows.frame.columns:
            if str(column) in self.config.columns:
                check_column(self.column(column), self.settings(column))
        if self.target_name and rows.y is not None and type_code(rows.y.dtype) in "iufb":
            check_numeric_codes(self.target_name, self.settings(self.target_name).levels)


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
            return own_copy(result)
        return read_only(result) if isinstance(result, np.ndarray) else result

    return once


def _rows(model: Model, X: Any, y: Any, output: Any, y_name: str = "y", **settings: Any) -> Rows:
    frame = as_frame(X) if model.is_given else model.with_own_names(X)
    if model.unjudged and not model.meaning and not (np.ndim(y) == 1 and np.asarray(y).dtype.kind in "iufb"):
        y = None  # a survival model's targets may be pairs or records
    if y is not None:
        position = 0 if output is None or model.n_targets == 1 else find_output(output, model.outputs, model.task)
        y = as_series(y, len(frame), model.n_targets, position, y_name)
    return Rows.of(frame, y, y_name=y_name, **settings)


def _present(value: Result | None, reason: str) -> Result:
    if value is None:
        raise Skip(reason)
    return value
