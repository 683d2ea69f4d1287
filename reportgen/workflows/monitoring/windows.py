"""What a plugin is given: the new rows, as a whole and by period, set against the signed ones."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, Final, Literal

import numpy as np
from scipy.special import chdtrc, ndtr, xlogy

from reportgen import stats, words
from reportgen.arrays import Floats
from reportgen.data.column import MISSING, OTHER
from reportgen.data.dataset import Dataset
from reportgen.data.profile import Bins, BinsSwing, ColumnProfile, Profile, Seasons
from reportgen.digits import in_full, look_like_years
from reportgen.host.config import Config
from reportgen.host.context import Context
from reportgen.kinds import Dates
from reportgen.privacy import FEWEST_ROWS
from reportgen.workflows.monitoring.expectation import Expected, expected, usual_residual
from reportgen.workflows.monitoring.identity import Identity
from reportgen.workflows.monitoring.periods import FEWEST_IN_PERIOD, months_of
from reportgen.workflows.monitoring.rows import OUTCOMES
from reportgen.workflows.monitoring.sample import Scores
from reportgen.workflows.monitoring.seasons import Leeway, angle
from reportgen.workflows.monitoring.tally import Tallier, Tally
from reportgen.workflows.recorded import recorded_use

_NEARLY_A_YEAR = 330  # days
_MOST_LISTED = 3
_MOSTLY = 0.5


@dataclass(frozen=True, eq=False)
class Shift:
    """The shares of some bins in the signed rows and in the new ones, each with the independent rows it is worth."""

    before: Floats
    after: Floats
    rows_before: float
    rows_after: float
    swing: BinsSwing | None = field(default=None, kw_only=True)  # of the signed rows, over as long a time

    @property
    def beyond_seasons(self) -> "Shift":
        """What is left once the signed shares have moved toward the new ones as far as they swung by themselves."""
        if not (self.swing and self.swing.angle):
            return self
        whole, allowed = float(angle(self.before, self.after)), self.swing.angle
        nearest = self.after
        if whole > allowed:
            roots = np.sin(whole - allowed) * np.sqrt(self.before) + np.sin(allowed) * np.sqrt(self.after)
            nearest = np.square(roots / np.sin(whole))
        return Shift(nearest, self.after, self.rows_before, self.rows_after)

    @property
    def psi(self) -> float:
        return stats.population_stability_index(self.before, self.after, self.rows_before, self.rows_after)

    @property
    def chance_psi(self) -> float:
        """What sampling alone gives, on average."""
        return self._degrees_of_freedom * (1 / self.rows_before + 1 / self.rows_after)

    @property
    def p_value(self) -> float:
        """Of the likelihood-ratio test that both come from one source."""
        counts = np.array([self.before * self.rows_before, self.after * self.rows_after])
        counts = counts[:, counts.any(axis=0)]
        alike = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        statistic = max(2 * xlogy(counts, counts / alike).sum(), 0)
        return float(chdtrc(self._degrees_of_freedom, statistic)) if self._degrees_of_freedom else 1.0

    def of_share(self, before: float, after: float) -> "Shift":
        """For one share of the same rows."""
        sides = (np.clip([share, 1 - share], 0, 1) for share in (before, after))
        return Shift(next(sides), next(sides), self.rows_before, self.rows_after)

    @property
    def _degrees_of_freedom(self) -> int:
        return int(np.count_nonzero(self.before + self.after)) - 1


@dataclass(frozen=True, eq=False)
class ColumnShift(Shift):
    signed: ColumnProfile
    lowest: Floats | None  # of the numbers in each bin. They are single rows' values: show one only if many share it.
    highest: Floats | None
    log_mean: float | None
    log_spread: float | None
    unknown: float
    beyond_range: float | None  # the share of rows past the signed `ends`; None where the profile has none
    days: Floats  # for each day in order: its filled rows, and the sums of their bins' positions and of their squares
    day_worth: tuple[float, float] | None  # the signed and the new rows, where those of one day are alike

    @property
    def beyond_seasons(self) -> Shift:
        """Also on as many rows as the days make them worth, since no year repeats another's weather."""
        is_unlike_any_season = (self.beyond_range or 0) > _MOSTLY
        return self._on_days(self if is_unlike_any_season else super().beyond_seasons)

    @property
    def of_range(self) -> Shift:
        """The share of rows beyond the signed range, against what a random split would put there."""
        worth = self._on_days(self)
        return worth.of_share(2 / (worth.rows_before + 1), self.beyond_range or 0)

    def _on_days(self, shift: Shift) -> Shift:
        before, after = np.minimum(self.day_worth or np.inf, (shift.rows_before, shift.rows_after)).tolist()
        return Shift(shift.before, shift.after, before, after)

    @property
    def daily_bins(self) -> Floats | None:
        """Its bin on each day. None if it varies within a day, or is not followed by day."""
        rows, codes, squares = self.days.T
        bins = codes / rows
        return bins if len(bins) and np.array_equal(squares, codes * bins) else None

    @property
    def score_move(self) -> float:
        """How far its shift alone moves the mean score, by what each bin added in the signed rows."""
        return float((self.after - self.before) @ self.signed.effects) if self.signed.effects else 0.0


