"""The summary and the findings of the robustness section."""

from reportgen import Context, Finding, words
from reportgen_plugins.robustness.compute import NOISE, StressTest, Trial

_MANY = 0.05  # of all decisions
_MANY_OF_MINORITY = 0.5  # as a share of the rows with a rarer decision, where that is fewer
_FEWEST = 0.005  # of all decisions
_SWITCHED_OFF = 0.9  # the part of the selected rows, or of the others, by which a blank thins them
_FEWEST_DECIDED = 20  # rows
_FAR = 2  # the factor by which a blank moves a mean that is never negative, or else standard deviations
_VERY_FAR = 4  # a factor that counts for an amount, however widely the rows differ in size

_MEMORISED = (
    "These figures are of training rows, which the model has partly memorised: on new rows, noise tends to matter "
    "less, and the loss of an important input can matter far more."
)


def summary(ctx: Context, test: StressTest) -> str:
    caveat = _MEMORISED if test.is_memorised and (test.noisy or any(test.blank.values())) else ""
    return " ".join(filter(None, [caveat, _on_noise(ctx, test), _on_blanks(ctx, test)]))


def gaps(test: StressTest) -> list[str]:
    if not (test.is_memorised and test.noisy and test.noisy.flipped):
        return []
    return ["Whether slight noise changes too many decisions takes rows that the model was not trained on."]


def raised(ctx: Context, test: StressTest) -> list[Finding]:
    return [*_fragile(ctx, test), *_upset_by_a_blank(ctx, test)]


def _upset_by_a_blank(ctx: Context, test: StressTest) -> list[Finding]:
    answered = {name: trial for name, trial in test.blank.items() if trial}
    upsets = {name: upset for name, trial in answered.items() if (upset := _upset(ctx, test, trial))}
    if not upsets:
        return []
    worst, *others = sorted(upsets, key=lambda name: _size(answered[name]), reverse=True)
    too = f" Missing {words.listed(map(ctx.label, others), 3, 'or')} upsets it too." if others else ""
    return [
        Finding(
            "upset-by-missing",
            "note",
            f"With {ctx.label(worst)} missing, the model still answers, but {_levels(ctx, test, answered[worst])}."
            f"{too} If that can happen in use, fill the gap or handle such rows another way.",
            [worst, *others],
            evidence="trials",
            value=upsets[worst][0],
            limit=upsets[worst][1],
        )
    ]


def _upset(ctx: Context, test: StressTest, trial: Trial) -> tuple[float, float] | None:
    """The size and its limit, if one decision all but ceases or the mean prediction is of another order."""
    given = test.as_given
    if given.selected is not None and trial.selected is not None:
        for before, after in ((given.selected, trial.selected), (1 - given.selected, 1 - trial.selected)):
            if before * test.n_rows >= _FEWEST_DECIDED and 1 - after / before >= _SWITCHED_OFF:
                return 1 - after / before, _SWITCHED_OFF
    limit = _FAR * test.spread
    if test.is_never_negative:
        far, very_far = (given.mean * (by - 1 if trial.mean > given.mean else 1 - 1 / by) for by in (_FAR, _VERY_FAR))
        limit = max(far, test.spread if ctx.predicts.is_class else min(test.spread, very_far))
    shift = abs(trial.mean - given.mean)
    return (shift, limit) if test.spread and shift > limit else None


def _levels(ctx: Context, test: StressTest, trial: Trial) -> str:
    given = test.as_given
    levels = {"the mean prediction": (ctx.show(given.mean), ctx.show(trial.mean))}
    if given.selected is not None and trial.selected is not None:
        levels = {"the share selected": (words.percent(given.selected, 1), words.percent(trial.selected, 1))} | levels
    moves = " and ".join(
        f"{what} stays at {before}" if before == after else f"{what} goes from {before} to {after}"
        for what, (before, after) in levels.items()
    )
    rows = words.count(test.n_rows, "training row" if test.is_memorised else "row")
    if test.n_rows < ctx.n_rows:
        return f"{moves}, in a sample of {rows}"
    return f"{moves}, in {rows}" if test.is_memorised else moves


def _fragile(ctx: Context, test: StressTest) -> list[Finding]:
    limit = max(min(_MANY, _MANY_OF_MINORITY * test.minority), _FEWEST)
    if test.is_memorised or not (test.noisy and test.noisy.flipped and test.noisy.flipped.low > limit):
        return []
    share = test.as_given.selected
    by = "the fitted model" if ctx.out_of_fold else "the model"
    rows = f"a sample of {words.count(test.n_rows, 'row')}" if test.n_rows < ctx.n_rows else "rows"
    selected = "" if share is None else f", where {by} selects {words.percent(share, 1)} of {rows}"
    return [
        Finding(
            "fragile",
            "note",
            f"Slight noise in {ctx.labels(test.noisy_columns, 3)} ({words.percent(NOISE, 0)} of a column's spread) "
            f"{_effect(ctx, test.noisy)}{selected}. Try a smoother model, or review close cases by hand.",
            test.noisy_columns,
            evidence="trials",
            value=test.noisy.flipped.value,
            limit=limit,
        )
    ]


def _on_noise(ctx: Context, test: StressTest) -> str:
    if not test.noisy_columns:
        return "Noise was not tried, as no leading input is a finely measured number."
    if test.noisy is None:
        return "Noise could not be tried, as the model refuses the altered numbers."
    columns = words.count(len(test.noisy_columns), "numeric column")
    return f"One draw of slight noise in {columns} {_effect(ctx, test.noisy)}."


def _on_blanks(ctx: Context, test: StressTest) -> str:
    sentences = []
    answered = {name: trial for name, trial in test.blank.items() if trial}
    if test.is_memorised and len(answered) > 1:
        sentences.append(f"These rows cannot tell which of {ctx.labels(answered, len(answered))} is the worst to lose.")
    elif answered:
        worst = max(answered, key=lambda name: _size(answered[name]))
        most = f", the most of the {len(answered)} columns tried" if len(answered) > 1 else ""
        trial = answered[worst]
        sentences.append(f"Making {ctx.label(worst)} missing {_effect(ctx, trial)}{most}: {_levels(ctx, test, trial)}.")
    if refused := [name for name in test.blank if name not in answered]:
        names = words.listed(map(ctx.label, refused), 4, "or")
        untried = "; no other column was tried" if not answered and len(refused) < len(ctx.features) else ""
        sentences.append(f"The model gives no answer when {names} is missing{untried}.")
    return " ".join(sentences)


def _size(trial: Trial) -> tuple[float, float]:
    return trial.flipped.value if trial.flipped else 0.0, trial.mean_move


def _effect(ctx: Context, trial: Trial) -> str:
    if trial.flipped and trial.flipped.value:
        return f"changes {words.percent(trial.flipped.value, 1)} of decisions"
    move = f"moves a prediction by {ctx.show_change(trial.mean_move, signed=False)} on average"
    return f"changes no decision and {move}" if trial.flipped else move
