"""A column that looks like an entity, where the owner has declared none."""

from reportgen import Context, Finding, shared, words
from reportgen_plugins.leakage.findings.summary import LeakageCheck


def entity_check(ctx: Context, entity: shared.LikelyEntity) -> LeakageCheck:
    label = ctx.label(entity.name)
    if entity.attributes:
        sign = f"{ctx.labels(entity.attributes, 3)} {words.agree(entity.attributes, 'is', 'are')} constant within each"
    else:
        sign = f"{ctx.target} clusters by them (intraclass correlation {entity.clustering:.2f})"
    fact = (
        f"{label} looks like an entity, such as a customer or a store: its {entity.n_values:,} values recur, "
        f"and {sign}."
    )
    finding = Finding(
        "possible-entity",
        "note",
        f"{fact} If it is one, give it as entity: the intervals and tests here take its rows for independent.",
        [entity.name],
        evidence="checks",
        value=entity.n_values,
        limit=entity.fewest_values,
    )
    return LeakageCheck("Rows of one entity", f"Likely. {fact}", [finding], remark=f"{label} looks like an entity")
