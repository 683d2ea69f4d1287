"""The sentences and findings of the levers section."""

from collections.abc import Iterator

from reportgen import Context, Finding, words
from reportgen_plugins.levers.appraisal import Appraisal

CAUTION = (
    "These figures are the model's associations, not proven causes: test a change, as in a controlled trial, before "
    "relying on it. The intervals allow only for which rows were sampled, and leave out the model's own error."
)


def summary(ctx: Context, found: Appraisal) -> str:
    best, average = found.actions[0], found.simulation.average
    verb = "raises" if found.objective.sign > 0 else "lowers"
    if not any(action.changed.any() for action in found.actions):
        return "None of the changes applies to any of these rows, so none has an effect."
    if not any((action.gain > 0).any() for action in found.actions):
        return f"By the model, no change {verb} {ctx.outcome} in any of these rows."
    if not found.targeted(best):
        return f"By the model, no change {verb} {ctx.outcome} by enough to cover its cost in any of these rows."
    effect, share = average(best.effect), words.percent(average(best.net > 0))
    moves = f"{'raises' if effect > 0 else 'lowers'} {ctx.outcome} by"
    text = f"By the model, “{best.name}” has the most to offer: made wherever it applies, it {moves} "
    text += f"{ctx.show_change(abs(effect), signed=False)} on average over all rows"
    text += f", a net value of {_value(ctx, found, average(best.net))} a row." if found.priced else "."
    if (best.net < 0).any():
        does, gives = ("pays", "net value") if found.priced else ("helps", "gain")
        text += f" If it is made only in the {share} of rows where it {does}, the average {gives} over all rows "
        text += f"is at best {_value(ctx, found, found.targeted(best))}."
    if found.is_beyond(best):
        text += " But it takes many rows beyond the data, so this is not to be relied on."
        safe = [action for action in found.actions if found.targeted(action) and not found.is_beyond(action)]
        text += f" The best action without that fault is “{safe[0].name}”." if safe else ""
    return text


def findings(ctx: Context, found: Appraisal) -> Iterator[Finding]:
    if not (flagged := list(filter(found.is_beyond, found.actions))):
        return
    worst = max(flagged, key=found.beyond)
    cause = ctx.labels(worst.beyond.cause)
    where = f"values of {cause}" if len(worst.beyond.cause) == 1 else f"combinations of {cause}"
    others = [f"“{action.name}”" for action in flagged if action is not worst]
    also = f" {words.listed(others, 1)} also {words.agree(others, 'goes', 'go')} beyond them." if others else ""
    message = (
        f"“{worst.name}” takes {words.percent(found.beyond(worst))} of the rows that it changes beyond the "
        f"{found.seen}, chiefly to {where} not found there.{also} The model is guessing there: narrow the change, "
        "or test it first."
    )
    columns = dict.fromkeys([*worst.beyond.cause, *(action.beyond.cause[0] for action in flagged)])
    yield Finding("lever-beyond-data", "warning", message, list(columns), evidence="effects")


def methods(ctx: Context, found: Appraisal) -> str:
    worth = found.objective.worth
    valued = ""
    if worth is not None:
        unit = "one outcome" if ctx.task != "regression" else f"a unit of {ctx.target}"
        amount = f"{worth:,.10g} {found.objective.currency}".strip()
        valued = f" Net value takes {unit} as worth {amount}, less the cost of each row changed."
    return (
        f"Each action is made in {words.count(len(found.simulation.rows), 'row')}, with all other columns left as "
        "they are, and the predictions are compared row by row; the intervals are Student's, over rows."
        f"{valued} Columns that would move with a lever in real life do not move here. A row is beyond the data if "
        f"it gets a value outside the range or the levels of the {found.seen}, or a pair of common values that "
        "never occur together there."
    )


def _value(ctx: Context, found: Appraisal, amount: float) -> str:
    if not found.priced:
        return ctx.show_change(amount, signed=False)
    return f"{words.number(amount)} {found.objective.currency}".strip()
