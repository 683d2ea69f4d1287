"""A model and its rows, before anything has been asked of them."""

from dataclasses import dataclass, field
from typing import Any

from reportgen.host.config import Config
from reportgen.host.context import Context, Origin


@dataclass(frozen=True, eq=False)
class Given:
    """The arguments of a `Context`."""

    model: Any
    X: Any
    y: Any = None
    X_train: Any = None
    y_train: Any = None
    output: Any = None
    config: Config = field(default_factory=Config)
    seed: int = 0
    origin: Origin = field(default_factory=Origin)

    def context(self) -> Context:
        return Context(**vars(self))
