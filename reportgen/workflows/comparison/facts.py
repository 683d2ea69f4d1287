"""How each of the compared models is used: what they share, and what is one's own."""

from collections.abc import Collection, Hashable, Mapping
from typing import Any

from reportgen.errors import InputError, suggest
from reportgen.host.config import Config, ModelSettings
from reportgen.models import schema
from reportgen.models.adapters import Adapter, adapter_for
from reportgen.models.layers import unpack

FEWEST_MODELS, MOST_MODELS = 2, 5


def require_number_of(models: Collection[object]) -> None:
    if not FEWEST_MODELS <= len(models) <= MOST_MODELS:
        raise InputError(
            f"A comparison takes {FEWEST_MODELS} to {MOST_MODELS} models, not {len(models):,}. "
            "Give the incumbent first, and then its challengers."
        )


def own_configs(config: Config, columns: Mapping[str, Hashable | None], **facts: Any) -> dict[str, Config]:
    """Each model's configuration. `columns` has every model's name, with its column if it is only a column of scores.

    A fact is one value for all, or a mapping by the models' names. For those that it leaves out, the file's stands.
    """
    own = {fact: _by_name(fact, said, columns) for fact, said in facts.items() if isinstance(said, Mapping)}
    config = config.with_use(**{fact: said for fact, said in facts.items() if fact not in own})
    if config.use.predictions is not None and "predictions" not in own:
        raise InputError(
            f"predictions names the column {config.use.predictions!r}, but not whose they are. Give out-of-fold "
            'predictions by model, as predictions={"new": "column"} or --predictions new=column. A column of scores '
            "that has no model is listed among the models."
        )
    config = _without(config, "benchmark", "predictions")
    configs = {}
    for name, column in columns.items():
        configs[name] = config.with_use(**{fact: said.get(name) for fact, said in own.items()})
        if column is not None:  # given scores are final, and in natural units
            configs[name] = _without(configs[name], "offset", "target_transform").with_use(predictions=column)
    return configs


def suited_to(fitted: Any, config: Config) -> Config:
    """Of the one [model] table, what this model does not record itself."""
    stated = config.model
    if stated == ModelSettings():
        return config
    known = schema(fitted).columns
    columns = () if known else stated.columns
    uncoded = [name for name in known if not known[name].levels and known[name].kind != "number"] or columns
    takes_missing = type(adapter_for(unpack(fitted)[0])).with_missing is not Adapter.with_missing
    suited = {
        "columns": columns,
        "categories": {name: levels for name, levels in stated.categories.items() if name in uncoded},
        "missing": stated.missing if takes_missing else None,
    }
    return config.model_copy(update={"model": stated.model_copy(update=suited)})


def _by_name(fact: str, said: Mapping[Any, Any], names: Collection[str]) -> dict[str, Any]:
    for name in said:
        if str(name) not in names:
            raise InputError(f"{fact} is given for {name!r}, which is not one of the models. {suggest(name, names)}")
    return {str(name): value for name, value in said.items()}


def _without(config: Config, *facts: str) -> Config:
    return config.model_copy(update={"use": config.use.model_copy(update=dict.fromkeys(facts))})
