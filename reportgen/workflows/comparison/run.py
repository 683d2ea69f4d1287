"""`compare`: which of several models is better, and what would change for whom."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypeVar

from reportgen.document.record import ModelProvenance
from reportgen.errors import InputError
from reportgen.files.model_inputs import as_stated
from reportgen.host.clauses import load_maps
from reportgen.host.config import Config, ConfigSource, load_config
from reportgen.host.discovery import Choice, Entry, select
from reportgen.host.own_metrics import own_metrics
from reportgen.models.adapters import using
from reportgen.workflows.building import build
from reportgen.workflows.comparison.alignment import aligned, naming
from reportgen.workflows.comparison.contenders import Comparison
from reportgen.workflows.comparison.facts import own_configs, require_number_of, suited_to
from reportgen.workflows.comparison.introduction import introduction
from reportgen.workflows.explain import require_sound_metrics
from reportgen.workflows.given import Given
from reportgen.workflows.introduction import target_in_title
from reportgen.workflows.progress import showing_progress
from reportgen.workflows.record import Cover, headings, measured_provenance
from reportgen.workflows.report import Report
from reportgen.workflows.sweeping import sweeping_rarely

Fact = TypeVar("Fact")
ByModel: TypeAlias = Fact | Mapping[str, Fact] | None  # one for all, or each model's own by its name


@sweeping_rarely()
def compare(
    models: Mapping[str, Any],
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
    threshold: ByModel[float] = None,
    adverse: Any = None,
    exposure: Hashable | None = None,
    offset: ByModel[Hashable] = None,
    target_transform: ByModel[Literal["log", "log1p"]] = None,
    entity: Hashable | None = None,
    predictions: Mapping[str, Hashable] | None = None,
    plugins: Iterable[Choice] | None = None,
    config: ConfigSource = None,
    seed: int = 0,
    strict: bool = False,
) -> Report:
    """Compares two to five models, by name, on rows that none was fitted on. The first is the incumbent.

    In place of a model, give the name of the column of `X` that holds its scores. `threshold`, `offset` and
    `target_transform` are one value for all, or a mapping by the models' names. `predictions` maps a model's name to
    the column of its out-of-fold predictions. The other arguments are those of `explain`.
    """
    models = by_name(models)
    settings = load_config(config).with_use(
        time=time,
        groups=groups,
        protected=protected,
        weights=weights,
        adverse=adverse,
        exposure=exposure,
        entity=entity,
    )
    columns = {name: model if is_column(model) else None for name, model in models.items()}
    configs = own_configs(
        settings,
        columns,
        threshold=threshold,
        offset=offset,
        target_transform=target_transform,
        predictions=predictions,
    )
    load_maps(settings)  # a faulty one is refused before the work starts
    entries = select(plugins, settings, "comparison")

    def given(model: Any, own: Config) -> Given:
        if is_column(model):
            return Given(None, X, y, X_train, y_train, output, own, seed)
        own = suited_to(model, own)
        model, rows, training = as_stated(model, own.model, X, X_train)
        return Given(model, rows, y, training, y_train, output, own, seed)

    with showing_progress(), using(*(entry.plugin for entry in entries if entry.plugin)):
        sides = {}
        for name, model in models.items():
            with naming(name):
                sides[name] = given(model, configs[name])
        return build_comparison(aligned(sides), entries, strict=strict)


def by_name(models: Any) -> dict[str, Any]:
    if not isinstance(models, Mapping):
        raise InputError(
            f'The models are given by name, as {{"current": a, "new": b}}, not as a {type(models).__name__}.'
        )
    named = {str(name): model for name, model in models.items()}
    if len(named) < len(models) or not all(name.strip() for name in named):
        raise InputError("Each model needs a name of its own.")
    require_number_of(named)
    return named


def is_column(model: Any) -> bool:
    return isinstance(model, str | int)


def build_comparison(comparison: Comparison, entries: Sequence[Entry], *, strict: bool = False) -> Report:
    made = {}
    labels: dict[str, str] = {}
    added = own_metrics(entries)
    comparison.ctx.scored.add_metrics(added)
    for contender in comparison.contenders:
        contender.ctx.scored.add_metrics(added)
        with naming(contender.name):
            made[contender.name] = measured_provenance(contender.ctx)
            require_sound_metrics(contender.ctx)
        labels |= headings(contender.ctx)
    models = [{"name": name} | {key: own[key] for key in ModelProvenance.model_fields} for name, own in made.items()]
    versions = {name: number for own in made.values() for name, number in own["versions"].items()}
    cover = Cover(
        kicker="Model comparison",
        title=f"Comparison of models of {target_in_title(comparison.ctx)}",
        introduction=introduction(comparison, {name: own["notes"] for name, own in made.items()}),
        provenance=made[comparison.incumbent.name] | {"models": models, "versions": versions},
        headings=labels,
    )
    return build(comparison, cover, entries, strict=strict)
