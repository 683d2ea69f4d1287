"""The sentences and table rows of a case's page, written to be read out."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from reportgen import words
from reportgen.document.blocks import KeyFigure
from reportgen.document.case import Ledger, Line
from reportgen.host.context import Context
from reportgen.workflows.case.certainty import LEVEL, Alike, Certainty
from reportgen.workflows.case.experience import Experience
from reportgen.workflows.case.factors import Breakdown, Rounded, differing, rounded
from reportgen.workflows.recourse.wording import CaseRecourse

_SPOKEN_FACTORS = 3
_MOST_UNUSUAL = 4
_MOST_OUTCOMES = 3
_FEW_ALIKE = 50
_FINEST_SHARE = 0.001  # of the largest effect: no digit is added for the sake of a smaller reason
_LONGEST_VALUE = 60
_MOST_LEVELS_TOLD_APART = 100
_OFTEN = f"{LEVEL * 10:.0f} times in 10"


@dataclass(frozen=True, eq=False)
class Facts:
    """Everything that was computed for the page."""

    row: int
    against: int | None
    prediction: float
    threshold: float | None
    decision: Any  # the class that the model decides on, unless a threshold was given in place of its own
    passes: bool  # whether it is known to be on the good side of a cut-off
    reference: str | None  # the rows that it is compared with, in words
    starts_at_cut_off: bool
    reasons: list[Hashable]  # the columns that count most against it, as `reasons` gives them
    reason_texts: dict[Hashable, str | None]  # for those, and for any other such column that the page may name
    protected: list[Hashable]
    protected_against: list[Hashable]  # those of them that count against it, however slightly
    factors: Breakdown | None
    contrast: Breakdown | None
    recourse: CaseRecourse | None
    certainty: Certainty
    experience: Experience


class Script:
    """`top` is the most columns that a table names."""

    def __init__(self, ctx: Context, facts: Facts, top: int) -> None:
        self._ctx, self._facts = ctx, facts
        self._is_amount = ctx.task == "regression"
        self._decimals = _decimals(facts, self._is_amount)
        # With a second table, the page has room only for the factors that are read out.
        most = top if facts.contrast is None else min(top, _SPOKEN_FACTORS)
        self._reasons = [name for name in facts.reasons if not facts.passes or name in facts.protected]
        self._leading: list[Hashable] = []
        self._factors = self._contrast = None
        if facts.factors is not None:
            self._leading = list(rounded(facts.factors, most, self._decimals, self._reasons).effects)
            self._factors = rounded(facts.factors, most, self._decimals, self._reasons, besides=facts.protected)
        if facts.contrast is not None:
            self._contrast = rounded(facts.contrast, top, self._decimals, besides=facts.protected)
        self.name = ctx.case_name(facts.row)
        self.other = None if facts.against is None else ctx.case_name(facts.against)

    @cached_property
    def subject(self) -> str:
        ctx = self._ctx
        if ctx.target_name and (self._is_amount or ctx.target.lower() != ctx.explained_class.lower()):
            return f"the predicted {ctx.target}" if self._is_amount else ctx.outcome
        return "the prediction" if self._is_amount else f"the probability of {self._quoted(ctx.explainer.output)}"

    @property
    def _start_name(self) -> str:
        if self._facts.starts_at_cut_off:
            return "A case that just passes"
        is_typical = self._facts.reference is not None or self._ctx.explainer.capabilities.typical_start
        return "A typical case" if is_typical else "The starting point"

    def key_figures(self) -> list[KeyFigure]:
        facts, sure = self._facts, self._facts.certainty
        figures = [KeyFigure(self._amount(facts.prediction), words.capital(self.subject.removeprefix("the ")))]
        if facts.threshold is not None:
            figures.append(KeyFigure(self._threshold(), "Cut-off", f"This case is {self._side()} it"))
        if sure.interval:
            span = " to ".join(map(self._ctx.predicts.digits.text, sure.interval))
            figures.append(KeyFigure(span, "Likely range", f"Such ranges hold {_OFTEN}"))
        if self._contrast:
            change = self._change(self._contrast.end - self._contrast.start, signed=True)
            figures.append(KeyFigure(change, f"Against {self.other}"))
        return figures

    def answer(self) -> str:
        facts = self._facts
        amount = self._amount(facts.prediction)
        # A probability's subject may end in a value, as in "that status is 1", which must not run into the figure.
        stated = f"{self.subject} is {amount}" if self._is_amount else f"the model gives {amount} as {self.subject}"
        sentences = [f"For this case, {stated}."]
        if facts.threshold is not None:
            sentences.append(f"That is {self._side()} the cut-off of {self._threshold()}.")
        if facts.decision is not None:
            sentences.append(f"The model's own answer is {self._quoted(facts.decision)}.")
        spoken = []
        if self._factors and facts.factors:
            names = [name for rank, name in enumerate(self._leading) if rank < _SPOKEN_FACTORS or name in self._reasons]
            spoken = [(name, facts.factors.effects[name]) for name in names]
        for verb, sign in (("raise", 1), ("lower", -1))[:: 1 if spoken and spoken[0][1] > 0 else -1]:
            if named := [f"{self._ctx.label(n)} ({self._value(n)})" for n, e in spoken if e * sign > 0]:
                sentences.append(f"What {verb}s it most is {words.listed(named)}.")
        return " ".join(sentences)

    def contrast_answer(self) -> str:
        shown, facts = self._contrast, self._facts
        if shown is None or facts.against is None:
            return ""
        both = self._ctx.X.iloc[[facts.row, facts.against]].astype(object).to_numpy()
        cells = [[cell if pd.api.types.is_scalar(cell) else str(cell) for cell in row] for row in both]
        differ = int(differing(pd.DataFrame(cells, dtype=object), 0, 1).sum())
        if not differ:
            return f"The model is given the same values for {self.other}, so its prediction is the same."
        gap = self._change(shown.end - shown.start)
        how = "the same" if shown.end == shown.start else f"{gap} {_higher(shown.end - shown.start)}"
        than = f"{'as' if shown.end == shown.start else 'than'} for {self.other}"
        text = f"{words.capital(self.subject) if self._is_amount else 'The probability'} is {how} {than}. "
        text += f"The two differ in {differ:,} of the model's {words.count(len(self._ctx.features), 'input')}"
        text += "; the others play no part in the difference." if differ < len(self._ctx.features) else "."
        for name, effect in list(shown.effects.items())[:1]:
            before, after = self._pair(name)
            text += f" The largest part comes from {self._ctx.label(name)}, {after} instead of {before}, "
            text += f"which makes it {self._change(effect)} {_higher(effect)}."
        return text

    def factors(self) -> Ledger | None:
        if self._factors is None:
            return None
        values = {name: (self._value(name),) for name in self._factors.effects}
        return self._ledger(self._factors, values, self._start_name, "All other inputs together", reasons=True)

    def contrast(self) -> Ledger | None:
        if self._contrast is None or not self._contrast.effects:
            return None
        values = {name: self._pair(name) for name in self._contrast.effects}
        return self._ledger(
            self._contrast, values, words.capital(self.other or ""), "All other differences", reasons=False
        )

    def certainty(self) -> str:
        sure, sentences = self._facts.certainty, []
        basis = f"judged by the known outcomes of {words.count(sure.rows or 0, 'other case')}"
        if sure.interval:
            low, high = map(self._ctx.show, sure.interval)
            sentences.append(f"The true value is likely to lie between {low} and {high}.")
            sentences.append(f"Such ranges hold about {_OFTEN}, {basis}.")
        elif sure.alike:
            sentences += self._outcomes_of(sure.alike)
        elif sure.rows is not None:
            sentences.append("Too few other cases have a known outcome to say how far off the model may be.")
        elif sure.unjudged:
            sentences.append(f"How far off the model may be is unknown. {sure.unjudged}")
        else:
            sentences.append("No known outcomes of other cases were given, so how far off the model may be is unknown.")
        if sure.spread:
            spread = self._ctx.show_change(sure.spread, signed=False)
            sentences.append(
                f"The model is an average of many trees, whose answers typically differ from it by {spread}."
            )
        elif sure.spread is not None:
            sentences.append("The model is an average of many trees, and here they all agree.")
        return " ".join(sentences)

    def _outcomes_of(self, alike: Alike) -> list[str]:
        """Counts, and not the conformal set: a rare class can be alone in that and still be unlikely."""
        explainer, counts, total = self._ctx.explainer, alike.counts, sum(alike.counts)
        commonest = sorted((at for at, count in enumerate(counts) if count), key=lambda at: -counts[at])
        told = dict.fromkeys([*commonest[:_MOST_OUTCOMES], explainer.output_index])
        outcomes = [f"{self._quoted(explainer.classes[at])} for {counts[at]:,}" for at in told]
        if rest := total - sum(counts[at] for at in told):
            outcomes.append(f"another for {rest:,}")
        sentences = [
            f"Of the {total:,} other cases that the model scores most like this one, the outcome was "
            f"{words.listed(outcomes)}."
        ]
        if self._ctx.predicts.has_probabilities:
            sentences.append(
                f"On average it gives them {self._amount(alike.prediction)} for {self._quoted(explainer.output)}."
            )
        if total < _FEW_ALIKE:
            sentences.append("So few cases are only a rough guide.")
        return sentences

    def recourse(self) -> str:
        """Empty for a case that needs none."""
        recourse = self._facts.recourse
        return recourse.text if recourse is not None and recourse.needed else ""

    def protected(self) -> dict[Hashable, str]:
        return {
            name: f"The model counts {self._ctx.label(name)}, which is protected, against this case."
            for name in self._facts.protected_against
        }

    def unusual(self) -> dict[Hashable, str]:
        return {name: f"{self._ctx.label(name)} {fault}" for name, fault in self._facts.experience.unusual.items()}

    def experience(self) -> str:
        faults, basis = list(self.unusual().values()), self._facts.experience.basis
        if basis == "nothing":
            return "That cannot be told: no training cases were given, and this model does not show what it saw."
        more = [f"there are {len(faults) - _MOST_UNUSUAL:,} more such inputs"] if len(faults) > _MOST_UNUSUAL else []
        found = f"{'; '.join(faults[:_MOST_UNUSUAL] + more)}. Treat the prediction with caution."
        if basis == "training rows":
            verdict = f"Yes: {found}" if faults else "No single value is."
            return f"{verdict} Each input was compared, on its own, with the cases that the model was trained on."
        verdict = f"It may be: {found}" if faults else "There is no sign of that."
        shown = "splits and the levels that it knows" if self._ctx.explainer.capabilities.bounded else "known levels"
        return f"{verdict} No training cases were given, so this rests only on the model's {shown}, a weaker check."

    def method(self) -> str:
        found = [breakdown for breakdown in (self._facts.factors, self._facts.contrast) if breakdown]
        sentences = []
        if found:
            approximations = list(dict.fromkeys(filter(None, (breakdown.approximation for breakdown in found))))
            kind = "approximate Shapley values" if approximations else "Shapley values"
            kind += ", estimated by sampling," if found[0].sampled else ","
            sentences += [f"The effects are {kind} rounded so that they add up.", *approximations]
        if self._facts.factors:
            sentences.append(f"“{self._start_name}” is {self._facts.factors.start_is}.")
        if self._facts.reference:
            sentences.append(f"Those are {self._facts.reference}.")
        if self._facts.certainty.rows:
            basis = (
                "uses their out-of-fold predictions, each from a model fitted without that case"
                if self._ctx.out_of_fold
                else "assumes that the model was not trained on them"
            )
            sentences.append(f"The check against other cases {basis}.")
        return " ".join(sentences)

    def _ledger(self, shown: Rounded, values: dict[Hashable, Any], start: str, rest: str, *, reasons: bool) -> Ledger:
        longest = max(map(abs, [*shown.effects.values(), shown.rest or 0])) or 1

        def line(label: str, cells: tuple[str, ...], effect: float, reason: str = "") -> Line:
            return Line(label, cells, self._change(effect, signed=True), effect / longest, reason)

        texts = self._facts.reason_texts if reasons else {}
        lines = [
            line(self._ctx.label(name), values[name], effect, texts.get(name) or "")
            for name, effect in shown.effects.items()
        ]
        lines += [] if shown.rest is None else [line(rest, (), shown.rest)]
        first, last = (self._amount(amount) for amount in (shown.start, shown.end))
        return Ledger(Line(start, (), first), lines, Line("This case", (), last))

    def _value(self, name: Hashable) -> str:
        return self._values(name, [self._facts.row])[0]

    def _pair(self, name: Hashable) -> tuple[str, ...]:
        """The other case's value and this one's."""
        return self._values(name, [self._facts.against or 0, self._facts.row])

    def _values(self, name: Hashable, rows: list[int]) -> tuple[str, ...]:
        """With more digits if they would read alike, and cut so that none reads as the other or as another level."""
        column = self._ctx.column(name)
        values = [column.values.iloc[row] for row in rows]
        texts = list(map(column.spell, values))
        if len(set(texts)) < len(texts):
            texts = list(map(str, values))
        has_levels = column.kind == "category" and not column.always_new
        levels = column.plain().value_counts().index[:_MOST_LEVELS_TOLD_APART] if has_levels else ()
        cuts = words.shortened([*texts, *map(column.spell, levels)], _LONGEST_VALUE)
        return tuple(f"{cut} {column.unit_of(value)}".strip() for value, cut in zip(values, cuts, strict=False))

    def _quoted(self, label: Any) -> str:
        return f"“{self._ctx.predicts.class_name(label)}”"

    def _side(self) -> str:
        excess = self._facts.prediction - (self._facts.threshold or 0)
        return "above" if excess > 0 else "below" if excess < 0 else "exactly at"

    def _threshold(self) -> str:
        threshold = self._facts.threshold or 0
        if self._is_amount:
            return f"{threshold:,.10g} {self._ctx.unit}".strip().replace("-", "−", threshold < 0)
        return f"{round(100 * threshold, self._decimals - 2):.12g}%"

    def _amount(self, amount: float) -> str:
        if not self._is_amount:
            return words.percent(amount, self._decimals - 2)
        return ("−" if round(amount, self._decimals) < 0 else "") + self._change(amount)

    def _change(self, change: float, *, signed: bool = False) -> str:
        decimals = self._decimals
        size = f"{abs(change):,.{decimals}f}" if self._is_amount else f"{100 * abs(change):.{decimals - 2}f}"
        sign = "" if not signed or not round(change, decimals) else "+" if change > 0 else "−"
        return f"{sign}{size} {self._ctx.unit if self._is_amount else 'points'}".strip()


def _decimals(facts: Facts, is_amount: bool) -> int:
    """Enough for two digits of each table's largest effect and one of each reason, and to tell the cut-off apart."""
    sizes = [(breakdown.effects.abs().max(), 2) for breakdown in (facts.factors, facts.contrast) if breakdown]
    sizes += [(abs(facts.prediction), 3)] if is_amount else []
    if facts.factors and facts.reasons and not facts.passes:
        effects = facts.factors.effects.abs()
        sizes.append((max(effects[facts.reasons[-1]], _FINEST_SHARE * effects.max()), 1))
    needed = [digits - 1 - math.floor(math.log10(size)) for size, digits in sizes if size]
    fewest = max([0 if is_amount else 3, *needed])
    if facts.threshold is None or facts.threshold == facts.prediction:
        return fewest
    return next((n for n in range(fewest, 16) if round(facts.prediction, n) != round(facts.threshold, n)), fewest)


def _higher(change: float) -> str:
    return "higher" if change > 0 else "lower"
