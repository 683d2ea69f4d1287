"""The small, binned picture of the rows under review that a record keeps, so that later rows can be set against it."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from reportgen import words
from reportgen.arrays import Bools, Floats, Ints
from reportgen.kinds import Dates, storage_of

_STORAGE_NOISE = 2e-6


class _Kept(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, defer_build=True, json_schema_serialization_defaults_required=True
    )


class Bins(_Kept):
    """`shares` are of the ranges that end at `edges`, or of the `levels`; then of all other values; then of gaps."""

    kind: Literal["number", "date", "category", "withheld"]
    edges: list[float] = []
    levels: list[str] = []
    shares: list[float] = []
    entity_correlation: float = 0.0  # how alike the rows of one entity are, from 0 to 1

    @property
    def size(self) -> int:
        return len(self.edges) + len(self.levels) + 2

    def codes(self, numbers: Floats) -> Ints:
        """Each number's bin. Single precision keeps a value that lies on an edge there, however it was stored."""
        with np.errstate(over="ignore"):
            singles, edges = numbers.astype(np.float32), np.array(self.edges, np.float32)
        codes = np.zeros(len(numbers), np.uint8)
        for edge in edges:  # for so few edges, quicker than a search
            codes += singles > edge
        codes[np.isnan(singles)] = self.size - 1
        return codes.astype(np.intp)

    def read(self, values: pd.Series) -> tuple[Ints, Floats | pd.Categorical]:
        """Each value's bin, and the values as numbers or as levels in text. The kind is the profile's, not theirs."""
        if isinstance(values.dtype, pd.SparseDtype):
            values = values.sparse.to_dense()
        if self.kind in ("number", "date"):
            numbers = Dates().numbers(values) if self.kind == "date" else _as_numbers(values)
            return self.codes(numbers), numbers
        levels = as_levels(values)
        places = pd.Index(self.levels, object).get_indexer(levels.categories)
        return np.append(np.where(places < 0, self.size - 2, places), self.size - 1)[levels.codes], levels


class ColumnProfile(Bins):
    name: Any
    use: float | None = None  # how far it sways the score, as a share of the score's spread; None with no model
    effects: list[float] = []  # what each bin adds to the score
    commonest: float = 0.0  # the share of its filled rows that have its commonest value
    unknown: float = 0.0  # the share of rows with a level that the model does not know
    log_mean: float | None = None  # of the sizes of its values, zeros apart
    log_spread: float | None = None
    follows_time: bool = False  # as a date, a year or a month does
    ends: tuple[float, float] | None = None  # of a column of numbers, rounded outwards

    def is_beyond_ends(self, numbers: Floats) -> Bools:
        """A value that lies on an end is within, however it was stored."""
        assert self.ends is not None
        low, high = self.ends
        return (numbers < low - _STORAGE_NOISE * abs(low)) | (numbers > high + _STORAGE_NOISE * abs(high))


class Calibration(_Kept):
    """Means in bins of the score. Among more than two classes, that is the likeliest class's probability."""

    scores: list[float]
    shares: list[float]
    outcomes: list[float]  # amounts, or rates: of the second of two classes, or of the likeliest being right
    losses: dict[str, list[float]] = {}  # of an amount: the rows' parts in these metrics
    # For each bin of the first few columns, what is added to the rates' log-odds: a constant, and a multiple of them.
    adjustments: list[list[list[float]]] = []


class SignedScore(_Kept):
    value: float
    error: float  # the standard error
    probe: float | None = None  # a plugin's metric on made-up rows


class ScoreReading(_Kept):
    """How the number was read, for a model that lists no classes."""

    log_odds: bool
    unjudged: str | None


class BinsSwing(_Kept):
    angle: float  # Bhattacharyya's, between a stretch's shares and the whole's, at its widest
    fullest: float  # the most of a stretch's filled rows that one bin held
    emptiest: float  # the largest share of gaps
    log_moves: tuple[float, float] = (0.0, 0.0)  # the least and the most `log_mean`, less the whole's


class Swing(_Kept):
    """How far stretches of time of one length strayed from the whole. What strayed only by chance counts as steady."""

    length: float
    figures: dict[str, tuple[float, float]]  # the least and the most, less the whole's
    shares: dict[str, BinsSwing]  # of the score and the decisions
    columns: dict[str, BinsSwing]


class Seasons(_Kept):
    """Lengths are in days, or in the time column's own numbers."""

    are_dates: bool
    length: float
    step: float  # the usual gap between two times
    swings: list[Swing]  # the longest stretches first
    months: list[float | None]  # the mean score in each month of the year
    days: int  # how many have rows
    day_correlations: dict[str, float]  # for the columns in which the rows of one day are alike


class Profile(_Kept):
    rows: int
    effective_rows: float  # allowing for weights
    effective_entities: float | None
    weight: float | None = None  # of all the rows, if a metric is a total
    score: Bins
    mean_score: float
    score_spread: float
    mean_score_rows: float  # `effective_rows`, allowing for exposure too
    is_never_negative: bool
    selected: float | None
    decisions: list[float]  # the share of each class
    decides_by_score: bool  # or else by a rule of its own
    reading: ScoreReading | None
    calibration: Calibration | None
    metrics: dict[str, SignedScore]
    mean_residual: SignedScore | None  # outcomes less predictions
    columns: list[ColumnProfile]  # the most used first
    seasons: Seasons | None = None  # None without a time column
    probe: list[float] = []  # scores of rows that are made of the bins, for a model that holds the user's own code


def as_levels(values: pd.Series) -> pd.Categorical:
    """Levels go by their text, so that 1, 1.0 and "1" are one."""
    try:
        codes, found = pd.factorize(values)
    except TypeError:  # lists and the like
        codes, found = pd.factorize(storage_of(values).plain(values))
    merged, texts = pd.factorize(np.array([words.class_name(level) for level in found.tolist()], object))
    return pd.Categorical.from_codes(np.append(merged, -1)[codes], pd.Index(texts, object))


def log_sizes(numbers: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The logarithms of the numbers' sizes, and weights that leave out zeros, gaps and infinities."""
    sizes = np.abs(numbers)
    has_size = (sizes > 0) & (sizes < np.inf)
    return np.log(np.where(has_size, sizes, 1)), weights * has_size


def _as_numbers(values: pd.Series) -> Floats:
    """Durations count in days, whatever unit suits these ones. What is no number is a gap."""
    if values.dtype.kind not in "iufb":
        storage = storage_of(values, unit="days")
        values = storage.plain(values) if storage.kind == "number" else values.astype(object)
        values = pd.to_numeric(values, errors="coerce")
    return values.to_numpy(float, na_value=np.nan)
