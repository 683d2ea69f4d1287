"""The summary and the finding of the robustness section."""

from reportgen import Context, Finding, words
from reportgen_plugins.robustness.compute import NOISE, StressTest, Trial

_MANY = 0.05  # of all decisions
_MANY_OF_MINORITY = 0.5  # as a share of the rows with a rarer decision, where that is fewer
_FEWEST = 0.005  # of all decisions


def summary(ctx: Context, test: StressTest) -> str:
    return " ".join(filter(None, [_on_noise(ctx, test), _on_blanks(ctx, test)]))


def raised(ctx: Context, test: StressTest) -> list[Finding]:
    limit = max(min(_MANY, _MANY_OF_MINORITY * test.minority), _FEWEST)
    if not (test.noisy and test.noisy.flipped and test.noisy.flipped.low > limit):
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
    return f"Slight noise in {words.count(len(test.noisy_columns), 'numeric column')} {_effect(ctx, test.noisy)}."


def _on_blanks(ctx: Context, test: StressTest) -> str:
    sentences = []
    if answered := {name: trial for name, trial in test.blank.items() if trial}:
        worst = max(answered, key=lambda name: _size(answered[name]))
        most = f", the most of the {len(answered)} columns tried" if len(answered) > 1 else ""
        sentences.append(f"Making {ctx.label(worst)} missing {_effect(ctx, answered[worst])}{most}.")
    if refused := [name for name in test.blank if name not in answered]:
        sentences.append(f"The model gives no answer when {words.listed(map(ctx.label, refused), 4, 'or')} is missing.")
    return " ".join(sentences)


def _size(trial: Trial) -> tuple[float, float]:
    return trial.flipped.value if trial.flipped else 0.0, trial.mean_move


def _effect(ctx: Context, trial: Trial) -> str:
    if trial.flipped and trial.flipped.value:
        return f"changes {words.percent(trial.flipped.value, 1)} of decisions"
    move = f"moves a prediction by {ctx.show_change(trial.mean_move, signed=False)} on average"
    return f"changes no decision and {move}" if trial.flipped else move
