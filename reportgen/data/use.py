"""How a model is used. Each fact is said once: as an argument, a flag, or a key of [use] in the configuration."""

from collections.abc import Hashable
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, FiniteFloat

# Those that the record keeps under `use`. The other three have keys of their own there.
RECORDED = ("threshold", "adverse", "exposure", "offset", "target_transform", "entity", "benchmark", "predictions")
# Those that say how the model is called and its answer read, and so bear on a single row too.
OF_ONE_ROW = ("threshold", "adverse", "exposure", "offset", "target_transform")


def column_list(names: Any) -> tuple[Any, ...]:
    return (names,) if isinstance(names, str) else tuple(dict.fromkeys(names))


class Use(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    threshold: FiniteFloat | None = None
    adverse: Any = None  # a class, or "high" or "low"
    target_transform: Literal["log", "log1p"] | None = None
    # The rest name columns.
    time: Any = None
    groups: Annotated[tuple[Any, ...], BeforeValidator(column_list)] = ()
    weights: Any = None
    exposure: Any = None
    offset: Any = None
    entity: Any = None
    benchmark: Any = None
    predictions: Any = None

    def columns(self) -> list[tuple[str, Hashable]]:
        """Each role that is filled, with its column's name."""
        single = ("time", "weights", "exposure", "offset", "entity", "benchmark", "predictions")
        named = [*((role, getattr(self, role)) for role in single), *(("groups", name) for name in self.groups)]
        return [(role, name) for role, name in named if name is not None]

    def names(self) -> list[Hashable]:
        return [name for _, name in self.columns()]

    def only(self, *facts: str) -> Self:
        return type(self)(**{fact: getattr(self, fact) for fact in facts})
