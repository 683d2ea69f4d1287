"""Flags that several commands take together. A command names the group as one parameter."""

import dataclasses
import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

from reportgen.cli import options


@dataclasses.dataclass(frozen=True)
class UseFlags:
    """The facts of `[use]` that hold for every model in a report."""

    time: options.Time = None
    group: options.Groups = None
    protected: options.Protected = None
    weights: options.Weights = None
    adverse: options.Adverse = None
    exposure: options.Exposure = None
    entity: options.Entity = None

    def facts(self) -> dict[str, Any]:
        return {"groups" if flag == "group" else flag: value for flag, value in vars(self).items()}


@dataclasses.dataclass(frozen=True)
class ReportFlags:
    """What every command that runs plugins takes."""

    fail_on: options.FailOn = None
    plugin: options.Plugins = None
    without: options.Without = None
    settings: options.Settings = None
    config: options.ConfigFile = None
    model_missing: options.ModelMissing = None
    trust_pickle: options.TrustPickle = False
    allow_type: options.AllowTypes = None
    seed: options.Seed = 0
    strict: options.Strict = False


def takes_flag_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Puts each group's flags in the place of its parameter, which is how typer must see them."""
    own = inspect.signature(command).parameters
    groups = {name: one.annotation for name, one in own.items() if one.annotation in (UseFlags, ReportFlags)}

    @wraps(command)
    def with_flags(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{field.name: given.pop(field.name) for field in dataclasses.fields(group)})
        command(**given)

    parameters = [flag for name, one in own.items() for flag in (_flags_of(groups[name]) if name in groups else [one])]
    return options.with_parameters(with_flags, parameters)


def _flags_of(group: type) -> list[inspect.Parameter]:
    return [flag.replace(kind=flag.KEYWORD_ONLY) for flag in inspect.signature(group).parameters.values()]
