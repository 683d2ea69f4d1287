"""How a model is used. Each fact is said once: as an argument, a flag, or a key of [use] in the configuration."""

from collections.abc import Hashable
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, FiniteFloat

# Those that say how the model is called and its answer read, and so bear on a single row too.
OF_ONE_ROW = ("threshold", "adverse", "exposure", "offset", "target_transform")
# Those that the record keeps under `use`. The other three have keys of their own there.
RECORDED = (*OF_ONE_ROW, "entity", "benchmark", "predictions", "protected", "adverse_class")


def column_list(names: Any) -> tuple[Any, ...]:
    return (names,) if isinstance(names, str) else tuple(dict.fromkeys(names))


class Use(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    threshold: FiniteFloat | None = None
    adverse: Any = None  # a class, or "high" or "low"
    adverse_class: Any = None  # for a score in points, the class that should lie at that end
    target_transform: Literal["log", "log1p"] | None = None
    # The rest name columns.
    time: Any = None
    groups: Annotated[tuple[Any, ...], BeforeValidator(column_list)] = ()
    protected: Annotated[tuple[Any, ...], BeforeValidator(column_list)] = ()
    weights: Any = None
    exposure: Any = None
    offset: Any = None
    entity: Any = None
    benchmark: Any = None
    predictions: Any = None

    @property
    def compared(self) -> tuple[Hashable, ...]:
        """The columns whose groups are compared, which the protected ones are too."""
        return tuple(dict.fromkeys([*self.groups, *self.protected]))

    def columns(self) -> list[tuple[str, Hashable]]:
        """Each role that is filled, with its column's name."""
        single = ("time", "weights", "exposure", "offset", "entity", "benchmark", "predictions")
        named = [(role, getattr(self, role)) for role in single]
        named += [(role, name) for role in ("groups", "protected") for name in getattr(self, role)]
        return [(role, name) for role, name in named if name is not None]

    def names(self) -> list[Hashable]:
        return [name for _, name in self.columns()]

    def only(self, *facts: str) -> Self:
        return type(self)(**{fact: getattr(self, fact) for fact in facts})
