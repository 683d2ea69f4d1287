"""The warning of actions that leave the data, and the section's summary and gaps."""

from reportgen import Context, Finding, words
from reportgen.privacy import FEWEST_ROWS
from reportgen_plugins.levers.compute.appraisal import Appraisal
from reportgen_plugins.levers.compute.simulation import Action

_SHARE_BEYOND_DATA = 0.1  # of the changed rows


def summary(ctx: Context, appraisal: Appraisal) -> str:
    verb = "raises" if appraisal.goal.sign > 0 else "lowers"
    if not any(action.changed.any() for action in appraisal.actions):
        return "None of the changes applies to any of these rows, so none has an effect."
    if not any((action.gain > 0).any() for action in appraisal.actions):
        return f"By the model, no change {verb} {ctx.predicts.phrase} in any of these rows."
    best = appraisal.actions[0]
    if not appraisal.targeted_net(best):
        return f"By the model, no change {verb} {ctx.predicts.phrase} by enough to cover its cost in any of these rows."
    sentences = [_on_acting_everywhere(ctx, appraisal, best)]
    if appraisal.simulation.selected is not None and best.selected is not None:
        before, after = (
            words.percent(appraisal.simulation.average(rows), 1)
            for rows in (appraisal.simulation.selected, best.selected)
        )
        whose = "With the fitted model, the" if ctx.out_of_fold else "The"
        n_rows = len(appraisal.simulation.rows)
        rows = f"a sample of {words.count(n_rows, 'row')}" if n_rows < ctx.n_rows else "rows"
        sentences.append(f"{whose} cut-off would then select {after} of {rows}, against {before} if nothing is done.")
    if (best.net < 0).any():
        sentences.append(_on_targeting(ctx, appraisal, best))
    if _goes_beyond_data(appraisal, best):
        sentences.append("But it takes many rows beyond the data, so this is not to be relied on.")
        paying = filter(appraisal.targeted_net, appraisal.actions)
        if supported := [action for action in paying if not _goes_beyond_data(appraisal, action)]:
            sentences.append(f"The best action without that fault is “{supported[0].name}”.")
    return " ".join(sentences)


def gaps(appraisal: Appraisal) -> list[str]:
    if appraisal.goal.is_priced or not any(action.cost.any() for action in appraisal.actions):
        return []
    return ["Costs were not set against gains, as the worth of a unit of the prediction was not given."]


def beyond_data(ctx: Context, appraisal: Appraisal) -> list[Finding]:
    flagged = [action for action in appraisal.actions if _goes_beyond_data(appraisal, action)]
    if not flagged:
        return []
    worst = max(flagged, key=appraisal.share_beyond_data)
    share = appraisal.share_beyond_data(worst)
    cause = ctx.labels(worst.beyond.cause)
    where = f"values of {cause}" if len(worst.beyond.cause) == 1 else f"combinations of {cause}"
    others = [f"“{action.name}”" for action in flagged if action is not worst]
    also = f" {words.listed(others, 1)} also {words.agree(others, 'goes', 'go')} beyond them." if others else ""
    message = (
        f"“{worst.name}” takes {words.percent(share)} of the rows that it changes beyond the "
        f"{reference_rows(ctx)}, chiefly to {where} not found there.{also} The model is guessing there: "
        "narrow the change, or test it first."
    )
    columns = dict.fromkeys([*worst.beyond.cause, *(action.beyond.cause[0] for action in flagged)])
    return [
        Finding(
            "lever-beyond-data",
            "warning",
            message,
            list(columns),
            evidence="effects",
            value=share,
            limit=_SHARE_BEYOND_DATA,
        )
    ]


def reference_rows(ctx: Context) -> str:
    """What "the data" is, in words."""
    return "training rows" if ctx.has_train else "rows under review"


def _goes_beyond_data(appraisal: Appraisal, action: Action) -> bool:
    return appraisal.share_beyond_data(action) >= _SHARE_BEYOND_DATA and int(action.beyond.rows.sum()) >= FEWEST_ROWS


def _on_acting_everywhere(ctx: Context, appraisal: Appraisal, action: Action) -> str:
    effect = appraisal.simulation.mean_rate(action.effect).value
    text = (
        f"By the model, “{action.name}” has the most to offer: made wherever it applies, it "
        f"{'raises' if effect > 0 else 'lowers'} {ctx.predicts.phrase} by "
        f"{ctx.predicts.show_change(abs(effect), signed=False)} on average over all rows"
    )
    if appraisal.goal.is_priced:
        text += f", a net value of {_show_net(ctx, appraisal, appraisal.simulation.average(action.net))} a row"
    return f"{text}."


def _on_targeting(ctx: Context, appraisal: Appraisal, action: Action) -> str:
    verb, measure = ("pays", "net value") if appraisal.goal.is_priced else ("helps", "gain")
    share = words.percent(appraisal.simulation.average(action.net > 0))
    return (
        f"If it is made only in the {share} of rows where it {verb}, the average {measure} over all rows "
        f"is at best {_show_net(ctx, appraisal, appraisal.targeted_net(action))}."
    )


def _show_net(ctx: Context, appraisal: Appraisal, amount: float) -> str:
    if not appraisal.goal.is_priced:
        return ctx.predicts.show_change(amount, signed=False)
    return f"{words.number(amount)} {appraisal.goal.currency}".strip()
