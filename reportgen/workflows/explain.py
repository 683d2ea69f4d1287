"""`explain`: the review of one model."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, Literal

from reportgen import shared
from reportgen.errors import InputError
from reportgen.files.model_inputs import as_stated
from reportgen.host.clauses import load_maps
from reportgen.host.config import ConfigSource, load_config
from reportgen.host.context import Context
from reportgen.host.discovery import Choice, Entry, select
from reportgen.host.own_metrics import own_metrics
from reportgen.models.adapters import using
from reportgen.workflows.building import build
from reportgen.workflows.introduction import introduction, target_in_title
from reportgen.workflows.progress import showing_progress
from reportgen.workflows.record import Cover, headings, measured_provenance
from reportgen.workflows.report import Report
from reportgen.workflows.sweeping import sweeping_rarely


@sweeping_rarely()
def explain(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    X_train: Any = None,
    y_train: Any = None,
    output: Any = None,
    time: Hashable | None = None,
    groups: Iterable[Hashable] = (),
    protected: Iterable[Hashable] = (),
    weights: Hashable | None = None,
    threshold: float | None = None,
    adverse: Any = None,
    adverse_class: Any = None,
    exposure: Hashable | None = None,
    offset: Hashable | None = None,
    target_transform: Literal["log", "log1p"] | None = None,
    entity: Hashable | None = None,
    benchmark: Hashable | None = None,
    predictions: Hashable | None = None,
    plugins: Iterable[Choice] | None = None,
    config: ConfigSource = None,
    seed: int = 0,
    strict: bool = False,
) -> Report:
    """Reviews a fitted model on held-out rows `X` and their targets `y`. Neither the model nor the data is changed.

    `output` is the class, or the position of the target, to explain. The arguments from `time` to `predictions` say
    how the model is used, and all but `threshold`, `adverse`, `adverse_class` and `target_transform` name columns of
    `X`. With `predictions`, the model may be None.

    `plugins` lists names or instances in order, with `...` for all the others. `config` is a TOML file or a
    mapping. With `strict`, a plugin's exception is raised instead of costing only its section.
    """
    settings = load_config(config).with_use(
        time=time,
        groups=groups,
        protected=protected,
        weights=weights,
        threshold=threshold,
        adverse=adverse,
        adverse_class=adverse_class,
        exposure=exposure,
        offset=offset,
        target_transform=target_transform,
        entity=entity,
        benchmark=benchmark,
        predictions=predictions,
    )
    load_maps(settings)  # a faulty one is refused before the work starts
    entries = select(plugins, settings)
    with showing_progress(), using(*(entry.plugin for entry in entries if entry.plugin)):
        model, X, X_train = as_stated(model, settings.model, X, X_train)
        ctx = Context(
            model,
            X,
            y,
            X_train=X_train,
            y_train=y_train,
            output=output,
            config=settings,
            seed=seed,
        )
        return build_review(ctx, entries, strict=strict)


def build_review(ctx: Context, entries: Sequence[Entry], *, strict: bool = False) -> Report:
    _require_points_for_adverse_class(ctx)
    ctx.scored.add_metrics(own_metrics(entries))
    ctx.plugin_options = {entry.name: dict(entry.options) for entry in entries}
    made = measured_provenance(ctx)
    require_sound_metrics(ctx)
    cover = Cover(
        kicker="Model review",
        title=f"Review of a model of {target_in_title(ctx)}",
        introduction=introduction(ctx, made["notes"]),
        provenance=made,
        headings=headings(ctx),
    )
    return build(ctx, cover, entries, strict=strict)


def _require_points_for_adverse_class(ctx: Context) -> None:
    if ctx.use.adverse_class is None:
        return
    if ctx.has_y or ctx.predicts.is_class:
        raise InputError(
            "adverse_class is for a score in points, and these predictions are not read as one. Give adverse alone."
        )
    if ctx.use.adverse is None:
        raise InputError("adverse_class needs the end of the score that is bad news. Set adverse to 'high' or 'low'.")


def require_sound_metrics(ctx: Context) -> None:
    for metric in ctx.predicts.own_metrics.values() if ctx.has_y else ():
        decided = shared.decisions(ctx) if ctx.predicts.is_class else None
        metric.require_sound(ctx.truth, shared.predictions_all(ctx), ctx.design, decided)