@dataclass(frozen=True)
class Move:
    before: float
    after: float
    p_value: float  # of the change beyond `usual`
    usual: tuple[float, float]  # the least and the most that the signed rows gave over as long a time

    @property
    def change(self) -> float:
        return self.after - self.before

    @property
    def beyond_seasons(self) -> float:
        return self.after - float(np.clip(self.after, *self.usual))


class Window:
    """All the new rows, or those of one period."""

    def __init__(self, ctx: Context, tallier: Tallier, tally: Tally, slot: int | None = None) -> None:
        self._ctx, self._tallier, self._tally, self._slot = ctx, tallier, tally, slot
        self._signed = tallier.profile
        self.label = "" if slot is None else tallier.periods.labels[slot]
        self.rows = int(self._sum("rows"))
        self.labelled_rows = int(self._sum("labelled"))

    @cached_property
    def times(self) -> tuple[float, float] | None:
        """The first and the last, in days since 1970 or in the time column's own numbers."""
        first, last = float(self._slots(self._tally.first).min()), float(self._slots(self._tally.last).max())
        return (first, last) if first <= last else None

    @cached_property
    def leeway(self) -> Leeway:
        return Leeway.of(self._seasons, *self.times) if self.times else Leeway()

    @property
    def is_judged(self) -> bool:
        """A period is judged only if it is known how the signed rows' own differed. Otherwise it describes."""
        return self._slot is None or self.leeway.is_known

    @property
    def signed_month(self) -> float | None:
        """The signed rows' mean score in the same month of the year, if these rows are of one month."""
        if not (self.times and self._seasons and self._seasons.months):
            return None
        first, last = months_of(np.array(self.times))
        return self._seasons.months[int(first) % 12] if first == last else None

    @property
    def is_in_signed_months(self) -> bool:
        """Whether the signed rows had every month of the year that these span."""
        if not (self.times and self._seasons and self._seasons.months):
            return False
        first, last = months_of(np.array(self.times))
        return all(self._seasons.months[month % 12] is not None for month in range(first, last + 1))

    @property
    def _seasons(self) -> Seasons | None:
        seasons = self._signed.seasons
        return seasons if seasons and seasons.are_dates == self._tallier.periods.are_dates else None

    @cached_property
    def score(self) -> Shift:
        return self._shift(self._signed.score, "score bins", self.leeway.of_bins("score", is_column=False))

    @cached_property
    def mean_score(self) -> Move:
        signed, exposed = self._signed, self._sum("exposed")
        after = float(self._sum("score") / exposed)
        variance = max(self._sum("squared move") / exposed - (after - signed.mean_score) ** 2, signed.score_spread**2)
        rows_before = signed.mean_score_rows * self.score.rows_before / signed.effective_rows
        rows_after = exposed**2 / self._sum("squared exposed") * self._independence
        error = float(np.sqrt(variance * (1 / rows_before + 1 / rows_after)))
        low, high = (signed.mean_score + end for end in self.leeway.range("mean score"))
        if low < high and (like := self.leeway.like_months):
            low, high = np.clip([min(like), max(like)], low, high).tolist()
        move = max(low - after, after - high, 0)
        is_rounding = move <= 1e-9 * abs(after)
        p_value = 1.0 if is_rounding else float(2 * ndtr(-move / error)) if error else 0.0
        return Move(signed.mean_score, after, p_value, (low, high))

    @cached_property
    def selected(self) -> Move | None:
        if self._signed.selected is None or "selected" not in self._tally.sums:
            return None
        before, after = self._signed.selected, float(self._sum("selected") / self._sum("weight"))
        low, high = (before + end for end in self.leeway.range("share selected"))
        return Move(before, after, self.score.of_share(float(np.clip(after, low, high)), after).p_value, (low, high))

    @cached_property
    def decisions(self) -> Shift | None:
        if not self._signed.decisions:
            return None
        bins = self._signed.score.model_copy(update={"shares": self._signed.decisions})
        return self._shift(bins, "decisions", self.leeway.of_bins("decisions", is_column=False))

    @cached_property
    def columns(self) -> dict[Hashable, ColumnShift]:
        return {name: self._column(place, bins) for place, (name, bins) in enumerate(self._tallier.columns.items())}

    @cached_property
    def scored(self) -> Scores:
        return self._tally.scored.scores(self._slot)

    @cached_property
    def labelled(self) -> Scores:
        return self._tally.labelled.scores(self._slot)

    @cached_property
    def expected(self) -> dict[str, Expected]:
        return expected(self._ctx.predicts, self._signed, self.scored, self.rows * self._independence)

    @cached_property
    def expected_of_labelled(self) -> dict[str, Expected]:
        if self.labelled_rows == self.rows:
            return self.expected
        return expected(self._ctx.predicts, self._signed, self.labelled, self.labelled_rows * self._independence)

    @cached_property
    def usual_residual(self) -> float:
        return usual_residual(self._ctx.predicts, self._signed, self.labelled)

    @property
    def _independence(self) -> float:
        """What is left of a row's worth, given that the rows of one entity are scored alike."""
        return self.score.rows_after / self._rows_worth(0)

    def _column(self, place: int, bins: ColumnProfile) -> ColumnShift:
        lowest = highest = log_mean = log_spread = None
        if place in self._tally.lowest:
            lowest = self._slots(self._tally.lowest[place]).min(axis=0)
            highest = self._slots(self._tally.highest[place]).max(axis=0)
            weight, logs, squares = self._sum(("logs", place))
            if weight:
                log_mean = float(logs / weight)
                log_spread = float(max(squares / weight - log_mean**2, 0) ** 0.5)
        unknown = self._sum(("unknown", place)) if ("unknown", place) in self._tally.sums else 0.0
        return ColumnShift(
            **vars(self._shift(bins, ("bins", place), self.leeway.of_bins(str(bins.name), is_column=True))),
            signed=bins,
            lowest=lowest,
            highest=highest,
            log_mean=log_mean,
            log_spread=log_spread,
            unknown=float(unknown / self._sum("weight")),
            beyond_range=float(self._sum(("beyond", place)) / self._sum("weight")) if bins.ends else None,
            days=self._days(place),
            day_worth=self._day_worth(bins),
        )

    def _day_worth(self, bins: ColumnProfile) -> tuple[float, float] | None:
        seasons = self._seasons
        if not (seasons and self.times and (alike := seasons.day_correlations.get(str(bins.name)))):
            return None
        sides = (self._signed.effective_rows, seasons.days), (self._rows_worth(0), self.times[1] - self.times[0] + 1)
        before, after = (1 / ((1 - alike) / rows + alike / days) for rows, days in sides)
        return before, after

    def _days(self, place: int) -> Floats:
        if ("days", place) not in self._tally.sums:
            return np.empty((0, 3))
        days = self._slots(self._tally.sums["days", place]).reshape(-1, 3)
        return days[days[:, 0] > 0]

    def _shift(self, bins: Bins, key: Hashable, swing: BinsSwing) -> Shift:
        signed, correlation = self._signed, bins.entity_correlation
        entities = signed.effective_entities or signed.effective_rows
        rows_before = 1 / ((1 - correlation) / signed.effective_rows + correlation / entities)
        before, counts = np.array(bins.shares), self._sum(key)
        return Shift(
            before / before.sum(), counts / counts.sum(), rows_before, self._rows_worth(correlation), swing=swing
        )

    def _rows_worth(self, correlation: float) -> float:
        """Kish's count, where the rows of one entity have this correlation."""
        by_row = by_entity = self._sum("squared weight")
        if "entity sketch" in self._tally.sums:
            by_entity = max(np.square(self._sum("entity sketch")).sum(), by_row)
        elif self._signed.effective_entities:  # the new rows do not name theirs, so are taken to share them as before
            by_entity = by_row * self._signed.effective_rows / self._signed.effective_entities
        return float(self._sum("weight") ** 2 / ((1 - correlation) * by_row + correlation * by_entity))

    def _sum(self, key: Hashable) -> Any:
        return self._slots(self._tally.sums[key]).sum(axis=0)

    def _slots(self, values: Floats) -> Floats:
        return values if self._slot is None else values[self._slot : self._slot + 1]


