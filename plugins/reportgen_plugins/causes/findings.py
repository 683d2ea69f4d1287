"""The summary and the gaps of the causes section. It describes, and raises no finding."""

from collections.abc import Hashable, Iterator, Mapping, Sequence

from reportgen import Comparison, Contender, words
from reportgen_plugins.causes.compute import MOST_NAMED, Split, can_be_split

_SHARE_TO_NAME = 0.05  # of the sum of the columns' sizes
_LARGE_SHIFT = 0.25  # of the mean gap
_LEFT_AFTER_CANCELLING = 0.5  # of the sum of two columns' sizes


def summary(comparison: Comparison, splits: Sequence[Split]) -> str:
    return " ".join(_on_split(comparison, split) for split in splits)


def obstacle(comparison: Comparison) -> str:
    unsplit = [one for one in comparison.contenders if not can_be_split(one)]
    return f"It needs the models themselves, on one scale: {words.listed(map(_lack, unsplit))}."


def gaps(comparison: Comparison) -> list[str]:
    return [f"{_lack(one)}, so its gap is not split." for one in comparison.challengers if not can_be_split(one)]


def taken_by(comparison: Comparison, split: Split, name: Hashable) -> str:
    takers = [one for one in (comparison.incumbent, split.challenger) if name in one.inputs]
    return "both" if len(takers) > 1 else f"only {takers[0].label}"


def _lack(contender: Contender) -> str:
    return f"{contender.label} {'gives no probabilities' if contender.ctx.has_model else 'is a column of scores'}"


def _on_split(comparison: Comparison, split: Split) -> str:
    ctx, pair = comparison.ctx, f"{split.challenger.label} and {comparison.incumbent.label}"
    if split.sizes.empty:
        return f"{pair} give the same predictions{ctx.predicts.for_class()}."
    gap = ctx.show_change(split.mean_gap, signed=False)
    sentences = [f"The predictions of {pair}{ctx.predicts.for_class()} are {gap} apart on average."]
    is_shifted = abs(split.mean_change) >= _LARGE_SHIFT * split.mean_gap
    if is_shifted:
        shift, side = (
            ctx.show_change(abs(split.mean_change), signed=False),
            "higher" if split.mean_change > 0 else "lower",
        )
        sentences.append(f"Overall, {split.challenger.label} predicts {shift} {side}, which is not split by column.")
    total = split.sizes.sum()
    if total > _SHARE_TO_NAME * split.mean_gap:
        leading = split.sizes[:MOST_NAMED]
        leading = leading[leading >= min(_SHARE_TO_NAME * total, leading.iloc[0])]
        named = [_named(comparison, split, name, size / total) for name, size in leading.items()]
        # Parts are measured from the mean gap, so they say nothing of where that comes from.
        opening = "Around that, the gap varies most with" if is_shifted else "The gap comes most from"
        sentences.append(f"{opening} {words.listed(named)}, by their shares of the SHAP differences.")
        sentences += _cancelling(comparison, split, leading.to_dict())
    return " ".join(sentences)


def _cancelling(comparison: Comparison, split: Split, named: Mapping[Hashable, float]) -> Iterator[str]:
    """Each model may lean on another of two related columns, and then neither does much to set them apart."""
    for (one, other), size in split.joint_sizes.items():
        if one in named and other in named and size < _LEFT_AFTER_CANCELLING * (named[one] + named[other]):
            share = words.percent(size / split.sizes.sum(), 0)
            yield f"The parts of {comparison.ctx.labels([one, other])} largely cancel, to {share} together."
            return


def _named(comparison: Comparison, split: Split, name: Hashable, share: float) -> str:
    takers = taken_by(comparison, split, name)
    return (
        f"{comparison.ctx.label(name)} ({words.percent(share, 0)}{'' if takers == 'both' else f'; {takers} takes it'})"
    )