@dataclass(frozen=True, eq=False)
class Monitoring:
    """New rows against a signed review. They were counted as they streamed past, so a plugin is given no rows."""

    ctx: Context  # on the first rows only: ask it for labels and for what is predicted
    config: Config
    record: Mapping[str, Any]  # the signed report's
    identity: Identity
    is_other_reference: bool  # the rows that were given in place of a profile are not the report's
    tallier: Tallier
    tally: Tally
    # The columns whose feeds an earlier section has warned of, so that later ones need not report their effects.
    broken_feeds: dict[Window, set[Hashable]] = field(default_factory=dict)

    report_kind: Final[Literal["monitoring"]] = "monitoring"

    @property
    def signed(self) -> Profile:
        return self.tallier.profile

    @cached_property
    def whole(self) -> Window:
        return Window(self.ctx, self.tallier, self.tally)

    @cached_property
    def periods(self) -> Sequence[Window]:
        """Those with enough rows to judge, and to show. There are none unless there are two."""
        windows = [Window(self.ctx, self.tallier, self.tally, slot) for slot in range(len(self.tallier.periods.starts))]
        kept = [one for one in windows if one.rows >= FEWEST_IN_PERIOD and one.scored.design.units >= FEWEST_ROWS]
        return kept if len(kept) > 1 else []

    @property
    def windows(self) -> list[Window]:
        return [self.whole, *self.periods]

    @property
    def why_no_seasons(self) -> str:
        """A clause, for when the signed profile has none."""
        if (time := self.record["provenance"]["time"]) is None:
            return "the review was signed without a time column"
        return f"the signed rows have only one value of {self.label(time)}"

    @property
    def season_caveat(self) -> str:
        """Why a move over all the new rows could be a season. Empty if seasons are allowed for."""
        seasons = self.signed.seasons
        if seasons is None:
            return f"{words.capital(self.why_no_seasons)}, so a season cannot be told from a lasting change."
        if not self.whole.leeway.is_known:
            is_seasonal = any(swing.shares or swing.columns for swing in seasons.swings)
            if self.whole.times is None or seasons.are_dates != self.tallier.periods.are_dates:
                caveat = "The signed rows changed over time, and these lack their time column, so it may be a season."
                return caveat if is_seasonal else ""
            return "The signed rows are too few to show how so short a time differs, so it may soon pass."
        if seasons.are_dates and seasons.length < _NEARLY_A_YEAR and not self.whole.is_in_signed_months:
            return "The signed rows cover less than a year, so it may be a season that they missed."
        return ""

    @property
    def signed_metric(self) -> str | None:
        """The headline that the review chose. A monitoring report repeats it, so that it can be made again."""
        made = self.record["provenance"]
        chosen = [one["options"].get("metric") for one in made["plugins"] if one["name"] == "performance"]
        return chosen[0] if chosen else (made.get("signed") or {}).get("metric")

    @property
    def period_word(self) -> str:
        return self.tallier.periods.word

    @property
    def unwatched(self) -> int:
        """How many of the signed report's columns are not followed."""
        return len(self.record["provenance"]["columns"]) - len(self.tallier.columns)

    @property
    def signed_groups(self) -> list[Hashable]:
        """The review's protected columns, and then its other groups. None is followed group by group."""
        use = recorded_use(self.record["provenance"])
        return list(dict.fromkeys([*use.protected, *use.groups]))

    @property
    def signed_benchmark(self) -> Hashable | None:
        """The review's column of rival predictions, whether or not the new rows have it."""
        benchmark: Hashable | None = recorded_use(self.record["provenance"]).benchmark
        return benchmark

    @property
    def target_name(self) -> str | None:
        """The column of the new rows that holds the outcomes, or else the signed report's name for them."""
        return self.ctx.target_name if self.tallier.target in (None, OUTCOMES) else str(self.tallier.target)

    @property
    def dataset(self) -> Dataset:
        return self.ctx.dataset

    def label(self, name: Hashable) -> str:
        return self.ctx.label(name)

    def bin_labels(self, name: Hashable | None = None) -> list[str]:
        """For the bins of a column, or of the score."""
        bins = self.signed.score if name is None else self.tallier.columns[name]
        if bins.kind == "category":
            said = self.config.columns.get(str(name))
            return [*((said.levels if said else {}).get(level, level) for level in bins.levels), OTHER, MISSING]
        if not bins.edges:
            return ["filled in", MISSING]
        if bins.kind == "date":
            ends = [f"{moment:%b %Y}" for moment in Dates().moments(np.array(bins.edges))]
        elif name is None and self.ctx.predicts.is_class:
            ends = [f"{in_full(100 * edge)}%" for edge in bins.edges]
        else:
            ends = [in_full(edge, commas=not look_like_years(np.array(bins.edges))) for edge in bins.edges]
        return [
            f"up to {ends[0]}",
            *(f"over {low} to {high}" for low, high in pairwise(ends)),
            f"over {ends[-1]}",
            MISSING,
        ]

    def span(self, first: Window, last: Window) -> str:
        """To follow the periods' word. A week or a range is labelled by its start, which need be no row's time."""
        kind = "that of " if self.period_word == "week" else ""
        start, end = (kind + one.label.replace("from ", "the one starting at ") for one in (first, last))
        return f"from {start} to {end}"

    def when(self, windows: Sequence[Window]) -> str:
        """To follow a statement that holds of these: " in Mar 2024 and Apr 2024", or nothing for the whole alone."""
        places = [place for place, period in enumerate(self.periods) if period in windows]
        if not places:
            return ""
        if len(places) == len(self.periods):
            return f" in every {self.period_word}"
        labels = [self.periods[place].label for place in places]
        kind = {"week": "the week of ", "period": "the period "}.get(self.period_word, "")
        if len(places) > 2 and places[-1] - places[0] == len(places) - 1:
            return f" in each {self.period_word} {self.span(self.periods[places[0]], self.periods[places[-1]])}"
        if len(places) > _MOST_LISTED:
            return f" in {len(places)} of the {len(self.periods)} {self.period_word}s"
        return f" in {words.listed(kind + label for label in labels)}"
